//! What was found, and how it is told.

use naga::{GlobalVariable, Handle, Span};

use super::trace::Invocation;
use crate::reflect::EntryPoint;
use crate::report::{Diagnostic, Rule};

#[derive(Clone, Copy)]
pub(super) struct Witness {
    pub(super) invocation: Invocation,
    pub(super) span: Span,
    pub(super) verb: &'static str,
}

pub(super) struct Finding {
    pub(super) rule: Rule,
    pub(super) global: Option<Handle<GlobalVariable>>,
    pub(super) first: Witness,
    pub(super) second: Witness,
}

#[derive(Default)]
pub(super) struct Report {
    pub(super) findings: Vec<Finding>,
    /// The axes along which the grid must have one workgroup, or there would be a finding.
    pub(super) flat_axes: [bool; 3],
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
    pub(super) fn explain(&self, shader: &EntryPoint) -> Diagnostic {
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
        Diagnostic::error(self.rule, what)
            .with_label(self.first.span, "")
            .with_label(self.second.span, "")
            .with_help(remedy(self.rule))
    }
}

fn remedy(rule: Rule) -> &'static str {
    match rule {
        Rule::SharedWrite => {
            "give each invocation its own place, or use an atomic (for a float, a compare-exchange loop on its bits)"
        }
        Rule::InPlaceRace => {
            "read from one buffer and write to another; a barrier orders only its own workgroup, so between workgroups it takes a second dispatch"
        }
        Rule::MissingBarrier => {
            "put a `workgroupBarrier()` between the two, which in a loop may be at the end of the turn"
        }
        Rule::DivergentBarrier => {
            "let every invocation reach the barrier: guard the loads and stores rather than returning early"
        }
        Rule::SplitAtomic => {
            "use one operation such as `atomicAdd`, or a loop on `atomicCompareExchangeWeak`"
        }
        _ => "add floats with a loop on `atomicCompareExchangeWeak` of their bits",
    }
}

/// What the finder has to say of an entry point.
#[derive(Debug)]
pub struct Findings {
    /// An error for each race.
    pub races: Vec<Diagnostic>,
    /// The axes along which the grid must have one workgroup, or there would be a race.
    pub flat_axes: [bool; 3],
}
