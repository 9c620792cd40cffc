//! Walks a loop: one iteration after another if it is short and needs that, and otherwise one
//! iteration that stands for all.
//!
//! A trial iteration from unknown values shows how each integer changes. One that always changes by
//! the same step is `start + step * iteration`. Of any other, a bound may be guessed. What the real
//! iteration assumes of its start, it must show of its end, or it is walked again without that.

use std::rc::Rc;

use naga::{BinaryOperator, Block, Expression, Handle, Span, Statement};

use super::barrier::SPACES;
use super::induction::Carried;
use super::state::{Open, State};
use super::value::{Root, Value};
use super::walker::{Effects, Loop, Mode, Walk};
use crate::analyse::solve::atoms::{Definition, Level, Scope};
use crate::analyse::solve::fact::{Fact, Needs};
use crate::analyse::trace::{AxisUse, Ending};
use crate::model::condition::Range;
use crate::walk::{pointer_root, visit_statements};

/// A loop that halves or doubles a constant ends within this many iterations.
const MOST_UNROLLED: usize = 34;
/// A loop that only counts is unrolled for the sake of its other integers if it is this short.
const MOST_UNROLLED_COUNTING: usize = 8;
/// A run leaves a loop after this many iterations if samples decide on them. A later one may be past
/// any real bound.
const MOST_SAMPLED: usize = 2;
/// It leaves any other after this many.
const MOST_RUN: usize = 3;
/// But with a barrier it takes enough for each level of a reduction or a scan.
const MOST_LEVELS: usize = 12;

/// How far each list had got, so that an iteration can be undone.
struct Mark {
    checks: usize,
    loops: usize,
    accesses: usize,
    meetings: usize,
    barriers: usize,
    apart: Vec<usize>,
    first_accesses: usize,
    returns: usize,
}

impl<'a> Walk<'a> {
    pub(super) fn repeat(&mut self, looped: &Loop<'a>) {
        let changed = self.changed_by(looped);
        self.leaves(&changed).iter().for_each(|leaf| self.note_axes(leaf, AxisUse::Perhaps));
        match self.mode {
            Mode::Trying => self.skip(looped, &changed),
            Mode::Running { .. } => self.run(looped, &changed),
            Mode::Proving => {
                let (carried, control) = self.study(looped, &changed);
                if self.should_unroll(looped, &changed, &carried) {
                    self.unroll(looped);
                } else {
                    self.generalise(looped, &changed, carried, control);
                }
            }
        }
    }

    /// Walks one iteration, which leaves the state at its end. Gives the states that leave the loop.
    pub(super) fn iteration(&mut self, looped: &Loop<'a>) -> Vec<State> {
        let outer_breaks = std::mem::take(&mut self.frame.breaks);
        let outer_continues = std::mem::take(&mut self.frame.continues);
        let fork = self.state.path.0.len();
        let jumps = self.jumps();
        self.block(looped.body);
        let mut ends = std::mem::replace(&mut self.frame.continues, outer_continues);
        let skipped = if ends.is_empty() { Vec::new() } else { after_a_continue(looped.body) };
        ends.push(self.take_state());
        let are_all_here =
            self.is_running() && self.frame.breaks.len() + self.frame.returns.len() == jumps;
        self.meet(ends, are_all_here.then_some(fork));
        let outer_skipped = self.frame.skipped.len();
        self.frame.skipped.extend(skipped);
        self.block(looped.continuing);
        if let Some(condition) = looped.break_if.filter(|_| !self.state.is_dead) {
            let truth = self.truth(condition);
            let staying = self.fork();
            self.assume(&truth);
            let leaving = self.park();
            self.frame.breaks.push(leaving);
            self.state = staying;
            self.assume(&truth.not());
        }
        self.frame.skipped.truncate(outer_skipped);
        let mut exits = std::mem::replace(&mut self.frame.breaks, outer_breaks);
        exits.retain(|exit| !exit.is_dead);
        exits
    }

