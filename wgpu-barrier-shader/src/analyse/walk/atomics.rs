//! Atomic operations, and which of them can undo another.

use naga::{AtomicFunction, Expression, Handle, Span};

use super::value::{Root, Value};
use super::walker::Walk;
use crate::analyse::solve::atoms::{Definition, Level, Scope, Sign};
use crate::analyse::solve::poly::Poly;
use crate::analyse::trace::Kind;

impl Walk<'_> {
    /// Notes a read-modify-write, and gives its result any value.
    pub(super) fn atomic(
        &mut self,
        pointer: Handle<Expression>,
        function: AtomicFunction,
        operand: Handle<Expression>,
        result: Option<Handle<Expression>>,
        span: Span,
    ) {
        let pointer = self.pointer(pointer);
        let Root::Shared(global) = pointer.root else { return };
        let operand = self.value(operand);
        let is_used = result.is_some_and(|result| self.is_used(result));
        let (kind, value) = match function {
            AtomicFunction::Exchange { compare: None } => {
                let kind = if is_used { Kind::AtomicExchange } else { Kind::AtomicStore };
                (kind, self.constant_for_all(&operand))
            }
            // In a run, what is added may be 0 only for this invocation.
            AtomicFunction::Add | AtomicFunction::InclusiveOr
                if is_used && operand.number() == Some(0) && !self.is_running() =>
            {
                (Kind::AtomicLoad, None)
            }
            AtomicFunction::Add => (Kind::AtomicUpdate, self.addend(&operand)),
            AtomicFunction::InclusiveOr if operand.number() == Some(0) => {
                (Kind::AtomicUpdate, Some(0.into()))
            }
            _ => (Kind::AtomicUpdate, None),
        };
        // A second exchange may put back what the first took out, as a store does after a load.
        let is_first_exchange = kind == Kind::AtomicExchange
            && self.trace.exchanged_atomics.insert(global)
            && self.scopes.is_empty();
        if is_used && !is_first_exchange {
            self.trace.loaded_atomics.insert(global);
        }
        if matches!(function, AtomicFunction::Add | AtomicFunction::Subtract) {
            self.trace.summed_atomics.insert(global);
            if let Value::Int(int) = &operand
                && let Some(bits) = int.poly.atom()
                && self.solver.atoms[bits].definition == Definition::FloatBits
            {
                self.trace.float_bits_adds.push((global, span));
            }
        }

        let earlier = self.trace.accesses.len();
        self.touch(&pointer, kind, value, span);
        let Some(result) = result else { return };
        let found = self.unknown(self.type_of(result), Level::Invocation);
        if let (Some(access), Value::Int(found)) = (self.trace.accesses.get_mut(earlier), &found) {
            access.result = Some(found.poly.clone());
        }
        self.frame.values.insert(result, found);
    }

    /// The value, if every invocation has the same in every iteration. To store a flag loses nothing.
    pub(super) fn constant_for_all(&self, value: &Value) -> Option<Poly> {
        let Value::Int(int) = value else { return None };
        let atoms = &self.solver.atoms;
        let is_constant =
            atoms.level(&int.poly) <= Level::Dispatch && atoms.scope(&int.poly) == Scope::default();
        is_constant.then(|| int.poly.clone())
    }

    /// What is added, if that is never negative.
    fn addend(&self, value: &Value) -> Option<Poly> {
        let Value::Int(int) = value else { return None };
        Sign::Unsigned
            .range()
            .contains(self.solver.atoms.range(&int.poly))
            .then(|| int.poly.clone())
    }
}
