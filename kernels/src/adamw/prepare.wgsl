// Decides whether the step is taken, moves the loss scale, and works out each tensor's coefficients.
//
// A step is skipped if a gradient is NaN or infinite, or if the update would overflow. Testing each
// element would slow the update, and would come too late to skip the others. So overflow is decided
// here, from the largest gradient, which the sum of squares has found anyway:
//
// - Unscaling overflows if the largest gradient over the loss scale is not an f32.
// - A second moment becomes beta2 * v + (1 - beta2) * g^2. Each tensor keeps an upper bound on its
//   moments, by that same formula with the largest gradient as g. The step is skipped if a bound
//   would pass the largest f32. The new moment lies between v and g^2, so no bound needs a look
//   unless g^2 itself is too large.
//
// Here g is in units of 2^64 and a bound in units of 2^128, so that the test cannot overflow itself.

struct Scaling {
    growth_factor: f32,
    backoff_factor: f32,
    growth_interval: u32,
}

struct Scaler {
    scale: f32,
    good_steps: u32,
}

struct Outcome {
    norm: f32,
    clip_factor: f32,
    skipped: u32,
    loss_scale: f32,
}

struct History {
    steps: u32,
    moment_bound: f32,
}

@group(0) @binding(3) var<uniform> scaling: Scaling;
@group(0) @binding(4) var<storage, read> groups: array<Group>;
@group(0) @binding(5) var<storage, read> group_of: array<u32>;
@group(0) @binding(6) var<storage, read_write> scaler: Scaler;
@group(0) @binding(7) var<storage, read_write> outcome: Outcome;
@group(0) @binding(8) var<storage, read_write> histories: array<History>;
@group(0) @binding(9) var<storage, read_write> coefficients: array<Coefficients>;
// Whether the totals are those of several devices, which must all decide alike.
@group(0) @binding(10) var<uniform> is_sharded: u32;

// Both lie a little below the largest f32, to leave room for rounding.
const MOST_GRADIENT = 3.4e38f;
const MOST_BOUND = 0.99;

var<workgroup> decided: Outcome;
// The largest gradient as the update will see it, unscaled and clipped.
var<workgroup> largest: f32;

fn next_scaler(now: Scaler, skipped: bool) -> Scaler {
    if skipped { return Scaler(max(now.scale * scaling.backoff_factor, 0x1p-120f), 0u); }
    if now.good_steps < scaling.growth_interval - 1u { return Scaler(now.scale, now.good_steps + 1u); }
    return Scaler(min(now.scale * scaling.growth_factor, 0x1p120f), 0u);
}

fn settings_of(tensor: u32) -> Group {
    return groups[min(group_of[tensor], arrayLength(&groups) - 1u)];
}

fn next_bound(bound: f32, group: Group) -> f32 {
    return group.beta2 * bound + group.one_minus_beta2 * largest * largest;
}

fn would_overflow_a_moment() -> bool {
    if largest * largest <= MOST_BOUND { return false; }
    // Other devices have other tensors, so no bound of this one may count.
    if is_sharded != 0u { return true; }
    for (var tensor = 0u; tensor < arrayLength(&group_of); tensor++) {
        if group_of[tensor] == INACTIVE { continue; }
        let bound = next_bound(histories[tensor].moment_bound, settings_of(tensor));
        if bound > MOST_BOUND { return true; }
    }
    return false;
}

// One invocation calls it, after `take_bins`. It also sets `largest`.
fn decide(scale: f32) -> Outcome {
    let peak_bits = take_peak();
    let measured = measure(peak_bits, scale);
    if measured.finite == 0u { return Outcome(measured.norm, measured.clip_factor, 1u, scale); }

    // Devices share only their sum of squares. No gradient is larger than its root, the norm.
    let unscaled = select(narrow(divide(widen(peak_bits), scale)), measured.norm, is_sharded != 0u);
    let unscaled_bits = min(bitcast<u32>(unscaled), bitcast<u32>(MOST_GRADIENT));
    let unscaling_overflows = scale < 1.0 && unscaled_bits == bitcast<u32>(MOST_GRADIENT);
    // 1 - beta2 is at least 2^-53, so from 2^30 on every bound overflows alike.
    largest = min(times_power_of_two(bitcast<f32>(unscaled_bits), -64) * measured.clip_factor, 0x1p30f);

    let skipped = unscaling_overflows || would_overflow_a_moment();
    return Outcome(measured.norm, measured.clip_factor, u32(skipped), scale);
}

// 1 - e^x. Near 0 the subtraction would cancel most digits, and WGSL has no expm1.
fn one_minus_exp(x: f32) -> f32 {
    if x < -0.5 { return 1.0 - exp(max(x, -80.0)); }
    var series = 1.0;
    for (var k = 9; k > 1; k--) { series = 1.0 + series * x / f32(k); }
    return -x * series;
}

@compute @workgroup_size(256)
fn main(@builtin(local_invocation_index) lane: u32) {
    take_bins(lane);
    if lane == 0u {
        decided = decide(scaler.scale);
        outcome = decided;
        scaler = next_scaler(scaler, decided.skipped != 0u);
    }
    // The first invocation may have read the histories, which the others now write.
    storageBarrier();
    workgroupBarrier();

    for (var tensor = lane; tensor < arrayLength(&group_of); tensor += 256u) {
        if decided.skipped != 0u || group_of[tensor] == INACTIVE {
            coefficients[tensor].live = 0u;
            continue;
        }
        let group = settings_of(tensor);
        let history = histories[tensor];
        let steps = min(history.steps, 0xfffffffeu) + 1u;
        histories[tensor] = History(steps, next_bound(history.moment_bound, group));
        coefficients[tensor] = Coefficients(
            1u,
            group.amsgrad,
            group.direction / decided.loss_scale,
            decided.clip_factor,
            group.decay,
            group.one_minus_beta1,
            group.beta2,
            group.one_minus_beta2,
            group.lr / one_minus_exp(f32(steps) * group.ln_beta1),
            inverseSqrt(one_minus_exp(f32(steps) * group.ln_beta2)),
            group.eps,
            group.max_delta_bits,
        );
    }
}
