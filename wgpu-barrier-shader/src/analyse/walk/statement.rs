//! Walks statements, but for loops.

use naga::{Block, Expression, Function, Handle, Span, Statement, SwitchCase, SwitchValue};

use super::texture::Texel;
use super::value::{Root, Truth, Value, int};
use super::walker::{Frame, Loop, Walk};
use crate::analyse::solve::atoms::Level;
use crate::analyse::trace::{AxisUse, Kind};

impl<'a> Walk<'a> {
    pub(super) fn block(&mut self, block: &'a Block) {
        for (statement, &span) in block.span_iter() {
            if self.state.is_dead || self.trace.obstacle.is_some() {
                self.state.is_dead = true;
                return;
            }
            self.span = span;
            self.statement(statement, span);
        }
    }

    fn statement(&mut self, statement: &'a Statement, span: Span) {
        self.spend(1);
        match *statement {
            Statement::Emit(ref range) => {
                for handle in range.clone() {
                    let value = self.evaluate(handle);
                    let matters = self.is_used(handle) && !self.frame.discarded.contains(&handle);
                    if matches!(value, Value::Int(_)) && matters {
                        self.note_axes(&value, AxisUse::Used);
                    }
                    self.frame.values.insert(handle, value);
                }
            }
            Statement::Block(ref inner) => self.block(inner),
            Statement::If { condition, ref accept, ref reject } => {
                let truth = self.truth(condition);
                self.branch(&truth, accept, reject);
            }
            Statement::Switch { selector, ref cases } => self.switch(selector, cases),
            Statement::Loop { ref body, ref continuing, break_if } => {
                self.repeat(&Loop { body, continuing, break_if, span });
            }
            Statement::Break => {
                let state = self.park();
                self.frame.breaks.push(state);
            }
            Statement::Continue => {
                let state = self.park();
                self.frame.continues.push(state);
            }
            Statement::Return { value } => {
                if let Some(value) = value {
                    let value = self.value(value).under(self.state.path.control_since(0));
                    self.state.variables[self.frame.result] = value;
                }
                let state = self.park();
                self.frame.returns.push(state);
            }
            Statement::Call { function, ref arguments, result } => {
                let arguments = arguments.iter().map(|&argument| self.value(argument)).collect();
                let callee = &self.entry.module.functions[function];
                let value = self.call(Frame::new(callee, &self.entry.info[function], arguments));
                self.frame.values.extend(result.zip(value));
            }
            Statement::Store { pointer, value } => self.store(pointer, value, span),
            Statement::Atomic { pointer, fun, value, result } => {
                self.atomic(pointer, fun, value, result, span)
            }
            Statement::ImageStore { image, coordinate, array_index, value } => {
                let texel = Texel { image, coordinate, array_index, sample: None, level: None };
                let value = self.value(value);
                self.touch_texel(&texel, Kind::Write, self.stored(&value), span);
            }
            Statement::ImageAtomic { image, coordinate, array_index, .. } => {
                let texel = Texel { image, coordinate, array_index, sample: None, level: None };
                self.touch_texel(&texel, Kind::AtomicUpdate, None, span);
            }
            Statement::ControlBarrier(barrier) => self.barrier(barrier, span),
            // Every invocation only reads, between two barriers, so the load itself cannot race.
            Statement::WorkGroupUniformLoad { pointer, result } => {
                self.barrier(naga::Barrier::WORK_GROUP, span);
                if let Root::Shared(global) = self.pointer(pointer).root
                    && self.is_atomic(pointer)
                {
                    self.trace.loaded_atomics.insert(global);
                }
                let level = self.value(pointer).level(&self.solver.atoms);
                self.give(result, level.max(Level::Workgroup));
            }
            Statement::SubgroupBallot { result, .. }
            | Statement::SubgroupGather { result, .. }
            | Statement::SubgroupCollectiveOperation { result, .. }
            | Statement::SubgroupBallotFindBit { result, .. } => {
                self.give(result, Level::Invocation)
            }
            // Neither makes an invocation wait for another.
            Statement::MemoryBarrier(_) | Statement::DebugPrintf { .. } => {}
            Statement::CooperativeStore { target, data } => {
                self.touch_matrix(target, data, Kind::Write, span)
            }
            Statement::Kill
            | Statement::RayQuery { .. }
            | Statement::RayPipelineFunction(_)
            | Statement::HitObject { .. } => self.give_up(span, "ray tracing"),
        }
    }

