//! Runs one invocation's statements.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use naga::valid::FunctionInfo;
use naga::{
    AddressSpace, Barrier, Block, Expression, Function, Handle, Override, ScalarKind, Span,
    Statement, SwitchCase, SwitchValue,
};

use super::effects::{EffectTable, Effects};
use super::guards::{Exit, Guards};
use super::hints::Hints;
use super::trace::{Epoch, Invocation, Trace};
use super::value::{Number, Origin, Root, Value, mix};
use super::world::World;
use crate::reflect::EntryPoint;

/// How many turns a loop gets, by its depth. One that has a barrier and counts exactly gets more,
/// to see a tree reduction through to its end.
const TURNS: [usize; 4] = [3, 2, 2, 1];
const COUNTED_TURNS: [usize; 4] = [12, 4, 2, 1];
const MAX_CALL_DEPTH: usize = 32;

/// What lasts from one invocation's run to the next.
pub(super) struct Study<'a> {
    pub(super) shader: &'a EntryPoint<'a>,
    pub(super) workgroup_size: [u32; 3],
    pub(super) one_workgroup: bool,
    /// The overrides that the workgroup is built on, which are taken to have their defaults.
    pub(super) sizing: BTreeSet<Handle<Override>>,
    pub(super) effects: EffectTable,
    pub(super) hints: Hints,
    /// How many expressions all the runs so far have evaluated.
    pub(super) steps: usize,
}

pub(super) struct Machine<'a, 's> {
    pub(super) study: &'s mut Study<'a>,
    pub(super) world: World,
    pub(super) trace: Trace,
    pub(super) guards: Guards,
    pub(super) epoch: Epoch,
    /// The private variables, by handle, and then the locals of each call.
    pub(super) slots: Vec<Value>,
    pub(super) constants: Vec<Option<Value>>,
    /// The epoch and value of this invocation's last write to each place.
    pub(super) written: HashMap<u64, (u64, u64)>,
    last_step: usize,
    loop_depth: usize,
    call_depth: usize,
}

pub(super) struct Frame<'a> {
    pub(super) function: &'a Function,
    pub(super) info: &'a FunctionInfo,
    pub(super) arguments: Vec<Value>,
    pub(super) values: Vec<Option<Value>>,
    pub(super) first_slot: usize,
    result: Option<Value>,
}

/// The run has used up its steps. What it did so far still stands.
struct OutOfSteps;

type Flow = Result<Exit, OutOfSteps>;

impl<'a, 's> Machine<'a, 's> {
    pub(super) fn new(study: &'s mut Study<'a>, world: World, invocation: Invocation) -> Self {
        Self {
            constants: vec![None; study.shader.module.global_expressions.len()],
            study,
            world,
            trace: Trace { invocation, ..Trace::default() },
            guards: Guards::default(),
            epoch: Epoch::default(),
            slots: Vec::new(),
            written: HashMap::new(),
            last_step: 0,
            loop_depth: 0,
            call_depth: 0,
        }
    }

    pub(super) fn run(mut self, steps: usize) -> Trace {
        let shader = self.study.shader;
        self.last_step = self.study.steps + steps;
        for (_, global) in shader.module.global_variables.iter() {
            let value = match (global.space, global.init) {
                (AddressSpace::Private, Some(init)) => self.constant(init),
                (AddressSpace::Private, None) => self.zero(global.ty),
                _ => Value::Number(Number::index(0)),
            };
            self.slots.push(value);
        }
        let function = &shader.ir().function;
        let arguments =
            function.arguments.iter().map(|it| self.input(it.binding.as_ref(), it.ty)).collect();
        if self.call(function, shader.function_info(), arguments).is_err() {
            self.lose_count_of_barriers();
        }
        self.trace
    }

    fn call(
        &mut self,
        function: &'a Function,
        info: &'a FunctionInfo,
        arguments: Vec<Value>,
    ) -> Result<Option<Value>, OutOfSteps> {
        if self.call_depth == MAX_CALL_DEPTH {
            return Err(OutOfSteps);
        }
        let (values, first_slot, mark) =
            (vec![None; function.expressions.len()], self.slots.len(), self.guards.len());
        let frame = &mut Frame { function, info, arguments, values, first_slot, result: None };
        for (_, local) in function.local_variables.iter() {
            let value = match local.init {
                Some(init) => self.value(frame, init),
                None => self.zero(local.ty),
            };
            self.slots.push(value);
        }
        self.call_depth += 1;
        self.block(frame, &function.body)?;
        self.call_depth -= 1;
        // Which `return` was taken is part of the result.
        let doubt = self.guards.doubt_since(mark);
        self.guards.reconverge(mark, Exit::Return);
        self.slots.truncate(first_slot);
        Ok(frame.result.take().map(|result| match doubt {
            Some(doubt) => result.map(&mut |number| number.mixed(doubt)),
            None => result,
        }))
    }

