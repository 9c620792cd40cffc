//! Fields that may be `None`.

use wgpu_barrier::{Atomic, Error, Grid, Kernel, Read, Shader, Write};

use crate::support::*;

#[derive(Kernel)]
#[kernel(wgsl = "gpu/pieces/bias.wgsl", proved)]
struct AddBias<'p> {
    x: Write<'p, [f32]>,
    bias: Option<Read<'p, [f32]>>,
    before: Option<Write<'p, [f32]>>,
    count: Option<Atomic<'p, u32>>,
}

#[test]
fn an_optional_field_may_be_there_or_not_and_is_proved_either_way() -> Test {
    let mut x = gpu().buffer_from(&[1.0; 100])?;
    let bias = gpu().buffer_from(&[2.0; 100])?;
    let mut before = gpu().zeros(100)?;
    let mut count = gpu().buffer_with(&0)?;
    let grid = || Grid::threads(100);

    run(gpu(), AddBias { x: x.write(), bias: None, before: None, count: None }, grid())?;
    assert_eq!(fetch(gpu(), x.read()), [2.0; 100]);
    let whole = AddBias {
        x: x.write(),
        bias: Some(bias.read()),
        before: Some(before.write()),
        count: Some(count.atomic()),
    };
    run(gpu(), whole, grid())?;
    assert_eq!(fetch(gpu(), x.read()), [6.0; 100]);
    assert_eq!(fetch(gpu(), before.read()), [2.0; 100]);
    assert_eq!(fetch(gpu(), count.read()), 100);

    let shader = Shader::from_source(include_str!("pieces/bias.wgsl"))?;
    let kernel = AddBias { x: x.write(), bias: Some(bias.read()), before: None, count: None };
    run(gpu(), shader.with(kernel)?, grid())?;
    assert_eq!(fetch(gpu(), x.read()), [14.0; 100]);

    let short =
        AddBias { x: x.write(), bias: Some(bias.read().slice(..99)?), before: None, count: None };
    assert!(matches!(run(gpu(), short, grid()), Err(Error::ConditionFailed { .. })));
    Ok(())
}

#[test]
fn what_is_written_to_an_absent_field_reaches_no_field_that_is_only_read() -> Test {
    #[derive(Kernel)]
    #[kernel(
        one_workgroup,
        source = "
        override has_x: bool;
        @group(0) @binding(0) var<storage, read_write> x: u32;
        @compute @workgroup_size(1) fn main() { x = 7u; }
    "
    )]
    struct Scribble<'p> {
        x: Option<Write<'p, u32>>,
    }

    #[derive(Kernel)]
    #[kernel(
        one_workgroup,
        source = "
        override hasX: bool;
        @group(0) @binding(0) var<uniform> x: u32;
        @group(0) @binding(1) var<storage, read_write> seen: u32;
        @compute @workgroup_size(1) fn main() { seen = x; }
    "
    )]
    struct Peek<'p> {
        x: Option<Read<'p, u32>>,
        seen: Write<'p, u32>,
    }

    let mut seen = gpu().buffer_with(&1)?;
    run(gpu(), Scribble { x: None }, Grid::workgroups(1))?;
    run(gpu(), Peek { x: None, seen: seen.write() }, Grid::workgroups(1))?;
    assert_eq!(fetch(gpu(), seen.read()), 0);
    Ok(())
}
