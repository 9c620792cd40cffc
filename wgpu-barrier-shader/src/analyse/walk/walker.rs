//! What a walk carries along. The modules after this one each give it one kind of step.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use naga::valid::FunctionInfo;
use naga::{Arena, Block, Expression, Function, GlobalVariable, Handle, Span, Type, TypeInner};

use super::outputs::Output;
use super::state::State;
use super::value::Value;
use crate::analyse::scenario::{Invocation, Scenario};
use crate::analyse::solve::atoms::{Level, Scope};
use crate::analyse::solve::solver::Solver;
use crate::analyse::trace::{Obstacle, Trace};
use crate::analyse::verdict::Options;
use crate::reflect::EntryPoint;

/// Calls that are nested deeper than this are not followed, for the sake of the stack.
const MOST_NESTED_CALLS: usize = 32;

#[derive(Clone, Copy)]
pub(crate) enum Mode<'a> {
    /// Any invocation of any dispatch.
    Proving,
    /// The same, but only to see what a loop does. Nothing is recorded, and the solver is not asked.
    Trying,
    /// One invocation of one dispatch, whose data is not known.
    Running { scenario: &'a Scenario, invocation: Invocation },
}

pub(super) struct Walk<'a> {
    pub(super) entry: &'a EntryPoint<'a>,
    pub(super) options: Options<'a>,
    pub(super) mode: Mode<'a>,
    pub(super) solver: &'a mut Solver,
    pub(super) trace: Trace,
    pub(super) state: State,
    pub(super) frame: Frame<'a>,
    /// The statement that is being walked.
    pub(super) span: Span,
    pub(super) steps_left: u64,
    pub(super) nested_calls: usize,
    /// The loops that are being walked, outermost first.
    pub(super) scopes: Vec<Scope>,
    pub(super) last_scope: Scope,
    /// How many barriers have been walked for each kind of memory.
    pub(super) barriers: [usize; 3],
    /// How many tests a run has let samples decide.
    pub(super) sampled_tests: usize,
    /// The accesses since the last barrier that was walked that only some of a workgroup make.
    pub(super) apart: Vec<usize>,
    /// The accesses that can come before any barrier in an iteration of each loop.
    pub(super) first_accesses: Vec<(Scope, usize)>,
    /// The position of each private variable in the state.
    pub(super) privates: BTreeMap<Handle<GlobalVariable>, usize>,
    pub(super) outputs: Vec<Output>,
    pub(super) global_values: BTreeMap<Handle<Expression>, Value>,
    pub(super) zeros: BTreeMap<Handle<Type>, Value>,
    pub(super) effects: BTreeMap<*const Block, Rc<Effects>>,
}

/// One call of a function.
pub(super) struct Frame<'a> {
    pub(super) function: &'a Function,
    pub(super) expressions: &'a Arena<Expression>,
    /// There is none for the module's own expressions.
    pub(super) info: Option<&'a FunctionInfo>,
    pub(super) arguments: Vec<Value>,
    pub(super) values: BTreeMap<Handle<Expression>, Value>,
    /// The position of its result in the state. Its locals follow.
    pub(super) result: usize,
    /// Values that some of the invocations here have not computed.
    pub(super) skipped: Vec<Handle<Expression>>,
    /// Values that have a use, but one that leads nowhere.
    pub(super) discarded: BTreeSet<Handle<Expression>>,
    pub(super) breaks: Vec<State>,
    pub(super) continues: Vec<State>,
    pub(super) returns: Vec<State>,
}

impl<'a> Frame<'a> {
    pub(super) fn new(
        function: &'a Function,
        info: &'a FunctionInfo,
        arguments: Vec<Value>,
    ) -> Self {
        Self {
            function,
            expressions: &function.expressions,
            info: Some(info),
            arguments,
            values: BTreeMap::new(),
            result: 0,
            skipped: Vec::new(),
            discarded: BTreeSet::new(),
            breaks: Vec::new(),
            continues: Vec::new(),
            returns: Vec::new(),
        }
    }

    pub(super) fn of_module(entry: &EntryPoint<'a>) -> Self {
        let frame = Self::new(&entry.ir().function, entry.function_info(), Vec::new());
        Self { expressions: &entry.module.global_expressions, info: None, ..frame }
    }
}

pub(super) struct Loop<'a> {
    pub(super) body: &'a Block,
    pub(super) continuing: &'a Block,
    pub(super) break_if: Option<Handle<Expression>>,
    pub(super) span: Span,
}

/// What a block and the functions that it calls may do.
#[derive(Default)]
pub(super) struct Effects {
    /// The globals that they store to.
    pub(super) globals: BTreeSet<Handle<GlobalVariable>>,
    /// The locals and arguments of the block's own function that it stores to.
    pub(super) roots: BTreeSet<Handle<Expression>>,
    pub(super) has_barrier: bool,
    /// Whether they shift by a count that is no literal.
    pub(super) has_varying_shift: bool,
}

impl<'a> Walk<'a> {
    pub(super) fn new(
        entry: &'a EntryPoint<'a>,
        options: Options<'a>,
        mode: Mode<'a>,
        solver: &'a mut Solver,
        steps: u64,
    ) -> Self {
        Self {
            entry,
            options,
            mode,
            solver,
            trace: Trace::default(),
            state: State::default(),
            frame: Frame::of_module(entry),
            span: Span::UNDEFINED,
            steps_left: steps,
            nested_calls: 0,
            scopes: Vec::new(),
            last_scope: Scope::default(),
            barriers: [0; 3],
            sampled_tests: 0,
            apart: Vec::new(),
            first_accesses: Vec::new(),
            privates: BTreeMap::new(),
            outputs: Vec::new(),
            global_values: BTreeMap::new(),
            zeros: BTreeMap::new(),
            effects: BTreeMap::new(),
        }
    }

    pub(super) fn spend(&mut self, steps: u64) {
        self.steps_left = self.steps_left.saturating_sub(steps);
        if self.steps_left == 0
            || self.solver.atoms.have_run_out
            || self.nested_calls > MOST_NESTED_CALLS
        {
            self.trace.obstacle.get_or_insert((self.span, Obstacle::Steps));
        }
    }

    /// Ends the walk. `what` is what the prover does not follow.
    pub(super) fn give_up(&mut self, span: Span, what: &'static str) {
        self.trace.obstacle.get_or_insert((span, Obstacle::Unfollowed(what)));
    }

    pub(super) fn scope(&self) -> Scope {
        self.scopes.last().copied().unwrap_or_default()
    }

    pub(super) fn is_running(&self) -> bool {
        matches!(self.mode, Mode::Running { .. })
    }

    /// When a shader is run, whether the invocation gets here whatever the data.
    pub(super) fn is_certain(&self) -> bool {
        self.state.path.control_since(0) == Level::Host
    }

    pub(super) fn is_used(&self, handle: Handle<Expression>) -> bool {
        self.frame.info.is_none_or(|info| info[handle].ref_count > 0)
    }

    pub(super) fn type_of(&self, handle: Handle<Expression>) -> &'a TypeInner {
        let resolution = match self.frame.info {
            Some(info) => &info[handle].ty,
            None => &self.entry.info[handle],
        };
        resolution.inner_with(&self.entry.module.types)
    }
}
