//! Holds the model itself to small cases whose answers come from the specification.

use std::collections::BTreeSet;

use super::{Buffers, Call, Mapping, Model, Program, Stuck, Subgroups, Verdict};

/// Runs workgroups of two invocations. The lines of `body` are numbered from 1.
fn run(workgroups: u32, body: &str) -> Result<Verdict, Stuck> {
    let text = format!(
        "@compute @workgroup_size(2) fn main(\
        @builtin(local_invocation_index) lane: u32) {{ {body} }}
        struct Pair {{ first: u32, second: u32 }}
        @group(0) @binding(0) var<storage, read_write> words: array<u32>;
        @group(0) @binding(1) var<storage, read_write> totals: array<atomic<u32>, 2>;
        var<workgroup> tile: array<u32, 2>;
        var<workgroup> vector: vec2u;
        var<workgroup> pair: Pair;
        var<workgroup> count: atomic<u32>;
        var<private> notes: array<u32, 1>;"
    );
    let buffers = Buffers::from([("words".into(), vec![0; 2]), ("totals".into(), vec![12; 2])]);
    Model::new(&Program::new(text)).run(&Call::new([workgroups, 1, 1], buffers))
}

/// Runs one workgroup of six invocations, and gives the value that `body` leaves in each one's `out`.
fn in_subgroups(size: u32, mapping: Mapping, body: &str) -> Vec<u32> {
    let text = format!(
        "@group(0) @binding(0) var<storage, read_write> words: array<u32>;
        @compute @workgroup_size(6) fn main(
            @builtin(local_invocation_index) index: u32,
            @builtin(subgroup_id) subgroup: u32, @builtin(num_subgroups) count: u32,
            @builtin(subgroup_invocation_id) lane: u32, @builtin(subgroup_size) size: u32,
        ) {{ var out = 0u; {body} words[index] = out; }}"
    );
    let buffers = Buffers::from([("words".into(), vec![0; 6])]);
    let call = Call { subgroups: Subgroups { size, mapping }, ..Call::new([1; 3], buffers) };
    Model::new(&Program::new(text)).run(&call).unwrap().outputs["words"].clone()
}

fn in_one_order(pairs: BTreeSet<[u32; 2]>) -> Vec<[u32; 2]> {
    pairs.into_iter().filter(|[first, second]| first <= second).collect()
}

fn races(workgroups: u32, body: &str) -> Vec<[u32; 2]> {
    in_one_order(run(workgroups, body).unwrap().races)
}

fn lost_updates(workgroups: u32, body: &str) -> Vec<[u32; 2]> {
    in_one_order(run(workgroups, body).unwrap().lost_updates)
}

/// Whether an update is lost if each of two invocations runs its own statements.
fn loses_update(first: &str, second: &str) -> bool {
    let body = format!("let at = &count; if lane == 0u {{ {first} }} else {{ {second} }}");
    !lost_updates(1, &body).is_empty()
}

fn strays(body: &str) -> Vec<u32> {
    run(1, body).unwrap().strays.into_iter().collect()
}

#[test]
fn a_barrier_orders_only_its_own_address_space() {
    let exchange = |barrier: &str| {
        let stores = "words[lane] = 1u;\n tile[lane] = 1u;\n";
        races(1, &format!("{stores} {barrier}; _ = words[1u - lane];\n _ = tile[1u - lane];"))
    };
    assert_eq!(exchange(""), [[1, 3], [2, 4]]);
    assert_eq!(exchange("storageBarrier()"), [[2, 4]]);
    assert_eq!(exchange("workgroupBarrier()"), [[1, 3]]);
    assert_eq!(exchange("_ = workgroupUniformLoad(&vector)"), [[1, 3]]);
}

#[test]
fn nothing_orders_two_workgroups_and_each_has_its_own_memory() {
    let body = "words[lane] = 1u;\n tile[lane] = 1u; storageBarrier();\n _ = words[lane];";
    assert!(races(1, body).is_empty());
    assert_eq!(races(2, body), [[1, 1], [1, 3]]);
}

