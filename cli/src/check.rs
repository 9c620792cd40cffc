//! Analyses one file.

use wgpu_barrier_shader::find::find;
use wgpu_barrier_shader::reflect::{EntryPoint, Shader};
use wgpu_barrier_shader::report::Diagnostic;
use wgpu_barrier_shader::source::Source;

use crate::arguments::CheckArguments;
use crate::files::FileText;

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
    /// The axes along which the grid must have one workgroup.
    pub(crate) flat_axes: [bool; 3],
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
    let findings = find(entry, arguments.one_workgroup);
    let mut diagnostics = findings.races;
    let allowed = diagnostics.extract_if(.., |race| arguments.allowed.contains(&race.rule)).count();
    diagnostics.extend(findings.incomplete);
    CheckedEntry {
        entry: Some(entry.name().to_owned()),
        diagnostics,
        allowed,
        flat_axes: findings.flat_axes,
    }
}
