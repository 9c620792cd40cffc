// Sums over a workgroup, with subgroups of any size.
//
// A *run* is consecutive lanes that make up a whole subgroup, in order. WGSL does not promise that
// subgroups are runs, so each workgroup checks. If one is not, every lane is a run by itself, which
// is slow and still right.

struct Ids {
    @builtin(local_invocation_index) lane: u32,
    @builtin(subgroup_size) subgroup_size: u32,
    @builtin(subgroup_invocation_id) in_subgroup: u32,
}

var<workgroup> run_lens: atomic<u32>;

fn run_len(ids: Ids) -> u32 {
    let is_in_place = ids.lane == subgroupBroadcastFirst(ids.lane) + ids.in_subgroup;
    let is_run = subgroupAdd(u32(is_in_place)) == ids.subgroup_size;
    if ids.in_subgroup == 0u || !is_run { atomicOr(&run_lens, select(1u, ids.subgroup_size, is_run)); }
    // Each length is a power of two, so the lowest bit is the least of them.
    let lens = workgroupUniformLoad(&run_lens);
    return clamp(lens & (0u - lens), 1u, LANES);
}

fn sum_over_lanes(value: u32, lane: u32, run: u32) -> Sums {
    // Most GPUs have runs of 32, and a constant lets the driver unroll the loops.
    if run == 32u { return sum_by_runs(value, lane, 32u); }
    return sum_by_runs(value, lane, run);
}

fn sum_by_runs(value: u32, lane: u32, run: u32) -> Sums {
    // Unlike `subgroupExclusiveAdd`, shuffles fix the order of the additions, and the sanitizer sees each.
    let position = lane & (run - 1u);
    var through = value;
    for (var reach = 1u; reach < run; reach *= 2u) {
        let earlier = subgroupShuffleUp(through, reach);
        if position >= reach { through = add(earlier, through); }
    }
    let in_run = select(0u, subgroupShuffleUp(through, 1u), position > 0u);

    by_lane[lane] = through;
    workgroupBarrier();
    var sums = Sums(0u, 0u);
    for (var last = run - 1u; last < LANES; last += run) {
        sums.all = add(sums.all, by_lane[last]);
        if last < lane { sums.before = sums.all; }
    }
    workgroupBarrier();
    return Sums(add(sums.before, in_run), sums.all);
}
