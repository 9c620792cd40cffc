// Adds up a hash of each word and its position. The sum wraps and commutes, so it does not depend
// on which invocation runs first.

@group(0) @binding(0) var<uniform> slot: u32;
@group(0) @binding(1) var<storage, read> words: array<u32>;
@group(0) @binding(2) var<storage, read_write> sums: array<atomic<u32>>;

const WORDS_AN_INVOCATION = 64u;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let start = group.x * 256u * WORDS_AN_INVOCATION;
    let end = min(start + 256u * WORDS_AN_INVOCATION, arrayLength(&words));
    var sum = 0u;
    for (var position = start + lane; position < end; position += 256u) {
        sum += hash(words[position], position);
    }
    if sum != 0u { atomicAdd(&sums[slot], sum); }
}
