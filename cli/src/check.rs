//! Analyses one file.

use std::collections::BTreeSet;

use wgpu_barrier_shader::analyse::{Analysis, Options, Verdict};
use wgpu_barrier_shader::kernel::Review;
use wgpu_barrier_shader::reflect::{EntryPoint, Shader};
use wgpu_barrier_shader::report::{Diagnostic, Rule};
use wgpu_barrier_shader::source::Source;

use crate::arguments::CheckArguments;
use crate::files::FileText;
use crate::run_time;

pub(crate) struct CheckedFile {
    pub(crate) name: String,
    /// Is empty if the file could not be read.
    pub(crate) source: Source,
    /// One for each entry point that was checked, or one for the file if it is no valid shader.
    pub(crate) entries: Vec<CheckedEntry>,
    /// The compute entry points that `--entry` left out.
    pub(crate) skipped_entries: Vec<String>,
}

#[derive(Default)]
pub(crate) struct CheckedEntry {
    /// `None` if this is about the whole file.
    pub(crate) entry: Option<String>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// How many findings `--allow` took out of `diagnostics`.
    pub(crate) allowed: usize,
    pub(crate) analysis: Option<Analysis>,
    /// What the host must ensure for whatever is proved to hold.
    pub(crate) conditions: Vec<String>,
    /// What the library would check as it runs.
    pub(crate) checks: Vec<String>,
}

pub(crate) fn check(FileText { name, text }: FileText, arguments: &CheckArguments) -> CheckedFile {
    let source = Source::new(&name, text.as_deref().unwrap_or_default());
    let mut entries = Vec::new();
    let mut skipped_entries = Vec::new();
    let check_entries = |shader: &Shader<'_>| {
        for entry in shader.entry_points() {
            if arguments.selects(entry.name()) {
                entries.push(check_entry(&entry, arguments));
            } else {
                skipped_entries.push(entry.name().to_owned());
            }
        }
    };
    if let Err(error) = text.and_then(|_| Shader::analyse(&source, check_entries)) {
        entries.push(CheckedEntry { diagnostics: vec![error], ..CheckedEntry::default() });
    }
    CheckedFile { name, source, entries, skipped_entries }
}

fn check_entry(entry: &EntryPoint<'_>, arguments: &CheckArguments) -> CheckedEntry {
    let options = Options {
        one_workgroup: arguments.one_workgroup,
        knows_stored_sizes: true,
        ..Options::default()
    };
    let Review { analysis, mut diagnostics, allowed } =
        Review::new(entry, options, &arguments.allowed);
    // The search for a witness may not have reached the end either, so silence means less than usual.
    let reasons = analysis.races.reasons().iter();
    diagnostics.extend(reasons.filter(|reason| reason.rule == Rule::Incomplete).cloned());

    let verdicts = [&analysis.races, &analysis.bounds, &analysis.loops];
    let positions =
        BTreeSet::from_iter(verdicts.into_iter().filter_map(Verdict::conditions).flatten());
    let mut conditions = Vec::new();
    for condition in positions.into_iter().map(|&at| analysis.conditions.list[at].to_string()) {
        // Two may differ only in what they let an empty call do.
        if !conditions.contains(&condition) {
            conditions.push(condition);
        }
    }
    if verdicts.into_iter().any(Verdict::is_proved) {
        let overrides = entry.describe().overrides.into_iter();
        let defaults = overrides.filter(|constant| constant.is_used && constant.has_default);
        conditions.extend(defaults.map(|constant| format!("{} has its default", constant.name)));
    }
    let checks = if arguments.json {
        Vec::new()
    } else {
        run_time::checks(entry, &analysis, &arguments.allowed)
    };
    CheckedEntry {
        entry: Some(entry.name().to_owned()),
        diagnostics,
        allowed,
        checks,
        analysis: Some(analysis),
        conditions,
    }
}