#[test]
fn a_uniform_load_has_a_barrier_on_each_side() {
    let body = "tile[lane] = 1u; _ = workgroupUniformLoad(&tile); tile[1u - lane] = 2u;";
    assert!(races(1, body).is_empty());
}

#[test]
fn a_vector_is_one_place_and_a_struct_is_several() {
    assert_eq!(races(1, "vector[lane] = 1u;"), [[1, 1]]);
    let members = "if lane == 0u { pair.first = 1u; }\n if lane == 1u { pair.second = 1u; }";
    assert!(races(1, members).is_empty());
    assert_eq!(races(1, &format!("{members}\n if lane == 0u {{ _ = pair; }}")), [[2, 3]]);
}

#[test]
fn atomics_and_reads_never_race() {
    let body = "atomicAdd(&count, 1u); atomicStore(&count, atomicLoad(&count)); _ = words[0];";
    assert!(races(2, body).is_empty());
}

#[test]
fn each_atomic_operation_gives_the_old_value_and_leaves_the_new() {
    let results = [
        ("atomicAdd(at, 10u)", 22),
        ("atomicSub(at, 13u)", u32::MAX),
        ("atomicAnd(at, 10u)", 8),
        ("atomicOr(at, 10u)", 14),
        ("atomicXor(at, 10u)", 6),
        ("atomicMin(at, 10u)", 10),
        ("atomicMax(at, 10u)", 12),
        ("atomicExchange(at, 10u)", 10),
        ("atomicCompareExchangeWeak(at, 12u, 10u).old_value", 10),
        ("atomicCompareExchangeWeak(at, 11u, 10u).old_value", 12),
    ];
    for (operation, new) in results {
        let verdict = run(1, &format!("let at = &totals[lane]; words[lane] = {operation};"));
        let outputs = verdict.unwrap().outputs;
        assert_eq!(outputs["words"], [12; 2], "{operation}");
        assert_eq!(outputs["totals"], [new; 2], "{operation}");
    }
    let claim = "words[lane] = u32(atomicCompareExchangeWeak(&count, 0u, 1u).exchanged);";
    assert_eq!(run(1, claim).unwrap().outputs["words"], [1, 0]);
}

#[test]
fn an_overwrite_loses_what_another_invocation_modifies() {
    let overwrites =
        ["atomicStore(at, 1u);", "atomicExchange(at, 1u);", "let unused = atomicExchange(at, 1u);"];
    let modifications = [
        "atomicAdd(at, 1u);",
        "notes[0] = atomicMin(at, 1u);",
        "_ = atomicCompareExchangeWeak(at, 5u, 1u);",
        "notes[0] = atomicExchange(at, 1u);",
    ];
    for modification in modifications {
        for overwrite in overwrites {
            assert!(loses_update(overwrite, modification), "{overwrite} {modification}");
        }
        for other in modifications {
            assert!(!loses_update(other, modification), "{other} {modification}");
        }
    }
    for overwrite in overwrites {
        assert!(!loses_update(overwrite, "atomicStore(at, 2u);"), "{overwrite}");
        assert!(!loses_update(overwrite, "notes[0] = atomicLoad(at);"), "{overwrite}");
    }
}

#[test]
fn a_store_after_a_read_loses_any_write_of_another_value() {
    let store = "atomicStore(at, 1u);";
    for read in ["atomicLoad(at)", "atomicAdd(at, 0u)", "atomicExchange(at, 1u)"] {
        let body = format!("let at = &count; notes[0] = {read}; workgroupBarrier();\n");
        assert_eq!(lost_updates(1, &format!("{body} atomicStore(at, lane);")), [[2, 2]], "{read}");
        assert!(lost_updates(1, &format!("{body} {store}")).is_empty(), "{read}");
    }
    let unread = "atomicAdd(&count, 1u); workgroupBarrier(); atomicStore(&count, lane);";
    assert!(lost_updates(1, unread).is_empty());
    assert!(!loses_update(&format!("{store} notes[0] = atomicLoad(at);"), "atomicStore(at, 2u);"));
    let in_loop = "for (var i = 0u; i < 2u; i++) { atomicStore(at, i); }";
    assert!(loses_update(&format!("notes[0] = atomicLoad(at); {store}"), in_loop));
}

