//! Follows one invocation's path through the statements.
//!
//! A branch goes the way of its condition's sample, and only that way. If the condition is
//! unpredictable, every variable that either side assigns is afterwards mixed with the condition,
//! so that it no longer equals what it would be for other data.
//!
//! A loop is run for its first few iterations. If it has not ended by then, the run goes on after
//! it, and every variable that it assigns is lost.

use std::rc::Rc;

use naga::valid::FunctionInfo;
use naga::{
    Barrier, Block, Expression, Function, Handle, ScalarKind, Span, Statement, SwitchCase,
    SwitchValue,
};

use super::effects::{EffectTable, Effects};
use super::guards::{Height, Jump};
use super::machine::{Frame, Machine, Texel};
use crate::find::budget::Budget;
use crate::find::subject::Subject;
use crate::find::trace::Trace;
use crate::find::value::{Number, Provenance, Value};
use crate::reflect::limits::MAX_BRANCHES;

/// How many iterations a loop gets, by how many loops are around it. The last is for any deeper.
const ITERATIONS: [usize; 4] = [3, 2, 2, 1];
/// The same for a loop that has a barrier and counts exactly, to see a tree reduction to its end.
const COUNTED_ITERATIONS: [usize; 4] = [12, 4, 2, 1];
/// A run stops at a call within this many others.
const MAX_CALL_DEPTH: usize = 32;
/// A run stops at a block within this many others, counted through calls, to spare the stack.
/// The longest chain of `else if` fits, with room for the blocks around it.
const MAX_BLOCK_DEPTH: usize = MAX_BRANCHES + 256;

/// The run has reached a limit, and goes no further.
struct Stopped;

/// How a statement ended.
type Flow = Result<Jump, Stopped>;

/// The parts of a `Statement::Loop`.
#[derive(Clone, Copy)]
struct Loop<'a> {
    body: &'a Block,
    continuing: &'a Block,
    break_if: Option<Handle<Expression>>,
}

/// Why the run left a loop.
#[derive(Clone, Copy, PartialEq)]
enum LoopEnd {
    Break,
    Return,
    /// It had had its iterations.
    Abandoned,
}

pub(super) struct Interpreter<'a> {
    subject: Subject<'a>,
    budget: &'a Budget,
    machine: Machine<'a>,
    effects: &'a mut EffectTable,
    /// The statement that was started last.
    span: Span,
    block_depth: usize,
    call_depth: usize,
    loop_depth: usize,
}

impl<'a> Interpreter<'a> {
    pub(super) fn new(
        subject: Subject<'a>,
        machine: Machine<'a>,
        effects: &'a mut EffectTable,
    ) -> Self {
        Self {
            subject,
            budget: machine.calculator.budget,
            machine,
            effects,
            span: Span::UNDEFINED,
            block_depth: 0,
            call_depth: 0,
            loop_depth: 0,
        }
    }

    pub(super) fn run(mut self, arguments: Vec<Value>) -> Trace {
        let ended = self.call(&self.subject.entry.function, self.subject.entry_info, arguments);
        // A value that the budget lost may have steered the run to its end.
        if ended.is_err() || self.budget.is_out_of_bulk() {
            self.machine.recorder.finish_early(self.span)
        } else {
            self.machine.recorder.finish()
        }
    }

    fn call(
        &mut self,
        function: &'a Function,
        info: &'a FunctionInfo,
        arguments: Vec<Value>,
    ) -> Result<Option<Value>, Stopped> {
        if self.call_depth == MAX_CALL_DEPTH {
            return Err(Stopped);
        }
        let start = self.machine.guards.height();
        let mut frame = self.machine.enter(function, info, arguments);
        self.call_depth += 1;
        self.block(&mut frame, &function.body)?;
        self.call_depth -= 1;
        let result = self.machine.leave(frame);

        // The result depends on whatever decided which `return` was taken.
        let doubt = self.machine.guards.doubt_above(start);
        self.machine.guards.rejoin(start, Jump::Return);
        Ok(result.map(|result| match doubt {
            Some(doubt) => result.map(self.budget, &|number| number.mixed_with(doubt)),
            None => result,
        }))
    }

    fn block(&mut self, frame: &mut Frame<'a>, block: &'a Block) -> Flow {
        self.block_depth += 1;
        let mut jump = Jump::None;
        for (statement, &span) in block.span_iter() {
            if span.is_defined() {
                self.span = span;
            }
            self.budget.count_step();
            if self.budget.run_must_stop() || self.block_depth > MAX_BLOCK_DEPTH {
                return Err(Stopped);
            }
            jump = self.statement(frame, statement, span)?;
            if !matches!(jump, Jump::None) {
                break;
            }
        }
        self.block_depth -= 1;
        Ok(jump)
    }

