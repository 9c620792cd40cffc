// What `portable.wgsl` and `subgroups.wgsl` share. Each of those has a struct `Ids` for an entry
// point to take, `begin` to call first, and `sum_over_lanes`, which ends with a barrier.

override is_float = false;

var<workgroup> by_lane: array<u32, LANES>;

struct Sums {
    // Over the lanes before this one.
    before: u32,
    all: u32,
}

fn add(a: u32, b: u32) -> u32 {
    if is_float { return bitcast<u32>(bitcast<f32>(a) + bitcast<f32>(b)); }
    return a + b;
}
