// Rewrites each element of `dst` as `combine` of itself and that of `src`. The shader that joins this
// one has that function, and `is_needed`. A workgroup takes 1,024 words of `dst`.
//
// An invocation owns a whole word, and so one element or two. They are the first lanes of a vector.

override src_format: u32;
override dst_format: u32;
override has_src: bool;

@group(0) @binding(8) var<storage, read> src: array<u32>;
@group(0) @binding(9) var<storage, read_write> dst: array<u32>;

fn unpack(word: u32, format: u32) -> vec4f {
    if format == F32 { return vec4(bitcast<f32>(word)); }
    return from_halves(split_words(vec2(word)), format);
}

fn pack(x: vec4f) -> u32 {
    if dst_format == F32 { return bitcast<u32>(x.x); }
    return join_halves(nearest_halves(x, dst_format)).x;
}

// Only the padding of `dst` can lie past the end of `src`.
fn src_word(word: u32) -> vec4f {
    return unpack(src[min(word, arrayLength(&src) - 1u)], src_format);
}

// The elements of `src` that go with this word of `dst`.
fn src_for(word: u32) -> vec4f {
    if !has_src { return vec4f(); }
    if (src_format == F32) == (dst_format == F32) { return src_word(word); }
    if src_format == F32 { return vec2(src_word(2u * word).x, src_word(2u * word + 1u).x).xyxy; }
    let pair = src_word(word / 2u);
    return vec4(select(pair.x, pair.y, word % 2u == 1u));
}

@compute @workgroup_size(256)
fn each_word(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !is_needed() { return; }
    for (var k = 0u; k < 4u; k++) {
        let word = group.x * 1024u + k * 256u + lane;
        if word < arrayLength(&dst) { dst[word] = pack(combine(unpack(dst[word], dst_format), src_for(word))); }
    }
}
