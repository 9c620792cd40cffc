//! Looks for a real fault where the proof has left a doubt, by running a few invocations.
//!
//! A run is the same walk as the proof's, with numbers for the ids. The data stays unknown, so both
//! ways of a test on it are walked. A *witness* is one or two runs that show a fault. It must not
//! rest on a guess, so each kind of fault is looked for in its own way:
//!
//! - A race, with every input a symbol, in each scenario that reaches a doubted access.
//! - A race such as that of `x[i] += x[i - n]`, with `n` pinned to two values, which must both show it.
//! - A divergent barrier, with the sizes so small that a guard parts the first workgroup.
//! - A stray index, with large sizes and with small ones, which must both show it.
//!
//! The search can refute a shader, but never clear one.

// Each module uses only those above it.
pub(super) mod finding;

mod odds;

mod runs;

mod barriers;

mod intent;

mod collisions;

mod scenarios;

use naga::{GlobalVariable, Handle, Span};

use super::scenario::{LARGE, Scenario};
use super::solve::solver::Solver;
use super::trace::{Access, Miss, Trace};
use super::verdict::Options;
use crate::reflect::EntryPoint;
use finding::{Fault, Finding, keep_unexplained};
use intent::Intents;
use runs::Runner;

/// The least size that leaves work for more than one invocation.
const SMALL: i128 = 2;

/// What the proof left open.
pub(super) struct Leads<'a> {
    pub(super) variables: Vec<Handle<GlobalVariable>>,
    /// The pairs of accesses to those that may race.
    pub(super) pairs: Vec<[&'a Access; 2]>,
    /// The indices into arrays of a fixed length. A buffer may be as long as any index needs.
    pub(super) indices: Vec<Span>,
}

/// What the search saw.
#[derive(Default)]
pub(super) struct Witnesses {
    /// At most one for each fault and variable.
    pub(super) findings: Vec<Finding>,
    /// The axes that turn out to be flat, as x does for an index such as `x + 64 * y`.
    pub(super) flat_axes: [bool; 3],
    pub(super) steps: u64,
}

/// `proof` is the trace of the walk that stands for every invocation.
pub(super) fn search(
    entry: &EntryPoint<'_>,
    options: Options<'_>,
    solver: &mut Solver,
    proof: &Trace,
    leads: &Leads<'_>,
) -> Witnesses {
    let runner = Runner::new(entry, options, solver, proof);
    let mut search = Search { runner, leads, found: Witnesses::default() };
    search.for_divergence();
    search.for_races();
    search.for_strays();
    Witnesses { steps: search.runner.steps, ..search.found }
}

struct Search<'a> {
    runner: Runner<'a>,
    leads: &'a Leads<'a>,
    found: Witnesses,
}

impl Search<'_> {
    fn keep(&mut self, findings: impl IntoIterator<Item = Finding>) {
        keep_unexplained(&mut self.found.findings, findings);
    }

    /// What `look` finds in the first scenario and again in the second.
    fn in_both(
        &mut self,
        [one, other]: &[Scenario; 2],
        look: impl Fn(&mut Self, &Scenario) -> Vec<Finding>,
    ) -> Vec<Finding> {
        let mut findings = look(self, one);
        if !findings.is_empty() {
            let again = look(self, other);
            findings.retain(|finding| again.iter().any(|same| same.explains(finding)));
        }
        findings
    }

    fn for_divergence(&mut self) {
        for (scenario, workgroup) in scenarios::that_part(self.runner.atoms(), self.runner.proof) {
            let runs = self.runner.run_ends(&scenario, workgroup);
            self.keep(barriers::divergence(self.runner.atoms(), &runs));
        }
    }

    fn for_races(&mut self) {
        if self.leads.variables.is_empty() {
            return;
        }
        let intents = &Intents::new(self.runner.atoms(), self.runner.proof);
        for scenario in scenarios::that_reach(self.runner.atoms(), &self.leads.pairs) {
            let findings = self.collisions(&scenario, intents);
            self.keep(findings);
        }
        for pair in &self.leads.pairs {
            if self.found.findings.iter().any(|known| known.variable == Some(pair[0].global)) {
                continue;
            }
            let pinned = scenarios::that_pin(self.runner.atoms(), self.runner.proof, pair);
            let Some(pinned) = pinned.filter(|[one, _]| !self.runner.has_run(one)) else {
                continue;
            };
            let findings = self.in_both(&pinned, |search, one| search.collisions(one, intents));
            self.keep(findings.into_iter().filter(|found| found.variable == Some(pair[0].global)));
        }
    }

    fn collisions(&mut self, scenario: &Scenario, intents: &Intents) -> Vec<Finding> {
        let runs = self.runner.run_neighbours(scenario, &self.leads.variables);
        let judge = collisions::Judge {
            atoms: self.runner.atoms(),
            proof: self.runner.proof,
            intents,
            is_pinned: scenario.pinned.is_some(),
        };
        judge.collisions(&runs, &self.leads.variables, &mut self.found.flat_axes)
    }

    fn for_strays(&mut self) {
        if self.leads.indices.is_empty() {
            return;
        }
        let findings = self.in_both(&[LARGE, SMALL].map(Scenario::of_size), Self::strays);
        self.keep(findings);
    }

    fn strays(&mut self, scenario: &Scenario) -> Vec<Finding> {
        let mut findings = Vec::new();
        for run in self.runner.run_ends(scenario, 0) {
            for check in &run.trace.checks {
                if let Err(Miss::Seen { index, len }) = check.outcome
                    && self.leads.indices.contains(&check.span)
                {
                    let witness = run.at(check.span);
                    let fault = Fault::Stray { array: check.name.clone(), index, len };
                    findings.push(Finding {
                        fault,
                        variable: None,
                        first: witness,
                        second: witness,
                    });
                }
            }
        }
        findings
    }
}
