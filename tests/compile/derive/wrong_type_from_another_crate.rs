use wgpu_barrier::*;

#[derive(Kernel)]
#[kernel(source = "
    struct Body { mass: i32, position: vec3f }
    @group(0) @binding(0) var<storage, read_write> bodies: array<Body>;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u) {
        bodies[id.x].mass = 1;
    }
")]
struct Example<'p> {
    bodies: Write<'p, [misused::Foreign]>,
}

fn main() {}
