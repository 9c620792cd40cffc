//! Finds an atomic in workgroup memory that is cleared, added to and read with no barrier between.
//!
//! Atomics never race in WGSL's sense. But a counter is usually stored, then updated, then loaded,
//! and it is wrong if one invocation can be at a later of these stages while another is still at an
//! earlier one. So two invocations that are at different stages, for one location and in one
//! barrier interval, are a race.
//!
//! Some shaders mean their invocations to see each other's progress. One that exchanges, waits in a
//! loop, or writes after it has loaded is taken to be *deliberate*, and is left alone for that
//! variable and interval. That sign may come at the interval's very end, so an interval is judged
//! only if no run was stopped within it or before it.

use std::collections::{BTreeMap, HashMap, HashSet};

use naga::{GlobalVariable, Handle};

use super::race::{Mistake, Race, Races, Verb, Witness};
use crate::find::trace::{AtomicAction, AtomicEvent, Trace};
use crate::find::value::Fingerprint;

/// One variable during one barrier interval.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Scope {
    variable: Handle<GlobalVariable>,
    workgroup_interval: Fingerprint,
    subgroup_interval: Fingerprint,
}

impl Scope {
    fn of(event: &AtomicEvent) -> Self {
        Self {
            variable: event.variable,
            workgroup_interval: event.interval.workgroup_memory,
            subgroup_interval: event.interval.subgroup,
        }
    }
}

/// One action on one location during one barrier interval.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct CounterStage {
    scope: Scope,
    location: Fingerprint,
    action: AtomicAction,
}

/// An invocation that is at a stage.
struct Visit {
    stage: CounterStage,
    witness: Witness,
}

pub(crate) fn judge(traces: &[Trace], races: &mut Races) {
    // Every workgroup has memory of its own, and the first has the most invocations that are run.
    let traces: Vec<_> =
        traces.iter().filter(|trace| trace.invocation.is_in_first_workgroup()).collect();
    let visits = visits_to_judge(&traces);

    let mut visitors = HashMap::<CounterStage, BTreeMap<u32, Witness>>::new();
    for &Visit { stage, witness } in &visits {
        visitors.entry(stage).or_default().insert(witness.invocation.local_index, witness);
    }
    for &Visit { stage, witness: second } in &visits {
        let (earlier_actions, verb): (&[_], _) = match stage.action {
            AtomicAction::Load => (&[AtomicAction::Store, AtomicAction::Update], Verb::Reads),
            AtomicAction::Update => (&[AtomicAction::Store], Verb::Updates),
            AtomicAction::Store | AtomicAction::Exchange => continue,
        };
        let lagging = earlier_actions
            .iter()
            .filter_map(|&action| visitors.get(&CounterStage { action, ..stage }))
            .flat_map(BTreeMap::values)
            .filter(|witness| witness.invocation != second.invocation)
            .min_by_key(|witness| witness.invocation.local_index);
        if let Some(&first) = lagging {
            let variable = Some(stage.scope.variable);
            races.add(Race { mistake: Mistake::MissingBarrier(verb), variable, first, second });
        }
    }
}

/// The events that are sure, in intervals that were seen whole and are not deliberate.
fn visits_to_judge(traces: &[&Trace]) -> Vec<Visit> {
    let deliberate = deliberate_scopes(traces);
    let stops = traces.iter().filter_map(|trace| trace.stop);
    let whole_intervals = stops.map(|stop| stop.interval.ordinal).min().unwrap_or(usize::MAX);

    let mut visits = Vec::new();
    for trace in traces {
        for event in &trace.atomics {
            let scope = Scope::of(event);
            if let Some(location) = event.location
                && event.interval.ordinal < whole_intervals
                && !deliberate.contains(&scope)
            {
                visits.push(Visit {
                    stage: CounterStage { scope, location, action: event.action },
                    witness: Witness { invocation: trace.invocation, span: event.span },
                });
            }
        }
    }
    visits
}

fn deliberate_scopes(traces: &[&Trace]) -> HashSet<Scope> {
    let mut deliberate = HashSet::new();
    for trace in traces {
        let mut loaded = HashSet::new();
        for event in &trace.atomics {
            let scope = Scope::of(event);
            let is_a_sign = match event.action {
                AtomicAction::Exchange => true,
                AtomicAction::Store | AtomicAction::Update => loaded.contains(&scope),
                AtomicAction::Load => {
                    loaded.insert(scope);
                    false
                }
            };
            if is_a_sign || trace.has_waited {
                deliberate.insert(scope);
            }
        }
    }
    deliberate
}
