struct Goal { value: f32 }

@group(0) @binding(0) var<uniform> goal: Goal;
@group(0) @binding(1) var<storage, read> weights: array<f32>;
@group(0) @binding(2) var<storage, read_write> gradients: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&weights) { gradients[id.x] = weights[id.x] - goal.value; }
}
