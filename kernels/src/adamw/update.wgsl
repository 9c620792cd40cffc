// AdamW on one `Element` an invocation, with the clip factor and the loss scale folded in:
//
//     g = gradient / loss scale * clip factor
//     m = beta1 * m + (1 - beta1) * g
//     v = beta2 * v + (1 - beta2) * g^2
//     weight = weight * decay - step_size * m / (sqrt(v / (1 - beta2^steps)) + eps)
//
// `prepare.wgsl` has made sure that g and v do not overflow. WGSL's `clamp` and `max` may turn a NaN
// into a number, which would hide it, so both are done on the bits here.

@group(0) @binding(0) var<storage, read> coefficients: array<Coefficients>;
@group(0) @binding(1) var<storage, read> gradients: array<Element>;
@group(0) @binding(2) var<storage, read_write> weights: array<Element>;
@group(0) @binding(3) var<storage, read_write> exp_avg: array<Element>;
@group(0) @binding(4) var<storage, read_write> exp_avg_sq: array<Element>;
@group(0) @binding(5) var<storage, read_write> max_exp_avg_sq: array<Element>;

struct Operands {
    tensor: Coefficients,
    gradient: Element,
    weight: Element,
    m: Element,
    v: Element,
}

// Starts the four loads from the large arrays first, so that finding the tensor overlaps them.
fn operands(i: u32) -> Operands {
    let loaded = array(gradients[i], weights[i], exp_avg[i], exp_avg_sq[i]);
    let tensor = coefficients[tensor_of(i / (1024u / FLOATS_AN_ELEMENT))];
    return Operands(tensor, loaded[0], loaded[1], loaded[2], loaded[3]);
}

fn magnitude_bits(x: Element) -> ElementBits {
    return bitcast<ElementBits>(x) & ElementBits(MAGNITUDE);
}

// Limits the magnitude, and leaves a NaN as it is.
fn clamped(x: Element, most_bits: u32) -> Element {
    let magnitude = magnitude_bits(x);
    let sign_bit = bitcast<ElementBits>(x) ^ magnitude;
    let limited = bitcast<Element>(sign_bit | min(magnitude, ElementBits(most_bits)));
    return select(limited, x, magnitude > ElementBits(INFINITY));
}

// The parentheses keep a product from overflowing where the result does not.
fn update_moments(i: u32, old: Operands) -> Operands {
    let g = (old.gradient * old.tensor.unscale) * old.tensor.clip_factor;
    let m = old.m + old.tensor.one_minus_beta1 * (g - old.m);
    // The square of g can overflow where the moment does not. No step that is taken reaches this `min`,
    // but it keeps a driver from squaring first.
    let weighted = min(old.tensor.one_minus_beta2 * abs(g), Element(1e30));
    let v = old.tensor.beta2 * old.v + weighted * abs(g);
    exp_avg[i] = m;
    exp_avg_sq[i] = v;
    return Operands(old.tensor, g, old.weight, m, v);
}

fn update_weight(i: u32, x: Operands) {
    let denominator = sqrt(x.v) * x.tensor.inverse_root_correction + x.tensor.eps;
    // With an eps of 0, the padding would be 0 / 0.
    let delta = select(x.tensor.step_size * (x.m / denominator), Element(), denominator == Element());
    weights[i] = x.weight * x.tensor.decay - clamped(delta, x.tensor.max_delta_bits);
}

@compute @workgroup_size(256)
fn plain(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&weights) { return; }
    let x = operands(id.x);
    if x.tensor.live != 0u { update_weight(id.x, update_moments(id.x, x)); }
}

@compute @workgroup_size(256)
fn amsgrad(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&weights) { return; }
    var x = operands(id.x);
    if x.tensor.live == 0u { return; }
    x = update_moments(id.x, x);
    if x.tensor.amsgrad != 0u {
        x.v = bitcast<Element>(max(magnitude_bits(x.v), magnitude_bits(max_exp_avg_sq[id.x])));
        max_exp_avg_sq[id.x] = x.v;
    }
    update_weight(id.x, x);
}
