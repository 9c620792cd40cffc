// The parts of an f32. As integers, the bits of magnitudes are in order, with infinity and then NaN
// at the top.
const MAGNITUDE = 0x7fffffffu;
const INFINITY = 0x7f800000u;
const FRACTION = 0x007fffffu;
// An f32 is its 24-bit mantissa, as a whole number, times 2^(its exponent bits - WHOLE_BIAS).
const WHOLE_BIAS = 150;

fn magnitudes(x: vec4f) -> vec4u {
    return bitcast<vec4u>(x) & vec4(MAGNITUDE);
}
