//! Weighs the proof and the witnesses, and comes to one verdict for each property.

use std::collections::BTreeMap;

use naga::Span;

use super::conflict::contested;
use super::doubts::doubts;
use super::explain;
use super::export::{Exporter, Need};
use super::races::Outcome;
use super::solve::fact::Needs;
use super::solve::solver::Solver;
use super::trace::{Check, Obstacle, Trace};
use super::verdict::{Analysis, Site, Verdict};
use super::witness::finding::{Fault, Finding};
use crate::model::Proved;
use crate::reflect::EntryPoint;
use crate::report::Diagnostic;

pub(super) struct Evidence<'a> {
    pub(super) entry: &'a EntryPoint<'a>,
    pub(super) solver: &'a Solver,
    pub(super) trace: &'a Trace,
    /// What voids the proof, if anything does. A witness stands without it.
    pub(super) obstacle: Option<(Span, Obstacle)>,
    pub(super) outcomes: &'a [Outcome<'a>],
    pub(super) findings: &'a [Finding],
}

/// What one place needs of a dispatch, or why it is not proved.
type Obligation = Result<Need, Diagnostic>;

impl Evidence<'_> {
    pub(super) fn conclude(&self, flat_axes: [bool; 3], steps: u64) -> Analysis {
        let mut exporter = Exporter::new(self.solver, self.entry.source);
        let explain = |finding| explain::finding(self.entry, finding);
        let (strays, races): (Vec<_>, Vec<_>) =
            self.findings.iter().partition(|finding| matches!(finding.fault, Fault::Stray { .. }));

        let is_unrefuted =
            |check: &&Check| strays.iter().all(|stray| stray.first.span != check.span);
        let indices = self.trace.checks.iter().filter(is_unrefuted).map(in_bounds).collect();
        let bounds =
            self.verdict(&mut exporter, strays.iter().copied().map(explain).collect(), indices);

        let mut witnesses = Vec::from_iter(races.into_iter().map(explain));
        let float_bits_adds = self.trace.float_bits_adds.iter();
        witnesses.extend(
            float_bits_adds
                .map(|&(global, span)| explain::float_bits_add(self.entry, global, span)),
        );
        let races = self.verdict(&mut exporter, witnesses, self.race_freedom());

        let endings = self.endings();
        let loops = self.verdict(
            &mut exporter,
            Vec::new(),
            endings.iter().map(|(_, ending)| ending.clone()).collect(),
        );
        let site = |(span, ending): (Span, Obligation)| Site {
            span,
            proved_under: ending.ok().map(|need| exporter.positions(&[need])),
        };
        let loop_sites = endings.into_iter().map(site).collect();
        let doubts = match self.obstacle {
            None => doubts(self.entry, self.trace, self.outcomes, self.findings, &mut exporter),
            Some(_) => Proved::NONE.doubts.into_owned(),
        };
        Analysis {
            races,
            bounds,
            loops,
            doubts,
            flat_axes,
            indices_may_wrap: self.trace.may_wrap || self.obstacle.is_some(),
            loop_sites,
            conditions: exporter.finish(),
            steps,
        }
    }

    fn verdict(
        &self,
        exporter: &mut Exporter<'_>,
        witnesses: Vec<Diagnostic>,
        obligations: Vec<Obligation>,
    ) -> Verdict {
        let mut needs = Vec::new();
        let mut reasons = Vec::new();
        for obligation in obligations {
            match obligation {
                Ok(need) => needs.push(need),
                Err(reason) if self.solver.is_exhausted() => {
                    reasons.push(reason.with_note("the prover ran out of steps"))
                }
                Err(reason) => reasons.push(reason),
            }
        }
        if let Some((span, obstacle)) = self.obstacle {
            reasons = vec![explain::obstacle(self.entry, span, obstacle)];
        }
        let reasons = distinct(reasons);
        if !witnesses.is_empty() {
            Verdict::Refuted { witnesses: distinct(witnesses), reasons }
        } else if !reasons.is_empty() {
            Verdict::Unknown(reasons)
        } else if self.solver.can_be_met(&Needs::all(needs.iter().map(|need| &need.needs))) {
            Verdict::Proved(exporter.positions(&needs))
        } else {
            Verdict::Unknown(vec![explain::at_odds(self.entry)])
        }
    }

    /// An index out of bounds may land on any element, so what can race must be in bounds too.
    fn race_freedom(&self) -> Vec<Obligation> {
        let Self { entry, trace, .. } = *self;
        let is_refuted = |variable| {
            self.findings.iter().any(|finding| {
                finding.variable == variable && !matches!(finding.fault, Fault::Stray { .. })
            })
        };
        let mut obligations = Vec::new();
        for &Outcome { accesses: accesses @ [first, _], ref needs } in self.outcomes {
            if !is_refuted(Some(first.global)) {
                let need = |needs| Need {
                    needs,
                    span: first.span,
                    variable: explain::name(entry, first.global),
                };
                obligations
                    .push(needs.clone().map(need).ok_or_else(|| explain::doubt(entry, accesses)));
            }
        }
        if !is_refuted(None) {
            obligations.extend(
                trace.barriers.iter().map(|barrier| Err(explain::divergent_barrier(barrier.span))),
            );
        }
        let checks = contested(trace).flat_map(|access| &access.checks);
        obligations.extend(checks.map(|&position| in_bounds(&trace.checks[position])));
        obligations
    }

    /// What it takes for each loop to end each time that it is run, in the order of the text.
    fn endings(&self) -> Vec<(Span, Obligation)> {
        let mut loops = BTreeMap::new();
        for ending in self.trace.loops.iter().filter(|_| self.obstacle.is_none()) {
            let start = ending.span.to_range().map(|range| range.start);
            let (_, needs) = loops.entry(start).or_insert((ending.span, Some(Needs::NONE)));
            *needs = needs.take().zip(ending.needs.as_ref()).map(|(so_far, more)| so_far.and(more));
        }
        let obligation = |(span, needs): (Span, Option<Needs>)| {
            let need = |needs| Need { needs, span, variable: "its loop".into() };
            (span, needs.map(need).ok_or_else(|| explain::endless(span)))
        };
        loops.into_values().map(obligation).collect()
    }
}

fn in_bounds(check: &Check) -> Obligation {
    let need = |needs| Need { needs, span: check.span, variable: check.name.clone() };
    check.outcome.clone().map(need).map_err(|_| explain::index(check))
}

/// A function that is called twice gives the same diagnostic twice.
fn distinct(diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut distinct = Vec::new();
    for diagnostic in diagnostics {
        if !distinct.contains(&diagnostic) {
            distinct.push(diagnostic);
        }
    }
    distinct
}
