// Sums over a workgroup, by Hillis and Steele's scan.

struct Ids {
    @builtin(local_invocation_index) lane: u32,
}

fn run_len(ids: Ids) -> u32 {
    return 1u;
}

fn sum_over_lanes(value: u32, lane: u32, run: u32) -> Sums {
    var sum = value;
    by_lane[lane] = sum;
    workgroupBarrier();
    for (var reach = 1u; reach < LANES; reach *= 2u) {
        if lane >= reach { sum = add(by_lane[lane - reach], sum); }
        workgroupBarrier();
        by_lane[lane] = sum;
        workgroupBarrier();
    }
    var sums = Sums(0u, by_lane[LANES - 1u]);
    if lane > 0u { sums.before = by_lane[lane - 1u]; }
    workgroupBarrier();
    return sums;
}
