// Converts 16-bit floats on their bits. WGSL's own conversions need a feature, may round either way,
// and leave open what becomes of an infinity or a NaN.
//
// A *half* is the 16 bits of one such float. A word holds two, with the earlier in its low bits.

// The formats.
const F32 = 0u;
const F16 = 1u;
const BF16 = 2u;

const F16_INFINITY = 0x7c00u;
const F16_LEAST_NORMAL = 0x0400u;
// An f32 has 13 more bits of fraction than an f16, and an exponent that is 112 higher.
const F16_SHIFT = 13u;
const F16_REBIAS = 112u << 23u;

fn split_words(words: vec2u) -> vec4u {
    return (words.xxyy >> vec4(0u, 16u, 0u, 16u)) & vec4(0xffffu);
}

fn join_halves(halves: vec4u) -> vec2u {
    return halves.xz | (halves.yw << vec2(16u));
}

fn from_halves(halves: vec4u, format: u32) -> vec4f {
    if format == BF16 { return bitcast<vec4f>(halves << vec4(16u)); }
    let magnitude = halves & vec4(0x7fffu);
    let shifted = magnitude << vec4(F16_SHIFT);
    var bits = shifted + F16_REBIAS;
    bits = select(bits, bitcast<vec4u>(vec4f(magnitude) * 0x1p-24f), magnitude < vec4(F16_LEAST_NORMAL));
    bits = select(bits, shifted | vec4(INFINITY), magnitude >= vec4(F16_INFINITY));
    return bitcast<vec4f>(bits | ((halves ^ magnitude) << vec4(16u)));
}

// Drops the low bits, and rounds to the nearest. A tie goes to the even one.
fn shift_rounding(bits: vec4u, shift: u32) -> vec4u {
    let is_odd = (bits >> vec4(shift)) & vec4(1u);
    return (bits + ((1u << (shift - 1u)) - 1u) + is_odd) >> vec4(shift);
}

// Gives each half the sign of its `x`, or makes it a NaN of both formats.
fn signed_as(x: vec4f, magnitude: vec4u) -> vec4u {
    let sign_bit = (bitcast<vec4u>(x) >> vec4(16u)) & vec4(0x8000u);
    return select(sign_bit | magnitude, vec4(0x7fffu), magnitudes(x) > vec4(INFINITY));
}

fn nearest_halves(x: vec4f, format: u32) -> vec4u {
    let bits = magnitudes(x);
    if format == BF16 { return signed_as(x, shift_rounding(bits, 16u)); }
    let least_normal = vec4((F16_LEAST_NORMAL << F16_SHIFT) + F16_REBIAS);
    let normal = min(shift_rounding(max(bits, least_normal) - F16_REBIAS, F16_SHIFT), vec4(F16_INFINITY));
    let subnormal = vec4u(round(bitcast<vec4f>(min(bits, least_normal)) * 0x1p24f));
    return signed_as(x, select(normal, subnormal, bits < least_normal));
}

// One of the two bf16 around x, the nearer being the likelier in such a way that the mean is x.
// `noise` is a random half. What is finite stays so.
fn stochastic_bf16(x: vec4f, noise: vec4u) -> vec4u {
    let bits = magnitudes(x);
    let most = max(bits, vec4(INFINITY - 1u));
    return signed_as(x, min(bits + noise, most) >> vec4(16u));
}
