// What every softmax shares.

// The floor under a maximum. It is finite, so that taking it from minus infinity makes no NaN.
const LEAST = -3.40282346e38f;

// What to divide a softmax's terms by. The largest is 1, so their sum is 0 only if all are hidden.
fn divisor(sum: f32) -> f32 {
    return select(sum, 1.0, sum == 0.0);
}
