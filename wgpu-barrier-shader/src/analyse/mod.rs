//! Decides whether an entry point races, stays in bounds and ends its loops.
//!
//! 1. `walk` follows any one invocation. Each integer is a polynomial, and each point has the facts
//!    that hold there. Indices and loops are proved as they are met.
//! 2. `races` takes each two accesses that `conflict`, and `unify` shows that their places differ.
//! 3. Both ask `solve`, which assumes a fault and eliminates all that the host does not know. What is
//!    left is a condition on the dispatch, if it is one that an ordinary call meets.
//! 4. Where that leaves a doubt, `witness` walks a few particular invocations to see the fault.
//! 5. `export` makes the conditions plain data, and `explain` words the rest. `doubts` lists
//!    what is left to check as a dispatch runs.
//!
//! Whatever is not understood is unknown, and every fact may be forgotten. The work is counted in
//! steps, so the answer is the same on every machine.

// Each module uses only those above it.
mod verdict;

mod solve;

mod scenario;

mod trace;

mod walk;

mod conflict;

mod axes;

mod tickets;

mod unify;

mod races;

mod witness;

mod explain;

mod export;

mod doubts;

mod conclude;

#[cfg(test)]
mod tests;

use std::panic::{AssertUnwindSafe, catch_unwind};

use naga::Span;

use crate::model::Proved;
use crate::model::condition::Conditions;
use crate::reflect::EntryPoint;
use conclude::Evidence;
use races::Outcome;
use scenario::Scenario;
use solve::fact::Needs;
use solve::solver::Solver;
use trace::{Obstacle, Trace};
pub use verdict::{Analysis, Options, Site, Verdict};
use walk::Mode;
use witness::Leads;

/// The steps for the walk. The solver and the search for witnesses have their own.
const MOST_STEPS: u64 = 150_000;
/// A proof that holds only for sizes below this is no reason not to look for a witness.
const MODEST_SIZE: i128 = 64;

/// Proves or refutes what it can of an entry point. Call it within [`Shader::analyse`], for the stack.
///
/// [`Shader::analyse`]: crate::reflect::Shader::analyse
pub fn analyse(entry: &EntryPoint<'_>, options: Options<'_>) -> Analysis {
    // Every kernel comes through here, and a fault of ours must not keep one from compiling.
    catch_unwind(AssertUnwindSafe(|| try_to_analyse(entry, options, [options.one_workgroup; 3])))
        .unwrap_or_else(|_| {
            let obstacle = Obstacle::Unfollowed("this shader");
            let unknown =
                Verdict::Unknown(vec![explain::obstacle(entry, Span::UNDEFINED, obstacle)]);
            Analysis {
                races: unknown.clone(),
                bounds: unknown.clone(),
                loops: unknown,
                doubts: Proved::NONE.doubts.into_owned(),
                flat_axes: [options.one_workgroup; 3],
                indices_may_wrap: true,
                loop_sites: Vec::new(),
                conditions: Conditions::NONE,
                steps: 0,
            }
        })
}

/// `flat_axes` are those that are known to be flat so far.
fn try_to_analyse(entry: &EntryPoint<'_>, options: Options<'_>, flat_axes: [bool; 3]) -> Analysis {
    let mut solver = Solver::default();
    let mut steps_left = MOST_STEPS;
    let trace = walk::walk(entry, options, flat_axes, Mode::Proving, &mut solver, &mut steps_left);
    let with = |more: [bool; 3]| [0, 1, 2].map(|axis| flat_axes[axis] || more[axis]);
    let flat_axes = with(axes::flat(&solver.atoms, &trace));
    let assumed_flat = axes::assumed_flat(&trace, flat_axes);
    let outcomes = match trace.obstacle {
        None => races::rule_out(&mut solver, &trace, assumed_flat),
        Some(_) => Vec::new(),
    };
    let out_of_atoms = solver.atoms.have_run_out.then_some((Span::UNDEFINED, Obstacle::Steps));

    let leads = leads(entry, &solver, &trace, &outcomes, assumed_flat);
    let witnesses = witness::search(entry, options, &mut solver, &trace, &leads);
    if witnesses.flat_axes.contains(&true) {
        return try_to_analyse(entry, options, with(witnesses.flat_axes));
    }
    let evidence = Evidence {
        entry,
        solver: &solver,
        trace: &trace,
        obstacle: trace.obstacle.or(out_of_atoms),
        outcomes: &outcomes,
        findings: &witnesses.findings,
    };
    evidence.conclude(flat_axes, MOST_STEPS - steps_left + solver.steps + witnesses.steps)
}

fn leads<'a>(
    entry: &EntryPoint<'_>,
    solver: &Solver,
    trace: &Trace,
    outcomes: &[Outcome<'a>],
    flat_axes: [bool; 3],
) -> Leads<'a> {
    let mut modest = Scenario::of_size(MODEST_SIZE);
    for axis in (0..3).filter(|&axis| flat_axes[axis]) {
        modest.changes.extend(trace.ids.count[axis].atoms().map(|count| (count, 1)));
    }
    let all_needs = outcomes.iter().filter_map(|outcome| outcome.needs.as_ref());
    let are_at_odds = !solver.can_be_met(&Needs::all(all_needs));
    let is_doubted = |outcome: &&Outcome<'_>| {
        outcome.needs.as_ref().is_none_or(|needs| {
            are_at_odds || solver.has_a_cap(needs, |poly| modest.value(&solver.atoms, poly) < 0)
        })
    };
    let pairs = Vec::from_iter(outcomes.iter().filter(is_doubted).map(|outcome| outcome.accesses));
    let variables = match trace.obstacle {
        None => pairs.iter().map(|[access, _]| access.global).collect(),
        Some(_) => entry.used_globals().map(|(handle, _)| handle).collect(),
    };
    let misses = trace.checks.iter().filter(|check| check.outcome.is_err() && check.has_fixed_len);
    Leads { variables, pairs, indices: misses.map(|check| check.span).collect() }
}
