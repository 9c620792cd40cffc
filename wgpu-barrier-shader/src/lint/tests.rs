use super::lint;
use crate::reflect::Shader;
use crate::report::{Rule, Severity};
use crate::source::Source;

const DECLARATIONS: &str = "
    @group(0) @binding(0) var<uniform> n: u32;
    @group(0) @binding(1) var<storage, read> a: array<f32>;
    @group(0) @binding(2) var<storage, read_write> o: array<f32>;
    @group(0) @binding(3) var<storage, read_write> count: atomic<u32>;
    @group(0) @binding(4) var canvas: texture_storage_2d<r32float, read_write>;
    @group(0) @binding(5) var picture: texture_2d<f32>;
    var<workgroup> flag: u32;
    var<private> own: u32;
    fn wait_if(condition: bool) { if condition { workgroupBarrier(); } }
    fn copy(to: ptr<function, u32>, src: ptr<function, u32>) { *to = *src; }
    fn copy_within(both: ptr<function, u32>, other: ptr<function, u32>) { copy(both, other); }
    fn sum(x: ptr<function, u32>, y: ptr<function, u32>) -> u32 { return *x + *y; }
    fn set_first(x: ptr<function, u32>, y: ptr<function, u32>) { *x = 1u; }
    fn own_value() -> u32 { return own; }
    fn add_own(to: ptr<private, u32>) { *to += own_value(); }
    fn reset_own(old: ptr<private, u32>) -> u32 { own = 0u; return *old; }
    var<private> other: u32;
    fn next() -> f32 { own++; return f32(own); }";

/// The rule and the message of each warning about an entry point with this body.
fn warnings(body: &str) -> Vec<(Rule, String)> {
    let text = format!(
        "{DECLARATIONS} @compute @workgroup_size(64) fn main(
            @builtin(local_invocation_index) t: u32,
            @builtin(workgroup_id) group: vec3u,
            @builtin(subgroup_id) subgroup: u32,
        ) {{ var x = n; var y = n; {body} }}",
    );
    lint_text(&text)
}

fn lint_text(text: &str) -> Vec<(Rule, String)> {
    let source = Source::new("test", text);
    let shader = Shader::parse(&source).unwrap_or_else(|error| panic!("{text}: {error:?}"));
    let found = lint(&shader.entry_point(Some("main")).unwrap()).into_iter().map(|warning| {
        assert_eq!(warning.severity, Severity::Warning);
        assert_eq!(warning.labels.len(), 1, "{text}");
        (warning.rule, warning.message)
    });
    found.collect()
}

/// Each row is a mistake, words of its one warning, and a twin that has none.
#[track_caller]
fn assert_pairs(rule: Rule, rows: &[[&str; 3]]) {
    for [mistake, words, twin] in rows {
        let found = warnings(mistake);
        let is_expected =
            matches!(&found[..], [(only, message)] if *only == rule && message.contains(words));
        assert!(is_expected, "{mistake}: {found:?}");
        assert_eq!(warnings(twin), [], "{twin}");
    }
}

#[test]
fn a_barrier_may_depend_only_on_what_a_browser_takes_to_be_uniform() {
    assert_pairs(
        Rule::NonUniform,
        &[
            [
                "if o[0] > 0.0 { workgroupBarrier(); }",
                "buffer `o`",
                "if a[0] > 0.0 { workgroupBarrier(); }",
            ],
            [
                "if o[0] > 0.0 { return; } storageBarrier();",
                "`o`",
                "if arrayLength(&o) > 1u { return; } storageBarrier();",
            ],
            [
                "wait_if(flag > 0u);",
                "variable `flag`",
                "wait_if(workgroupUniformLoad(&flag) > 0u);",
            ],
            ["wait_if(own_value() > 0u);", "`own`", "wait_if(n > 0u);"],
            ["wait_if(t < 64u);", "`t`", "wait_if(group.x < 64u);"],
            ["wait_if(a[t] > 0.0);", "`t`", "wait_if(a[group.x] > 0.0);"],
            [
                "wait_if(atomicAdd(&count, 1u) > 0u);",
                "`count`",
                "if atomicAdd(&count, 1u) > 0u { x++; } wait_if(true);",
            ],
            [
                "wait_if(subgroupMax(n) > 0u);",
                "result of a subgroup",
                "if subgroupMax(n) > 0u { x = subgroupAdd(n); }",
            ],
            [
                "wait_if(textureLoad(canvas, vec2u()).x > 0.0);",
                "`canvas`",
                "wait_if(textureLoad(picture, vec2u(), 0).x > 0.0);",
            ],
            [
                "x = t; copy(&y, &x); wait_if(y > 0u);",
                "`t`",
                "x = t; copy(&x, &y); wait_if(x > 0u);",
            ],
            [
                "for (var i = t; i < n; i += 64u) { workgroupBarrier(); }",
                "`t`",
                "for (var i = t; i < n; i += 64u) { x++; } workgroupBarrier();",
            ],
            [
                "loop { workgroupBarrier(); if t > x { break; } }",
                "`t`",
                "loop { workgroupBarrier(); if n > x { break; } }",
            ],
            [
                "if t < 32u { x = subgroupAdd(n); }",
                "subgroup operation",
                "if subgroup == 0u { x = subgroupAdd(n); }",
            ],
            ["x = subgroupShuffleXor(n, t);", "`t`", "x = subgroupShuffleXor(t, n);"],
        ],
    );
}

