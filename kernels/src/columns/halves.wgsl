// Copies a block of rows of 16-bit values, which may start or end in the middle of a word.
//
// Two rows can share a word, so an invocation owns words of `dst` and asks which of their halves are
// in the block.

@group(0) @binding(1) var<storage, read> src: array<u32>;
@group(0) @binding(2) var<storage, read_write> dst: array<u32>;

// What this half of `dst` is to hold, where it now holds `old`.
fn half_for(place: u32, old: u32) -> u32 {
    if place < block.dst_start { return old; }
    let row = (place - block.dst_start) / block.dst_stride;
    let column = place - block.dst_start - row * block.dst_stride;
    if column >= block.width || row * block.width >= block.len { return old; }
    let source = block.src_start + row * block.src_stride + column;
    return extractBits(src[min(source / 2u, arrayLength(&src) - 1u)], 16u * (source % 2u), 16u);
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    for (var k = 0u; k < 4u; k++) {
        let word = group.x * 1024u + k * 256u + lane;
        if word < arrayLength(&dst) {
            let old = dst[word];
            dst[word] = half_for(2u * word, old & 0xffffu) | (half_for(2u * word + 1u, old >> 16u) << 16u);
        }
    }
}
