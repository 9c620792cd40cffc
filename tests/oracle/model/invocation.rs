//! Runs the statements and expressions of one invocation.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;
use std::task::Poll;

use wgpu_barrier_shader::naga::{
    AddressSpace, Arena, AtomicFunction, Barrier, Binding, Block, BuiltIn, CollectiveOperation,
    Expression, Function, GatherMode, Handle, Literal, Module, Override, RelationalFunction,
    Scalar, Span, Statement, StorageAccess, SwitchCase, SwitchValue, Type, TypeInner,
};

use super::arithmetic::{apply, atomic, componentwise, convert, operate, reduce, unary};
use super::memory::{Pointer, Variable};
use super::races::{Access, Operation};
use super::subgroups::Seat;
use super::value::Value;
use super::{Dispatch, Stuck};

pub(super) struct Invocation<'a> {
    dispatch: &'a Dispatch<'a>,
    module: &'a Module,
    workgroup: [u32; 3],
    local_id: [u32; 3],
    pub(super) seat: Seat,
    globals: Vec<Rc<Variable>>,
    storage_barriers: Cell<u32>,
    workgroup_barriers: Cell<u32>,
    turns: Cell<u32>,
    /// The lines of the strays behind each value that has been looked at since the last expression.
    carried: RefCell<Vec<u32>>,
    pub(super) state: Cell<State>,
    /// What it brings to the subgroup operation at which it is paused.
    pub(super) operand: RefCell<Option<Value>>,
    /// What all who take part have brought, in the order of their lanes.
    pub(super) operands: Cell<Vec<Value>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum State {
    Running,
    AtBarrier(Span),
    AtSubgroupOperation(Span),
    Ended,
}

/// One call of a function.
struct Frame<'a> {
    expressions: &'a Arena<Expression>,
    arguments: Vec<Value>,
    locals: Vec<Rc<Variable>>,
    /// The latest value of each expression that a statement has computed.
    values: Vec<Option<Value>>,
    /// The lines of the stray reads that each of those was made from.
    strays: Vec<Vec<u32>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Text,
    Uniform,
}

/// How a statement ended.
enum Flow {
    Next,
    Break,
    Continue,
    Return(Option<Value>),
}

impl<'a> Frame<'a> {
    fn new(expressions: &'a Arena<Expression>, arguments: Vec<Value>) -> Self {
        let (values, strays) = (vec![None; expressions.len()], vec![Vec::new(); expressions.len()]);
        Self { expressions, arguments, locals: Vec::new(), values, strays }
    }

    fn set(&mut self, expression: Option<Handle<Expression>>, value: Option<Value>) {
        if let Some(expression) = expression {
            self.values[expression.index()] = value;
        }
    }
}

impl<'a> Invocation<'a> {
    /// `shared` has a variable for each global. The private ones among them are not used.
    pub(super) fn new(
        dispatch: &'a Dispatch<'a>,
        workgroup: [u32; 3],
        local_id: [u32; 3],
        seat: Seat,
        shared: &[Rc<Variable>],
    ) -> Self {
        let globals = shared.to_vec();
        let mut invocation =
            Self { workgroup, local_id, seat, globals, ..Self::without_variables(dispatch) };
        for (position, global) in dispatch.model.globals().enumerate() {
            if global.space == AddressSpace::Private {
                let value = global.init.map(|init| invocation.constant(init));
                let value = value.unwrap_or_else(|| invocation.zero(global.ty));
                invocation.globals[position] = Variable::new(global.space, value);
            }
        }
        invocation
    }

    /// One that can work out constants and overrides.
    pub(super) fn without_variables(dispatch: &'a Dispatch<'a>) -> Self {
        Self {
            dispatch,
            module: &dispatch.model.module,
            workgroup: [0; 3],
            local_id: [0; 3],
            seat: Seat::default(),
            globals: Vec::new(),
            storage_barriers: Cell::new(0),
            workgroup_barriers: Cell::new(0),
            turns: Cell::new(0),
            carried: RefCell::default(),
            state: Cell::new(State::Running),
            operand: RefCell::default(),
            operands: Cell::default(),
        }
    }

    pub(super) async fn run(&self) -> Result<(), Stuck> {
        let function = &self.module.entry_points[0].function;
        let arguments =
            function.arguments.iter().map(|argument| self.input(argument.ty, &argument.binding));
        self.call(function, arguments.collect()).await?;
        self.use_strays();
        self.state.set(State::Ended);
        Ok(())
    }

