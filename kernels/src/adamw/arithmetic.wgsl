// AdamW on one `Element`, with the clip factor and the loss scale folded in:
//
//     g = gradient / loss scale * clip factor
//     m = beta1 * m + (1 - beta1) * g
//     v = beta2 * v + (1 - beta2) * g^2
//     weight = weight * decay - step_size * m / (sqrt(v / (1 - beta2^steps)) + eps)
//
// `prepare.wgsl` has made sure that g and v do not overflow. WGSL's `clamp` and `max` may turn a NaN
// into a number, which would hide it, so both are done on the bits here.

struct Moments {
    m: Element,
    v: Element,
}

fn magnitude_bits(x: Element) -> ElementBits {
    return bitcast<ElementBits>(x) & ElementBits(MAGNITUDE);
}

// Limits the magnitude, and leaves a NaN as it is.
fn clamped(x: Element, most_bits: u32) -> Element {
    if most_bits == INFINITY { return x; }
    let magnitude = magnitude_bits(x);
    let sign_bit = bitcast<ElementBits>(x) ^ magnitude;
    let limited = bitcast<Element>(sign_bit | min(magnitude, ElementBits(most_bits)));
    return select(limited, x, magnitude > ElementBits(INFINITY));
}

// It changes nothing, since `live` is 1. But Metal regroups arithmetic and takes it that none gives a
// NaN, and it cannot see through this.
fn as_computed(tensor: Coefficients, x: Element) -> Element {
    return bitcast<Element>(bitcast<ElementBits>(x) * tensor.live);
}

// The order of the products keeps them from leaving the range of an f32 where the result does not.
fn next_moments(tensor: Coefficients, gradient: Element, old: Moments) -> Moments {
    let g = as_computed(tensor, gradient * tensor.unscale) * tensor.clip_factor;
    let m = old.m + tensor.one_minus_beta1 * (g - old.m);
    // The square of g can overflow where the moment does not. No step that is taken reaches this `min`,
    // but it keeps a driver from squaring first.
    let weighted = min(tensor.one_minus_beta2 * abs(g), Element(1e30));
    return Moments(m, tensor.beta2 * old.v + weighted * abs(g));
}

fn larger_square(first: Element, second: Element) -> Element {
    return bitcast<Element>(max(magnitude_bits(first), magnitude_bits(second)));
}

fn next_weight(tensor: Coefficients, weight: Element, moments: Moments) -> Element {
    let denominator = sqrt(moments.v) * tensor.inverse_root_correction + tensor.eps;
    // With an eps of 0, the padding would be 0 / 0.
    let delta = select(tensor.step_size * (moments.m / denominator), Element(), denominator == Element());
    return weight * tensor.decay - clamped(as_computed(tensor, delta), tensor.max_delta_bits);
}
