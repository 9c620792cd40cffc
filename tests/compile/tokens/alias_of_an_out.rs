use misused::*;
use wgpu_barrier::Out;

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<storage, read> src: array<f32>;
    @group(0) @binding(1) var<storage, read_write> dst: array<f32>;
    @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
        dst[id.x] = 2.0 * src[id.x];
    }
")]
struct Double<'p> {
    src: Read<'p, [f32]>,
    dst: Out<'p, [f32]>,
}

fn case(mut encoder: Encoder, mut y: Floats) -> Result<()> {
    encoder.run(Double { src: y.read(), dst: y.out() }, Grid::threads(3))?;
    Ok(())
}

fn main() {}
