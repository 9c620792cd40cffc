// Decides whether the step is taken, moves the loss scale, and works out each tensor's coefficients.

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

@group(0) @binding(3) var<uniform> scaling: Scaling;
@group(0) @binding(4) var<storage, read> groups: array<Group>;
@group(0) @binding(5) var<storage, read> group_of: array<u32>;
@group(0) @binding(6) var<storage, read_write> scaler: Scaler;
@group(0) @binding(7) var<storage, read_write> outcome: Outcome;
@group(0) @binding(8) var<storage, read_write> steps: array<u32>;
@group(0) @binding(9) var<storage, read_write> coefficients: array<Coefficients>;

var<workgroup> decided: Outcome;

fn next_scaler(now: Scaler, skipped: bool) -> Scaler {
    if skipped { return Scaler(max(now.scale * scaling.backoff_factor, 0x1p-120f), 0u); }
    if now.good_steps < scaling.growth_interval - 1u { return Scaler(now.scale, now.good_steps + 1u); }
    return Scaler(min(now.scale * scaling.growth_factor, 0x1p120f), 0u);
}

// 1 - e^x. Near 0 the subtraction would cancel most digits, and WGSL has no expm1.
fn one_minus_exp(x: f32) -> f32 {
    if x < -0.5 { return 1.0 - exp(max(x, -80.0)); }
    var series = 1.0;
    for (var k = 9.0; k > 1.0; k -= 1.0) { series = 1.0 + series * x / k; }
    return -x * series;
}

@compute @workgroup_size(256)
fn main(@builtin(local_invocation_index) lane: u32) {
    take_bins(lane);
    if lane == 0u {
        let now = scaler;
        let measured = measure(now.scale);
        decided = Outcome(measured.norm, measured.clip_factor, 1u - measured.finite, now.scale);
        outcome = decided;
        scaler = next_scaler(now, measured.finite == 0u);
    }
    workgroupBarrier();

    for (var tensor = lane; tensor < arrayLength(&group_of); tensor += 256u) {
        if decided.skipped != 0u || group_of[tensor] == INACTIVE {
            coefficients[tensor].live = 0u;
            continue;
        }
        let group = groups[group_of[tensor]];
        let count = min(steps[tensor], 0xfffffffeu) + 1u;
        steps[tensor] = count;
        coefficients[tensor] = Coefficients(
            1u,
            group.amsgrad,
            group.direction / decided.loss_scale,
            decided.clip_factor,
            group.decay,
            group.one_minus_beta1,
            group.beta2,
            group.one_minus_beta2,
            group.lr / one_minus_exp(f32(count) * group.ln_beta1),
            inverseSqrt(one_minus_exp(f32(count) * group.ln_beta2)),
            group.eps,
            group.max_delta,
        );
    }
}
