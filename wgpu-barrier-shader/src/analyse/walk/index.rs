//! Checks each index against its array.

use std::collections::BTreeSet;
use std::rc::Rc;

use naga::{ArraySize, Expression, GlobalVariable, Handle, Span, TypeInner};

use super::value::{Int, Pointer, Root, Value, int};
use super::walker::{Mode, Walk};
use crate::analyse::solve::atoms::{Definition, Level, Sign};
use crate::analyse::solve::fact::Needs;
use crate::analyse::solve::poly::{Atom, Poly};
use crate::analyse::trace::{AxisUse, Check, Miss};
use crate::walk::operands;

/// How many other forms of an index are tried, if its own is not shown to be in bounds.
const MOST_RESTATEMENTS: usize = 2;

impl Walk<'_> {
    /// The value of `base[index]` or of a member, which is the expression `handle`.
    pub(super) fn index(
        &mut self,
        handle: Handle<Expression>,
        base: Handle<Expression>,
        index: &Value,
    ) -> Value {
        let whole = self.value(base);
        let len = self.len_of(base, &whole);
        let is_certain = match (index.number(), &len) {
            (Some(_), None) => true,
            (Some(index), Some(len)) => len.number().is_some_and(|len| (0..len).contains(&index)),
            (None, _) => false,
        };
        let (step, check) = match index.number() {
            Some(number) if is_certain => (number.into(), None),
            _ => {
                let span = self.frame.expressions.get_span(handle);
                let name = self.name_of(base, &whole);
                self.check_index(index, len.as_ref(), &name, span)
            }
        };
        match &whole {
            Value::Pointer(pointer) => {
                let mut pointer = Pointer::clone(pointer);
                pointer.steps.push(step);
                pointer.checks.extend(check);
                Value::Pointer(Rc::new(pointer))
            }
            _ => self.part(&whole, &[step], check.as_slice(), self.type_of(handle)),
        }
    }

    /// How many elements the expression `base` has or points to. A struct has none.
    pub(super) fn len_of(&mut self, base: Handle<Expression>, value: &Value) -> Option<Poly> {
        let types = &self.entry.module.types;
        let ty = match *self.type_of(base) {
            TypeInner::Pointer { base, .. } => &types[base].inner,
            _ => self.type_of(base),
        };
        Some(match *ty {
            TypeInner::Vector { size, .. }
            | TypeInner::ValuePointer { size: Some(size), .. }
            | TypeInner::Matrix { columns: size, .. } => (size as i128).into(),
            TypeInner::Array { size, .. } => match value {
                Value::Pointer(pointer) if let Root::Shared(global) = pointer.root => {
                    self.len_of_array(size, Some(global))
                }
                _ => self.len_of_array(size, None),
            },
            TypeInner::Struct { .. } => return None,
            _ => 0.into(),
        })
    }

    /// The length of an array, which may lie in a binding.
    pub(super) fn len_of_array(
        &mut self,
        size: ArraySize,
        global: Option<Handle<GlobalVariable>>,
    ) -> Poly {
        match size {
            ArraySize::Constant(len) => i128::from(len.get()).into(),
            ArraySize::Pending(constant) => match self.override_value(constant) {
                Value::Int(len) => self.value_of(&len),
                _ => 0.into(),
            },
            ArraySize::Dynamic => global.map_or(0.into(), |global| self.array_length(global)),
        }
    }

    pub(super) fn name_of(&self, mut expression: Handle<Expression>, value: &Value) -> String {
        let module = self.entry.module;
        while let Expression::Access { base, .. }
        | Expression::AccessIndex { base, .. }
        | Expression::Load { pointer: base } = self.frame.expressions[expression]
        {
            expression = base;
        }
        let function = self.frame.function;
        let name = match (&self.frame.expressions[expression], value) {
            (_, Value::Pointer(pointer)) if let Root::Shared(global) = pointer.root => {
                module.global_variables[global].name.as_ref()
            }
            (&Expression::GlobalVariable(global), _) => {
                module.global_variables[global].name.as_ref()
            }
            (&Expression::Constant(constant), _) => module.constants[constant].name.as_ref(),
            (&Expression::LocalVariable(local), _) => function.local_variables[local].name.as_ref(),
            _ => function.named_expressions.get(&expression),
        };
        name.map_or_else(|| "this array".into(), |name| format!("`{name}`"))
    }

    /// Checks that `0 <= index < len`. Gives the index, and the check's position in the trace.
    pub(super) fn check_index(
        &mut self,
        index: &Value,
        len: Option<&Poly>,
        name: &str,
        span: Span,
    ) -> (Poly, Option<usize>) {
        self.note_axes(index, AxisUse::Used);
        let level = index.level(&self.solver.atoms);
        let (index, len) = match (index, len) {
            (Value::Int(index), Some(len)) => (index.clone(), len.clone()),
            _ => match self.unknown_like(&int(0, Sign::Unsigned), level) {
                Value::Int(index) => (index, 0.into()),
                _ => unreachable!("it is like an integer"),
            },
        };
        // A polynomial that is in bounds has not wrapped, so that need not be shown apart.
        let is_wrapped =
            index.poly.number().is_some() || self.known_exactness(&index) == Some(None);
        let mut step = if is_wrapped { self.value_of(&index) } else { index.poly.clone() };
        let outcome = match self.mode {
            Mode::Trying => return (step, None),
            Mode::Running { .. } => match (step.number(), len.number()) {
                (Some(index), Some(len))
                    if len > 0
                        && !(0..len).contains(&index)
                        && self.is_certain()
                        && !self.may_go_unused(span) =>
                {
                    Err(Miss::Seen { index, len })
                }
                _ => return (step, None),
            },
            Mode::Proving => self.in_bounds(&step, &len).or_else(|miss| {
                let mut others =
                    self.as_compared(&index).into_iter().filter(|other| *other != step);
                let (other, needs) = others
                    .find_map(|other| self.in_bounds(&other, &len).ok().map(|needs| (other, needs)))
                    .ok_or(miss)?;
                step = other;
                Ok(needs)
            }),
        };
        self.trace.may_wrap |= !self.solver.atoms.is_plain(&step);
        self.trace.checks.push(Check {
            span,
            name: name.into(),
            has_fixed_len: len.number().is_some(),
            is_exact: index.sign.range().contains(self.solver.atoms.range(&step)),
            outcome,
        });
        (step, Some(self.trace.checks.len() - 1))
    }

    /// Other polynomials for an integer, in terms of the wrapped values that guards have compared.
    /// In `if n + 1u < len { x[row * len + n + 1u] }`, it is the wrapped `n + 1u` that is known to
    /// be small.
    fn as_compared(&mut self, index: &Int) -> Vec<Poly> {
        if self.solver.atoms.level(&index.poly) == Level::Host {
            return vec![self.comparable(index).poly];
        }
        let atoms = &self.solver.atoms;
        let guards = self.state.path.guards();
        let compared = BTreeSet::from_iter(guards.flat_map(|guard| &guard.atoms));
        let restated = |&wrapped: &Atom| {
            let Definition::Wrapped(value, _) = &atoms[wrapped].definition else { return None };
            let lead = value
                .atoms()
                .find(|&atom| !atoms.is_host(atom) && value.coefficient_of(atom) == 1.into())?;
            let restated =
                &index.poly + index.poly.coefficient_of(lead) * (Poly::from(wrapped) - value);
            (index.poly.has(lead) && !restated.is_lost()).then_some(restated)
        };
        compared.into_iter().rev().filter_map(restated).take(MOST_RESTATEMENTS).collect()
    }

    /// Whether this lies in an arm of a `select`, as in `select(0.0, x[i - 1u], i > 0u)`.
    fn may_go_unused(&self, span: Span) -> bool {
        let expressions = self.frame.expressions;
        let mut in_an_arm = vec![false; expressions.len()];
        for (handle, expression) in expressions.iter().rev() {
            let within = match *expression {
                Expression::Select { accept, reject, .. } if !in_an_arm[handle.index()] => {
                    vec![accept, reject]
                }
                _ if !in_an_arm[handle.index()] => continue,
                _ if expressions.get_span(handle) == span => return true,
                Expression::Load { pointer } => vec![pointer],
                _ => operands(expression),
            };
            within.into_iter().for_each(|operand| in_an_arm[operand.index()] = true);
        }
        false
    }

    fn in_bounds(&mut self, index: &Poly, len: &Poly) -> Result<Needs, Miss> {
        let below_len = self.shows(&(len - 1 - index)).ok_or(Miss::MayPassTheEnd)?;
        Ok(self.shows(index).ok_or(Miss::MayBeNegative)?.and(&below_len))
    }
}