    fn block(&mut self, frame: &mut Frame<'a>, block: &'a Block) -> Flow {
        for (statement, &span) in block.span_iter() {
            self.study.steps += 1;
            if self.study.steps > self.last_step {
                return Err(OutOfSteps);
            }
            match self.statement(frame, statement, span)? {
                Exit::None => {}
                exit => return Ok(exit),
            }
        }
        Ok(Exit::None)
    }

    fn statement(&mut self, frame: &mut Frame<'a>, statement: &'a Statement, span: Span) -> Flow {
        match *statement {
            Statement::Emit(ref range) => {
                for handle in range.clone() {
                    frame.values[handle.index()] = Some(self.evaluate(frame, handle));
                }
            }
            Statement::Block(ref block) => return self.block(frame, block),
            Statement::If { condition, ref accept, ref reject } => {
                return self.branch(frame, statement, condition, |machine, frame, condition| {
                    let [taken, skipped] =
                        if machine.decide(condition) { [accept, reject] } else { [reject, accept] };
                    let threshold = machine.study.hints.threshold.take();
                    let exit = machine.block(frame, taken)?;
                    let does_work =
                        |it: &Statement| matches!(it, Statement::Emit(_) | Statement::Call { .. });
                    if exit != Exit::None || skipped.iter().any(does_work) {
                        machine.study.hints.note_skipped_work(threshold);
                    }
                    Ok(exit)
                });
            }
            Statement::Switch { selector, ref cases } => {
                return self.branch(frame, statement, selector, |it, frame, selector| {
                    it.switch(frame, selector, cases)
                });
            }
            Statement::Loop { ref body, ref continuing, break_if } => {
                return self.repeat(frame, statement, [body, continuing], break_if);
            }
            Statement::Break => return Ok(Exit::Break),
            Statement::Continue => return Ok(Exit::Continue),
            Statement::Kill => return Ok(Exit::Return),
            Statement::Return { value } => {
                frame.result = value.map(|value| self.value(frame, value));
                return Ok(Exit::Return);
            }
            Statement::Call { function, ref arguments, result } => {
                let shader = self.study.shader;
                let arguments =
                    arguments.iter().map(|&argument| self.value(frame, argument)).collect();
                let value = self.call(
                    &shader.module.functions[function],
                    &shader.info[function],
                    arguments,
                )?;
                if let Some(result) = result {
                    frame.values[result.index()] = value;
                }
            }
            Statement::ControlBarrier(kind) => self.barrier(kind, span),
            Statement::WorkGroupUniformLoad { pointer, result } => {
                self.barrier(Barrier::WORK_GROUP, span);
                frame.values[result.index()] = Some(self.load(frame, pointer, result));
                self.barrier(Barrier::WORK_GROUP, span);
            }
            Statement::Store { pointer, value } => self.store(frame, pointer, value, span),
            Statement::ImageStore { image, coordinate, array_index, value } => {
                let (texel, value) =
                    (self.texel(frame, image, coordinate, array_index), self.value(frame, value));
                self.store_shared(&texel, &value, false, span);
            }
            Statement::Atomic { pointer, fun, value, .. } => {
                self.update(frame, pointer, fun, value, span)
            }
            // Any other result is made up when it is first used.
            _ => {}
        }
        Ok(Exit::None)
    }

    /// All invocations take the same way on a condition that is beyond knowing, to stay in step.
    fn decide(&self, condition: Number) -> bool {
        if condition.origin >= Origin::Lost { !self.world.small_data } else { condition.is_true() }
    }