    fn input(&self, ty: Handle<Type>, binding: &Option<Binding>) -> Value {
        if let TypeInner::Struct { members, .. } = &self.module.types[ty].inner {
            let members = members.iter().map(|member| self.input(member.ty, &member.binding));
            return Value::Composite(members.collect());
        }
        let vector = |components: [u32; 3]| Value::Vector(components.map(Value::U32).into());
        let size = self.dispatch.model.workgroup_size();
        let [x, y, z] = self.local_id;
        let Some(Binding::BuiltIn(built_in)) = binding else { unimplemented!("{binding:?}") };
        match built_in {
            BuiltIn::LocalInvocationId => vector(self.local_id),
            BuiltIn::LocalInvocationIndex => Value::U32((z * size[1] + y) * size[0] + x),
            BuiltIn::WorkGroupId => vector(self.workgroup),
            BuiltIn::NumWorkGroups => vector(self.dispatch.workgroups),
            BuiltIn::GlobalInvocationId => vector(
                [0, 1, 2].map(|axis| self.workgroup[axis] * size[axis] + self.local_id[axis]),
            ),
            BuiltIn::SubgroupSize => Value::U32(self.dispatch.subgroups.size),
            BuiltIn::NumSubgroups => {
                Value::U32(size.iter().product::<u32>().div_ceil(self.dispatch.subgroups.size))
            }
            BuiltIn::SubgroupId => Value::U32(self.seat.subgroup),
            BuiltIn::SubgroupInvocationId => Value::U32(self.seat.lane),
            _ => unimplemented!("{built_in:?}"),
        }
    }

    async fn call(
        &self,
        function: &Function,
        arguments: Vec<Value>,
    ) -> Result<Option<Value>, Stuck> {
        let mut frame = Frame::new(&function.expressions, arguments);
        for (_, local) in function.local_variables.iter() {
            let value = local.init.map(|init| self.get(&frame, init));
            let value = value.unwrap_or_else(|| self.zero(local.ty));
            frame.locals.push(Variable::new(AddressSpace::Function, value));
        }
        match self.block(&mut frame, &function.body).await? {
            Flow::Return(value) => Ok(value),
            _ => Ok(None),
        }
    }

    async fn block(&self, frame: &mut Frame<'_>, block: &Block) -> Result<Flow, Stuck> {
        for (statement, &span) in block.span_iter() {
            // Most statements neither pause nor jump, and a future for each would be slow.
            if self.simple_statement(frame, statement, span) {
                continue;
            }
            match Box::pin(self.statement(frame, statement, span)).await? {
                Flow::Next => {}
                jump => return Ok(jump),
            }
        }
        Ok(Flow::Next)
    }

    /// Runs a statement if it neither pauses nor jumps, and says whether it did.
    fn simple_statement(&self, frame: &mut Frame<'_>, statement: &Statement, span: Span) -> bool {
        match *statement {
            Statement::Emit(ref range) => {
                self.use_strays();
                for expression in range.clone() {
                    frame.set(Some(expression), Some(self.evaluate(frame, expression)));
                    frame.strays[expression.index()] = self.carried.take();
                }
            }
            Statement::Store { pointer, value } => {
                let pointer = self.get(frame, pointer).into_pointer();
                let origin =
                    self.origin(frame.expressions, value).filter(|_| !pointer.is_component());
                let value = self.get(frame, value);
                let constant = origin.map(|origin| {
                    let bits = Vec::from_iter(value.scalars().iter().map(Value::bits));
                    let line = (origin == Origin::Uniform).then(|| span.to_range());
                    BuildHasherDefault::<DefaultHasher>::default().hash_one((bits, line))
                });
                match pointer.is_atomic {
                    true => self.note_access(&pointer, Operation::AtomicStore, Some(&value), span),
                    false => self.note_access(&pointer, Operation::Store { constant }, None, span),
                }
                pointer.store(value);
            }
            Statement::Atomic { pointer, fun, value, result } => {
                let pointer = self.get(frame, pointer).into_pointer();
                let found = self.atomic(frame, &pointer, fun, &self.get(frame, value), span);
                frame.set(result, Some(found));
            }
            _ => return false,
        }
        true
    }

    /// A statement has looked at these values, so no `select` can drop them any more.
    fn use_strays(&self) {
        self.dispatch.used_strays.borrow_mut().extend(self.carried.take());
    }

