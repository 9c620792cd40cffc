//! Works out the expressions that depend on nothing but their operands.
//!
//! Scalars and vectors are computed a component at a time. Whatever is not modelled, such as a
//! sine or a matrix product, gives data whose fingerprint is a hash of the operands.

use std::rc::Rc;

use naga::{
    BinaryOperator as Op, Expression, Handle, MathFunction, RelationalFunction, ScalarKind,
    TypeInner,
};

use super::budget::Budget;
use super::scenario::Scenario;
use super::value::arithmetic::{binary, bitcast, convert, math, select, unary};
use super::value::{Fingerprint, Number, Pointer, Provenance, Value};

/// As much of a type as the finder needs.
#[derive(Clone, Copy)]
pub(super) enum ValueKind {
    Scalar(ScalarKind),
    Vector {
        size: usize,
        kind: ScalarKind,
    },
    Matrix(ScalarKind),
    /// A struct, an array or anything else that is not computed with.
    Aggregate,
}

impl ValueKind {
    pub(super) fn of(ty: &TypeInner) -> Self {
        match *ty {
            TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => Self::Scalar(scalar.kind),
            TypeInner::Vector { size, scalar } => {
                Self::Vector { size: size as usize, kind: scalar.kind }
            }
            TypeInner::Matrix { scalar, .. } => Self::Matrix(scalar.kind),
            _ => Self::Aggregate,
        }
    }

    fn scalar_kind(self) -> Option<ScalarKind> {
        match self {
            Self::Scalar(kind) | Self::Vector { kind, .. } | Self::Matrix(kind) => Some(kind),
            Self::Aggregate => None,
        }
    }
}

/// Computes values within one scenario.
#[derive(Clone, Copy)]
pub(super) struct Calculator<'a> {
    pub(super) scenario: &'a Scenario,
    pub(super) budget: &'a Budget,
}

