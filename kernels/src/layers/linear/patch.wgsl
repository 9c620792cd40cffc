// Reads weights as `weights/pack.rs` has laid them out.
//
// A *strip* is four rows whose words are interleaved, so each `vec4` here has a component for each
// row. A *patch* is eight columns of a strip. The file that uses this declares `load_words` and `opaque`.

// The numbers are those of `WeightFormat` in Rust.
const F32 = 0u;
const F16 = 1u;
const BF16 = 2u;
const Q8_0 = 3u;
const Q4_0 = 4u;
const Q5_0 = 5u;
const Q4_K = 6u;
const Q5_K = 7u;
const Q6_K = 8u;

override format: u32;
// The words that a row of a patch takes, beside what it shares with its neighbours.
override planes: u32;
// The patches of a strip, and where each part of a row starts, in words.
override patches: u32;
override high_start: u32;
override scales_start: u32;
override factors_start: u32;
override stride: u32;

// A patch as it is stored.
struct Packed {
    planes: array<vec4u, 8>,
    high: vec4u,
    scales: vec4u,
    factors: vec4u,
}

// The compiler drops the loads that a format leaves unused.
fn load_patch(matrix: u32, strip: u32, number: u32) -> Packed {
    let start = strip * stride;
    let first = start + number;
    let last = planes - 1u;
    return Packed(
        array(
            load_words(matrix, first),
            load_words(matrix, first + min(1u, last) * patches),
            load_words(matrix, first + min(2u, last) * patches),
            load_words(matrix, first + min(3u, last) * patches),
            load_words(matrix, first + min(4u, last) * patches),
            load_words(matrix, first + min(5u, last) * patches),
            load_words(matrix, first + min(6u, last) * patches),
            load_words(matrix, first + last * patches),
        ),
        load_words(matrix, start + min(high_start + select(number / 4u, number / 2u, format == Q6_K), stride - 1u)),
        load_words(matrix, start + scales_start + number / 8u),
        load_words(matrix, start + factors_start + number / 32u),
    );
}

// A weight is `scale * (raised - floors) - minimum`. A column of `raised` is a column of the patch.
struct Patch {
    raised: array<mat4x4f, 2>,
    scale: vec4f,
    minimum: vec4f,
}

// Turning an integer into a float is slow. Setting its bits into a half's is not, but adds a power of
// two. This is that power for each of four columns, together with the format's own zero.
fn floors() -> vec4f {
    const OF_NIBBLES = vec4(1024.0, 1024.0, 64.0, 64.0);
    switch format {
        case Q8_0: { return vec4(1024.0 + 128.0); }
        case Q4_0: { return OF_NIBBLES + 8.0; }
        case Q4_K: { return OF_NIBBLES; }
        case Q5_0: { return vec4(1024.0 + 16.0); }
        case Q5_K: { return vec4(1024.0); }
        case Q6_K: { return vec4(1024.0 + 32.0); }
        default: { return vec4f(); }
    }
}

// The low half of each word, and the high one.
fn halves(words: vec4u) -> mat2x4f {
    if format == BF16 {
        return mat2x4f(bitcast<vec4f>(words << vec4(16u)), bitcast<vec4f>(words & vec4(0xffff0000u)));
    }
    return transpose(mat4x2f(unpack2x16float(words.x), unpack2x16float(words.y), unpack2x16float(words.z), unpack2x16float(words.w)));
}

fn side_by_side(first: mat2x4f, second: mat2x4f) -> mat4x4f {
    return mat4x4f(first[0], first[1], second[0], second[1]);
}

// 1,024 more than some of the lowest eight bits of each half.
fn above_1024(words: vec4u, mask: u32) -> mat2x4f {
    return halves((words & vec4(mask * 0x10001u)) | vec4(opaque(0x64006400u)));
}

