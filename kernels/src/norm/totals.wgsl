// A sum of squares as one long fixed-point number: bin `i` counts units of 2^(8 i - BIAS).
// It spans the square of every f32, so nothing overflows or vanishes.
const BINS = 80u;
const BIAS = 328;

// The two peaks. The first is the bits of the largest magnitude. The second says which tensor has it,
// if it is large enough to make an optimiser skip a step, and is otherwise 0. Its top 8 bits are the
// magnitude's exponent, and the others count down from LAST_TENSOR, so the first such tensor wins.
const PEAK = 0u;
const SUSPECT = 1u;
const LAST_TENSOR = 0xffffffu;