    /// What makes an expression the same for every invocation, if anything does.
    fn origin(
        &self,
        expressions: &Arena<Expression>,
        expression: Handle<Expression>,
    ) -> Option<Origin> {
        let parts = match expressions[expression] {
            Expression::Literal(_)
            | Expression::Constant(_)
            | Expression::Override(_)
            | Expression::ZeroValue(_) => return Some(Origin::Text),
            Expression::ArrayLength(_) => return Some(Origin::Uniform),
            Expression::GlobalVariable(global) => {
                let space = self.module.global_variables[global].space;
                return (space.access() == StorageAccess::LOAD).then_some(Origin::Uniform);
            }
            Expression::Load { pointer: one }
            | Expression::AccessIndex { base: one, .. }
            | Expression::Splat { value: one, .. }
            | Expression::Swizzle { vector: one, .. }
            | Expression::Unary { expr: one, .. }
            | Expression::As { expr: one, .. }
            | Expression::Bitcast { expr: one, .. } => vec![one],
            Expression::Access { base: left, index: right }
            | Expression::Binary { left, right, .. } => {
                vec![left, right]
            }
            Expression::Select { condition, accept, reject } => vec![condition, accept, reject],
            Expression::Math { arg, arg1, arg2, arg3, .. } => {
                [Some(arg), arg1, arg2, arg3].into_iter().flatten().collect()
            }
            Expression::Compose { ref components, .. } => components.clone(),
            _ => return None,
        };
        parts
            .into_iter()
            .try_fold(Origin::Text, |most, part| Some(most.max(self.origin(expressions, part)?)))
    }

    /// Makes a read-modify-write, and gives its result. A compare-exchange never fails spuriously.
    fn atomic(
        &self,
        frame: &Frame<'_>,
        pointer: &Pointer,
        function: AtomicFunction,
        operand: &Value,
        span: Span,
    ) -> Value {
        let is_used = self.dispatch.model.used_atomics.contains(&span);
        let operation = match function {
            AtomicFunction::Exchange { compare: None } => Operation::Exchange { is_used },
            _ => Operation::Modify { is_used },
        };
        self.note_access(pointer, operation, Some(operand), span);
        let old = pointer.target().clone();
        let AtomicFunction::Exchange { compare: Some(expected) } = function else {
            pointer.store(atomic(function, &old, operand));
            return old;
        };
        let is_exchanged = old.bits() == self.get(frame, expected).bits();
        if is_exchanged {
            pointer.store(operand.clone());
        }
        Value::Composite(vec![old, Value::Bool(is_exchanged)])
    }

    async fn statement(
        &self,
        frame: &mut Frame<'_>,
        statement: &Statement,
        span: Span,
    ) -> Result<Flow, Stuck> {
        match *statement {
            Statement::Block(ref block) => return self.block(frame, block).await,
            Statement::If { condition, ref accept, ref reject } => {
                let taken = if self.get(frame, condition).is_true() { accept } else { reject };
                return self.block(frame, taken).await;
            }
            Statement::Switch { selector, ref cases } => {
                let taken = select_case(cases, self.get(frame, selector).bits());
                match self.block(frame, taken).await? {
                    Flow::Next | Flow::Break => {}
                    jump => return Ok(jump),
                }
            }
            Statement::Loop { ref body, ref continuing, break_if } => loop {
                if self.turns.replace(self.turns.get() + 1) == self.dispatch.most_turns {
                    return Err(Stuck::InLoop);
                }
                match self.block(frame, body).await? {
                    Flow::Next | Flow::Continue => self.block(frame, continuing).await?,
                    Flow::Break => break,
                    jump @ Flow::Return(_) => return Ok(jump),
                };
                if break_if.is_some_and(|condition| self.get(frame, condition).is_true()) {
                    break;
                }
            },
            Statement::Break => return Ok(Flow::Break),
            Statement::Continue => return Ok(Flow::Continue),
            Statement::Return { value } => {
                return Ok(Flow::Return(value.map(|value| self.get(frame, value))));
            }
            Statement::Call { function, ref arguments, result } => {
                let arguments = arguments.iter().map(|&argument| self.get(frame, argument));
                let value =
                    self.call(&self.module.functions[function], arguments.collect()).await?;
                frame.set(result, value);
            }
            Statement::ControlBarrier(barrier) => self.wait(barrier, span).await,
            Statement::WorkGroupUniformLoad { pointer, result } => {
                self.wait(Barrier::WORK_GROUP, span).await;
                frame.set(Some(result), Some(self.load(self.get(frame, pointer), span)));
                self.wait(Barrier::WORK_GROUP, span).await;
            }
            Statement::SubgroupCollectiveOperation {
                op,
                collective_op: CollectiveOperation::Reduce,
                argument,
                result,
            } => {
                let operands = self.gather(self.get(frame, argument), span).await;
                frame.set(Some(result), Some(reduce(op, operands)));
            }
            Statement::SubgroupGather { mode: GatherMode::BroadcastFirst, argument, result } => {
                let operands = self.gather(self.get(frame, argument), span).await;
                frame.set(Some(result), operands.into_iter().next());
            }
            _ => unimplemented!("{statement:?}"),
        }
        Ok(Flow::Next)
    }