    fn statement(&mut self, frame: &mut Frame<'a>, statement: &'a Statement, span: Span) -> Flow {
        match *statement {
            Statement::Block(ref block) => return self.block(frame, block),
            Statement::If { condition, ref accept, ref reject } => {
                return self.branch(frame, statement, condition, |this, frame, condition| {
                    this.take_side(frame, condition, accept, reject)
                });
            }
            Statement::Switch { selector, ref cases } => {
                return self.branch(frame, statement, selector, |this, frame, selector| {
                    this.take_case(frame, selector, cases)
                });
            }
            Statement::Loop { ref body, ref continuing, break_if } => {
                return self.repeat(frame, statement, Loop { body, continuing, break_if });
            }
            Statement::Break => return Ok(Jump::Break),
            Statement::Continue => return Ok(Jump::Continue),
            Statement::Kill => return Ok(Jump::Return),
            Statement::Return { value } => {
                frame.result = value.map(|value| self.machine.value(frame, value));
                return Ok(Jump::Return);
            }
            Statement::Call { function, ref arguments, result } => {
                let returned = self.call_from(frame, function, arguments)?;
                if let Some(result) = result {
                    frame.set(result, returned);
                }
            }
            Statement::Emit(ref expressions) => {
                for expression in expressions.clone() {
                    self.machine.emit(frame, expression);
                }
            }
            Statement::ControlBarrier(kind) => self.machine.barrier(kind, span),
            Statement::WorkGroupUniformLoad { pointer, result } => {
                self.machine.barrier(Barrier::WORK_GROUP, span);
                let loaded = self.machine.load(frame, pointer, result);
                frame.set(result, Some(loaded));
                self.machine.barrier(Barrier::WORK_GROUP, span);
            }
            Statement::Store { pointer, value } => self.machine.store(frame, pointer, value, span),
            Statement::ImageStore { image, coordinate, array_index: layer, value } => {
                self.machine.store_texel(frame, Texel { image, coordinate, layer }, value, span);
            }
            Statement::Atomic { pointer, fun, value, .. } => {
                self.machine.modify(frame, pointer, fun, value, span);
            }
            // These are not modelled. A result of theirs is made up when it is first used.
            Statement::MemoryBarrier(_)
            | Statement::ImageAtomic { .. }
            | Statement::RayQuery { .. }
            | Statement::RayPipelineFunction(_)
            | Statement::HitObject { .. }
            | Statement::SubgroupBallot { .. }
            | Statement::SubgroupGather { .. }
            | Statement::SubgroupCollectiveOperation { .. }
            | Statement::SubgroupBallotFindBit { .. }
            | Statement::CooperativeStore { .. }
            | Statement::DebugPrintf { .. } => {}
        }
        Ok(Jump::None)
    }

    fn call_from(
        &mut self,
        frame: &mut Frame<'a>,
        callee: Handle<Function>,
        arguments: &[Handle<Expression>],
    ) -> Result<Option<Value>, Stopped> {
        let arguments = arguments.iter().map(|&argument| self.machine.value(frame, argument));
        let arguments = arguments.collect();
        self.call(&self.subject.module.functions[callee], &self.subject.info[callee], arguments)
    }

