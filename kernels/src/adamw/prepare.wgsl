// AdamW's part in `gate.wgsl`: whether a moment would overflow, and each tensor's coefficients.
//
// A second moment becomes beta2 * v + (1 - beta2) * g^2. Each tensor keeps an upper bound on its
// moments, by that same formula with the largest gradient as g. The step is skipped if a bound would
// pass the largest f32. The new moment lies between v and g^2, so no bound needs a look unless g^2
// itself is too large.

@group(0) @binding(9) var<storage, read> groups: array<Group>;
@group(0) @binding(10) var<storage, read_write> coefficients: array<Coefficients>;
@group(0) @binding(11) var<uniform> rounds_moments: u32;

// A little below the largest f32, to leave room for rounding.
const MOST_BOUND = 0.99;

fn settings_of(tensor: u32) -> Group {
    return groups[min(group_of[tensor], arrayLength(&groups) - 1u)];
}

fn next_bound(bound: f32, group: Group) -> f32 {
    return group.beta2 * bound + group.one_minus_beta2 * largest * largest;
}

fn would_overflow_state() -> bool {
    if largest * largest <= MOST_BOUND { return false; }
    // No bound counts where other devices have other tensors, or rounding may have passed it.
    if is_sharded != 0u || rounds_moments != 0u { return true; }
    for (var tensor = 0u; tensor < arrayLength(&group_of); tensor++) {
        if group_of[tensor] == INACTIVE { continue; }
        let bound = next_bound(histories[tensor].squares_bound, settings_of(tensor));
        if bound > MOST_BOUND { return true; }
    }
    return false;
}

// 1 - e^x. Near 0 the subtraction would cancel most digits, and WGSL has no expm1.
fn one_minus_exp(x: f32) -> f32 {
    if x < -0.5 { return 1.0 - exp(max(x, -80.0)); }
    var series = 1.0;
    for (var k = 9; k > 1; k--) { series = 1.0 + series * x / f32(k); }
    return -x * series;
}

fn leave_tensor(tensor: u32) {
    coefficients[tensor].live = 0u;
}

// The history already counts this step.
fn prepare_tensor(tensor: u32, history: History) -> History {
    let group = settings_of(tensor);
    coefficients[tensor] = Coefficients(
        1u,
        group.amsgrad,
        group.direction / decided.loss_scale,
        decided.clip_factor,
        group.decay,
        group.one_minus_beta1,
        group.beta2,
        group.one_minus_beta2,
        group.lr / one_minus_exp(f32(history.steps) * group.ln_beta1),
        inverseSqrt(one_minus_exp(f32(history.steps) * group.ln_beta2)),
        group.eps,
        group.max_delta_bits,
        noise_key(history.steps),
    );
    return History(history.steps, next_bound(history.squares_bound, group));
}
