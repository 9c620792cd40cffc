// AdamW on one `Element` an invocation, with the clip factor and the loss scale folded in.

@group(0) @binding(0) var<storage, read> coefficients: array<Coefficients>;
@group(0) @binding(1) var<storage, read> gradients: array<Element>;
@group(0) @binding(2) var<storage, read_write> weights: array<Element>;
@group(0) @binding(3) var<storage, read_write> exp_avg: array<Element>;
@group(0) @binding(4) var<storage, read_write> exp_avg_sq: array<Element>;
@group(0) @binding(5) var<storage, read_write> max_exp_avg_sq: array<Element>;

struct Operands {
    c: Coefficients,
    gradient: Element,
    weight: Element,
    m: Element,
    v: Element,
}

// Starts the four long loads first, so that they hide the lookup.
fn operands(i: u32) -> Operands {
    let loaded = array(gradients[i], weights[i], exp_avg[i], exp_avg_sq[i]);
    let c = coefficients[tensor_of(i / (1024u / FLOATS_AN_ELEMENT))];
    return Operands(c, loaded[0], loaded[1], loaded[2], loaded[3]);
}

// Clips before it squares, and scales before the second factor, so that no square overflows early.
fn update_moments(i: u32, old: Operands) -> Operands {
    let g = (old.gradient * old.c.unscale) * old.c.clip_factor;
    let m = old.m + old.c.one_minus_beta1 * (g - old.m);
    let v = old.c.beta2 * old.v + (old.c.one_minus_beta2 * g) * g;
    exp_avg[i] = m;
    exp_avg_sq[i] = v;
    return Operands(old.c, g, old.weight, m, v);
}

fn update_weight(i: u32, x: Operands) {
    let denominator = sqrt(x.v) * x.c.inverse_root_correction + x.c.eps;
    // With an eps of 0, the padding would be 0 / 0.
    let delta = select(x.c.step_size * (x.m / denominator), Element(), denominator == Element());
    weights[i] = x.weight * x.c.decay - clamp(delta, Element(-x.c.max_delta), Element(x.c.max_delta));
}

@compute @workgroup_size(256)
fn plain(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&weights) { return; }
    let x = operands(id.x);
    if x.c.live != 0u { update_weight(id.x, update_moments(id.x, x)); }
}

@compute @workgroup_size(256)
fn amsgrad(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&weights) { return; }
    var x = operands(id.x);
    if x.c.live == 0u { return; }
    x = update_moments(id.x, x);
    if x.c.amsgrad != 0u {
        x.v = max(x.v, max_exp_avg_sq[id.x]);
        max_exp_avg_sq[id.x] = x.v;
    }
    update_weight(id.x, x);
}
