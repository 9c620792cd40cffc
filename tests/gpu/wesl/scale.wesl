import package::parts::scaling::{factor, scaled};

@group(0) @binding(1) var<storage, read_write> x: array<f32>;

@compute @workgroup_size(4)
fn main(@builtin(global_invocation_id) id: vec3u) {
    @if(GUARDED)
    if id.x >= arrayLength(&x) {
        return;
    }
    x[id.x] = scaled(x[id.x]);
}
