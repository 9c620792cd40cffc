//! What llvmpipe gets wrong is an error there, and is right on any other driver.

use wgpu_barrier::sanitizer::{Fault, Finding};
use wgpu_barrier::{Context, Error, Grid, Kernel, Shader, Write};

use super::plain;
use crate::support::run;

#[derive(Kernel)]
#[kernel(proved, one_workgroup)]
struct Compute<'p> {
    n: u32,
    result: Write<'p, u32>,
}

/// One of the `functions` is called `compute`.
fn shader(functions: &str) -> Shader {
    Shader::from_source(&format!(
        "@group(0) @binding(0) var<uniform> n: u32;
        @group(0) @binding(1) var<storage, read_write> result: u32;
        @compute @workgroup_size(1) fn main(@builtin(local_invocation_index) lane: u32) {{
            result = compute(n + lane);
        }}
        {functions}"
    ))
    .unwrap()
}

/// What the shader makes of `n`, or its first fault.
fn compute(gpu: &Context, shader: &Shader, n: u32) -> Result<u32, Box<Finding>> {
    let mut result = gpu.buffer_with(&0).unwrap();
    run(gpu, shader.with(Compute { n, result: result.write() }).unwrap(), Grid::workgroups(1))
        .unwrap();
    gpu.read(result.read()).wait().map_err(|error| {
        let Error::Sanitizer(mut report) = error else { panic!("{error}") };
        Box::new(report.findings.remove(0))
    })
}

fn is_llvmpipe(gpu: &Context) -> bool {
    gpu.adapter_info().name.contains("llvmpipe")
}

#[test]
fn a_loop_that_is_cut_short_is_named_among_others() {
    let gpu = plain();
    let functions = "
        fn sum(count: u32) -> u32 {
            var total = 0u;
            for (var i = 0u; i < count; i++) { total += 1u + (i ^ n) / 0x80000000u; }
            return total;
        }
        fn compute(count: u32) -> u32 {
            var before = 0u;
            while before * before < count % 16u + 4u { before++; }
            let total = sum(count);
            for (var after = 0u; after < count % 4u; after++) { before *= 3u; }
            return total + u32(before == 0u);
        }";
    let shader = shader(functions);
    assert_eq!(compute(&gpu, &shader, 65_000), Ok(65_000));
    match compute(&gpu, &shader, 100_000) {
        Err(finding) if is_llvmpipe(&gpu) => {
            assert_eq!(finding.fault, Fault::LoopCutShort);
            assert!(finding.line.unwrap().text.contains("total +="));
        }
        other => assert_eq!(other, Ok(100_000)),
    }
}

#[test]
fn a_branch_that_is_too_deep_is_named_if_it_is_reached() {
    let gpu = plain();
    // Each store keeps its branch from becoming a `select`.
    let chain: String =
        (0..100).map(|case| format!("if x == {case}u {{ result = {case}u; }} else\n")).collect();
    let returns: String = (0..100)
        .map(|case| format!("if x == {case}u {{ result = {case}u; return result; }}\n"))
        .collect();
    for body in [format!("{chain} {{ result = 100u; }}"), format!("{returns} result = 100u;")] {
        let shader = shader(&format!("fn compute(x: u32) -> u32 {{\n{body}\nreturn result; }}"));
        for n in [0, 60, 70, 75, 78, 79, 80, 81, 85, 99] {
            match compute(&gpu, &shader, n) {
                Err(finding) if is_llvmpipe(&gpu) && n > 70 => {
                    assert_eq!(finding.fault, Fault::NestedTooDeeply);
                    assert!(finding.line.unwrap().text.starts_with("if x == 7"));
                }
                other => assert_eq!(other, Ok(n)),
            }
        }
    }
}
