const START = 10.0;
const STEP = 1.0;
const LANES = 2u;
const IS_FROM_START: bool = true;

@group(0) @binding(0) var<storage, read_write> x: array<f32>;

@compute @workgroup_size(LANES)
fn main(@builtin(global_invocation_id) id: vec3u) {
    // A variant leaves a function's own constant alone.
    const LANES = 1u;
    let origin = select(0.0, START, IS_FROM_START);
    x[id.x * LANES] = origin + STEP * f32(id.x);
}
