use wgpu_barrier::*;

#[derive(WgslType)]
struct Body {
    charge: f32,
    position: Vec3,
}

#[derive(Kernel)]
#[kernel(source = "
    struct Body { mass: f32, position: vec3f }
    @group(0) @binding(0) var<storage, read_write> bodies: array<Body>;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u) {
        bodies[id.x].mass = 1.0;
    }
")]
struct Example<'p> {
    bodies: Write<'p, [Body]>,
}

fn main() {}
