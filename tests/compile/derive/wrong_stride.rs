use wgpu_barrier::*;

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<storage, read_write> points: array<vec3f>;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u) {
        points[id.x] = vec3f();
    }
")]
struct Example<'p> {
    points: Write<'p, [[f32; 3]]>,
}

fn main() {}
