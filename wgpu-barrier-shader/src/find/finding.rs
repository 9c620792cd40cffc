//! What was found, and how it is told.

use naga::{GlobalVariable, Handle, Span};

use super::trace::Invocation;
use crate::reflect::Shader;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    SharedWrite,
    InPlaceRace,
    MissingBarrier,
    DivergentBarrier,
    SplitAtomic,
    FloatBitsAdd,
}

impl Rule {
    pub const ALL: [Self; 6] = [
        Self::SharedWrite,
        Self::InPlaceRace,
        Self::MissingBarrier,
        Self::DivergentBarrier,
        Self::SplitAtomic,
        Self::FloatBitsAdd,
    ];

    /// The name by which a kernel allows it.
    pub fn name(self) -> &'static str {
        match self {
            Self::SharedWrite => "shared_write",
            Self::InPlaceRace => "in_place_race",
            Self::MissingBarrier => "missing_barrier",
            Self::DivergentBarrier => "divergent_barrier",
            Self::SplitAtomic => "split_atomic",
            Self::FloatBitsAdd => "float_bits_add",
        }
    }

    fn remedy(self) -> &'static str {
        match self {
            Self::SharedWrite => {
                "give each invocation its own place, or use an atomic (for a float, a compare-exchange loop on its bits); \
                 if the kernel runs as one workgroup, declare `one_workgroup`"
            }
            Self::InPlaceRace => {
                "read from one buffer and write to another; a barrier orders only its own workgroup, \
                 so between workgroups it takes a second dispatch"
            }
            Self::MissingBarrier => {
                "put a `workgroupBarrier()` between the two, which in a loop may be at the end of the turn"
            }
            Self::DivergentBarrier => {
                "let every invocation reach the barrier: guard the loads and stores rather than returning early"
            }
            Self::SplitAtomic => {
                "use one operation such as `atomicAdd`, or a loop on `atomicCompareExchangeWeak`"
            }
            Self::FloatBitsAdd => {
                "add floats with a loop on `atomicCompareExchangeWeak` of their bits"
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Witness {
    pub(super) invocation: Invocation,
    pub(super) span: Span,
    pub(super) verb: &'static str,
}

pub struct Finding {
    pub rule: Rule,
    pub(super) global: Option<Handle<GlobalVariable>>,
    pub(super) first: Witness,
    pub(super) second: Witness,
}

#[derive(Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    /// The axes along which the grid must have one workgroup, or there would be a finding.
    pub flat_axes: [bool; 3],
}

impl Report {
    /// One mistake shows in many pairs, so each variable gets one finding of a kind. A shared
    /// write explains the reads of what it wrote too.
    pub(super) fn add(&mut self, new: Finding) {
        let explains = |old: &Finding| {
            let same_write = (old.rule, new.rule) == (Rule::SharedWrite, Rule::InPlaceRace)
                && old.first.span == new.first.span;
            old.global == new.global && (old.rule == new.rule || same_write)
        };
        if !self.findings.iter().any(explains) {
            self.findings.push(new);
        }
    }
}

impl Finding {
    pub fn explain(&self, shader: &Shader) -> String {
        let variable = self
            .global
            .and_then(|it| shader.module.global_variables[it].name.as_deref())
            .unwrap_or_default();
        let (first, second) = (self.first.invocation, self.second.invocation);
        let what = match self.rule {
            Rule::DivergentBarrier => {
                format!("{first} can wait at a barrier that {second} never reaches")
            }
            Rule::FloatBitsAdd => format!(
                "every invocation adds a float's bits to `{variable}` as an integer, which does not add the floats"
            ),
            Rule::SplitAtomic => format!(
                "{first} and {second} can both load a place in `{variable}` before either stores, which loses an update"
            ),
            _ => format!(
                "{first} writes a place in `{variable}` that {second} {}, with nothing to order them",
                self.second.verb
            ),
        };
        let mut quotes =
            vec![shader.source.quote(self.first.span), shader.source.quote(self.second.span)];
        quotes.dedup();
        let (name, remedy, quotes) = (self.rule.name(), self.rule.remedy(), quotes.join("\n  "));
        format!(
            "{name}: {what}\n  {quotes}\nhelp: {remedy}\nhelp: if this is harmless, add `#[kernel(allow({name}, reason = \"...\"))]`"
        )
    }
}
