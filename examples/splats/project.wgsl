struct Splat {
    position: vec3f,
    radius: f32,
    colour: vec3f,
}

@group(0) @binding(0) var<uniform> view: mat4x4f;
@group(0) @binding(1) var<uniform> size: vec2u;
@group(0) @binding(2) var<storage> splats: array<Splat>;
@group(0) @binding(3) var<storage, read_write> discs: array<Disc>;
@group(0) @binding(4) var<storage, read_write> depths: array<f32>;
@group(0) @binding(5) var<storage, read_write> is_visible: array<u32>;

const NEAREST = 0.5;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&splats) { return; }
    let splat = splats[id.x];
    let seen = view * vec4(splat.position, 1.0);
    let depth = -seen.z;
    let scale = f32(size.y) / max(depth, NEAREST);
    let from_middle = vec2(seen.x, -seen.y) * scale;
    let radius = splat.radius * scale;
    let middle = vec2f(size) / 2.0;

    discs[id.x] = Disc(splat.colour, radius, middle + from_middle);
    depths[id.x] = depth;
    is_visible[id.x] = u32(depth > NEAREST && all(abs(from_middle) < middle + radius));
}
