// The pull of 256 bodies on each point of a square. A body is a position and a mass.

@group(0) @binding(0) var<uniform> side: u32;
@group(0) @binding(1) var<storage, read> heights: array<f32>;
@group(0) @binding(2) var<storage, read> bodies: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> out: array<f32>;

const BODIES = 256u;
const SOFTENING = 0.01;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= side || id.y >= side {
        return;
    }
    let index = id.y * side + id.x;
    let position = vec3f(vec2f(id.xy) / f32(side), heights[index]);
    var pull = vec3f();
    for (var body = 0u; body < BODIES; body++) {
        let offset = bodies[body].xyz - position;
        let closeness = inverseSqrt(dot(offset, offset) + SOFTENING);
        pull += offset * (bodies[body].w * closeness * closeness * closeness);
    }
    out[index] = length(pull);
}
