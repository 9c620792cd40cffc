//! Each case is racy with the left side of every `<<<racy | repaired>>>`, and sound with the right.

use super::Rule::*;
use super::{Rule, broken_rules, findings, shader};

fn version(case: &str, repaired: bool) -> String {
    let mut pieces = case.split("<<<");
    let start = pieces.next().unwrap().to_owned();
    pieces.fold(start, |text, piece| {
        let (choice, rest) = piece.split_once(">>>").unwrap();
        let (racy, sound) = choice.split_once('|').unwrap();
        text + if repaired { sound } else { racy } + rest
    })
}

#[track_caller]
fn check(rule: Rule, case: &str) {
    let racy = broken_rules(&shader(&version(case, false)));
    assert!(racy.contains(&rule), "expected {rule:?}, found {racy:?}");
    assert_eq!(broken_rules(&shader(&version(case, true))), []);
}

macro_rules! pairs {
    ($($name:ident: $rule:ident, $case:literal;)*) => {$(
        #[test]
        fn $name() {
            check($rule, $case);
        }
    )*};
}

pairs! {
    every_invocation_adds_to_one_place: SharedWrite, "dst[<<<0 | i>>>] += src[i];";
    lane_zero_of_every_workgroup_adds_to_one_place: SharedWrite,
        "if lane == 0u { dst[<<<0 | group.x>>>] = dst[<<<0 | group.x>>>] + src[i]; }";
    a_scalar_is_written_by_more_than_one: SharedWrite, "if <<<lane | i>>> == 0u { total += src[i]; }";
    a_place_chosen_by_a_uniform: SharedWrite, "dst[p.n <<< | + i>>>] = src[i];";
    a_write_inside_a_function: SharedWrite, "bump(<<<3u | i>>>);";
    a_place_that_depends_only_on_the_lane: SharedWrite, "dst[<<<lane | i>>>] = src[i];";
    a_place_that_depends_only_on_the_workgroup: SharedWrite,
        "if <<<true | lane == 0u>>> { dst[group.x] += src[i]; }";
    a_place_that_depends_only_on_a_loop: SharedWrite,
        "for (var k = 0u; k < p.n; k++) { dst[k <<< | + i * p.n>>>] += src[i]; }";
    a_count_of_those_that_pass: SharedWrite, "if src[i] > 0.0 { dst[<<<0 | i>>>] += 1.0; }";
    a_maximum_by_comparing_and_storing: SharedWrite, "if src[i] > dst[<<<0 | i>>>] { dst[<<<0 | i>>>] = src[i]; }";
    a_minimum_by_comparing_and_storing: SharedWrite, "if src[i] < dst[<<<0 | i>>>] { dst[<<<0 | i>>>] = src[i]; }";
    rows_are_summed_into_their_columns: SharedWrite, "dst[id.x <<< | + id.y * p.width>>>] += src[id.y * p.width + id.x];";
    a_total_after_a_whole_reduction: SharedWrite, "
        var sum = 0.0;
        for (var k = i; k < p.n; k += groups.x * 64u) { sum += src[k] * src[k]; }
        tile[lane] = sum;
        for (var s = 32u; s > 0u; s >>= 1u) {
            workgroupBarrier();
            if lane < s { tile[lane] += tile[lane + s]; }
        }
        if lane == 0u { dst[<<<0 | group.x>>>] += tile[0]; }";
    a_write_through_a_pointer: SharedWrite, "let at = &dst[<<<1 | i>>>]; *at = *at + src[i];";

    a_stencil_in_place: InPlaceRace,
        "if i > 0u && i + 1u < p.n { dst[i] = <<<dst | src>>>[i - 1u] + <<<dst | src>>>[i + 1u]; }";
    a_scan_step_in_place: InPlaceRace, "if i >= p.stride { dst[i] += <<<dst | src>>>[i - p.stride]; }";
    a_transpose_in_place: InPlaceRace, "dst[id.y * p.width + id.x] = <<<dst | src>>>[id.x * p.width + id.y];";
    a_reversal_in_place: InPlaceRace, "if i < p.n { dst[i] = <<<dst | src>>>[p.n - 1u - i]; }";
    a_barrier_does_not_order_workgroups: InPlaceRace,
        "let next = <<<dst | src>>>[i + 1u]; storageBarrier(); workgroupBarrier(); dst[i] = next;";
    a_stencil_on_a_texture_in_place: InPlaceRace, "
        let at = vec2i(id.xy);
        let sum = textureLoad(<<<image | last_image>>>, at + vec2(-1, 0)) + textureLoad(<<<image | last_image>>>, at + vec2(0, 1));
        storageBarrier();
        textureStore(image, at, sum);";
    a_stencil_in_place_that_wraps_and_loops: InPlaceRace, "
        var sum = 0.0;
        for (var d = -1; d <= 1; d++) { sum += <<<dst | src>>>[id.y * p.width + u32(i32(id.x) + d) % p.width]; }
        dst[id.y * p.width + id.x] = sum;";
    a_stencil_in_place_that_is_clamped: InPlaceRace,
        "dst[i] = 0.5 * (<<<dst | src>>>[max(i, 1u) - 1u] + <<<dst | src>>>[min(i + 1u, arrayLength(&dst) - 1u)]);";
    every_body_reads_every_other_as_it_moves: InPlaceRace, "
        var pull = 0.0;
        for (var k = 0u; k < arrayLength(&dst); k++) { if k != i { pull += <<<dst | src>>>[k] - dst[i]; } }
        dst[i] += pull;";
    everyone_divides_by_the_first: InPlaceRace, "dst[i] /= <<<dst | src>>>[0];";

    a_neighbour_is_read_at_once: MissingBarrier,
        "tile[lane] = src[i]; <<< | workgroupBarrier();>>> dst[i] = tile[63u - lane];";
    the_accesses_and_the_barrier_are_in_functions: MissingBarrier,
        "put(lane, src[i]); <<< | sync();>>> dst[i] = tile[(lane + 1u) % 64u];";
    a_tree_reduction_without_barriers: MissingBarrier, "
        tile[lane] = src[i];
        workgroupBarrier();
        for (var s = 32u; s > 0u; s >>= 1u) {
            if lane < s { tile[lane] += tile[lane + s]; }
            <<< | workgroupBarrier();>>>
        }
        if lane == 0u { dst[group.x] = tile[0]; }";
    a_tile_is_overwritten_by_the_next_turn: MissingBarrier, "
        var sum = 0.0;
        for (var t = 0u; t < p.n; t += 64u) {
            tile[lane] = src[t + lane];
            workgroupBarrier();
            for (var k = 0u; k < 64u; k++) { sum += tile[k]; }
            <<< | workgroupBarrier();>>>
        }
        dst[i] = sum;";
    a_scan_reads_and_writes_in_one_phase: MissingBarrier, "
        tile[lane] = src[i];
        for (var s = 1u; s < 64u; s *= 2u) {
            workgroupBarrier();
            var left = 0.0;
            if lane >= s { left = tile[lane - s]; }
            <<< | workgroupBarrier();>>>
            tile[lane] += left;
        }
        dst[i] = tile[lane];";
    a_shader_that_works_only_for_small_sizes: MissingBarrier,
        "if p.n > 64u { return; } tile[lane] = src[i]; <<< | workgroupBarrier();>>> dst[i] = tile[0];";
    a_maximum_that_is_stored_only_when_larger: MissingBarrier, "
        tile[lane] = src[i];
        workgroupBarrier();
        for (var s = 32u; s > 0u; s /= 2u) {
            if lane < s && tile[lane + s] > tile[lane] { tile[lane] = tile[lane + s]; }
            <<< | workgroupBarrier();>>>
        }
        if lane == 0u { dst[group.x] = tile[0]; }";
    a_bitonic_sort_without_its_barrier: MissingBarrier, "
        tile[lane] = dst[i];
        workgroupBarrier();
        for (var k = 2u; k <= 64u; k <<= 1u) {
            for (var j = k >> 1u; j > 0u; j >>= 1u) {
                let partner = lane ^ j;
                if partner > lane && (tile[lane] > tile[partner]) == ((lane & k) == 0u) {
                    let a = tile[lane];
                    tile[lane] = tile[partner];
                    tile[partner] = a;
                }
                <<< | workgroupBarrier();>>>
            }
        }
        dst[i] = tile[lane];";
    a_broadcast_is_read_at_once: MissingBarrier,
        "if lane == 0u { flag = keys[group.x]; } <<< | workgroupBarrier();>>> dst[i] = f32(flag);";
    every_lane_adds_to_one_slot: MissingBarrier,
        "tile[<<<0 | lane>>>] += src[i]; workgroupBarrier(); dst[i] = tile[0];";
    a_result_is_overwritten_by_the_next_reduction: MissingBarrier, "
        tile[lane] = src[i];
        workgroupBarrier();
        let first = tile[0];
        <<< | workgroupBarrier();>>>
        tile[lane] = first * src[i];
        workgroupBarrier();
        dst[i] = tile[1];";

    a_workgroups_count_is_read_before_all_have_added: MissingBarrier, "
        if src[i] > 0.0 { atomicAdd(&local_counts[0], 1u); }
        <<< | workgroupBarrier();>>>
        if lane == 0u { atomicAdd(&counts[0], atomicLoad(&local_counts[0])); }";
    a_workgroups_count_is_cleared_while_others_add: MissingBarrier, "
        if lane == 0u { atomicStore(&local_counts[0], 0u); }
        <<< | workgroupBarrier();>>>
        atomicAdd(&local_counts[0], 1u);";

    a_barrier_after_an_early_return: DivergentBarrier,
        "<<<if i >= p.n { return; } | >>> tile[lane] = 1.0; workgroupBarrier(); if i < p.n { dst[i] = tile[0]; }";
    a_barrier_for_some_lanes: DivergentBarrier, "if <<<lane | group.x>>> < 32u { workgroupBarrier(); }";
    a_barrier_in_a_function_for_some_lanes: DivergentBarrier, "if <<<lane | p.n>>> == 0u { sync(); }";
    a_barrier_in_a_loop_of_uneven_length: DivergentBarrier,
        "for (var k = <<<lane | 0u>>>; k < p.n; k += 64u) { workgroupBarrier(); }";
    a_barrier_that_depends_on_each_lanes_data: DivergentBarrier,
        "if src[<<<i | group.x>>>] > 0.0 { workgroupBarrier(); }";

    an_increment_by_load_and_store: SplitAtomic,
        "<<<atomicStore(&counts[0], atomicLoad(&counts[0]) + 1u) | atomicAdd(&counts[0], 1u)>>>;";
    a_count_of_each_parity_by_load_and_store: SplitAtomic,
        "let bin = &counts[i % 2u]; <<<atomicStore(bin, atomicLoad(bin) + 1u) | atomicAdd(bin, 1u)>>>;";
    a_maximum_by_load_and_store: SplitAtomic,
        "<<<if keys[i] > atomicLoad(&counts[0]) { atomicStore(&counts[0], keys[i]); } | atomicMax(&counts[0], keys[i]);>>>";
    a_floats_bits_are_added: FloatBitsAdd,
        "atomicAdd(&counts[0], <<<bitcast<u32>(src[i]) | u32(src[i] * 1024.0)>>>);";
}

#[test]
fn one_workgroup_makes_lane_zero_the_only_writer() {
    let shader = shader("if lane == 0u { total += src[0]; }");
    assert_eq!(broken_rules(&shader), [SharedWrite]);
    assert_eq!(findings(&shader, true).races, []);
}

#[test]
fn a_finding_quotes_the_line_names_the_invocations_and_gives_the_remedy() {
    let source = shader("dst[0] += src[i];");
    let text = findings(&source, false).races[0].to_plain_text(&source);
    for part in
        ["dst[0] += src[i];", "case:", "invocation", "compare-exchange", "allow(shared_write"]
    {
        assert!(text.contains(part), "{part:?} is not in {text}");
    }
}
