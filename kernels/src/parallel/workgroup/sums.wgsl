// What `portable.wgsl` and `subgroups.wgsl` share. Each of those has:
//
// - `Ids`, for an entry point to take.
// - `run_len`, which is how many consecutive lanes can work together with no barrier.
// - `sum_over_lanes`, which takes that as `run`, and leaves `by_lane` free for other uses.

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
