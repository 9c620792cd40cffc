// Combines one value from each invocation of a workgroup, in a fixed order.

const LANES = 64u;

var<workgroup> partials: array<f32, LANES>;

fn reduce(lane: u32, value: f32, take_max: bool) -> f32 {
    partials[lane] = value;
    for (var half = LANES / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if lane < half {
            let pair = vec2(partials[lane], partials[lane + half]);
            partials[lane] = select(pair.x + pair.y, max(pair.x, pair.y), take_max);
        }
    }
    return workgroupUniformLoad(&partials[0]);
}

fn row_sum(lane: u32, value: f32) -> f32 {
    return reduce(lane, value, false);
}

fn row_max(lane: u32, value: f32) -> f32 {
    return reduce(lane, value, true);
}
