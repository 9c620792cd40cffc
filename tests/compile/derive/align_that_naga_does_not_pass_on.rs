use wgpu_barrier::*;

#[derive(WgslType)]
struct Inner {
    #[wgsl(align = 16)]
    x: f32,
}

#[derive(WgslType)]
struct Outer {
    a: f32,
    inner: Inner,
}

#[derive(Kernel)]
#[kernel(source = "
    struct Inner { @align(16) x: f32 }
    struct Outer { a: f32, inner: Inner }
    @group(0) @binding(0) var<storage, read_write> data: array<Outer>;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u) {
        data[id.x].a = 1.0;
    }
")]
struct Example<'p> {
    data: Write<'p, [Outer]>,
}

fn main() {}
