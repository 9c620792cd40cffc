// The sum of each stretch, from an earlier dispatch. There is none if the input is one stretch.
@group(0) @binding(4) var<storage> stretch_sums: array<u32>;
override has_stretch_sums: bool;

// Each workgroup adds these up for itself. They are few and cached, so that beats another dispatch.
fn sum_before_stretch(stretch: u32, lane: u32, run: u32) -> u32 {
    if !has_stretch_sums { return 0u; }
    var sum = 0u;
    for (var earlier = lane; earlier < stretch; earlier += LANES) {
        sum = add(sum, stretch_sums[earlier]);
    }
    return sum_over_lanes(sum, lane, run).all;
}
