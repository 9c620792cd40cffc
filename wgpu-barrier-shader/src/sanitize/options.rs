//! What the host tells the rewrite.

use naga::Span;

use crate::edit::Changes;
use crate::model::{Rule, Subject};
use crate::walk::last_byte;

/// How to sanitize one pipeline.
#[derive(Clone, Debug)]
pub struct Options<'a> {
    /// The rewrites that the pipeline needs anyway.
    pub changes: Changes<'a>,
    /// What is to be checked.
    pub subjects: &'a [Subject],
    /// What is not to be looked for.
    pub allowed: &'a [Rule],
    /// Whether to look for the costly rest too, to print, and to say all that can be said of a fault.
    pub is_thorough: bool,
    /// The bindings whose `arrayLength` is one more than their true length.
    pub padded: &'a [&'a str],
    /// Where the hidden buffer is bound.
    pub binding: naga::ResourceBinding,
    /// The workgroup memory that the device has beyond what the kernel uses.
    pub spare_workgroup_bytes: u32,
    /// Whether every subgroup of the device has the same size.
    pub has_one_subgroup_size: bool,
    /// Whether the grid is one long row that has been cut into several.
    pub is_folded: bool,
}

impl Options<'_> {
    pub(super) fn doubts(&self, subject: &Subject) -> bool {
        let is_general =
            matches!(subject, Subject::Index(_) | Subject::Variable(_) | Subject::Barrier(_));
        self.subjects.contains(subject)
            || (is_general && self.subjects.contains(&Subject::Everything))
    }

    pub(super) fn allows(&self, rule: Rule) -> bool {
        let is_costly =
            matches!(rule, Rule::NotFinite | Rule::IndexOverflow | Rule::DivisionByZero);
        self.allowed.contains(&rule) || (is_costly && !self.is_thorough)
    }

    /// Where a span of the edited text starts in the source.
    pub(super) fn start(&self, span: Span) -> Option<usize> {
        Some(self.changes.edits.offset_before(span.to_range()?.start))
    }

    /// Where its last byte is, by which a subject goes.
    pub(super) fn end(&self, span: Span) -> usize {
        self.changes.edits.offset_before(last_byte(span))
    }
}