impl Calculator<'_> {
    /// The value of `expression`, if it only computes. `operand` is asked once for each operand,
    /// in the order in which they are written.
    pub(super) fn compute(
        self,
        expression: &Expression,
        value_kind: ValueKind,
        mut operand: impl FnMut(Handle<Expression>) -> Value,
    ) -> Option<Value> {
        Some(match *expression {
            Expression::Access { base, index } => {
                self.part(&operand(base), operand(index).summary(), value_kind)
            }
            Expression::AccessIndex { base, index } => {
                self.part(&operand(base), Number::from_u32(index), value_kind)
            }
            Expression::Compose { ref components, .. } => {
                compose(components.iter().copied().map(operand), value_kind)
            }
            Expression::Splat { size, value } => {
                Value::composite(vec![operand(value); size as usize])
            }
            Expression::Swizzle { size, vector, pattern } => {
                let vector = operand(vector);
                Value::vector(size as usize, |index| vector.component(pattern[index] as usize))
            }
            Expression::Unary { op, expr } => {
                self.componentwise(&[operand(expr)], value_kind, &|[value, ..]| {
                    Some(unary(op, value))
                })
            }
            Expression::Binary { op, left, right } => {
                self.binary(op, [operand(left), operand(right)], value_kind)
            }
            Expression::Select { condition, accept, reject } => {
                let operands = [operand(condition), operand(accept), operand(reject)];
                self.componentwise(&operands, value_kind, &|[condition, accept, reject]| {
                    Some(select(condition, accept, reject))
                })
            }
            Expression::As { expr, target } => {
                // Samples have 32 bits.
                self.componentwise(&[operand(expr)], value_kind, &|[value, ..]| {
                    (target.width <= 4).then(|| convert(value, target.kind))
                })
            }
            Expression::Bitcast { expr, .. } => {
                self.componentwise(&[operand(expr)], value_kind, &|[value, ..]| {
                    Some(bitcast(value, value_kind.scalar_kind()?))
                })
            }
            Expression::Relational { fun, argument } => {
                self.relational(fun, operand(argument), value_kind)?
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let arguments = [Some(arg), arg1, arg2, arg3].into_iter().flatten();
                self.math(fun, &arguments.map(operand).collect::<Vec<_>>(), value_kind)?
            }
            _ => return None,
        })
    }

    pub(super) fn binary(self, op: Op, operands: [Value; 2], value_kind: ValueKind) -> Value {
        self.componentwise(&operands, value_kind, &|[left, right, _]| Some(binary(op, left, right)))
    }

    fn relational(
        self,
        function: RelationalFunction,
        value: Value,
        value_kind: ValueKind,
    ) -> Option<Value> {
        match (function, &value) {
            (RelationalFunction::All, Value::Composite(vector)) => {
                reduce(Op::And, vector.parts().iter().map(Value::summary))
            }
            (RelationalFunction::Any, Value::Composite(vector)) => {
                reduce(Op::InclusiveOr, vector.parts().iter().map(Value::summary))
            }
            // `all` or `any` of one bool is that bool. `isNan` and `isInf` are not modelled.
            _ => Some(self.componentwise(&[value], value_kind, &|[number, ..]| {
                (number.kind == ScalarKind::Bool).then_some(number)
            })),
        }
    }

    fn math(
        self,
        function: MathFunction,
        operands: &[Value],
        value_kind: ValueKind,
    ) -> Option<Value> {
        if let (MathFunction::Dot, [left @ Value::Composite(vector), right]) = (function, operands)
        {
            let product =
                |index| binary(Op::Multiply, left.component(index), right.component(index));
            return reduce(Op::Add, (0..vector.parts().len()).map(product));
        }
        Some(self.componentwise(operands, value_kind, &|numbers| math(function, numbers)))
    }

    /// Applies `operation` to each component of the operands, of which it gets the first three.
    /// The last is repeated if there are fewer. Where it gives `None`, the result is data.
    fn componentwise(
        self,
        operands: &[Value],
        value_kind: ValueKind,
        operation: &dyn Fn([Number; 3]) -> Option<Number>,
    ) -> Value {
        let component = |index| {
            let first = operands[0].component(index);
            let second = operands.get(1).map_or(first, |operand| operand.component(index));
            let third = operands.get(2).map_or(second, |operand| operand.component(index));
            operation([first, second, third]).map(Value::Number)
        };
        let modelled = match value_kind {
            _ if operands.iter().any(|operand| matches!(operand, Value::Opaque(_))) => None,
            ValueKind::Scalar(_) => component(0),
            ValueKind::Vector { size, .. } => {
                (0..size).map(component).collect::<Option<_>>().map(Value::composite)
            }
            ValueKind::Matrix(_) | ValueKind::Aggregate => None,
        };
        modelled.unwrap_or_else(|| {
            let data = Number::unknown(Provenance::Data, Fingerprint::ONE);
            self.make_up(
                operands.iter().map(Value::summary).fold(data, Number::mixed_with),
                value_kind,
            )
        })
    }

    /// The member, element or component of `base` at `index`, or a pointer to it if `base` is one.
    pub(super) fn part(self, base: &Value, index: Number, value_kind: ValueKind) -> Value {
        match base {
            Value::Pointer(pointer) => {
                self.budget.count_copies(pointer.path.len());
                let mut path = Vec::with_capacity(pointer.path.len() + 1);
                path.extend_from_slice(&pointer.path);
                path.push(index);
                Value::Pointer(Rc::new(Pointer { root: pointer.root, path }))
            }
            Value::Composite(composite) => match composite.parts().get(index.sample as usize) {
                Some(part) if index.is_constant() => part.clone(),
                Some(part) if index.is_position() => {
                    part.map(self.budget, &|number| number.depending_on(index))
                }
                _ => self.make_up(
                    base.summary().mixed_with(index).at_best(Provenance::Data),
                    value_kind,
                ),
            },
            Value::Number(whole) | Value::Opaque(whole) => {
                self.make_up(whole.part_at(index), value_kind)
            }
        }
    }

    /// A value of which nothing is known but that it is a function of `seed`.
    pub(super) fn make_up(self, mut seed: Number, value_kind: ValueKind) -> Value {
        if seed.provenance.is_exact() {
            // The sample that it gets is not the true value.
            seed.provenance = Provenance::Data;
        }
        let sampled = |unknown, kind| self.scenario.sample(Number { kind, ..unknown }, None);
        match value_kind {
            ValueKind::Scalar(kind) => Value::Number(sampled(seed, kind)),
            ValueKind::Vector { size, kind } => Value::vector(size, |index| {
                sampled(seed.part_at(Number::from_u32(index as u32)), kind)
            }),
            ValueKind::Matrix(_) | ValueKind::Aggregate => Value::Opaque(seed),
        }
    }
}

fn compose(components: impl Iterator<Item = Value>, value_kind: ValueKind) -> Value {
    let mut parts = Vec::new();
    for component in components {
        match (component, value_kind) {
            // `vec4(xy, z, w)` has four parts, and not three.
            (Value::Composite(inner), ValueKind::Vector { .. }) => {
                parts.extend_from_slice(inner.parts());
            }
            (part, _) => parts.push(part),
        }
    }
    let whole = Value::composite(parts);
    match value_kind {
        ValueKind::Matrix(_) => Value::Opaque(whole.summary()),
        _ => whole,
    }
}

fn reduce(op: Op, numbers: impl Iterator<Item = Number>) -> Option<Value> {
    numbers.reduce(|left, right| binary(op, left, right)).map(Value::Number)
}
