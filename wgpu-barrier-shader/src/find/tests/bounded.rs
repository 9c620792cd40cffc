//! Shaders that are deep, or that are short but stand for a great deal of work.

use super::{Findings, Rule, findings, shader};
use crate::reflect::limits::MAX_BRANCHES;
use crate::source::Source;

const RACE: &str = "planted += 1u;";

/// The lines for 1 to `count`.
fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|number| line(number) + "\n").collect()
}

fn search(declarations: &str, body: &str) -> Findings {
    findings(&Source::new("case", format!("{declarations}{}", shader(body).text())), false)
}

fn rules(found: &Findings) -> Vec<Rule> {
    found.races.iter().map(|race| race.rule).collect()
}

#[track_caller]
fn assert_followed_to_the_end(declarations: &str, body: &str) {
    let found = search(declarations, &format!("{body} {RACE}"));
    assert_eq!(rules(&found), [Rule::MissingBarrier]);
}

/// Doubling `size` must no more than double the work.
#[track_caller]
fn assert_linear(size: usize, search: impl Fn(usize) -> Findings) {
    let small = search(size).work;
    let large = search(2 * size).work;
    assert!(10 * large.steps <= 21 * small.steps, "{small:?}, then {large:?}");
    assert!(10 * large.bulk <= 21 * small.bulk, "{small:?}, then {large:?}");
}

/// `double{depth}()` makes 2 to the power of `depth` calls of a function with the body `leaf`.
fn doubling_calls(depth: usize, leaf: &str) -> String {
    let callers =
        lines(depth, |n| format!("fn double{n}() {{ double{0}(); double{0}(); }}", n - 1));
    format!("fn double0() {{ {leaf} }}\n{callers}")
}

/// Declarations, and statements after which `tree{depth}` has 2 to the power of `depth` leaves.
fn doubling_structs(depth: usize) -> [String; 2] {
    let types = lines(depth, |n| format!("struct Tree{n} {{ a: Tree{0}, b: Tree{0} }}", n - 1));
    let values = lines(depth, |n| format!("let tree{n} = Tree{n}(tree{0}, tree{0});", n - 1));
    [format!("struct Tree0 {{ leaf: u32 }}\n{types}"), format!("let tree0 = Tree0(i);\n{values}")]
}

#[test]
fn the_longest_chain_of_else_if_is_followed_to_its_last_branch() {
    let chain = lines(MAX_BRANCHES, |n| format!("if i == {}u {{}} else", 1000 + n));
    assert_eq!(rules(&search("", &format!("{chain} {{ {RACE} }}"))), [Rule::MissingBarrier]);
}

#[test]
fn chains_of_else_if_that_call_each_other_stop_the_run_before_the_stack_ends() {
    let chain = lines(300, |_| "if never {} else".into());
    let callers =
        lines(30, |n| format!("fn nest{n}(never: bool) {{ {chain} {{ nest{}(never); }} }}", n - 1));
    // These give the runs enough steps to get that deep.
    let padding = lines(4000, |_| "_ = x + x;".into());
    let declarations =
        format!("fn nest0(never: bool) {{ {RACE} }} {callers} fn pad(x: u32) {{ {padding} }}");
    let found = search(&declarations, "nest30(i == 1000u);");
    assert_eq!(found.races, []);
    assert!(found.incomplete.is_some());
}

#[test]
fn a_sum_of_1500_terms_is_followed() {
    let terms = lines(1500, |_| "+ lane".into());
    assert_followed_to_the_end("", &format!("tile[lane] = f32(i {terms});"));
}

#[test]
fn overrides_that_each_use_the_last_twice_are_worked_out_once_each() {
    let chain = lines(500, |n| format!("override O{n} = max(O{0}, O{0});", n - 1));
    let declarations =
        format!("override O0 = 64u; {chain} var<workgroup> sized: array<u32, O500>;");
    let found = search(&declarations, "sized[lane] = sized[O500 - 1u] + lane;");
    assert_eq!(rules(&found), [Rule::MissingBarrier]);
}

