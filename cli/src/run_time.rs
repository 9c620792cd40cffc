//! What the library would check as an entry point runs, in a call that meets the conditions.

use wgpu_barrier_shader::analyse::Analysis;
use wgpu_barrier_shader::edit::{Changes, Compiler};
use wgpu_barrier_shader::model::{Edits, Rule};
use wgpu_barrier_shader::naga::{ResourceBinding, Span};
use wgpu_barrier_shader::reflect::EntryPoint;
use wgpu_barrier_shader::sanitize::{Options, sanitize};

/// An override that has no default gets this, which suits a size as well as a flag.
const ANY_VALUE: f64 = 16.0;

/// A line of text for each check.
pub(crate) fn checks(entry: &EntryPoint<'_>, analysis: &Analysis, allowed: &[Rule]) -> Vec<String> {
    let open = analysis.doubts.iter().filter(|doubt| doubt.unless.is_none());
    let subjects = Vec::from_iter(open.map(|doubt| doubt.subject.clone()));
    if subjects.is_empty() {
        return Vec::new();
    }
    let overrides = entry.describe().overrides;
    let unset = overrides.iter().filter(|constant| !constant.has_default);
    let options = Options {
        changes: Changes {
            entry: entry.name(),
            constants: &Vec::from_iter(unset.map(|constant| (constant.key.as_str(), ANY_VALUE))),
            compiler: Compiler::Browser,
            edits: Edits::default(),
            guarded_loops: &[],
        },
        subjects: &subjects,
        allowed,
        is_thorough: false,
        padded: &[],
        binding: ResourceBinding { group: u32::MAX / 2, binding: 0 },
        spare_workgroup_bytes: u32::MAX,
        has_one_subgroup_size: false,
        is_folded: false,
    };
    let Ok(sanitized) = sanitize(entry.source.text(), &options) else {
        return vec!["whatever is not proved".into()];
    };
    let checks = sanitized.plan.checks.iter().map(|check| {
        let location =
            check.offset.and_then(|offset| entry.source.locate(Span::from(offset..offset + 1)));
        let line = location.map(|location| format!("line {}: ", location.line)).unwrap_or_default();
        let how_often = if check.is_once { ", once for each shape" } else { "" };
        format!("{line}{check}{how_often}")
    });
    let mut lines = Vec::from_iter(
        checks.chain(sanitized.plan.gaps.iter().map(|gap| format!("but not {gap}"))),
    );
    lines.dedup();
    lines
}
