//! A fault that was seen, before it is put into words.

use naga::{GlobalVariable, Handle, Span};

use crate::analyse::scenario::Invocation;
use crate::analyse::trace::{Kind, Space};
use crate::report::Rule;

/// An invocation, with the line at which it takes part in a fault.
#[derive(Clone, Copy)]
pub(crate) struct Witness {
    pub(crate) invocation: Invocation,
    pub(crate) span: Span,
}

#[derive(Clone)]
pub(crate) enum Fault {
    /// The first witness writes a place that the second touches too.
    Race {
        space: Space,
        kinds: [Kind; 2],
        /// Whether a barrier for another kind of memory lies between them.
        has_wrong_barrier: bool,
    },
    /// The first witness loads an atomic and stores to it, and the second writes it too.
    SplitAtomic,
    /// The first witness waits at a barrier that the second passes by.
    DivergentBarrier,
    Stray {
        array: String,
        index: i128,
        len: i128,
    },
}

#[derive(Clone)]
pub(crate) struct Finding {
    pub(crate) fault: Fault,
    /// The variable of a race.
    pub(crate) variable: Option<Handle<GlobalVariable>>,
    pub(crate) first: Witness,
    pub(crate) second: Witness,
}

impl Fault {
    pub(crate) fn rule(&self) -> Rule {
        match self {
            Self::Race { space: Space::Workgroup, .. } => Rule::MissingBarrier,
            Self::Race { kinds: [Kind::Write, Kind::Write], .. } => Rule::SharedWrite,
            Self::Race { kinds: [Kind::AtomicStore, _], .. } => Rule::SplitAtomic,
            Self::Race { .. } => Rule::InPlaceRace,
            Self::SplitAtomic => Rule::SplitAtomic,
            Self::DivergentBarrier => Rule::DivergentBarrier,
            Self::Stray { .. } => Rule::OutOfBounds,
        }
    }
}

impl Finding {
    /// Whether `other` would tell the author nothing more. One mistake shows in many invocations.
    pub(super) fn explains(&self, other: &Self) -> bool {
        let is_same_line = self.first.span == other.first.span;
        self.variable == other.variable
            && match (self.fault.rule(), other.fault.rule()) {
                (Rule::OutOfBounds, Rule::OutOfBounds) => is_same_line,
                (Rule::SharedWrite, Rule::InPlaceRace) => is_same_line,
                (one, other) => one == other,
            }
    }
}

/// Adds each finding that tells the author more than those before it.
pub(super) fn keep_unexplained(kept: &mut Vec<Finding>, more: impl IntoIterator<Item = Finding>) {
    for finding in more {
        if !kept.iter().any(|known| known.explains(&finding)) {
            kept.push(finding);
        }
    }
}
