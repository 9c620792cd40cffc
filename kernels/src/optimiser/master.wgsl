// Finds the finite weights that would be infinite in a 16-bit copy. A workgroup takes a tile.

override copy_format: u32;

@group(0) @binding(0) var<storage, read> master: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> too_large: array<atomic<u32>>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) tile: vec3u, @builtin(global_invocation_id) id: vec3u) {
    let exact = magnitudes(master[id.x]);
    let rounded = magnitudes(from_halves(nearest_halves(master[id.x], copy_format), copy_format));
    let lost = select(vec4u(), exact, (exact < vec4(INFINITY)) & (rounded == vec4(INFINITY)));
    let largest = max(max(lost.x, lost.y), max(lost.z, lost.w));
    if largest != 0u { atomicMax(&too_large[tensor_of(tile.x)], largest); }
}
