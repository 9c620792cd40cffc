//! The fault that the README shows.

use wgpu_barrier::{Grid, Kernel, Out, Read};

use super::plain;
use crate::support::{Test, run};

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<storage, read> src: array<f32>;
    @group(0) @binding(1) var<storage, read_write> dst: array<f32>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
        if id.x < arrayLength(&dst) { dst[id.x] = 2.0 * src[id.x]; }
    }
")]
struct Double<'p> {
    src: Read<'p, [f32]>,
    dst: Out<'p, [f32]>,
}

#[test]
fn a_short_input_gets_the_error_that_the_readme_shows() -> Test {
    let gpu = plain();
    let x = gpu.buffer_from(&[1.0, 2.0])?;
    let mut y = gpu.zeros(3)?;
    run(&gpu, Double { src: x.read(), dst: y.out() }, Grid::threads(3))?;

    let message = gpu.read(y.read()).wait().unwrap_err().to_string();
    let start = Vec::from_iter(message.lines().take(4)).join("\n");
    assert!(include_str!("../../../README.md").contains(&start), "{message}");
    Ok(())
}
