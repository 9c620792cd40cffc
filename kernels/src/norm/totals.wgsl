// A sum of squares as one long fixed-point number: bin `i` counts units of 2^(8 i - BIAS).
// It spans the square of every f32, so nothing overflows or vanishes.
const BINS = 80u;
const BIAS = 328;

// As integers, the bits of a magnitude order it, with infinity and then NaN at the top.
const MAGNITUDE = 0x7fffffffu;
const INFINITY = 0x7f800000u;
const FRACTION = 0x007fffffu;