    /// What an `if` and a `switch` have in common. `take` runs the block that the sample picks.
    fn branch(
        &mut self,
        frame: &mut Frame<'a>,
        statement: &Statement,
        condition: Handle<Expression>,
        take: impl FnOnce(&mut Self, &mut Frame<'a>, Number) -> Flow,
    ) -> Flow {
        let condition = self.machine.value(frame, condition).summary();
        self.machine.recorder.note_used(condition.ids);
        if condition.provenance.is_exact() {
            return take(self, frame, condition);
        }

        let effects = self.effects_within(frame, statement);
        self.machine.hints.note_branch(condition);
        let decides_a_barrier = effects.has_barrier || effects.jump == Jump::Return;
        if decides_a_barrier && condition.provenance.is_unknowable() {
            self.machine.recorder.lose_track_of_barriers();
        }
        let start = self.machine.guards.height();
        self.machine.guards.push(condition, effects.jump);
        let jump = take(self, frame, condition)?;
        self.machine.guards.rejoin(start, Jump::None);
        self.machine.change_assigned(frame, &effects, |number| after_branch(number, condition));
        Ok(jump)
    }

    fn take_side(
        &mut self,
        frame: &mut Frame<'a>,
        condition: Number,
        accept: &'a Block,
        reject: &'a Block,
    ) -> Flow {
        let holds = self.machine.calculator.scenario.decide(condition);
        let taken = if holds { accept } else { reject };
        let skipped = if holds { reject } else { accept };
        let threshold = self.machine.hints.take_threshold();
        let jump = self.block(frame, taken)?;

        if let Some(threshold) = threshold {
            self.budget.count_copies(skipped.len());
            let is_work = |statement: &Statement| {
                matches!(statement, Statement::Emit(_) | Statement::Call { .. })
            };
            if jump != Jump::None || skipped.iter().any(is_work) {
                self.machine.hints.note_work_skipped_at(threshold);
            }
        }
        Ok(jump)
    }

    fn take_case(
        &mut self,
        frame: &mut Frame<'a>,
        selector: Number,
        cases: &'a [SwitchCase],
    ) -> Flow {
        self.budget.count_copies(cases.len());
        for label in cases.iter().filter_map(case_label) {
            self.machine.hints.note_mode(selector, label);
        }
        let position_of = |label| cases.iter().position(|case| case_label(case) == label);
        let first = position_of(Some(selector.sample)).or_else(|| position_of(None));

        let start = self.machine.guards.height();
        let mut jump = Jump::None;
        for case in &cases[first.unwrap_or(cases.len())..] {
            jump = self.block(frame, &case.body)?;
            if jump != Jump::None || !case.fall_through {
                break;
            }
        }
        self.machine.guards.rejoin(start, Jump::Break);
        Ok(if jump == Jump::Break { Jump::None } else { jump })
    }

    fn repeat(&mut self, frame: &mut Frame<'a>, statement: &Statement, parts: Loop<'a>) -> Flow {
        let effects = self.effects_within(frame, statement);
        let start = self.machine.guards.height();
        let end = self.iterate(frame, parts, effects.has_barrier, start)?;

        // This stands for whatever decided how many iterations there were.
        let mut doubt = self.machine.guards.doubt_above(start);
        self.machine.guards.rejoin(start, Jump::Break);
        if doubt.is_some_and(|doubt| doubt.provenance == Provenance::Arbitrated) {
            self.machine.recorder.note_wait();
        }
        if end == LoopEnd::Abandoned {
            doubt = Some(doubt.unwrap_or(Number::LOST).at_best(Provenance::Lost));
            if effects.jump == Jump::Return {
                // One of the iterations that were not run may have returned.
                self.machine.guards.push(Number::LOST, Jump::Return);
            }
        }
        if let Some(doubt) = doubt {
            self.machine.change_assigned(frame, &effects, |number| number.mixed_with(doubt));
            if effects.has_barrier && doubt.provenance.is_unknowable() {
                // What follows can race only with the true last iteration, which was not seen.
                self.machine.recorder.skip_barriers();
            }
        }
        Ok(if end == LoopEnd::Return { Jump::Return } else { Jump::None })
    }

    /// Runs the first iterations of a loop. `start` is the height of the guards outside it.
    fn iterate(
        &mut self,
        frame: &mut Frame<'a>,
        parts: Loop<'a>,
        has_barrier: bool,
        start: Height,
    ) -> Result<LoopEnd, Stopped> {
        let depth = self.loop_depth.min(ITERATIONS.len() - 1);
        self.loop_depth += 1;
        let mut iterations = 0;
        let end = loop {
            if let Some(end) = self.iteration(frame, parts)? {
                break end;
            }
            iterations += 1;
            let is_counted = has_barrier && !self.machine.guards.any_above(start);
            let limit = if is_counted { COUNTED_ITERATIONS[depth] } else { ITERATIONS[depth] };
            if iterations >= limit {
                break LoopEnd::Abandoned;
            }
        };
        self.loop_depth -= 1;
        Ok(end)
    }

    /// Gives `None` if the loop goes on.
    fn iteration(
        &mut self,
        frame: &mut Frame<'a>,
        parts: Loop<'a>,
    ) -> Result<Option<LoopEnd>, Stopped> {
        let start = self.machine.guards.height();
        match self.block(frame, parts.body)? {
            Jump::Break => return Ok(Some(LoopEnd::Break)),
            Jump::Return => return Ok(Some(LoopEnd::Return)),
            Jump::None | Jump::Continue => self.machine.guards.rejoin(start, Jump::Continue),
        }
        self.block(frame, parts.continuing)?;
        let Some(condition) = parts.break_if else { return Ok(None) };
        let condition = self.machine.value(frame, condition).summary();
        self.machine.guards.push(condition, Jump::Break);
        Ok(self.machine.calculator.scenario.decide(condition).then_some(LoopEnd::Break))
    }

    fn effects_within(&mut self, frame: &Frame<'a>, statement: &Statement) -> Rc<Effects> {
        self.effects.within(self.subject.module, frame.function, statement)
    }
}

/// What becomes of a number that a branch on `condition` may have assigned.
fn after_branch(number: Number, condition: Number) -> Number {
    if !condition.provenance.is_predictable() {
        number.mixed_with(condition)
    } else if number.kind == ScalarKind::Bool {
        // naga turns `&&` and `||` into a branch that assigns a bool. The result depends on both
        // sides, and is still an inequality if the right side is one.
        Number { meaning: number.meaning, ..number.mixed_with(condition) }
    } else {
        // The host can ask for this very case, so the branch leaves no doubt in the value.
        number
    }
}

/// `None` for the default case.
fn case_label(case: &SwitchCase) -> Option<f64> {
    match case.value {
        SwitchValue::I32(value) => Some(value.into()),
        SwitchValue::U32(value) => Some(value.into()),
        SwitchValue::Default => None,
    }
}
