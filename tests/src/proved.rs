//! A kernel that is declared `proved`, and the calls that it must refuse wherever it runs.

use wgpu_barrier::{Context, Error, Grid, Kernel, Result, WgslType, Write};

use crate::fetch;

/// Some rows, which need not lie end to end.
#[derive(Clone, Copy, Debug, WgslType)]
pub struct Shape {
    /// How many there are.
    pub rows: u32,
    /// The elements in each.
    pub width: u32,
    /// From the start of one to that of the next.
    pub stride: u32,
}

/// Adds 1 to each element of some rows.
#[derive(Debug, Kernel)]
#[kernel(proved, wgsl = "shaders/rows.wgsl")]
pub struct Rows<'p> {
    /// Which elements.
    pub shape: Shape,
    /// Where they are.
    pub dst: Write<'p, [u32]>,
}

/// The condition that a call failed, with its two values.
#[track_caller]
pub fn failure(result: Result<()>) -> (String, i64, i64) {
    match result {
        Err(Error::ConditionFailed { condition, left, right, .. }) => (condition, left, right),
        other => panic!("no condition failed: {other:?}"),
    }
}

/// A call that would stray or race is refused, records nothing, and leaves the encoder usable.
pub async fn refusals(gpu: &Context) {
    let mut dst = gpu.zeros::<u32>(20).unwrap();
    let mut encoder = gpu.encoder();
    let mut run = |rows, width, stride, depth| {
        let shape = Shape { rows, width, stride };
        encoder.run(Rows { shape, dst: dst.write() }, Grid::workgroups([1, 1, depth]))
    };
    let needs_room = "shape.rows * shape.stride + shape.width <= shape.stride + arrayLength(&dst)";
    assert_eq!(failure(run(3, 5, 8, 1)), (needs_room.into(), 29, 28));
    assert_eq!(failure(run(3, 4, u32::MAX, 1)).0, needs_room);
    assert_eq!(failure(run(3, 5, 4, 1)), ("shape.width <= shape.stride".into(), 5, 4));
    assert!(run(3, 4, 8, 2).is_err());
    run(3, 4, 8, 1).unwrap();
    run(0, 99, 0, 1).unwrap();
    encoder.submit().unwrap();
    let expected = (0..20).map(|index| u32::from(index % 8 < 4));
    assert_eq!(fetch(gpu, dst.read()).await, Vec::from_iter(expected));
}
