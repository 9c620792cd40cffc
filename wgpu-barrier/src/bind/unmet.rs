//! The ways in which a dispatch falls short of its kernel's proof. They decide what is checked.

use wgpu_barrier_shader::model::{Doubt, Needs, Proved, Subject};

/// The default is a dispatch for which all that is proved holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Unmet {
    /// A bit for each condition that fails. The last stands for all the later ones too.
    conditions: u64,
    /// Whether a size is past what any proof covers.
    pub(super) is_too_large: bool,
    /// Whether the grid is cut into rows, because it is too long for the device.
    pub(super) is_folded: bool,
    /// Whether the kernel has an output and the grid may be empty.
    pub(super) may_skip_outputs: bool,
}

impl Unmet {
    #[inline]
    pub(super) fn add(&mut self, condition: usize) {
        self.conditions |= bit(condition);
    }

    pub(super) fn fails(self, condition: usize) -> bool {
        self.conditions & bit(condition) != 0
    }

    pub(super) fn breaks(self, needs: &Needs) -> bool {
        let has_failed = |needs: &[usize]| needs.iter().any(|&condition| self.fails(condition));
        self.is_too_large || needs.as_deref().is_none_or(has_failed)
    }

    /// What is not proved of such a dispatch, whose bindings with these names are outputs.
    pub(super) fn subjects(self, proof: &Proved, outputs: &[&'static str]) -> Vec<Subject> {
        let is_output = |doubt: &&Doubt| matches!(doubt.subject, Subject::Output(_));
        let (filled, others): (Vec<_>, Vec<_>) = proof.doubts.iter().partition(is_output);
        let open = others.into_iter().filter(|doubt| self.breaks(&doubt.unless));
        let is_filled = |subject: &Subject| {
            let holds = |doubt: &&Doubt| doubt.subject == *subject && !self.breaks(&doubt.unless);
            !self.may_skip_outputs && filled.iter().any(holds)
        };
        let outputs = outputs.iter().map(|&name| Subject::Output(name.into()));
        (open.map(|doubt| doubt.subject.clone()))
            .chain(outputs.filter(|subject| !is_filled(subject)))
            .chain(self.is_too_large.then_some(Subject::Everything))
            .collect()
    }
}

#[inline]
fn bit(condition: usize) -> u64 {
    1 << condition.min(63)
}
