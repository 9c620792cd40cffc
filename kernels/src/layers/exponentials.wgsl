// What every softmax shares.

// The floor under a maximum. It is finite, so that taking it from minus infinity makes no NaN.
const LEAST = -3.40282346e38f;

// What to divide a softmax's terms by. The largest is 1, so their sum is 0 only if all are hidden.
fn divisor(sum: f32) -> f32 {
    return select(sum, 1.0, sum == 0.0);
}

// Metal compiles as though no number were infinite, so a logit of minus infinity is told by its bits
// and kept out of the arithmetic.
fn is_masked(logit: f32) -> bool {
    return bitcast<u32>(logit) == 0xff800000u;
}

fn larger_logit(largest: f32, logit: f32) -> f32 {
    return max(largest, select(logit, LEAST, is_masked(logit)));
}

fn is_nan(x: f32) -> bool {
    return (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u;
}

fn term_of(logit: f32, largest: f32) -> f32 {
    let exponent = logit - largest;
    // SwiftShader's `exp` and `log` make a number of a NaN.
    let term = select(exp(exponent), exponent, is_nan(exponent));
    return select(term, 0.0, is_masked(logit));
}
