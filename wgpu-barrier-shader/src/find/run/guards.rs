//! The conditions on which the current statement depends.
//!
//! A branch puts its condition on a stack, as a *guard*. The guard usually goes when the branch
//! ends. But after `if c { return; }` the rest of the function depends on `c` too, though the
//! `return` was not taken. So a guard keeps the farthest jump that it decides, and stays until
//! control reaches the point where that jump would have landed.

use crate::find::trace::Conditions;
use crate::find::value::{Meaning, Number, Provenance};

/// A way to leave a block. Later ones land farther away.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Jump {
    /// Runs off the block's end.
    #[default]
    None,
    Continue,
    Break,
    Return,
}

struct Guard {
    condition: Number,
    decides: Jump,
    /// The summary of this guard and all below it.
    conditions: Conditions,
}

/// The height of the stack at some point in the run.
#[derive(Clone, Copy)]
pub(super) struct Height(usize);

#[derive(Default)]
pub(super) struct Guards {
    stack: Vec<Guard>,
}

impl Guards {
    pub(super) fn height(&self) -> Height {
        Height(self.stack.len())
    }

    pub(super) fn any_above(&self, height: Height) -> bool {
        self.stack.len() > height.0
    }

    pub(super) fn conditions(&self) -> Conditions {
        self.stack.last().map(|guard| guard.conditions).unwrap_or_default()
    }

    pub(super) fn push(&mut self, condition: Number, decides: Jump) {
        if !condition.provenance.is_exact() {
            let conditions = and(self.conditions(), &condition);
            self.stack.push(Guard { condition, decides, conditions });
        }
    }

    /// Control has reached the point where `jump` lands. Drops the guards above `height` that
    /// decide no farther jump than that.
    pub(super) fn rejoin(&mut self, height: Height, jump: Jump) {
        let above = &self.stack[height.0..];
        let Some(first_dropped) = above.iter().position(|guard| guard.decides <= jump) else {
            return;
        };
        // The summaries of those that stay must forget those that go.
        for guard in self.stack.split_off(height.0 + first_dropped) {
            if guard.decides > jump {
                self.push(guard.condition, guard.decides);
            }
        }
    }

    /// One number that depends on every unpredictable guard above `height`, if there are any.
    pub(super) fn doubt_above(&self, height: Height) -> Option<Number> {
        let conditions = self.stack[height.0..].iter().map(|guard| guard.condition);
        conditions
            .filter(|condition| !condition.provenance.is_predictable())
            .reduce(Number::mixed_with)
    }
}

/// The summary with one more condition.
fn and(mut all: Conditions, condition: &Number) -> Conditions {
    let is_inequality = condition.meaning == Meaning::Inequality;
    match condition.provenance {
        Provenance::Exact => {}
        Provenance::Parameter => all.fingerprint = all.fingerprint.mix(condition.fingerprint),
        Provenance::Data => {
            all.fingerprint = all.fingerprint.mix(condition.fingerprint);
            all.data_fingerprint = all.data_fingerprint.mix(condition.fingerprint);
            if is_inequality {
                all.data_inequalities += 1;
            } else {
                all.tests_data_otherwise = true;
            }
        }
        Provenance::Lost => all.unknowable += 1,
        Provenance::Arbitrated => {
            all.unknowable += 1;
            all.arbitrated = true;
        }
    }
    if is_inequality && condition.loaded_from.is_some() {
        all.compared = condition.loaded_from;
    }
    all
}
