//! The state of one invocation: evaluates its expressions, and carries out its loads and stores.

use naga::valid::FunctionInfo;
use naga::{AddressSpace, AtomicFunction, Barrier, Expression, Function, Handle, Span};

use super::effects::Effects;
use super::guards::Guards;
use super::recorder::{Recorder, Request};
use crate::find::compute::{Calculator, ValueKind};
use crate::find::constants::Constants;
use crate::find::hints::Hints;
use crate::find::sizes::Sizes;
use crate::find::subject::Subject;
use crate::find::value::arithmetic::binary;
use crate::find::value::{Fingerprint, Number, Pointer, Provenance, Root, Value};

/// One call of a function.
pub(super) struct Frame<'a> {
    pub(super) function: &'a Function,
    info: &'a FunctionInfo,
    arguments: Vec<Value>,
    /// The latest value of each expression, by its index.
    values: Vec<Option<Value>>,
    /// Where this call's locals start among the invocation's variables.
    first_local: usize,
    pub(super) result: Option<Value>,
}

impl Frame<'_> {
    pub(super) fn set(&mut self, expression: Handle<Expression>, value: Option<Value>) {
        self.values[expression.index()] = value;
    }
}

/// The expressions that pick a texel.
#[derive(Clone, Copy)]
pub(super) struct Texel {
    pub(super) image: Handle<Expression>,
    pub(super) coordinate: Handle<Expression>,
    pub(super) layer: Option<Handle<Expression>>,
}

pub(super) struct Machine<'a> {
    subject: Subject<'a>,
    constants: Constants<'a>,
    /// The invocation's own variables: an entry for each global, of which only the private ones
    /// are used, and then the locals of each call in progress.
    variables: Vec<Value>,
    pub(super) calculator: Calculator<'a>,
    pub(super) guards: Guards,
    pub(super) recorder: Recorder<'a>,
    pub(super) hints: &'a mut Hints,
}

impl<'a> Machine<'a> {
    pub(super) fn new(
        subject: Subject<'a>,
        sizes: &'a Sizes,
        calculator: Calculator<'a>,
        recorder: Recorder<'a>,
        hints: &'a mut Hints,
    ) -> Self {
        let mut constants = Constants::new(subject, calculator, &sizes.overrides);
        let globals = subject.module.global_variables.iter();
        let variables = globals
            .map(|(_, global)| match (global.space, global.init) {
                (AddressSpace::Private, Some(init)) => constants.value(init),
                (AddressSpace::Private, None) => constants.zero(global.ty),
                _ => Value::Number(Number::ZERO),
            })
            .collect();
        let guards = Guards::default();
        Self { subject, constants, variables, calculator, guards, recorder, hints }
    }

