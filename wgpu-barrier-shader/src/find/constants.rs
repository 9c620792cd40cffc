//! The values that are the same all through a run: literals, constants, overrides and zeros.
//!
//! Each is worked out when it is first needed, and kept.

use std::collections::BTreeMap;

use naga::{ArraySize, Expression, Handle, Literal, Module, Override, ScalarKind, Type, TypeInner};

use super::compute::{Calculator, ValueKind};
use super::subject::Subject;
use super::value::{Fingerprint, Number, Provenance, Value};
use crate::walk::operands;

/// A zeroed array of more elements than this is opaque.
const MAX_FOLLOWED_ELEMENTS: u32 = 16;
/// A zeroed struct of more bytes than this is opaque.
const MAX_FOLLOWED_BYTES: u32 = 1024;

/// The overrides that are taken to have one value. Any other is a parameter.
pub(super) type FixedOverrides = BTreeMap<Handle<Override>, Fixed>;

/// The value that an override is taken to have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fixed {
    Default,
    Guess(u32),
}

pub(super) struct Constants<'a> {
    subject: Subject<'a>,
    calculator: Calculator<'a>,
    fixed: &'a FixedOverrides,
    /// By the index of the module's expression.
    values: Vec<Option<Value>>,
    /// By the index of the type.
    zeros: Vec<Option<Value>>,
}

impl<'a> Constants<'a> {
    pub(super) fn new(
        subject: Subject<'a>,
        calculator: Calculator<'a>,
        fixed: &'a FixedOverrides,
    ) -> Self {
        let values = vec![None; subject.module.global_expressions.len()];
        let zeros = vec![None; subject.module.types.len()];
        Self { subject, calculator, fixed, values, zeros }
    }

    /// The value of `expression`, if it is a literal, a zero or the name of a constant or override.
    pub(super) fn leaf(&mut self, expression: &Expression) -> Option<Value> {
        Some(match *expression {
            Expression::Literal(literal) => Value::Number(literal_number(literal)),
            Expression::Constant(handle) => self.value(self.subject.module.constants[handle].init),
            Expression::Override(handle) => Value::Number(self.override_number(handle)),
            Expression::ZeroValue(ty) => self.zero(ty),
            _ => return None,
        })
    }

    /// The value of one of the module's own expressions.
    pub(super) fn value(&mut self, handle: Handle<Expression>) -> Value {
        if let Some(known) = &self.values[handle.index()] {
            return known.clone();
        }
        // A chain of overrides is as long as the shader likes, so it is not followed by recursion.
        let mut pending = vec![handle];
        while let Some(&next) = pending.last() {
            if self.values[next.index()].is_some() {
                pending.pop();
                continue;
            }
            let mut missing = dependencies(self.subject.module, next);
            missing.retain(|dependency| self.values[dependency.index()].is_none());
            if missing.is_empty() {
                self.values[next.index()] = Some(self.evaluate(next));
            }
            pending.append(&mut missing);
        }
        self.value(handle)
    }

    /// Works out an expression whose dependencies are all known.
    fn evaluate(&mut self, handle: Handle<Expression>) -> Value {
        let module = self.subject.module;
        let expression = &module.global_expressions[handle];
        if let Some(leaf) = self.leaf(expression) {
            return leaf;
        }
        let value_kind = ValueKind::of(self.subject.info[handle].inner_with(&module.types));
        let calculator = self.calculator;
        calculator
            .compute(expression, value_kind, |operand| self.value(operand))
            .unwrap_or(Value::LOST)
    }

    pub(super) fn override_number(&mut self, handle: Handle<Override>) -> Number {
        let module = self.subject.module;
        let declaration = &module.overrides[handle];
        let kind = module.types[declaration.ty].inner.scalar_kind().unwrap_or(ScalarKind::Uint);
        let default = declaration.init.map(|init| self.value(init).summary());
        // An override such as `AREA = WIDTH * HEIGHT` is a formula, which the host does not set.
        let is_formula = declaration
            .init
            .is_some_and(|init| !matches!(module.global_expressions[init], Expression::Literal(_)));

        match (self.fixed.get(&handle), default) {
            (Some(&Fixed::Guess(guess)), _) => Number::exact(kind, guess.into()),
            (Some(Fixed::Default), Some(default)) => default,
            (_, Some(default)) if is_formula => default,
            _ => {
                let unknown =
                    Number::unknown(Provenance::Parameter, Fingerprint::of_override(handle));
                // A default of 0 is more often a placeholder than a size.
                let default = default.filter(|number| number.is_true() || kind == ScalarKind::Bool);
                let sample = default.map(|number| number.sample);
                self.calculator.scenario.sample(Number { kind, ..unknown }, sample)
            }
        }
    }

    /// What a variable of type `ty` holds before it is assigned.
    pub(super) fn zero(&mut self, ty: Handle<Type>) -> Value {
        if let Some(known) = &self.zeros[ty.index()] {
            return known.clone();
        }
        let types = &self.subject.module.types;
        let is_scalar_or_vector = |ty: Handle<Type>| {
            matches!(types[ty].inner, TypeInner::Scalar(_) | TypeInner::Vector { .. })
        };
        let zero = match types[ty].inner {
            TypeInner::Scalar(scalar) => Value::Number(Number::exact(scalar.kind, 0.0)),
            TypeInner::Vector { size, scalar } => {
                Value::vector(size as usize, |_| Number::exact(scalar.kind, 0.0))
            }
            TypeInner::Struct { ref members, span: bytes } if bytes <= MAX_FOLLOWED_BYTES => {
                Value::composite(members.iter().map(|member| self.zero(member.ty)).collect())
            }
            TypeInner::Array { base, size: ArraySize::Constant(length), .. }
                if length.get() <= MAX_FOLLOWED_ELEMENTS && is_scalar_or_vector(base) =>
            {
                Value::composite(vec![self.zero(base); length.get() as usize])
            }
            _ => Value::Opaque(Number::DATA),
        };
        self.zeros[ty.index()] = Some(zero.clone());
        zero
    }
}

/// The module's expressions that one of them is directly computed from.
pub(super) fn dependencies(module: &Module, handle: Handle<Expression>) -> Vec<Handle<Expression>> {
    match module.global_expressions[handle] {
        Expression::Constant(constant) => vec![module.constants[constant].init],
        Expression::Override(handle) => Vec::from_iter(module.overrides[handle].init),
        ref other => operands(other),
    }
}

fn literal_number(literal: Literal) -> Number {
    match literal {
        Literal::U32(value) => Number::from_u32(value),
        Literal::I32(value) => Number::exact(ScalarKind::Sint, value.into()),
        Literal::AbstractInt(value) => Number::exact(ScalarKind::Sint, value as f64),
        Literal::Bool(value) => Number::exact(ScalarKind::Bool, value.into()),
        Literal::F16(value) => Number::exact(ScalarKind::Float, value.into()),
        Literal::F32(value) => Number::exact(ScalarKind::Float, value.into()),
        Literal::F64(value) | Literal::AbstractFloat(value) => {
            Number::exact(ScalarKind::Float, value)
        }
        // Samples wrap at 32 bits, which would be wrong for these.
        Literal::U16(_) | Literal::I16(_) | Literal::U64(_) | Literal::I64(_) => Number::LOST,
    }
}
