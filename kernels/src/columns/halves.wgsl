// Copies a block of rows of 16-bit values, which may start or end in the middle of a word.
//
// Two rows can share a word, so an invocation owns words of `dst` and asks which of their halves are
// in the block.

@group(0) @binding(1) var<storage, read> src: array<u32>;
@group(0) @binding(2) var<storage, read_write> dst: array<u32>;

const RUN = 4u;
const NOWHERE = 0xffffffffu;

// The half of `src` that belongs at this column of a row of `dst`.
fn source_of(row: u32, column: u32) -> u32 {
    let is_inside = (column < block.width) & (row * block.width < block.len);
    return select(NOWHERE, block.src_start + row * block.src_stride + column, is_inside);
}

// Those of both halves of a word, for one division.
fn sources_of(word: u32) -> vec2u {
    let place = max(2u * word, block.dst_start) - block.dst_start;
    let row = place / block.dst_stride;
    let column = place - row * block.dst_stride;
    let first = source_of(row, column);
    if 2u * word < block.dst_start { return vec2(NOWHERE, select(NOWHERE, first, 2u * word + 1u == block.dst_start)); }
    return vec2(first, select(source_of(row, column + 1u), source_of(row + 1u, 0u), column + 1u == block.dst_stride));
}

fn load_half(source: u32) -> u32 {
    return (src[min(source / 2u, arrayLength(&src) - 1u)] >> (16u * (source % 2u))) & 0xffffu;
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    // All the loads are in flight before the first store.
    var copied: array<u32, RUN>;
    var kept: array<u32, RUN>;
    for (var k = 0u; k < RUN; k++) {
        let sources = sources_of((group.x * RUN + k) * 256u + lane);
        copied[k] = load_half(sources.x) | (load_half(sources.y) << 16u);
        kept[k] = select(0u, 0xffffu, sources.x == NOWHERE) | select(0u, 0xffff0000u, sources.y == NOWHERE);
    }
    for (var k = 0u; k < RUN; k++) {
        let word = (group.x * RUN + k) * 256u + lane;
        if word < arrayLength(&dst) {
            var old = 0u;
            if kept[k] != 0u { old = dst[word]; }
            dst[word] = (old & kept[k]) | (copied[k] & ~kept[k]);
        }
    }
}
