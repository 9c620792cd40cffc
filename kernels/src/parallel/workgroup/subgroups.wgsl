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
var<private> run_len: u32;

// Gives how many consecutive lanes can work together with no barrier.
fn begin(ids: Ids) -> u32 {
    let is_in_place = ids.lane == subgroupBroadcastFirst(ids.lane) + ids.in_subgroup;
    let is_run = subgroupAdd(u32(is_in_place)) == ids.subgroup_size;
    if ids.in_subgroup == 0u || !is_run { atomicOr(&run_lens, select(1u, ids.subgroup_size, is_run)); }
    // Each length is a power of two, so the lowest bit is the least of them.
    let lens = workgroupUniformLoad(&run_lens);
    let least = clamp(lens & (0u - lens), 1u, LANES);
    run_len = least;
    return least;
}

fn sum_before_in_subgroup(value: u32) -> u32 {
    if is_float { return bitcast<u32>(subgroupExclusiveAdd(bitcast<f32>(value))); }
    return subgroupExclusiveAdd(value);
}

fn sum_over_lanes(value: u32, lane: u32) -> Sums {
    let in_run = select(0u, sum_before_in_subgroup(value), run_len > 1u);
    by_lane[lane] = add(in_run, value);
    workgroupBarrier();
    var sums = Sums(0u, 0u);
    for (var last = run_len - 1u; last < LANES; last += run_len) {
        sums.all = add(sums.all, by_lane[last]);
        if last < lane { sums.before = sums.all; }
    }
    workgroupBarrier();
    return Sums(add(sums.before, in_run), sums.all);
}
