//! What the rewritten shaders compute is tested on a GPU, in the library.

use naga::Statement;

use super::{Changes, Compiler, Rewritten, rewrite};
use crate::model::{Prints, Rewrites};
use crate::reflect::Shader;
use crate::source::Source;

const DECLARATIONS: &str = "
    @group(0) @binding(0) var<storage, read> src: array<u32>;
    @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
    @group(0) @binding(2) var<uniform> n: u32;
    var<workgroup> shared_value: u32;
    var<workgroup> tile: array<u32, 4>;
    fn sync() { workgroupBarrier(); }
    fn sync_if(condition: bool) { if condition { sync(); } }
    fn first() -> u32 { return src[0]; }
    fn second_of(a: u32, b: u32) -> u32 { return b; }
    fn assign(p: ptr<function, u32>, value: u32) { *p = value; }
    fn sync_times(p: ptr<function, u32>) { for (var i = 0u; i < *p; i++) { sync(); } }
";

/// Chrome accepts each of these as it is, and refuses it with `src` widened.
const NEED_UNIFORM_LOADS: &[&str] = &[
    "if src[0] > 0u { workgroupBarrier(); }",
    "if src[0] == 0u { return; } storageBarrier();",
    "for (var i = 0u; i < src[0]; i++) { sync(); }",
    "loop { sync(); continuing { break if src[0] == 0u; } }",
    "for (var i = 0u; i < n; i++) { if src[i] == 0u { continue; } sync(); }",
    "for (var i = 0u; i < n; i++) { sync(); if src[i] == 0u { break; } }",
    "for (var i = 0u; i < n; i++) { if src[i] == 0u { return; } } sync();",
    "var a = 0u; var b = 0u; for (var i = 0u; i < n; i++) { sync_if(b > 0u); b = a; a = src[0]; }",
    "var count = 0u; while count < src[0] { count++; } sync_if(count > 1u);",
    "var a = 0u; if src[0] > 0u { a = 1u; } sync_if(a > 0u);",
    "var v = vec2(src[0]); v.x = 0u; sync_if(v.x > 0u);",
    "switch src[0] { case 1u, 2u { sync(); } default {} }",
    "sync_if(n > 0u && first() > 0u);",
    "sync_if(second_of(n, src[0]) > 0u);",
    "var a = 0u; assign(&a, src[0]); sync_times(&a);",
    "let p = &src[0]; sync_if(*p > 0u);",
    "dst[lane] = workgroupUniformLoad(&tile[src[0]]);",
];

/// Chrome accepts each of these with `src` widened too.
const NEED_NO_UNIFORM_LOADS: &[&str] = &[
    "tile[lane] = src[lane]; workgroupBarrier(); dst[lane] = tile[0];",
    "if src[0] > 0u { dst[lane] = 1u; } sync();",
    "sync(); if src[0] == 0u { return; } dst[lane] = 1u;",
    "for (var i = 0u; i < src[0]; i++) { dst[lane]++; } sync();",
    "for (var i = 0u; i < n; i++) { if src[i] == 0u { break; } } sync();",
    "for (var i = 0u; i < arrayLength(&src); i++) { sync(); }",
    "var a = src[0]; dst[lane] = a; a = n; sync_if(a > 0u);",
    "var a = src[0]; assign(&a, n); sync_times(&a);",
    "var a = 0u; if n > 0u { a = src[0]; dst[lane] = a; return; } sync_if(a > 0u);",
    "for (var i = 0u; i < n; i++) { var a = 0u; sync_if(a > 0u); a = src[0]; }",
    "switch src[0] { case 1u { break; } default { dst[lane] = 1u; } } sync();",
    "sync_if(second_of(src[0], n) > 0u);",
    "shared_value = src[0]; sync_if(workgroupUniformLoad(&shared_value) > 0u);",
];

fn rewrites(text: String) -> Rewrites {
    let source = Source::new("case", text);
    let shader = Shader::parse(&source).unwrap_or_else(|error| panic!("{error:?}"));
    Rewrites::new(&shader.entry_point(None).unwrap())
}

fn can_widen(body: &str) -> bool {
    let text = format!(
        "{DECLARATIONS} @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) lane: u32) {{
            dst[lane] = src[lane];
            {body}
        }}"
    );
    rewrites(text).unwidenable.is_empty()
}

#[test]
fn a_binding_that_a_barrier_depends_on_cannot_be_widened_in_a_browser() {
    for body in NEED_UNIFORM_LOADS {
        assert!(!can_widen(body), "{body}");
    }
}

#[test]
fn any_other_binding_can() {
    for body in NEED_NO_UNIFORM_LOADS {
        assert!(can_widen(body), "{body}");
    }
}

#[test]
fn a_shader_that_needs_no_rewrite_gets_no_edits() {
    let text = "struct Params { a: u32, @align(16) b: u32 }
        @group(0) @binding(0) var<uniform> params: Params;
        @group(0) @binding(1) var<storage, read_write> dst: array<Params>;
        @compute @workgroup_size(1) fn main() {
            let p: ptr<storage, Params, read_write> = &dst[arrayLength(&dst) - 1u];
            *p = params;
        }";
    assert_eq!(rewrites(text.into()), Rewrites::default());
}

#[test]
fn a_loop_gets_its_guard_wherever_the_edits_have_moved_it() {
    let text = r#"enable f16, wgpu_debug_printf;
        @group(0) @binding(0) var<storage> src: array<f16>;
        @group(0) @binding(1) var<storage, read_write> dst: u32;
        @compute @workgroup_size(1) fn main() {
            debugPrintf("a format that is longer than the name that replaces it: %u", dst);
            loop { break; }
            dst = arrayLength(&src);loop { break; }
        }"#;
    let source = Source::new("case", text);
    let edits = rewrites(text.into()).select(&["src"], &["src"], Prints::Dropped);
    let start = source.text().rfind("loop").unwrap();
    assert_eq!(edits.offset_before(edits.offset_after(start)), start);

    let changes = Changes {
        entry: "main",
        constants: &[],
        compiler: Compiler::NagaToSpirv,
        edits,
        guarded_loops: &[start],
    };
    let Ok(Rewritten::Module(module)) = rewrite(source.text(), &changes) else { panic!() };
    let is_guarded = |statement: &Statement| match statement {
        Statement::Loop { body, .. } => {
            Some(body.iter().any(|inner| matches!(inner, Statement::If { .. })))
        }
        _ => None,
    };
    let statements = module.entry_points[0].function.body.iter();
    assert_eq!(Vec::from_iter(statements.filter_map(is_guarded)), [false, true]);
}
