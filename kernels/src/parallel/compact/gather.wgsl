// Copies the elements of `x` that `indices` names to the start of `kept`. An element is any number
// of 16-bit halves, and each invocation writes whole words.

const LANES = 256u;

override halves_each: u32;
@group(0) @binding(0) var<uniform> tiles_each: u32;
@group(0) @binding(1) var<storage> kept_len: u32;
@group(0) @binding(2) var<storage> indices: array<u32>;
@group(0) @binding(3) var<storage> x: array<u32>;
@group(0) @binding(4) var<storage, read_write> kept: array<u32>;

// The word of `x` that has this half of `kept`, shifted so that the half is its low one.
fn source(half: u32) -> u32 {
    let element = half / halves_each;
    if element >= arrayLength(&indices) { return 0u; }
    let at = indices[element] * halves_each + half % halves_each;
    if at / 2u >= arrayLength(&x) { return 0u; }
    return x[at / 2u] >> (16u * (at % 2u));
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let halves = kept_len * halves_each;
    for (var tile = 0u; tile < tiles_each; tile++) {
        let word = (group.x * tiles_each + tile) * LANES + lane;
        if word >= arrayLength(&kept) || 2u * word >= halves { return; }
        let low = source(2u * word);
        if halves_each % 2u == 0u {
            kept[word] = low;
        } else if 2u * word + 1u < halves {
            kept[word] = insertBits(low, source(2u * word + 1u), 16u, 16u);
        } else {
            kept[word] = insertBits(kept[word], low, 0u, 16u);
        }
    }
}