    /// Starts a call, and makes its locals.
    pub(super) fn enter(
        &mut self,
        function: &'a Function,
        info: &'a FunctionInfo,
        arguments: Vec<Value>,
    ) -> Frame<'a> {
        let budget = self.calculator.budget;
        budget.count_copies(function.expressions.len());
        budget.count_changes(arguments.len() + function.local_variables.len());
        let values = vec![None; function.expressions.len()];
        let first_local = self.variables.len();
        let mut frame = Frame { function, info, arguments, values, first_local, result: None };
        for (_, local) in function.local_variables.iter() {
            let value = match local.init {
                Some(init) => self.value(&mut frame, init),
                None => self.constants.zero(local.ty),
            };
            self.variables.push(value);
        }
        frame
    }

    /// Ends a call, and gives what it returned.
    pub(super) fn leave(&mut self, frame: Frame<'a>) -> Option<Value> {
        self.variables.truncate(frame.first_local);
        frame.result
    }

    /// Evaluates an expression at the point where the shader computes it.
    pub(super) fn emit(&mut self, frame: &mut Frame<'a>, handle: Handle<Expression>) {
        frame.values[handle.index()] = Some(self.evaluate(frame, handle));
    }

    /// The value of an expression that has been emitted, or that needs no emitting.
    pub(super) fn value(&mut self, frame: &mut Frame<'a>, handle: Handle<Expression>) -> Value {
        if let Some(known) = &frame.values[handle.index()] {
            return known.clone();
        }
        let value = self.evaluate(frame, handle);
        frame.values[handle.index()] = Some(value.clone());
        value
    }

    fn evaluate(&mut self, frame: &mut Frame<'a>, handle: Handle<Expression>) -> Value {
        let calculator = self.calculator;
        calculator.budget.count_step();
        let function = frame.function;
        let expression = &function.expressions[handle];
        match *expression {
            Expression::FunctionArgument(index) => frame.arguments[index as usize].clone(),
            Expression::LocalVariable(local) => {
                Value::pointer_to(Root::Own(frame.first_local + local.index()))
            }
            Expression::GlobalVariable(global) => {
                Value::pointer_to(match self.subject.module.global_variables[global].space {
                    AddressSpace::Private => Root::Own(global.index()),
                    _ => Root::Shared(global),
                })
            }
            Expression::Load { pointer } => self.load(frame, pointer, handle),
            Expression::ImageLoad { image, coordinate, array_index: layer, .. } => {
                let texel = self.texel(frame, Texel { image, coordinate, layer });
                let span = function.expressions.get_span(handle);
                let loaded = texel.and_then(|texel| self.load_shared(&texel, false, span));
                calculator.make_up(loaded.unwrap_or(Number::LOST), self.kind_of(frame, handle))
            }
            Expression::ImageSample { coordinate, .. } => {
                let coordinate = self.value(frame, coordinate).summary();
                let colour = unmodelled(handle, Provenance::Data).mixed_with(coordinate);
                calculator.make_up(colour, self.kind_of(frame, handle))
            }
            Expression::ArrayLength(resource) | Expression::ImageQuery { image: resource, .. } => {
                let fingerprint = match self.root(frame, resource) {
                    Some(Root::Shared(variable)) => Fingerprint::of_length(variable),
                    _ => Fingerprint::ZERO,
                };
                let length = Number::unknown(Provenance::Parameter, fingerprint);
                calculator.make_up(length, self.kind_of(frame, handle))
            }
            Expression::Binary { op, left, right } => {
                match [self.value(frame, left), self.value(frame, right)] {
                    [Value::Number(left), Value::Number(right)] => {
                        self.hints.note_operation(op, &left, &right);
                        Value::Number(binary(op, left, right))
                    }
                    operands => calculator.binary(op, operands, self.kind_of(frame, handle)),
                }
            }
            _ => {
                if let Some(leaf) = self.constants.leaf(expression) {
                    return leaf;
                }
                if let Expression::Compose { components, .. } = expression {
                    calculator.budget.count_changes(components.len());
                }
                let value_kind = self.kind_of(frame, handle);
                let computed = calculator
                    .compute(expression, value_kind, |operand| self.value(frame, operand));
                // What is left is the result of an atomic, a subgroup operation or the like.
                computed.unwrap_or_else(|| {
                    calculator.make_up(unmodelled(handle, Provenance::Arbitrated), value_kind)
                })
            }
        }
    }

    /// Loads from `source`. `result` is the expression that stands for what is loaded.
    pub(super) fn load(
        &mut self,
        frame: &mut Frame<'a>,
        source: Handle<Expression>,
        result: Handle<Expression>,
    ) -> Value {
        let value_kind = self.kind_of(frame, result);
        let Value::Pointer(pointer) = self.value(frame, source) else {
            return self.calculator.make_up(Number::LOST, value_kind);
        };
        if let Root::Own(variable) = pointer.root {
            return self.load_own(variable, &pointer.path, value_kind);
        }
        let span = frame.function.expressions.get_span(result);
        let loaded = self.load_shared(&pointer, self.is_atomic(frame, source), span);
        self.calculator.make_up(loaded.unwrap_or(Number::LOST), value_kind)
    }

    fn load_shared(&mut self, pointer: &Pointer, is_atomic: bool, span: Span) -> Option<Number> {
        let request = self.request(pointer, is_atomic, span)?;
        Some(self.recorder.load(&request))
    }

    fn load_own(&self, variable: usize, path: &[Number], value_kind: ValueKind) -> Value {
        let mut value = self.variables[variable].clone();
        if let Some((&last, leading)) = path.split_last() {
            for &index in leading {
                value = self.calculator.part(&value, index, ValueKind::Aggregate);
            }
            value = self.calculator.part(&value, last, value_kind);
        }
        value
    }

    pub(super) fn store(
        &mut self,
        frame: &mut Frame<'a>,
        destination: Handle<Expression>,
        value: Handle<Expression>,
        span: Span,
    ) {
        let pointer = self.value(frame, destination);
        let value = self.value(frame, value);
        let Value::Pointer(pointer) = pointer else { return };
        if let Root::Own(variable) = pointer.root {
            self.variables[variable].store(self.calculator.budget, &pointer.path, value);
        } else if let Some(request) =
            self.request(&pointer, self.is_atomic(frame, destination), span)
        {
            self.recorder.store(&request, value.summary());
        }
    }

    pub(super) fn store_texel(
        &mut self,
        frame: &mut Frame<'a>,
        texel: Texel,
        value: Handle<Expression>,
        span: Span,
    ) {
        let texel = self.texel(frame, texel);
        let value = self.value(frame, value);
        if let Some(texel) = texel
            && let Some(request) = self.request(&texel, false, span)
        {
            self.recorder.store(&request, value.summary());
        }
    }

    /// An atomic read-modify-write. Its result is made up when it is first used.
    pub(super) fn modify(
        &mut self,
        frame: &mut Frame<'a>,
        destination: Handle<Expression>,
        function: AtomicFunction,
        operand: Handle<Expression>,
        span: Span,
    ) {
        let Value::Pointer(pointer) = self.value(frame, destination) else { return };
        let Some(request) = self.request(&pointer, true, span) else { return };
        if matches!(function, AtomicFunction::Add | AtomicFunction::Subtract) {
            let addend = self.value(frame, operand).summary();
            self.recorder.note_addend(&request, addend);
        }
        self.recorder.modify(&request, function);
    }

    pub(super) fn barrier(&mut self, kind: Barrier, span: Span) {
        self.recorder.barrier(kind, self.guards.conditions(), span);
    }

    /// Applies `change` to every variable that a statement with these effects may have assigned.
    pub(super) fn change_assigned(
        &mut self,
        frame: &mut Frame<'a>,
        effects: &Effects,
        change: impl Fn(Number) -> Number,
    ) {
        let budget = self.calculator.budget;
        budget.count_changes(effects.assigned.len());
        for &assigned in &effects.assigned {
            if let Some(Root::Own(variable)) = self.root(frame, assigned) {
                self.variables[variable] = self.variables[variable].map(budget, &change);
            }
        }
        if effects.assigns_private {
            let globals = self.subject.module.global_variables.len();
            budget.count_changes(globals);
            for variable in &mut self.variables[..globals] {
                *variable = variable.map(budget, &change);
            }
        }
    }

    /// A pointer to a texel, as if the texture were an array.
    fn texel(&mut self, frame: &mut Frame<'a>, texel: Texel) -> Option<Pointer> {
        let root = self.root(frame, texel.image);
        let mut path = vec![self.value(frame, texel.coordinate).summary()];
        path.extend(texel.layer.map(|layer| self.value(frame, layer).summary()));
        Some(Pointer { root: root?, path })
    }

    /// `None` unless `pointer` leads into shared memory.
    fn request<'p>(
        &self,
        pointer: &'p Pointer,
        is_atomic: bool,
        span: Span,
    ) -> Option<Request<'p>> {
        let Root::Shared(variable) = pointer.root else { return None };
        self.calculator.budget.count_changes(pointer.path.len());
        let conditions = self.guards.conditions();
        Some(Request { variable, path: &pointer.path, is_atomic, conditions, span })
    }

    fn root(&mut self, frame: &mut Frame<'a>, pointer: Handle<Expression>) -> Option<Root> {
        match self.value(frame, pointer) {
            Value::Pointer(pointer) => Some(pointer.root),
            _ => None,
        }
    }

    fn kind_of(&self, frame: &Frame<'a>, expression: Handle<Expression>) -> ValueKind {
        ValueKind::of(frame.info[expression].ty.inner_with(&self.subject.module.types))
    }

    fn is_atomic(&self, frame: &Frame<'a>, pointer: Handle<Expression>) -> bool {
        let types = &self.subject.module.types;
        frame.info[pointer].ty.inner_with(types).is_atomic_pointer(types)
    }
}

/// Stands for the result of an expression that the finder does not work out.
fn unmodelled(expression: Handle<Expression>, provenance: Provenance) -> Number {
    Number::unknown(
        provenance,
        Fingerprint::of_expression(expression.index()).salted(provenance as u64),
    )
}
