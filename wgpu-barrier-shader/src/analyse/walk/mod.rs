//! The interpreter. It walks an entry point, and keeps a [`Trace`] of what it does: for a proof as any
//! one invocation, and for a witness as a particular one.
//!
//! Calls are walked in place. Both ways of a branch are walked, and `join` joins them. An integer
//! is a polynomial modulo 2³², and `exact` shows that it has not wrapped where that matters.

// Each module imports only from those above it.
mod value;

mod discarded;
mod state;

mod walker;

mod atomics;
mod barrier;
mod cooperative;
mod division;
mod exact;
mod place;
mod totals;

mod float;
mod index;
mod induction;
mod inputs;
mod integer;
mod join;
mod memory;
mod outputs;
mod shape;
mod texture;

mod expression;
mod loops;
mod statement;

use super::solve::solver::Solver;
use super::trace::Trace;
use super::verdict::Options;
use crate::reflect::EntryPoint;
use discarded::discarded_values;
pub(super) use walker::Mode;
use walker::{Frame, Walk};

/// Walks the entry point, and takes the steps that it uses from `steps`.
pub(super) fn walk<'a>(
    entry: &'a EntryPoint<'a>,
    options: Options<'a>,
    flat_axes: [bool; 3],
    mode: Mode<'a>,
    solver: &'a mut Solver,
    steps: &mut u64,
) -> Trace {
    let mut walk = Walk::new(entry, options, mode, solver, *steps);
    // In this order each finds those before it done, and what explains them lies on every path.
    for (constant, _) in entry.module.overrides.iter() {
        walk.override_value(constant);
    }
    walk.place_invocation(flat_axes);
    walk.declare_globals();
    walk.declare_outputs();
    let function = &entry.ir().function;
    let arguments = function
        .arguments
        .iter()
        .map(|argument| walk.argument(argument.ty, argument.binding.as_ref()));
    let frame = Frame::new(function, entry.function_info(), arguments.collect());
    walk.call(Frame { discarded: discarded_values(entry), ..frame });
    walk.finish_outputs();
    walk.spend(0);
    walk.find_totals();
    walk.finish_barriers();
    *steps = walk.steps_left;
    walk.trace
}
