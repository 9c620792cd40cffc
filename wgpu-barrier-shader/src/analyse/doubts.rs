//! Says place by place what is not proved for every dispatch, and so may have to be checked.

use std::collections::{BTreeMap, BTreeSet};

use naga::{GlobalVariable, Handle};

use super::conflict::contested;
use super::explain;
use super::export::{Exporter, Need};
use super::races::Outcome;
use super::solve::fact::Needs;
use super::trace::{Check, Trace};
use super::witness::finding::{Fault, Finding};
use crate::model::{Doubt, Subject};
use crate::reflect::EntryPoint;
use crate::walk::last_byte;

/// One thing that a subject needs, or `None` if that was not shown.
type Obligation = (Subject, Option<Need>);

pub(super) fn doubts(
    entry: &EntryPoint<'_>,
    trace: &Trace,
    outcomes: &[Outcome<'_>],
    findings: &[Finding],
    exporter: &mut Exporter<'_>,
) -> Vec<Doubt> {
    let name = |global: Handle<GlobalVariable>| {
        entry.module.global_variables[global].name.clone().unwrap_or_default().into()
    };
    let need = |global, span, needs: &Needs| Need {
        needs: needs.clone(),
        span,
        variable: explain::name(entry, global),
    };
    let in_bounds = |check: &Check| {
        let needs = check.outcome.clone().ok()?;
        Some(Need { needs, span: check.span, variable: check.name.clone() })
    };

    let index = |span| Subject::Index(last_byte(span));
    let mut indices =
        Vec::from_iter(trace.checks.iter().map(|check| (index(check.span), in_bounds(check))));

    let mut races = Vec::new();
    for Outcome { accesses: [first, _], needs } in outcomes {
        let need = needs.as_ref().map(|needs| need(first.global, first.span, needs));
        races.push((Subject::Variable(name(first.global)), need));
    }
    let mut barriers = Vec::from_iter(trace.barriers.iter().map(|barrier| barrier.span));
    for finding in findings {
        match (&finding.fault, finding.variable) {
            (Fault::Stray { .. }, _) => indices.push((index(finding.first.span), None)),
            (_, Some(global)) => races.push((Subject::Variable(name(global)), None)),
            (_, None) => barriers.push(finding.first.span),
        }
    }
    for access in contested(trace) {
        let variable = || Subject::Variable(name(access.global));
        // An index that wraps can pass its check, and yet be another than the proof has in mind.
        let checks = access.checks.iter().map(|&position| &trace.checks[position]);
        let inexact = checks.filter(|check| !check.is_exact);
        races.extend(inexact.map(|check| (variable(), in_bounds(check))));
        races.extend((!barriers.is_empty()).then(|| (variable(), None)));
    }
    races.extend(barriers.into_iter().map(|span| (Subject::Barrier(last_byte(span)), None)));

    let outputs = trace.filled.iter().map(|(global, needs)| {
        let span = entry.module.global_variables.get_span(*global);
        (Subject::Output(name(*global)), Some(need(*global, span, needs)))
    });
    let is_certain = |doubt: &Doubt| doubt.unless.as_ref().is_some_and(|needs| needs.is_empty());
    let mut doubts = [export(indices, exporter), export(races, exporter)].concat();
    doubts.retain(|doubt| !is_certain(doubt));
    doubts.extend(export(outputs.collect(), exporter));
    doubts
}

/// One doubt for each subject. They share their conditions, so that a dispatch has few to check.
fn export(obligations: Vec<Obligation>, exporter: &mut Exporter<'_>) -> Vec<Doubt> {
    let mut by_subject = BTreeMap::<Subject, Option<Vec<Need>>>::new();
    for (subject, need) in obligations {
        match (by_subject.entry(subject).or_insert(Some(Vec::new())), need) {
            (Some(needs), Some(need)) => needs.push(need),
            (needs, _) => *needs = None,
        }
    }
    let shared =
        exporter.positions(&Vec::from_iter(by_subject.values().flatten().flatten().cloned()));
    let positions = |needs: Vec<Need>| {
        let each = needs.iter().flat_map(|need| exporter.enough_for(need, &shared));
        BTreeSet::from_iter(each).into_iter().collect()
    };
    let doubt = |(subject, needs): (_, Option<_>)| Doubt { subject, unless: needs.map(positions) };
    by_subject.into_iter().map(doubt).collect()
}