#[test]
fn a_doubled_struct_is_stored_without_visiting_its_leaves() {
    assert_linear(8, |depth| {
        let [types, values] = doubling_structs(depth);
        let buffer = format!("@group(1) @binding(0) var<storage, read_write> tree: Tree{depth};");
        let found = search(&format!("{types} {buffer}"), &format!("{values} tree = tree{depth};"));
        assert_eq!(rules(&found), [Rule::SharedWrite]);
        found
    });
}

#[test]
fn changing_every_leaf_of_a_doubled_struct_gives_up_in_silence() {
    let [types, values] = doubling_structs(20);
    let change = "var copy = tree20; if src[i] > 0.0 { copy.a = copy.b; }";
    let found = search(&types, &format!("{values} {change} workgroupBarrier(); {RACE}"));
    assert_eq!(found.races, []);
    assert!(found.incomplete.is_some());
    assert!(found.work.bulk < 17_000_000, "{:?}", found.work);
}

#[test]
fn calls_that_double_give_up_in_silence() {
    assert_linear(14, |depth| {
        let calls = doubling_calls(depth, "workgroupBarrier();");
        let found = search(&calls, &format!("double{depth}(); {RACE}"));
        assert_eq!(found.races, []);
        assert!(found.incomplete.is_some());
        found
    });
}

#[test]
fn a_long_chain_of_calls_in_a_branch_gives_up_in_silence() {
    let callers = lines(2000, |n| format!("fn link{n}() {{ link{}(); }}", n - 1));
    let found = search(&format!("fn link0() {{ {RACE} }} {callers}"), "if i < p.n { link2000(); }");
    assert_eq!(found.races, []);
    assert!(found.incomplete.is_some());
}

#[test]
fn a_huge_array_costs_no_more_than_a_short_one() {
    let work = |length: u32| {
        let body = format!(
            "var own: array<u32, {length}>; own[keys[i]] = i; tile[lane] = f32(own[lane]);"
        );
        search("", &body).work
    };
    assert_eq!(work(100_000_000), work(100));
}

#[test]
fn looking_up_a_long_table_many_times_takes_linear_work() {
    assert_linear(300, |size| {
        let entries = lines(size, |n| format!("{n}u,"));
        let lookups = lines(size, |_| "sum += TABLE[sum];".into());
        search(
            &format!("const TABLE = array({entries});"),
            &format!("var sum = keys[i]; {lookups}"),
        )
    });
}

#[test]
fn a_long_table_is_not_paid_for_at_each_store() {
    let work = |stores: usize| {
        let table = format!("var<private> table = array({});", "1u, ".repeat(2000));
        search(&table, &"table[lane] += 1u;".repeat(stores)).work
    };
    assert!(work(100).bulk < 2 * work(1).bulk);
}

#[test]
fn a_race_before_the_budget_ends_is_still_found() {
    let found = search(&doubling_calls(20, ""), &format!("{RACE} double20();"));
    assert_eq!(rules(&found), [Rule::MissingBarrier]);
    assert!(found.incomplete.is_some());
}

#[test]
fn an_invocation_that_is_stopped_does_not_seem_to_skip_a_barrier() {
    let found =
        search(&doubling_calls(20, ""), "if lane == 1u { double20(); } workgroupBarrier();");
    assert_eq!(found.races, []);
    assert!(found.incomplete.is_some());
}

#[test]
fn atomics_are_judged_only_in_intervals_that_were_seen_whole() {
    let rules_of = |depth: usize, rest: &str| {
        let look = "atomicAdd(&local_counts[0], 1u); let seen = atomicLoad(&local_counts[0]);";
        rules(&search(&doubling_calls(depth, ""), &format!("{look} {rest}")))
    };
    let exchange = "atomicExchange(&local_counts[0], seen);";
    assert_eq!(rules_of(1, "double1();"), [Rule::MissingBarrier]);
    assert_eq!(rules_of(1, &format!("double1(); {exchange}")), []);
    assert_eq!(rules_of(20, &format!("double20(); {exchange}")), []);
    assert_eq!(rules_of(20, "workgroupBarrier(); double20();"), [Rule::MissingBarrier]);
}
