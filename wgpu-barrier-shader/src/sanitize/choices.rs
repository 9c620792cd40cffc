//! Finds the values that matter only if a `select` chooses them.
//!
//! WGSL has no conditional operator, so `select(0.0, 1.0 / x, x != 0.0)` is how a division is guarded.
//! An operation that has no other use is checked at the `select`, and only where it is chosen.

use std::collections::BTreeMap;

use naga::valid::FunctionInfo;
use naga::{Expression, Function, Module, TypeInner};

use super::code::{Code, Value};
use super::operations::is_componentwise;
use crate::walk::operands;

/// The values that are used only in an arm of a `select`.
pub(super) struct Choices(BTreeMap<Value, Choice>);

#[derive(Clone)]
pub(super) struct Choice {
    /// The outermost `select`. All the conditions are known by then.
    select: Value,
    /// Each condition on the way there, with what it must be.
    guards: Vec<(Value, bool)>,
}

impl Choices {
    pub(super) fn new(module: &Module, function: &Function, info: &FunctionInfo) -> Self {
        let mut choices = BTreeMap::<Value, Choice>::new();
        let has_one_use = |value: &Value| info[*value].ref_count == 1;
        let is_matrix = |value: &Value| {
            matches!(info[*value].ty.inner_with(&module.types), TypeInner::Matrix { .. })
        };
        for (value, expression) in function.expressions.iter().rev() {
            let outer = choices.get(&value).cloned();
            if let Expression::Select { condition, accept, reject } = *expression {
                let outer = outer.unwrap_or(Choice { select: value, guards: Vec::new() });
                for (arm, is_accepted) in [(accept, true), (reject, false)] {
                    if has_one_use(&arm) {
                        let guards = [&outer.guards[..], &[(condition, is_accepted)]].concat();
                        choices.insert(arm, Choice { guards, ..outer });
                    }
                }
            } else if let Some(outer) = outer
                && keeps_components_apart(expression)
                && !operands(expression).iter().any(is_matrix)
            {
                let operands = operands(expression).into_iter().filter(has_one_use);
                choices.extend(operands.map(|operand| (operand, outer.clone())));
            }
        }
        Self(choices)
    }

    pub(super) fn contains(&self, value: Value) -> bool {
        self.0.contains_key(&value)
    }

    /// The values whose fate is settled at `select`.
    pub(super) fn settled_by(&self, select: Value) -> impl Iterator<Item = (Value, &Choice)> {
        let earlier = self.0.range(..select).map(|(&value, choice)| (value, choice));
        earlier.filter(move |(_, choice)| choice.select == select)
    }
}

fn keeps_components_apart(expression: &Expression) -> bool {
    match *expression {
        Expression::Math { fun, .. } => is_componentwise(fun) != Some(false),
        Expression::Binary { .. }
        | Expression::Unary { .. }
        | Expression::As { .. }
        | Expression::Splat { .. } => true,
        _ => false,
    }
}

impl Choice {
    /// The value where it is chosen, and zero elsewhere. It is a float or a vector of floats.
    pub(super) fn mask(&self, code: &mut Code<'_, '_>, value: Value, ty: &TypeInner) -> Value {
        let zero = code.zero(ty.clone());
        self.guards.iter().fold(value, |accept, &(given, is_accepted)| {
            let mut condition = given;
            if !is_accepted {
                condition = code.not(given);
            }
            // A scalar goes into every component.
            if let (TypeInner::Scalar(_), TypeInner::Vector { .. }) = (ty, code.type_of(given)) {
                let fun = naga::RelationalFunction::Any;
                condition = code.add(Expression::Relational { fun, argument: condition });
            }
            code.add(Expression::Select { condition, accept, reject: zero })
        })
    }
}