    /// Pauses until the dispatch says that it is running again.
    async fn pause(&self, state: State) {
        self.state.set(state);
        std::future::poll_fn(|_| match self.state.get() {
            State::Running => Poll::Ready(()),
            _ => Poll::Pending,
        })
        .await;
    }

    /// The operand of each invocation that takes part in a subgroup operation. It orders no memory.
    async fn gather(&self, operand: Value, span: Span) -> Vec<Value> {
        self.operand.replace(Some(operand));
        self.pause(State::AtSubgroupOperation(span)).await;
        self.operands.take()
    }

    async fn wait(&self, barrier: Barrier, span: Span) {
        self.pause(State::AtBarrier(span)).await;
        match barrier {
            Barrier::STORAGE => self.storage_barriers.update(|count| count + 1),
            Barrier::WORK_GROUP => self.workgroup_barriers.update(|count| count + 1),
            _ => unimplemented!("{barrier:?}"),
        }
    }

    /// No statement computes a constant, an argument or the address of a variable.
    fn get(&self, frame: &Frame<'_>, expression: Handle<Expression>) -> Value {
        self.carried.borrow_mut().extend(&frame.strays[expression.index()]);
        frame.values[expression.index()].clone().unwrap_or_else(|| self.evaluate(frame, expression))
    }

    fn evaluate(&self, frame: &Frame<'_>, expression: Handle<Expression>) -> Value {
        let get = |operand| self.get(frame, operand);
        let span = frame.expressions.get_span(expression);
        match frame.expressions[expression] {
            Expression::Literal(Literal::Bool(value)) => Value::Bool(value),
            Expression::Literal(Literal::U32(value)) => Value::U32(value),
            Expression::Literal(Literal::I32(value)) => Value::I32(value),
            Expression::Literal(Literal::F32(value)) => Value::F32(value),
            Expression::Constant(constant) => self.constant(self.module.constants[constant].init),
            Expression::Override(handle) => self.overridden(handle),
            Expression::ZeroValue(ty) => self.zero(ty),
            Expression::FunctionArgument(position) => frame.arguments[position as usize].clone(),
            Expression::GlobalVariable(global) => {
                Value::Pointer(Pointer::to(&self.globals[global.index()]))
            }
            Expression::LocalVariable(local) => {
                Value::Pointer(Pointer::to(&frame.locals[local.index()]))
            }
            Expression::Load { pointer } => self.load(get(pointer), span),
            Expression::ArrayLength(array) => {
                Value::U32(get(array).into_pointer().target().parts().len() as u32)
            }
            // The bits of a negative index are larger than any length.
            Expression::Access { base, index } => self.index(get(base), get(index).bits(), span),
            Expression::AccessIndex { base, index } => self.index(get(base), index, span),
            Expression::Compose { ty, ref components } => {
                let composite = Value::Composite(components.iter().copied().map(get).collect());
                match self.module.types[ty].inner {
                    TypeInner::Vector { .. } => Value::Vector(composite.scalars()),
                    _ => composite,
                }
            }
            Expression::Splat { size, value } => Value::Vector(vec![get(value); size as usize]),
            Expression::Swizzle { size, vector, pattern } => {
                let vector = get(vector);
                let chosen = pattern[..size as usize].iter();
                Value::Vector(chosen.map(|&axis| vector.parts()[axis as usize].clone()).collect())
            }
            Expression::Unary { op, expr } => componentwise(&[get(expr)], |x| unary(op, &x[0])),
            Expression::Binary { op, left, right } => operate(op, get(left), get(right)),
            Expression::Select { condition, accept, reject } => {
                let operands = [get(condition), get(accept), get(reject)];
                let strays = |operand: Handle<Expression>| &frame.strays[operand.index()][..];
                self.carried.replace(strays(condition).to_vec());
                // Of vectors, it is left open which strays count.
                if let Value::Bool(holds) = operands[0] {
                    let (chosen, other) = if holds { (accept, reject) } else { (reject, accept) };
                    self.carried.borrow_mut().extend(strays(chosen));
                    self.dispatch.dropped_strays.borrow_mut().extend(strays(other));
                }
                componentwise(&operands, |x| x[if x[0].is_true() { 1 } else { 2 }].clone())
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let operands = [Some(arg), arg1, arg2, arg3].into_iter().flatten().map(get);
                apply(fun, &Vec::from_iter(operands))
            }
            Expression::As { expr, target } => {
                componentwise(&[get(expr)], |x| convert(&x[0], target))
            }
            Expression::Bitcast { expr, ty } => {
                let target = self.module.types[ty].inner.scalar().unwrap();
                componentwise(&[get(expr)], |x| Value::from_bits(target, x[0].bits()))
            }
            Expression::Relational { fun: RelationalFunction::All, argument } => {
                Value::Bool(get(argument).parts().iter().all(Value::is_true))
            }
            ref other => unimplemented!("{other:?}"),
        }
    }