// Bytes 0, 2, 1 and 3.
fn raise_bytes(words: vec4u) -> mat4x4f {
    return side_by_side(above_1024(words, 0xffu), above_1024(words >> vec4(8u), 0xffu));
}

// The low nibbles of bytes 0 and 2, and then their high ones.
fn raise_nibbles(words: vec4u) -> mat4x4f {
    let above_64 = halves((words & vec4(0x00f000f0u)) | vec4(opaque(0x54005400u)));
    return side_by_side(above_1024(words, 0xfu), above_64);
}

// Columns 0 to 3 of a patch, or 4 to 7.
fn raise(packed: Packed, number: u32, half: u32) -> mat4x4f {
    let words = packed.planes;
    switch format {
        case F32: {
            if half == 0u { return mat4x4f(bitcast<vec4f>(words[0]), bitcast<vec4f>(words[1]), bitcast<vec4f>(words[2]), bitcast<vec4f>(words[3])); }
            return mat4x4f(bitcast<vec4f>(words[4]), bitcast<vec4f>(words[5]), bitcast<vec4f>(words[6]), bitcast<vec4f>(words[7]));
        }
        case F16, BF16: {
            return side_by_side(halves(select(words[2], words[0], half == 0u)), halves(select(words[3], words[1], half == 0u)));
        }
        case Q8_0: { return raise_bytes(select(words[1], words[0], half == 0u)); }
        case Q4_0, Q4_K: { return raise_nibbles(words[0] >> vec4(8u * half)); }
        default: {
            let low = (words[0] >> vec4(4u * half)) & vec4(0x0f0f0f0fu);
            let bits = select(1u, 2u, format == Q6_K);
            let high = (packed.high >> vec4((2u * number + half) * bits % 8u)) & vec4(0x01010101u * (2u * bits - 1u));
            return raise_bytes(low | (high << vec4(4u)));
        }
    }
}

fn unpack(packed: Packed, number: u32) -> Patch {
    let raised = array(raise(packed, number, 0u), raise(packed, number, 1u));
    let own_scale = packed.scales >> vec4(number / 4u % 2u * 16u);
    let factors = halves(packed.factors);
    switch format {
        case Q8_0, Q4_0, Q5_0: { return Patch(raised, halves(own_scale)[0], vec4f()); }
        case Q4_K, Q5_K: {
            let scale = above_1024(own_scale, 0xffu)[0] - 1024.0;
            let minimum = above_1024(own_scale >> vec4(8u), 0xffu)[0] - 1024.0;
            return Patch(raised, factors[0] * scale, factors[1] * minimum);
        }
        case Q6_K: {
            let scale = above_1024(packed.scales >> vec4(number / 2u % 4u * 8u), 0xffu)[0] - (1024.0 + 128.0);
            return Patch(raised, factors[0] * scale, vec4f());
        }
        default: { return Patch(raised, vec4(1.0), vec4f()); }
    }
}

fn has_minimum() -> bool {
    return format == Q4_K || format == Q5_K;
}

// The four rows' dot products with eight numbers.
fn patch_times(weights: Patch, x: mat2x4f) -> vec4f {
    var sums = vec4f();
    if format >= Q8_0 { sums = vec4(-dot(x[0] + x[1], floors())); }
    for (var half = 0u; half < 2u; half++) {
        for (var column = 0u; column < 4u; column++) { sums = fma(weights.raised[half][column], vec4(x[half][column]), sums); }
    }
    sums *= weights.scale;
    if has_minimum() { sums -= weights.minimum * dot(x[0] + x[1], vec4(1.0)); }
    return sums;
}

// The weights of columns 0 to 3, or 4 to 7.
fn dequantised(weights: Patch, half: u32) -> mat4x4f {
    var columns = weights.raised[half % 2u];
    if format < Q8_0 { return columns; }
    let floor = floors();
    for (var i = 0u; i < 4u; i++) { columns[i] = weights.scale * (columns[i] - floor[i]) - weights.minimum; }
    return columns;
}
