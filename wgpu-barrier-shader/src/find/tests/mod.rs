mod bounded;
mod flat_axes;
mod mutants;
mod overrides;
mod pairs;
mod sound;

use super::{Findings, find};
use crate::reflect::Shader;
use crate::report::Rule;
use crate::source::Source;

const DECLARATIONS: &str = "
    struct Params { n: u32, width: u32, stride: u32, k: u32, j: u32 }
    @group(0) @binding(0) var<uniform> p: Params;
    @group(0) @binding(1) var<storage, read> src: array<f32>;
    @group(0) @binding(2) var<storage, read_write> dst: array<f32>;
    @group(0) @binding(3) var<storage, read> keys: array<u32>;
    @group(0) @binding(4) var<storage, read_write> counts: array<atomic<u32>>;
    @group(0) @binding(5) var<storage, read_write> total: f32;
    @group(0) @binding(6) var image: texture_storage_2d<r32float, read_write>;
    @group(0) @binding(7) var last_image: texture_storage_2d<r32float, read>;
    var<workgroup> planted: u32;
    var<workgroup> tile: array<f32, 256>;
    var<workgroup> other: array<f32, 256>;
    var<workgroup> local_counts: array<atomic<u32>, 64>;
    var<workgroup> flag: u32;
    fn put(at: u32, value: f32) { tile[at] = value; }
    fn bump(at: u32) { dst[at] += 1.0; }
    fn sync() { workgroupBarrier(); }
";

/// A shader of 64 invocations a workgroup around `body`.
fn shader(body: &str) -> Source {
    let text = format!(
        "{DECLARATIONS}
        @compute @workgroup_size(64)
        fn main(
            @builtin(global_invocation_id) id: vec3u,
            @builtin(local_invocation_index) lane: u32,
            @builtin(workgroup_id) group: vec3u,
            @builtin(num_workgroups) groups: vec3u,
        ) {{
            let i = id.x;
            {body}
        }}"
    );
    Source::new("case", text)
}

fn findings(source: &Source, one_workgroup: bool) -> Findings {
    let find_in_only_entry =
        |shader: &Shader<'_>| find(&shader.entry_point(None).unwrap(), one_workgroup);
    Shader::analyse(source, find_in_only_entry)
        .unwrap_or_else(|error| panic!("{}", error.to_plain_text(source)))
}

/// The rules that a shader breaks. The search must come to its end, so that an empty list cannot
/// mean that it gave up.
#[track_caller]
fn broken_rules(source: &Source) -> Vec<Rule> {
    let found = findings(source, false);
    assert_eq!(found.incomplete, None);
    found.races.iter().map(|race| race.rule).collect()
}
