// A hidden position has a weight of 0, but 0 times infinity is NaN. So `add_weighted` leaves out
// what is not finite, and that is added afterwards for just the positions that see it.

override HIDES = causal | has_mask;

const EXPONENT = 0x7f800000u;
const QUIET_NAN = 0x7fc00000u;

var<private> has_left_out: bool;
var<workgroup> any_has_left_out: atomic<u32>;
var<workgroup> is_any_left_out: bool;

fn only_finite(values: vec4f) -> vec4f {
    if !HIDES { return values; }
    let is_finite = (bitcast<vec4u>(values) & vec4(EXPONENT)) != vec4(EXPONENT);
    has_left_out |= !all(is_finite);
    return select(vec4f(), values, is_finite);
}

// Comes after the last `add_weighted` of the tensor `other`.
fn add_left_out(worker: Worker, block: mat4x4f, first_own: u32, other: u32, first_channel: u32) -> mat4x4f {
    if !HIDES { return block; }
    if has_left_out { atomicOr(&any_has_left_out, 1u); }
    workgroupBarrier();
    // FXC allows no later barrier unless it can tell that all take this branch together.
    if worker.low == 0u && worker.high == 0u { is_any_left_out = atomicLoad(&any_has_left_out) != 0u; }
    if !workgroupUniformLoad(&is_any_left_out) { return block; }

    var sums = block;
    let own = vec4(first_own + worker.high) + SIDE * vec4(0u, 1u, 2u, 3u);
    for (var c = 0u; c < 4u; c++) {
        let channel = first_channel + SIDE * c + worker.low;
        var terms = vec4f();
        for (var position = stretch.first_other; position < stretch.end_other; position++) {
            let bits = bitcast<u32>(channel_of(element(worker, other, position, channel), channel));
            // An infinite query or key makes its own weight NaN or 0.
            let value = bitcast<f32>(select(bits, bits | QUIET_NAN, other == Q || other == K));
            if (bits & EXPONENT) == EXPONENT {
                terms += select(vec4f(), vec4(value), see_each_other(worker, own, other, position));
            }
        }
        // An index that varies would keep the sums out of registers.
        for (var column = 0u; column < 4u; column++) { sums[column] += select(vec4f(), terms, column == c); }
    }
    return sums;
}

// `position` is one of the tensor `other`, and `own` has four of the opposite side.
fn see_each_other(worker: Worker, own: vec4u, other: u32, position: u32) -> vec4<bool> {
    let queries = select(own, vec4(position), other == Q || other == DY);
    let keys = select(vec4(position), own, other == Q || other == DY);
    return vec4(
        is_seen(worker, queries.x, keys.x),
        is_seen(worker, queries.y, keys.y),
        is_seen(worker, queries.z, keys.z),
        is_seen(worker, queries.w, keys.w),
    );
}
