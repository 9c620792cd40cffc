// An activation by itself, and its backward pass.

@group(0) @binding(0) var<storage> x: array<T>;
@group(0) @binding(1) var<storage, read_write> y: array<T>;
@group(0) @binding(2) var<storage, read_write> gradient: array<T>;

const LANES = 256u;
// Each invocation takes this many, and loads them all before it stores any.
const RUN = 8u;

fn own_element(group: vec3u, lane: u32, iteration: u32) -> u32 {
    return (group.x * RUN + iteration) * LANES + lane;
}

@compute @workgroup_size(LANES)
fn forward(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    var inputs: array<T, RUN>;
    for (var iteration = 0u; iteration < RUN; iteration++) {
        let i = own_element(group, lane, iteration);
        if i < arrayLength(&x) { inputs[iteration] = x[i]; }
    }
    for (var iteration = 0u; iteration < RUN; iteration++) {
        let i = own_element(group, lane, iteration);
        if i < arrayLength(&x) { y[i] = to_element(activate(f32(inputs[iteration]))); }
    }
}

@compute @workgroup_size(LANES)
fn backward(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    var inputs: array<T, RUN>;
    var dy: array<T, RUN>;
    for (var iteration = 0u; iteration < RUN; iteration++) {
        let i = own_element(group, lane, iteration);
        if i < arrayLength(&x) {
            inputs[iteration] = x[i];
            dy[iteration] = gradient[i];
        }
    }
    for (var iteration = 0u; iteration < RUN; iteration++) {
        let i = own_element(group, lane, iteration);
        if i < arrayLength(&x) { gradient[i] = to_element(gradient_of(f32(inputs[iteration]), f32(dy[iteration]))); }
    }
}