#[test]
fn a_struct_of_built_ins_is_uniform_only_if_all_of_it_is() {
    let count = |second: &str| {
        let text = format!(
            "struct Ids {{ @builtin(workgroup_id) group: vec3u, @builtin({second}) other: vec3u }}
            @compute @workgroup_size(2) fn main(ids: Ids) {{
                if ids.group.x == 0u {{ workgroupBarrier(); }}
            }}"
        );
        lint_text(&text).len()
    };
    assert_eq!([count("local_invocation_id"), count("num_workgroups")], [1, 0]);
}

#[test]
fn a_filter_lets_a_subgroup_operation_diverge() {
    let text = "diagnostic(off, subgroup_uniformity);
        @compute @workgroup_size(2) fn main(@builtin(local_invocation_index) t: u32) {
            if t == 0u { _ = subgroupAdd(t); }
        }";
    assert_eq!(lint_text(text), []);
}

#[test]
fn two_ways_to_one_variable_may_only_read_it() {
    assert_pairs(
        Rule::AliasedPointers,
        &[
            ["copy(&x, &x);", "`copy` reaches `x`", "copy(&x, &y);"],
            ["copy_within(&x, &x);", "`copy_within`", "y = sum(&x, &x);"],
            ["let p = &x; copy(p, &x);", "`x`", "set_first(&x, &x);"],
            ["add_own(&own);", "`add_own` reaches `own`", "add_own(&other);"],
            ["x = reset_own(&own);", "`own`", "x = reset_own(&other);"],
        ],
    );
}

#[test]
fn operators_with_no_order_need_brackets() {
    assert_pairs(
        Rule::MixedOperators,
        &[
            ["x = x + y ^ n;", "`+` followed by `^`", "x = (x + y) ^ n;"],
            ["x = x ^ y * n;", "`^` followed by `*`", "x ^= y * n;"],
            ["x = x & y | n;", "`&` followed by `|`", "x = x & y & ~n;"],
            ["x = x << 1u | y;", "`<<` followed by `|`", "x = (x << 1u) | y;"],
            ["x = x >> y + 1u;", "`>>` followed by `+`", "x >>= y + 1u;"],
            ["x = x * y << 1u;", "`*` followed by `<<`", "if x * y < n << 1u {}"],
            ["x = x << y << n;", "`<<` followed by `<<`", "if x << y == n << y {}"],
            [
                "if x > 0u && y > 0u || n > 0u {}",
                "`&&` followed by `||`",
                "if x < y && y > n && n > 1u {}",
            ],
            ["if x <= y + 1u == true {}", "`<=` followed by `==`", "if (x <= y + 1u) == true {}"],
            ["if true & x == y {}", "`&` followed by `==`", "if true & (x == y) {}"],
            ["const c = 1 + 2 ^ 3;", "`+`", "const c = -1 ^ -3; const d = 1 + 2;"],
            ["x = u32(a[x + 1u & y]);", "`+`", "x = u32(a[x + 1u]) & min(x + y, n - 1u);"],
            ["x = 0x1e-x & y;", "`-`", "x = bitcast<u32>(1e-3) & *&y & vec2<u32>(1u).x;"],
            [
                "x = x /* ) */ % y & 1u;",
                "`%`",
                "var v: array<vec2<u32>, 1 << 2>= array<vec2<u32>, 4>();",
            ],
        ],
    );
}

#[test]
fn a_float_is_not_compared_with_itself() {
    assert_pairs(
        Rule::NanTest,
        &[
            ["let v = a[t]; if v != v {}", "NaN", "let v = a[t]; if v != a[n] {}"],
            ["if !(a[t] == a[ t ]) {}", "NaN", "if x == x {}"],
            [
                "var v = vec2f(a[t]); if any(v != v) {}",
                "NaN",
                "let old = o[t]; o[t] = 1.0; let now = o[t]; if old != now {}",
            ],
            ["if abs(a[t]) >= abs(a[t]) {}", "NaN", "if next() != next() {}"],
            ["if a[t] - a[t] == 0.0 {}", "infinite", "if a[t] - a[n] == 0.0 {}"],
        ],
    );
}
