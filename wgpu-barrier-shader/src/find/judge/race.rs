//! A race as the judges record it, before it is put into words.

use std::collections::HashMap;

use naga::{GlobalVariable, Handle, Span};

use crate::find::trace::Invocation;
use crate::report::Rule;

/// What the second witness does to the location that the first one writes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Verb {
    Reads,
    Writes,
    Updates,
}

/// The rules that the finder applies, each with what its message needs.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Mistake {
    SharedWrite,
    InPlaceRace,
    MissingBarrier(Verb),
    DivergentBarrier,
    SplitAtomic,
    FloatBitsAdd,
}

impl Mistake {
    pub(crate) fn rule(self) -> Rule {
        match self {
            Self::SharedWrite => Rule::SharedWrite,
            Self::InPlaceRace => Rule::InPlaceRace,
            Self::MissingBarrier(_) => Rule::MissingBarrier,
            Self::DivergentBarrier => Rule::DivergentBarrier,
            Self::SplitAtomic => Rule::SplitAtomic,
            Self::FloatBitsAdd => Rule::FloatBitsAdd,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Witness {
    pub(crate) invocation: Invocation,
    pub(crate) span: Span,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Race {
    pub(crate) mistake: Mistake,
    /// `None` for a divergent barrier.
    pub(crate) variable: Option<Handle<GlobalVariable>>,
    /// The one that writes, or that waits at the barrier.
    pub(crate) first: Witness,
    pub(crate) second: Witness,
}

/// The races found so far, in order. One mistake shows in many pairs of invocations, so only the
/// first of each rule is kept for each variable.
#[derive(Clone, Default)]
pub(crate) struct Races {
    list: Vec<Race>,
    positions: HashMap<(Rule, Option<Handle<GlobalVariable>>), usize>,
}

impl Races {
    pub(crate) fn add(&mut self, race: Race) {
        let rule = race.mistake.rule();
        // A shared write explains the reads of what it wrote too.
        let is_explained = rule == Rule::InPlaceRace
            && self
                .get(Rule::SharedWrite, race.variable)
                .is_some_and(|write| write.first.span == race.first.span);
        if !is_explained && self.get(rule, race.variable).is_none() {
            self.positions.insert((rule, race.variable), self.list.len());
            self.list.push(race);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Race> {
        self.list.iter()
    }

    /// The races of this list that `others` has too, for the same rule and variable.
    pub(crate) fn also_in(&self, others: &Self) -> Self {
        let mut both = Self::default();
        for race in self.iter() {
            if others.get(race.mistake.rule(), race.variable).is_some() {
                both.add(*race);
            }
        }
        both
    }

    fn get(&self, rule: Rule, variable: Option<Handle<GlobalVariable>>) -> Option<&Race> {
        self.positions.get(&(rule, variable)).map(|&position| &self.list[position])
    }
}
