// A sum of squares as one long fixed-point number: bin `i` counts units of 2^(8 i - BIAS).
// It spans the square of every f32, so nothing overflows or vanishes.
const BINS = 80u;
const BIAS = 328;

// The parts of an f32. As integers, the bits of magnitudes are in order, with infinity and then NaN
// at the top.
const MAGNITUDE = 0x7fffffffu;
const INFINITY = 0x7f800000u;
const FRACTION = 0x007fffffu;
// An f32 is its 24-bit mantissa, as a whole number, times 2^(its exponent bits - WHOLE_BIAS).
const WHOLE_BIAS = 150;