#[test]
fn an_exchange_loses_an_update_after_a_load_and_not_after_an_exchange() {
    let exchange = "notes[0] = atomicExchange(at, lane + 1u);";
    assert!(loses_update(&format!("notes[0] = atomicLoad(at); {exchange}"), "atomicAdd(at, 1u);"));
    assert!(!loses_update(&format!("{exchange} {exchange}"), exchange));
}

#[test]
fn no_update_is_lost_across_a_barrier_or_between_places() {
    let clear = |barrier: &str| {
        format!(
            "if lane == 0u {{ atomicStore(&totals[0], 0u); }} {barrier};\natomicAdd(&totals[0], 1u);"
        )
    };
    assert!(lost_updates(1, &clear("storageBarrier()")).is_empty());
    assert_eq!(lost_updates(1, &clear("workgroupBarrier()")), [[1, 2]]);
    assert_eq!(lost_updates(2, &clear("storageBarrier()")), [[1, 2]]);
    let own = "atomicStore(&totals[lane], atomicLoad(&totals[lane]) + 1u);";
    assert!(lost_updates(1, own).is_empty());
}

#[test]
fn a_call_chooses_the_subgroups() {
    let seat = "out = 10u * subgroup + lane;";
    assert_eq!(in_subgroups(4, Mapping::Consecutive, seat), [0, 1, 2, 3, 10, 11]);
    assert_eq!(in_subgroups(4, Mapping::Dealt, seat), [3, 2, 11, 1, 10, 0]);
    let shape = "out = 10u * count + size;";
    assert_eq!(in_subgroups(4, Mapping::Dealt, shape), [24; 6]);
    assert_eq!(in_subgroups(8, Mapping::Dealt, shape), [18; 6]);
}

#[test]
fn a_subgroup_operation_takes_the_lanes_that_reach_it() {
    let sum = "out = subgroupAdd(index);";
    assert_eq!(in_subgroups(4, Mapping::Consecutive, sum), [6, 6, 6, 6, 9, 9]);
    let first = "out = subgroupBroadcastFirst(index);";
    assert_eq!(in_subgroups(4, Mapping::Dealt, first), [5, 5, 4, 5, 4, 5]);
    let some = "if lane > 0u { out = subgroupMin(index); } workgroupBarrier();";
    assert_eq!(in_subgroups(4, Mapping::Consecutive, some), [0, 1, 1, 1, 0, 5]);
}

#[test]
fn any_index_can_stray() {
    assert_eq!(
        strays("_ = words[lane + 1u];\n _ = tile[i32(lane) - 1];\n _ = words[lane];"),
        [1, 2]
    );
    assert_eq!(strays("notes[lane] = 1u;\n _ = vec2(lane, 1u)[lane + 1u];"), [1, 2]);
}

#[test]
fn a_pointer_strays_only_when_it_is_used() {
    assert!(strays("let note = &notes[lane];\n if lane == 0u { *note = 1u; }").is_empty());
    assert_eq!(strays("let note = &notes[lane];\n *note = 1u;"), [1, 2]);
}

#[test]
fn a_stray_store_is_dropped_and_races_with_nothing() {
    let verdict = run(1, "words[lane + 1u] = lane + 5u;").unwrap();
    assert_eq!(verdict.outputs["words"], [0, 5]);
    assert!(verdict.races.is_empty());
}

#[test]
fn a_run_that_would_hang_has_no_verdict() {
    assert_eq!(run(1, "while words[0] == 0u {}").unwrap_err(), Stuck::InLoop);
    assert_eq!(run(1, "if lane == 0u { workgroupBarrier(); }").unwrap_err(), Stuck::AtBarrier);
}
