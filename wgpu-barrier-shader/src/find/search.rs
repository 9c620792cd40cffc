//! Chooses the invocations to run, scenario after scenario, and hands their traces to the judges.
//!
//! Most races are between neighbours, so in each scenario these are run:
//!
//! - the first three invocations of the first workgroup, its last, and the first's neighbours
//!   along y and z;
//! - up to six whose elements of workgroup memory were seen to be read, such as the partners of
//!   the first invocation in a tree reduction;
//! - the first invocation of the next workgroup along each axis, and the last along x.

use std::collections::BTreeSet;

use naga::Span;

use super::budget::Work;
use super::judge::{self, Races};
use super::run::{MAX_ELEMENTS_READ, Runner};
use super::scenario::Scenario;
use super::sizes::Sizes;
use super::subject::Subject;
use super::trace::{Invocation, Trace};
use super::value::{Fingerprint, Ids};

/// How many invocations are run because their elements were read. With the first three, that is
/// enough for each level of a reduction of 256.
const MAX_PARTNERS: usize = 6;

/// How the budget cut a search short.
#[derive(Clone, Copy)]
pub(super) enum GaveUp {
    /// A run stopped at this statement.
    WithinARun(Span),
    /// Every run reached its end, but a scenario was left untried.
    BetweenScenarios,
}

#[derive(Default)]
pub(super) struct SearchResult {
    pub(super) races: Races,
    pub(super) flat_axes: [bool; 3],
    /// Whether a run indexed outside an array in workgroup memory.
    pub(super) left_bounds: bool,
    pub(super) gave_up: Option<GaveUp>,
    pub(super) work: Work,
}

pub(super) fn search(subject: Subject<'_>, sizes: &Sizes) -> SearchResult {
    let mut search = Search {
        subject,
        sizes,
        runner: Runner::new(subject, sizes),
        used_ids: Ids::NONE,
        elements_read: Vec::new(),
        result: SearchResult::default(),
    };
    search.try_scenario(&Scenario::default());
    while let Some(scenario) = search.runner.hints.next_scenario() {
        if !search.runner.budget.allows_another_scenario() {
            search.result.gave_up.get_or_insert(GaveUp::BetweenScenarios);
            break;
        }
        search.try_scenario(&scenario);
    }
    search.try_the_workgroup_at_the_bound();
    SearchResult { work: search.runner.budget.spent(), ..search.result }
}

struct Search<'a> {
    subject: Subject<'a>,
    sizes: &'a Sizes,
    runner: Runner<'a>,
    /// [`Trace::used_ids`], of all the runs so far.
    used_ids: Ids,
    /// [`Trace::elements_read`], of all the runs so far.
    elements_read: Vec<u32>,
    result: SearchResult,
}

impl Search<'_> {
    fn try_scenario(&mut self, scenario: &Scenario) {
        // The first run shows which others are worth making.
        let mut traces = vec![self.run(scenario, Invocation::default())];
        for invocation in self.other_invocations() {
            traces.push(self.run(scenario, invocation));
        }
        if scenario.pins_a_length() {
            // Another parameter may be what keeps the two ends of the array apart, so only the
            // events that no parameter or data guards can count.
            for trace in &mut traces {
                trace.memory.retain(|event| event.conditions.fingerprint == Fingerprint::ZERO);
            }
        }

        let SearchResult { races, flat_axes, .. } = &mut self.result;
        judge::atomics::judge(&traces, races);
        judge::memory::judge(self.subject, &traces, self.used_ids, flat_axes, races);
        judge::float_bits::judge(&traces, races);
        judge::barriers::judge(&traces, races);
    }

    /// After `if id.x >= 1000 { return; }` only the workgroup around 1000 can diverge.
    fn try_the_workgroup_at_the_bound(&mut self) {
        if let Some(bound) = self.runner.hints.bound()
            && !self.subject.one_workgroup
        {
            let width = self.sizes.workgroup[0];
            let workgroup = [bound / width, 0, 0];
            let traces = [0, width - 1].map(|local_index| {
                self.run(&Scenario::default(), Invocation { workgroup, local_index })
            });
            judge::barriers::judge(&traces, &mut self.result.races);
        }
    }

    /// The invocations to run after the very first.
    fn other_invocations(&self) -> Vec<Invocation> {
        let count = self.sizes.invocations();
        let last = count - 1;
        let [width, height, _] = self.sizes.workgroup;
        let mut local_indices = BTreeSet::from([1, 2, width, width.saturating_mul(height), last]);
        let owners = self.elements_read.iter().map(|element| element % count);
        local_indices.extend(owners.filter(|&owner| owner > 2).take(MAX_PARTNERS));

        let mut invocations: Vec<_> = local_indices
            .range(1..count)
            .map(|&local_index| Invocation { workgroup: [0; 3], local_index })
            .collect();
        if !self.subject.one_workgroup {
            for workgroup in [[1, 0, 0], [0, 1, 0], [0, 0, 1]] {
                invocations.push(Invocation { workgroup, local_index: 0 });
            }
            if last > 0 {
                invocations.push(Invocation { workgroup: [1, 0, 0], local_index: last });
            }
        }
        invocations
    }

    fn run(&mut self, scenario: &Scenario, invocation: Invocation) -> Trace {
        let trace = self.runner.run(scenario, invocation);
        self.used_ids = self.used_ids.union(trace.used_ids);
        for &element in &trace.elements_read {
            if self.elements_read.len() < MAX_ELEMENTS_READ
                && !self.elements_read.contains(&element)
            {
                self.elements_read.push(element);
            }
        }
        self.result.left_bounds |= trace.left_bounds;
        if let Some(stop) = trace.stop {
            self.result.gave_up.get_or_insert(GaveUp::WithinARun(stop.span));
        }
        trace
    }
}
