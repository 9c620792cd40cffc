//! The conditions on which the current statement depends.

use super::value::{Mark, Number, Origin, mix};

/// How far a jump leaves, and so how long a condition that could have caused one still matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exit {
    #[default]
    None,
    Continue,
    Break,
    Return,
}

/// What the conditions in force come to.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Conditions {
    /// Of all that are neither exact nor beyond knowing. Invocations of one workgroup for which
    /// this differs can part ways.
    pub(super) print: u64,
    /// Of those on data.
    pub(super) data_print: u64,
    /// How special the data must be: one for each ordering, two for anything else.
    pub(super) demands: u32,
    /// How many are lost or arbitrated.
    pub(super) unknown: u32,
    pub(super) arbitrated: bool,
    /// The place whose value the latest ordering compared, or 0.
    pub(super) compared: u64,
}

#[derive(Default)]
pub(super) struct Guards(Vec<(Number, Exit, Conditions)>);

impl Guards {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn conditions(&self) -> Conditions {
        self.0.last().map(|guard| guard.2).unwrap_or_default()
    }

    /// `exit` is the farthest jump that `condition` decides.
    pub(super) fn push(&mut self, condition: Number, exit: Exit) {
        let mut all = self.conditions();
        let ordering = condition.mark == Mark::Ordering;
        match condition.origin {
            Origin::Exact => return,
            Origin::Uniform => all.print = mix(all.print, condition.print),
            Origin::Data => {
                all.print = mix(all.print, condition.print);
                all.data_print = mix(all.data_print, condition.print);
                all.demands += if ordering { 1 } else { 2 };
            }
            Origin::Lost | Origin::Arbitrated => all.unknown += 1,
        }
        all.arbitrated |= condition.origin == Origin::Arbitrated;
        if ordering && condition.loaded_from != 0 {
            all.compared = condition.loaded_from;
        }
        self.0.push((condition, exit, all));
    }

    /// Drops the conditions since `mark` whose jumps go no farther than `exit`.
    pub(super) fn reconverge(&mut self, mark: usize, exit: Exit) {
        if self.0.len() > mark {
            for (condition, reach, _) in self.0.split_off(mark) {
                if reach > exit {
                    self.push(condition, reach);
                }
            }
        }
    }

    /// One number that depends on the conditions since `mark` that are data or worse.
    pub(super) fn doubt_since(&self, mark: usize) -> Option<Number> {
        let conditions = self.0[mark..].iter().map(|guard| guard.0);
        conditions.filter(|condition| condition.origin >= Origin::Data).reduce(Number::mixed)
    }
}