    /// Walks on from here without leaving a trace, and then comes back.
    pub(super) fn trial<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.fork();
        let returns = self.frame.returns.len();
        let mode = std::mem::replace(&mut self.mode, Mode::Trying);
        let found = walk(self);
        self.mode = mode;
        self.frame.returns.truncate(returns);
        self.state = before;
        found
    }

    fn should_unroll(&mut self, looped: &Loop<'a>, changed: &[usize], carried: &[Carried]) -> bool {
        // A scan that counts its levels doubles its stride as surely as one that multiplies.
        let effects = self.effects_of(self.frame.function, looped.body);
        let is_a_tree = effects.has_barrier && effects.has_varying_shift;
        let most_counted = if is_a_tree { MOST_LEVELS } else { MOST_UNROLLED_COUNTING };
        if !is_a_tree && !carried.iter().any(Carried::is_irregular) {
            return false;
        }
        self.trial(|walk| {
            let mut may_have_left = false;
            for iteration in 0..MOST_UNROLLED {
                let leaves = walk.leaves(changed);
                let is_known =
                    |(leaf, how): (&Value, &Carried)| how.is_irregular() && leaf.number().is_some();
                let is_counting = !may_have_left && iteration <= most_counted;
                if !is_counting && !leaves.iter().zip(carried).any(is_known) {
                    return false;
                }
                may_have_left |= !walk.iteration(looped).is_empty();
                if walk.state.is_dead {
                    return true;
                }
            }
            false
        })
    }

    fn unroll(&mut self, looped: &Loop<'a>) {
        let fork = self.state.path.0.len();
        let returns = self.frame.returns.len();
        let mut exits = Vec::new();
        for _ in 0..MOST_UNROLLED {
            exits.extend(self.iteration(looped));
            if self.state.is_dead {
                self.trace.loops.push(Ending { span: looped.span, needs: Some(Needs::NONE) });
                return self.meet(exits, (self.frame.returns.len() == returns).then_some(fork));
            }
        }
        self.give_up(looped.span, "this loop");
    }

    /// Takes the iterations that a real invocation takes, for as long as it is known which those are.
    fn run(&mut self, looped: &Loop<'a>, changed: &[usize]) {
        let blocks = [looped.body, looped.continuing];
        let has_barrier =
            blocks.into_iter().any(|block| self.effects_of(self.frame.function, block).has_barrier);
        let start = self.state.path.0.len();
        let returns = self.frame.returns.len();
        let accesses = self.trace.accesses.len();
        let sampled_tests = self.sampled_tests;
        let mut exits = Vec::new();
        for iteration in 1.. {
            exits.extend(self.iteration(looped));
            if self.state.is_dead {
                return self.meet(exits, (self.frame.returns.len() == returns).then_some(start));
            }
            let is_doubtful = self.state.path.control_since(start) != Level::Host;
            let is_sampled = self.sampled_tests > sampled_tests;
            let most = match (is_sampled, has_barrier) {
                (true, _) => MOST_SAMPLED,
                (false, true) => MOST_LEVELS,
                (false, false) => MOST_RUN,
            };
            if is_doubtful || iteration >= most {
                self.trace.has_waited |= is_doubtful
                    && self.trace.reads_atomics()
                    && self.trace.accesses[accesses..].iter().any(|access| access.kind.is_atomic());
                self.state.path.0.truncate(start);
                if has_barrier {
                    self.skip_barriers();
                }
                return self.skip(looped, changed);
            }
        }
    }

    /// Goes on after a loop without walking it.
    fn skip(&mut self, looped: &Loop<'a>, changed: &[usize]) {
        self.forget(changed, Level::Invocation);
        let mut may_return = false;
        visit_statements(looped.body, &mut |statement, _| {
            may_return |= matches!(statement, Statement::Return { .. });
        });
        if may_return {
            self.state.path.guard(Fact::True, Level::Invocation);
            let staying = self.fork();
            self.forget(&[self.frame.result], Level::Invocation);
            self.frame.returns.push(std::mem::replace(&mut self.state, staying));
        }
    }

    /// Gives these variables any values, which are shared no more widely than they were or than
    /// `level`.
    fn forget(&mut self, slots: &[usize], level: Level) {
        for &slot in slots {
            let value = self.state.variables[slot].clone();
            self.state.variables[slot] = value.map_leaves(&mut |leaf| {
                self.unknown_like(leaf, level.max(leaf.level(&self.solver.atoms)))
            });
        }
    }

    /// Walks one iteration that stands for all. Invocations agree at `control` on taking another.
    fn generalise(
        &mut self,
        looped: &Loop<'a>,
        changed: &[usize],
        mut carried: Vec<Carried>,
        control: Level,
    ) {
        let before = self.fork();
        let start = before.path.0.len();
        let most_iterations = carried.iter().filter_map(|carried| carried.most_iterations).min();
        loop {
            let mark = self.mark();
            let scope = self.enter_scope();
            let range = Range::new(0, most_iterations.unwrap_or(Range::UNBOUNDED));
            let iteration =
                self.solver.atoms.fresh(Definition::Iteration, range, Level::Dispatch, scope);
            self.state.path.guard(Fact::True, control);
            self.state.open.extend(SPACES.map(|space| Open::Iteration(scope, space)));
            let head = self.begin_iteration(changed, &carried, iteration);
            let mut exits = self.iteration(looped);

            if !self.confirm(&head, changed, &mut carried) {
                self.scopes.pop();
                self.undo(&mark);
                self.state = before.clone();
                continue;
            }
            if !self.state.is_dead {
                self.leaves(changed).iter().for_each(|leaf| self.note_axes(leaf, AxisUse::Perhaps));
            }
            self.check_unchanged(&before, changed, looped.span);
            let needs = if self.state.is_dead || most_iterations.is_some() {
                Some(Needs::NONE)
            } else {
                self.ending(&head, changed, start)
            };
            self.trace.loops.push(Ending { span: looped.span, needs });
            self.open_other_ways();
            let end = self.take_state();
            let at_end = if end.is_dead { Vec::new() } else { end.open };
            self.meet_across_iterations(&at_end, scope, iteration, mark.accesses);
            self.scopes.pop();

            let mut returns = self.frame.returns.split_off(mark.returns);
            exits.iter_mut().chain(&mut returns).for_each(|state| self.resume(state));
            if exits.is_empty() && returns.is_empty() {
                self.give_up(looped.span, "a loop that has no way out");
            }
            let parting = returns.iter().map(|state| state.path.control_since(start)).max();
            let after = Leaving { before: &before, at_end: &at_end, scope, parting };
            if !returns.is_empty() {
                self.leave(&after, &returns, &[changed, &[self.frame.result]].concat());
                let state = self.park();
                self.frame.returns.push(state);
            }
            return self.leave(&after, &exits, changed);
        }
    }

    /// Goes on from any of `exits`, and keeps nothing that was known of one iteration. So no proof
    /// rests on why the loop ended, and a guard that ends it early spoils none.
    fn leave(&mut self, after: &Leaving<'_>, exits: &[State], changed: &[usize]) {
        self.state = after.before.clone();
        self.state.is_dead = exits.is_empty();
        let start = self.state.path.0.len();
        let control =
            exits.iter().map(|exit| exit.path.control_since(start)).max().unwrap_or_default();
        for &slot in changed {
            let mut levels = Vec::new();
            for exit in exits {
                let leaves = exit.variables[slot].leaves();
                levels.resize(leaves.len(), control);
                for (level, leaf) in levels.iter_mut().zip(leaves) {
                    self.note_axes(&leaf, AxisUse::Perhaps);
                    *level = leaf.level(&self.solver.atoms).max(*level);
                }
            }
            let mut levels = levels.into_iter();
            let value = self.state.variables[slot].clone();
            self.state.variables[slot] = value
                .map_leaves(&mut |leaf| self.unknown_like(leaf, levels.next().unwrap_or_default()));
        }
        // Those that return from within the loop do not join the others after it.
        if let Some(parting) = after.parting {
            self.state.path.guard(Fact::True, parting.max(control).max(Level::Dispatch));
        }
        let open = exits
            .iter()
            .flat_map(|exit| self.open_after_loop(&exit.open, after.at_end, after.scope));
        self.state.open = open.collect();
        self.state.open.sort_unstable();
        self.state.open.dedup();
        self.open_other_ways();
    }

    pub(super) fn enter_scope(&mut self) -> Scope {
        self.last_scope.0 += 1;
        *self.scopes.push_mut(self.last_scope)
    }

    fn mark(&self) -> Mark {
        Mark {
            checks: self.trace.checks.len(),
            loops: self.trace.loops.len(),
            accesses: self.trace.accesses.len(),
            meetings: self.trace.meetings.len(),
            barriers: self.trace.barriers.len(),
            apart: self.apart.clone(),
            first_accesses: self.first_accesses.len(),
            returns: self.frame.returns.len(),
        }
    }

    fn undo(&mut self, mark: &Mark) {
        self.trace.checks.truncate(mark.checks);
        self.trace.loops.truncate(mark.loops);
        self.trace.accesses.truncate(mark.accesses);
        self.trace.meetings.truncate(mark.meetings);
        self.trace.barriers.truncate(mark.barriers);
        self.apart.clone_from(&mark.apart);
        self.first_accesses.truncate(mark.first_accesses);
        self.frame.returns.truncate(mark.returns);
    }

    /// The positions of the variables that a loop may store to.
    fn changed_by(&mut self, looped: &Loop<'a>) -> Vec<usize> {
        let mut changed = Vec::new();
        for block in [looped.body, looped.continuing] {
            let effects = self.effects_of(self.frame.function, block);
            changed.extend(effects.globals.iter().filter_map(|global| self.privates.get(global)));
            for &root in &effects.roots {
                if let Value::Pointer(pointer) = self.evaluate(root)
                    && let Root::Own(slot) = pointer.root
                {
                    changed.push(slot);
                }
            }
        }
        changed.sort_unstable();
        changed.dedup();
        changed
    }

    pub(super) fn effects_of(
        &mut self,
        function: &'a naga::Function,
        block: &'a Block,
    ) -> Rc<Effects> {
        if let Some(effects) = self.effects.get(&std::ptr::from_ref(block)) {
            return effects.clone();
        }
        let mut effects = Effects::default();
        let mut pointers = Vec::new();
        let is_varying_shift = |handle| match function.expressions[handle] {
            Expression::Binary {
                op: BinaryOperator::ShiftLeft | BinaryOperator::ShiftRight,
                right,
                ..
            } => !matches!(
                function.expressions[right],
                Expression::Literal(_) | Expression::Constant(_)
            ),
            _ => false,
        };
        visit_statements(block, &mut |statement, _| match statement {
            Statement::Store { pointer, .. } => pointers.push(*pointer),
            Statement::Emit(range) => {
                effects.has_varying_shift |= range.clone().any(is_varying_shift)
            }
            Statement::ControlBarrier(_) | Statement::WorkGroupUniformLoad { .. } => {
                effects.has_barrier = true
            }
            Statement::Call { function, arguments, .. } => {
                let callee = &self.entry.module.functions[*function];
                let inner = self.effects_of(callee, &callee.body);
                effects.globals.extend(&inner.globals);
                effects.has_barrier |= inner.has_barrier;
                effects.has_varying_shift |= inner.has_varying_shift;
                pointers.extend(arguments);
            }
            _ => {}
        });
        for pointer in pointers.into_iter().map(|pointer| pointer_root(function, pointer)) {
            match function.expressions[pointer] {
                Expression::GlobalVariable(global) => _ = effects.globals.insert(global),
                Expression::LocalVariable(_) | Expression::FunctionArgument(_) => {
                    _ = effects.roots.insert(pointer)
                }
                _ => {}
            }
        }
        self.effects.entry(std::ptr::from_ref(block)).or_insert(Rc::new(effects)).clone()
    }

    /// All that is said of a loop rests on [`Self::changed_by`], so this checks it.
    fn check_unchanged(&mut self, before: &State, changed: &[usize], span: Span) {
        let mut pairs = before.variables.iter().zip(&self.state.variables).enumerate();
        if !self.state.is_dead
            && !pairs.all(|(slot, (old, new))| changed.contains(&slot) || old.is(new))
        {
            self.give_up(span, "what this loop stores to");
        }
    }
}

/// The values that a `continue` in this body may skip. WGSL forbids using one afterwards, and naga
/// does not.
fn after_a_continue(body: &Block) -> Vec<Handle<Expression>> {
    let mut may_have_left = false;
    let mut skipped = Vec::new();
    visit_statements(body, &mut |statement, _| match *statement {
        Statement::Continue => may_have_left = true,
        _ if !may_have_left => {}
        Statement::Emit(ref range) => skipped.extend(range.clone()),
        Statement::Call { result, .. } | Statement::Atomic { result, .. } => skipped.extend(result),
        Statement::WorkGroupUniformLoad { result, .. } => skipped.push(result),
        _ => {}
    });
    skipped
}

/// What it takes to go on after a loop.
struct Leaving<'s> {
    before: &'s State,
    /// What is open at the end of an iteration.
    at_end: &'s [Open],
    scope: Scope,
    /// The level at which invocations agree on returning from within the loop, if any can.
    parting: Option<Level>,
}