    fn branch(
        &mut self,
        frame: &mut Frame<'a>,
        statement: &Statement,
        condition: Handle<Expression>,
        take: impl FnOnce(&mut Self, &mut Frame<'a>, Number) -> Flow,
    ) -> Flow {
        let condition = self.value(frame, condition).summary();
        self.study.hints.used_axes |= condition.varies;
        if condition.origin == Origin::Exact {
            return take(self, frame, condition);
        }
        let (effects, mark) = (self.effects(frame, statement), self.guards.len());
        self.study.hints.note_branch(condition);
        if condition.origin >= Origin::Lost && (effects.has_barrier || effects.exit == Exit::Return)
        {
            self.lose_count_of_barriers();
        }
        self.guards.push(condition, effects.exit);
        let exit = take(self, frame, condition)?;
        self.guards.reconverge(mark, Exit::None);
        // A uniform's branch is one of the cases that the host can ask for, so its values stand.
        // `&&` and `||` arrive as branches that assign a bool, which stays a comparison.
        self.taint(frame, &effects, &mut |number| match number.kind {
            ScalarKind::Bool if condition.origin < Origin::Data => {
                Number { mark: number.mark, ..number.mixed(condition) }
            }
            _ if condition.origin < Origin::Data => number,
            _ => number.mixed(condition),
        });
        Ok(exit)
    }

    fn switch(&mut self, frame: &mut Frame<'a>, selector: Number, cases: &'a [SwitchCase]) -> Flow {
        let label = |case: &SwitchCase| match case.value {
            SwitchValue::I32(value) => Some(f64::from(value)),
            SwitchValue::U32(value) => Some(f64::from(value)),
            SwitchValue::Default => None,
        };
        cases
            .iter()
            .filter_map(label)
            .for_each(|value| self.study.hints.note_mode(selector, value));
        let find = |wanted| cases.iter().position(|case| label(case) == wanted);
        let mark = self.guards.len();
        let mut exit = Exit::None;
        for case in &cases[find(Some(selector.sample)).or(find(None)).unwrap_or(cases.len())..] {
            exit = self.block(frame, &case.body)?;
            if exit != Exit::None || !case.fall_through {
                break;
            }
        }
        self.guards.reconverge(mark, Exit::Break);
        Ok(if exit == Exit::Break { Exit::None } else { exit })
    }

    fn repeat(
        &mut self,
        frame: &mut Frame<'a>,
        statement: &Statement,
        [body, continuing]: [&'a Block; 2],
        break_if: Option<Handle<Expression>>,
    ) -> Flow {
        let (effects, mark) = (self.effects(frame, statement), self.guards.len());
        let depth = self.loop_depth.min(TURNS.len() - 1);
        self.loop_depth += 1;
        let mut turns = 0;
        let ended = loop {
            let turn = self.guards.len();
            match self.block(frame, body)? {
                Exit::Break => break Some(Exit::None),
                Exit::Return => break Some(Exit::Return),
                Exit::None | Exit::Continue => self.guards.reconverge(turn, Exit::Continue),
            }
            self.block(frame, continuing)?;
            if let Some(condition) = break_if {
                let condition = self.value(frame, condition).summary();
                self.guards.push(condition, Exit::Break);
                if self.decide(condition) {
                    break Some(Exit::None);
                }
            }
            turns += 1;
            let counted = effects.has_barrier && self.guards.len() == mark;
            if turns >= if counted { COUNTED_TURNS[depth] } else { TURNS[depth] } {
                break None;
            }
        };
        self.loop_depth -= 1;

        let lost = Number::unknown(Origin::Lost, 0);
        let doubt = self.guards.doubt_since(mark);
        self.trace.waited |= doubt.is_some_and(|doubt| doubt.origin == Origin::Arbitrated);
        self.guards.reconverge(mark, Exit::Break);
        if let Some(doubt) =
            if ended.is_some() { doubt } else { Some(doubt.unwrap_or(lost).with(lost)) }
        {
            self.taint(frame, &effects, &mut |number| number.mixed(doubt));
            if effects.has_barrier && doubt.origin >= Origin::Lost {
                // What follows is unordered only against the true last turn, which was not seen.
                self.epoch.advance(Barrier::all(), 0);
            }
        }
        if ended.is_none() && effects.exit == Exit::Return {
            self.guards.push(lost, Exit::Return);
        }
        Ok(ended.unwrap_or_default())
    }

    fn effects(&mut self, frame: &Frame<'a>, statement: &Statement) -> Rc<Effects> {
        self.study.effects.of(&self.study.shader.module, frame.function, statement)
    }

    /// Changes every variable that a statement might have assigned.
    fn taint(
        &mut self,
        frame: &mut Frame<'a>,
        effects: &Effects,
        change: &mut dyn FnMut(Number) -> Number,
    ) {
        for &root in &effects.assigned {
            if let Value::Pointer(pointer) = self.value(frame, root)
                && let Root::Slot(slot) = pointer.root
            {
                self.slots[slot] = self.slots[slot].map(change);
            }
        }
        if effects.assigns_private {
            let privates = self.study.shader.module.global_variables.len();
            self.slots[..privates].iter_mut().for_each(|slot| *slot = slot.map(change));
        }
    }

    fn barrier(&mut self, kind: Barrier, span: Span) {
        if !kind.contains(Barrier::SUB_GROUP) {
            self.trace.barriers.push((span, self.guards.conditions().print));
        }
        self.epoch.advance(kind, span.to_range().unwrap_or_default().start as u64);
    }

    fn lose_count_of_barriers(&mut self) {
        self.trace.sure_barriers.get_or_insert(self.trace.barriers.len());
    }
}

impl Epoch {
    /// Any barrier is taken to order storage within a workgroup, as shaders in use assume.
    fn advance(&mut self, kind: Barrier, id: u64) {
        if kind.contains(Barrier::WORK_GROUP) {
            self.workgroup_memory = mix(self.workgroup_memory, id);
        }
        if kind == Barrier::SUB_GROUP {
            self.subgroup = mix(self.subgroup, id);
        } else {
            (self.storage, self.subgroup) = (mix(self.storage, id), 0);
        }
    }
}
