//! Totals over all the files.

use std::collections::BTreeSet;
use std::fmt;

use wgpu_barrier_shader::report::Severity;

use crate::check::CheckedFile;

/// How many of the entry points that exist are listed when `--entry` names none of them.
const MAX_LISTED_NAMES: usize = 10;

#[derive(Default)]
pub(crate) struct Tally {
    files: usize,
    entries: usize,
    errors: usize,
    warnings: usize,
    allowed: usize,
    /// Of every compute entry point that was seen, checked or not.
    names: BTreeSet<String>,
    has_invalid_file: bool,
}

impl Tally {
    pub(crate) fn add(&mut self, file: &CheckedFile) {
        self.files += 1;
        self.names.extend(file.skipped_entries.iter().cloned());
        for checked in &file.entries {
            match &checked.entry {
                Some(name) => {
                    self.entries += 1;
                    self.names.insert(name.clone());
                }
                None => self.has_invalid_file = true,
            }
            self.allowed += checked.allowed;
            for diagnostic in &checked.diagnostics {
                match diagnostic.severity {
                    Severity::Error => self.errors += 1,
                    Severity::Warning => self.warnings += 1,
                }
            }
        }
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// What to say if one of `wanted` is in no file, so that a misspelt name does not pass.
    pub(crate) fn unknown_entry(&self, wanted: &[String]) -> Option<String> {
        if self.has_invalid_file {
            // It may be in that file, which has an error of its own.
            return None;
        }
        let unknown = wanted.iter().find(|&name| !self.names.contains(name))?;
        let mut message = format!("no file has a compute entry point `{unknown}`");
        if (1..=MAX_LISTED_NAMES).contains(&self.names.len()) {
            let names = Vec::from_iter(self.names.iter().map(String::as_str)).join("`, `");
            message += &format!("; they have `{names}`");
        }
        Some(message)
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = counted(self.entries, "entry point");
        let files = counted(self.files, "file");
        write!(f, "checked {entries} in {files}: {}", counted(self.errors, "error"))?;
        if self.warnings > 0 {
            write!(f, ", {}", counted(self.warnings, "warning"))?;
        }
        if self.allowed > 0 {
            write!(f, ", {} allowed", counted(self.allowed, "finding"))?;
        }
        Ok(())
    }
}

fn counted(count: usize, noun: &str) -> String {
    match count {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}