    pub(super) fn constant(&self, expression: Handle<Expression>) -> Value {
        self.evaluate(&Frame::new(&self.module.global_expressions, Vec::new()), expression)
    }

    pub(super) fn overridden(&self, handle: Handle<Override>) -> Value {
        let Override { name, ty, init, .. } = &self.module.overrides[handle];
        let mut given = self.dispatch.model.overrides.iter();
        let Some(&(_, value)) = given.find(|(key, _)| Some(*key) == name.as_deref()) else {
            return self.constant(init.unwrap());
        };
        match self.module.types[*ty].inner.scalar().unwrap() {
            Scalar::F32 => Value::F32(value as f32),
            scalar => Value::from_bits(scalar, value as i64 as u32),
        }
    }

    fn zero(&self, ty: Handle<Type>) -> Value {
        Value::from_words(self.module, ty, &[])
    }

    /// An index into a value strays at once. One into memory strays when the pointer is used.
    fn index(&self, base: Value, index: u32, span: Span) -> Value {
        let line = || self.dispatch.model.line(span);
        if let Value::Pointer(pointer) = base {
            return Value::Pointer(pointer.index(index as usize, line));
        }
        let part = base.parts().get(index as usize).unwrap_or_else(|| {
            self.dispatch.strays.borrow_mut().insert(line());
            self.carried.borrow_mut().push(line());
            base.parts().last().unwrap()
        });
        part.clone()
    }

    fn load(&self, pointer: Value, span: Span) -> Value {
        let pointer = pointer.into_pointer();
        let operation = if pointer.is_atomic { Operation::AtomicLoad } else { Operation::Load };
        self.note_access(&pointer, operation, None, span);
        pointer.target().clone()
    }

    fn note_access(
        &self,
        pointer: &Pointer,
        operation: Operation,
        operand: Option<&Value>,
        span: Span,
    ) {
        if pointer.stray_lines.is_empty() && !pointer.variable.can_race() {
            return;
        }
        let line = self.dispatch.model.line(span);
        if !pointer.stray_lines.is_empty() {
            self.dispatch.strays.borrow_mut().extend(pointer.stray_lines.iter().chain([&line]));
            self.carried.borrow_mut().extend(pointer.stray_lines.iter().chain([&line]));
        }
        let barriers = match pointer.variable.space {
            AddressSpace::WorkGroup => self.workgroup_barriers.get(),
            _ => self.storage_barriers.get(),
        };
        let Self { workgroup, local_id, .. } = *self;
        let access = Access { workgroup, local_id, barriers, operation, line };
        pointer.log(access, operand.map(Value::bits));
    }
}

fn select_case(cases: &[SwitchCase], selector: u32) -> &Block {
    let position = |wanted| cases.iter().position(|case| case.value == wanted);
    let selected = position(SwitchValue::U32(selector))
        .or(position(SwitchValue::I32(selector.cast_signed())))
        .or(position(SwitchValue::Default));
    // Of the selectors that share a body, naga gives the body to the last.
    &cases[selected.unwrap()..].iter().find(|case| !case.fall_through).unwrap().body
}