    /// Gives a statement's result any value.
    fn give(&mut self, result: Handle<Expression>, level: Level) {
        let value = self.unknown(self.type_of(result), level);
        self.frame.values.insert(result, value);
    }

    /// How many states are waiting at the end of a loop, a switch or the function.
    pub(super) fn jumps(&self) -> usize {
        self.frame.breaks.len() + self.frame.continues.len() + self.frame.returns.len()
    }

    fn branch(&mut self, truth: &Truth, accept: &'a Block, reject: &'a Block) {
        let fork = self.state.path.0.len();
        let jumps = self.jumps();
        let before = self.fork();
        self.assume(truth);
        self.block(accept);
        let accepted = std::mem::replace(&mut self.state, before);
        self.assume(&truth.not());
        self.block(reject);
        let rejected = self.take_state();
        self.meet(vec![accepted, rejected], (self.jumps() == jumps).then_some(fork));
    }

    fn switch(&mut self, selector: Handle<Expression>, cases: &'a [SwitchCase]) {
        let selector = self.value(selector);
        let mut equals = |number: i128| match &selector {
            Value::Int(selector) if let Value::Int(number) = int(number, selector.sign) => {
                self.equal(selector, &number)
            }
            other => Truth::unknown(other.level(&self.solver.atoms)),
        };
        let truths = Vec::from_iter(cases.iter().map(|case| match case.value {
            SwitchValue::I32(number) => Some(equals(number.into())),
            SwitchValue::U32(number) => Some(equals(number.into())),
            SwitchValue::Default => None,
        }));
        let is_default =
            truths.iter().flatten().fold(Truth::known(true), |none, one| none.and(&one.not()));

        let fork = self.state.path.0.len();
        let outer_breaks = std::mem::take(&mut self.frame.breaks);
        let jumps = self.jumps();
        let before = self.take_state();
        for (case, truth) in cases.iter().zip(&truths) {
            let fallen = std::mem::replace(&mut self.state, before.clone());
            self.assume(truth.as_ref().unwrap_or(&is_default));
            let entered = self.take_state();
            self.meet(vec![fallen, entered], None);
            self.block(&case.body);
            if !case.fall_through {
                let state = self.park();
                self.frame.breaks.push(state);
            }
        }
        let ends = std::mem::take(&mut self.frame.breaks);
        self.meet(ends, (self.jumps() == jumps).then_some(fork));
        self.frame.breaks = outer_breaks;
    }

    /// Walks a function in place of its call, and gives its result.
    pub(super) fn call(&mut self, frame: Frame<'a>) -> Option<Value> {
        let function: &Function = frame.function;
        let slot = self.state.variables.len();
        let caller = std::mem::replace(&mut self.frame, Frame { result: slot, ..frame });
        let result = function.result.as_ref().map(|result| self.zero_of(result.ty));
        self.state.variables.push(result.unwrap_or(Value::other(Level::Dispatch)));
        for (_, local) in function.local_variables.iter() {
            let value = match local.init {
                Some(init) => self.value(init),
                None => self.zero_of(local.ty),
            };
            self.state.variables.push(value);
        }

        let fork = self.state.path.0.len();
        self.nested_calls += 1;
        self.block(&function.body);
        self.nested_calls -= 1;
        let mut ends = std::mem::take(&mut self.frame.returns);
        ends.push(self.take_state());
        ends.iter_mut().for_each(|end| end.variables.truncate(slot + 1));
        self.frame = caller;
        self.meet(ends, Some(fork));
        if self.state.is_dead { None } else { self.state.variables.pop() }
    }
}
