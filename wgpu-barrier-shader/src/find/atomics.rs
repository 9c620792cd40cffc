//! Atomics in workgroup memory that are cleared, added to and read with no barrier between.

use std::collections::{HashMap, HashSet};

use naga::{GlobalVariable, Handle, Span};

use super::finding::{Finding, Report, Witness};
use super::trace::Trace;
use crate::report::Rule;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Phase {
    Store,
    Update,
    Load,
    /// An exchange, which is how invocations take turns without a barrier.
    Exchange,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct AtomicUse {
    pub(super) global: Handle<GlobalVariable>,
    /// The place's fingerprint, if it is known that this invocation gets there.
    pub(super) place: Option<u64>,
    pub(super) phase: Phase,
    pub(super) epoch: (u64, u64),
    pub(super) span: Span,
}

/// Reports a place that two invocations use in different phases of one epoch.
///
/// A shader that exchanges, waits, or writes after it has looked means its invocations to see each
/// other's progress, and is left alone.
pub(super) fn judge(traces: &[Trace], report: &mut Report) {
    let traces = || traces.iter().filter(|trace| trace.invocation.workgroup == [0; 3]);
    let mut deliberate = HashSet::new();
    for trace in traces() {
        let mut loaded = HashSet::new();
        for it in &trace.atomics {
            let scope = (it.global, it.epoch);
            if trace.waited || it.phase == Phase::Exchange {
                deliberate.insert(scope);
            } else if it.phase == Phase::Load {
                loaded.insert(scope);
            } else if loaded.contains(&scope) {
                deliberate.insert(scope);
            }
        }
    }

    let uses = || {
        let all = traces().flat_map(|trace| trace.atomics.iter().map(|it| (trace.invocation, it)));
        all.filter(|(_, it)| it.place.is_some() && !deliberate.contains(&(it.global, it.epoch)))
    };
    let mut writers = HashMap::<_, HashMap<u32, Witness>>::new();
    for (invocation, it) in uses() {
        let witness = Witness { invocation, span: it.span, verb: "writes" };
        writers.entry((it.place, it.epoch, it.phase)).or_default().insert(invocation.lane, witness);
    }
    for (invocation, it) in uses() {
        let (earlier, verb): (&[_], _) = match it.phase {
            Phase::Load => (&[Phase::Store, Phase::Update], "reads"),
            Phase::Update => (&[Phase::Store], "updates"),
            Phase::Store | Phase::Exchange => continue,
        };
        let others =
            earlier.iter().filter_map(|&phase| writers.get(&(it.place, it.epoch, phase))).flatten();
        if let Some((_, &first)) =
            others.filter(|it| *it.0 != invocation.lane).min_by_key(|it| it.0)
        {
            let second = Witness { invocation, span: it.span, verb };
            report.add(Finding {
                rule: Rule::MissingBarrier,
                global: Some(it.global),
                first,
                second,
            });
        }
    }
}
