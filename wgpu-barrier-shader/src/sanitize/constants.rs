//! Finds the stores that put the same value there, whichever invocation makes them.

use std::collections::BTreeSet;

use naga::valid::FunctionInfo;
use naga::{AddressSpace, Arena, Expression, Function, Literal, Module, StorageAccess, TypeInner};

use super::program::{Owner, Value};
use crate::walk::operands;

/// Two stores with equal ones store the same.
#[derive(Clone, PartialEq)]
pub(super) enum Constant {
    Zero,
    Scalars(Vec<Option<Literal>>),
    /// It is worked out here from uniforms, lengths and buffers that are only read.
    Uniform(Owner, Value),
}

/// The values of one function that are the same throughout a dispatch.
pub(super) struct Constants<'a> {
    module: &'a Module,
    owner: Owner,
    function: &'a Function,
    info: &'a FunctionInfo,
    fixed: BTreeSet<Value>,
}

impl<'a> Constants<'a> {
    pub(super) fn new(
        module: &'a Module,
        owner: Owner,
        function: &'a Function,
        info: &'a FunctionInfo,
    ) -> Self {
        let mut fixed = BTreeSet::new();
        for (value, expression) in function.expressions.iter() {
            let is_fixed = match *expression {
                Expression::Literal(_)
                | Expression::Constant(_)
                | Expression::ZeroValue(_)
                | Expression::ArrayLength(_) => true,
                Expression::GlobalVariable(global) => matches!(
                    module.global_variables[global].space,
                    AddressSpace::Uniform
                        | AddressSpace::Immediate
                        | AddressSpace::Storage { access: StorageAccess::LOAD }
                ),
                Expression::Load { pointer } => fixed.contains(&pointer),
                _ => {
                    let operands = operands(expression);
                    !operands.is_empty() && operands.iter().all(|operand| fixed.contains(operand))
                }
            };
            fixed.extend(is_fixed.then_some(value));
        }
        Self { module, owner, function, info, fixed }
    }

    pub(super) fn of(&self, value: Value) -> Option<Constant> {
        match self.scalars(&self.function.expressions, value) {
            _ if matches!(self.function.expressions[value], Expression::ZeroValue(_)) => {
                Some(Constant::Zero)
            }
            Some(scalars) if scalars.iter().all(Option::is_none) => Some(Constant::Zero),
            Some(scalars) => Some(Constant::Scalars(scalars)),
            None => self.fixed.contains(&value).then_some(Constant::Uniform(self.owner, value)),
        }
    }

    /// Whether a pointer leads to one component of a vector. A store there may touch the others.
    pub(super) fn is_component(&self, pointer: Value) -> bool {
        let ty = self.info[pointer].ty.inner_with(&self.module.types);
        matches!(ty, TypeInner::ValuePointer { size: None, .. })
    }

    /// A part that is zero has `None`.
    fn scalars(&self, arena: &Arena<Expression>, value: Value) -> Option<Vec<Option<Literal>>> {
        Some(match arena[value] {
            Expression::Literal(literal) => {
                // The text tells 0.0 from -0.0.
                let zero = Literal::zero(literal.scalar());
                vec![
                    Some(literal)
                        .filter(|given| format!("{:?}", Some(given)) != format!("{zero:?}")),
                ]
            }
            Expression::ZeroValue(ty) => match self.module.types[ty].inner {
                TypeInner::Vector { size, .. } => vec![None; size as usize],
                TypeInner::Scalar(_) => vec![None],
                _ => return None,
            },
            Expression::Constant(constant) => {
                self.scalars(&self.module.global_expressions, self.module.constants[constant].init)?
            }
            Expression::Splat { size, value } => self.scalars(arena, value)?.repeat(size as usize),
            Expression::Compose { ref components, .. } => {
                let parts = components.iter().map(|&part| self.scalars(arena, part));
                parts.collect::<Option<Vec<_>>>()?.concat()
            }
            _ => return None,
        })
    }
}
