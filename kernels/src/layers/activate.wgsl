// The activation functions, and their derivatives. The numbers are those of `Activation` in Rust.

const RELU = 1u;
const GELU = 2u;
const GELU_TANH = 3u;
const SILU = 4u;

override activation: u32;

// `exp` is given no positive number, so that it stays finite.
fn sigmoid(x: f32) -> f32 {
    let small = exp(-abs(x));
    return select(1.0, small, x < 0.0) / (1.0 + small);
}

// exp(-x^2 / 2)
fn bell(x: f32) -> f32 {
    let near = min(abs(x), 20.0);
    return exp(-0.5 * near * near);
}

// The normal distribution's integral, to within 7.5e-8 (Abramowitz and Stegun, 26.2.17).
fn normal_below(x: f32) -> f32 {
    let t = 1.0 / (1.0 + 0.2316419 * abs(x));
    let series = t * (0.319381530 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))));
    let tail = 0.3989422804 * bell(x) * series;
    return select(1.0 - tail, tail, x < 0.0);
}

// GPT-2's GELU is x * (1 + tanh(u)) / 2, which is x * sigmoid(2 u). This is the 2 u.
fn gelu_tanh_argument(x: f32) -> f32 {
    let near = clamp(x, -20.0, 20.0);
    return 1.5957691216 * (near + 0.044715 * near * near * near);
}

// A driver may turn a comparison of floats into `max`, which would make 0 of a NaN.
fn is_at_most_zero(x: f32) -> bool {
    const MINUS_INFINITY = -0x800000;
    let bits = bitcast<i32>(x);
    return bits == 0 || bits <= MINUS_INFINITY;
}

fn activate(x: f32) -> f32 {
    switch activation {
        case RELU: { return select(x, 0.0, is_at_most_zero(x)); }
        case GELU: { return x * normal_below(x); }
        case GELU_TANH: { return x * sigmoid(gelu_tanh_argument(x)); }
        case SILU: { return x * sigmoid(x); }
        default: { return x; }
    }
}

// The gradient of the input `x`, from that of the output.
fn gradient_of(x: f32, dy: f32) -> f32 {
    switch activation {
        case RELU: { return select(dy, 0.0, is_at_most_zero(x)); }
        case GELU: { return dy * (normal_below(x) + 0.3989422804 * bell(x) * x); }
        case GELU_TANH: {
            // A compiler may multiply in any order, so no factor is large, unless it is not finite.
            let is_finite = extractBits(bitcast<u32>(x), 23u, 8u) != 0xffu;
            let near = select(x, clamp(x, -20.0, 20.0), is_finite);
            let gate = sigmoid(gelu_tanh_argument(x));
            return dy * (gate + gate * (1.0 - gate) * near * 1.5957691216 * (1.0 + 0.134145 * near * near));
        }
        case SILU: {
            let gate = sigmoid(x);
            return dy * (gate + gate * (1.0 - gate) * x);
        }
        default: { return dy; }
    }
}
