// An activation by itself, and its backward pass.

@group(0) @binding(0) var<storage> x: array<T>;
@group(0) @binding(1) var<storage, read_write> y: array<T>;
@group(0) @binding(2) var<storage, read_write> gradient: array<T>;

const LANES = 256u;
// Each invocation takes this many, so that it has several loads in flight.
const RUN = 4u;

@compute @workgroup_size(LANES)
fn forward(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    for (var iteration = 0u; iteration < RUN; iteration++) {
        let i = (group.x * RUN + iteration) * LANES + lane;
        if i < arrayLength(&x) {
            y[i] = to_element(activate(f32(x[i])));
        }
    }
}

@compute @workgroup_size(LANES)
fn backward(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    for (var iteration = 0u; iteration < RUN; iteration++) {
        let i = (group.x * RUN + iteration) * LANES + lane;
        if i < arrayLength(&x) {
            gradient[i] = to_element(gradient_of(f32(x[i]), f32(gradient[i])));
        }
    }
}
