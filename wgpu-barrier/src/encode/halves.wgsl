// Both arrays are counted in halves of a word.
struct Halves {
    from_start: u32,
    to_start: u32,
    count: u32,
}

@group(0) @binding(0) var<uniform> halves: Halves;
@group(0) @binding(1) var<storage, read> src: array<u32>;
@group(0) @binding(2) var<storage, read_write> dst: array<u32>;

// Each invocation owns one word of `dst`, and replaces those of its halves that are in the range.
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&dst) {
        return;
    }
    var word = dst[id.x];
    for (var side = 0u; side < 2u; side++) {
        // Before the range this wraps around, and so is past its end.
        let position = 2u * id.x + side - halves.to_start;
        let source = halves.from_start + position;
        if position < halves.count && source / 2u < arrayLength(&src) {
            let value = extractBits(src[source / 2u], 16u * (source % 2u), 16u);
            word = insertBits(word, value, 16u * side, 16u);
        }
    }
    dst[id.x] = word;
}
