//! Holds the model itself to small cases whose answers come from the specification.

use super::{Buffers, Call, Model, Program, Stuck, Verdict};

/// Runs workgroups of two invocations. The lines of `body` are numbered from 1.
fn run(workgroups: u32, body: &str) -> Result<Verdict, Stuck> {
    let text = format!(
        "@compute @workgroup_size(2) fn main(\
        @builtin(local_invocation_index) lane: u32) {{ {body} }}
        struct Pair {{ first: u32, second: u32 }}
        @group(0) @binding(0) var<storage, read_write> words: array<u32>;
        var<workgroup> tile: array<u32, 2>;
        var<workgroup> vector: vec2u;
        var<workgroup> pair: Pair;
        var<workgroup> count: atomic<u32>;
        var<private> notes: array<u32, 1>;"
    );
    let buffers = Buffers::from([("words".into(), vec![0; 2])]);
    Model::new(&Program::new(text)).run(&Call { workgroups: [workgroups, 1, 1], buffers })
}

fn races(workgroups: u32, body: &str) -> Vec<[u32; 2]> {
    run(workgroups, body)
        .unwrap()
        .races
        .into_iter()
        .filter(|[first, second]| first <= second)
        .collect()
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
