//! The most that an entry point can do to each resource, on any path. Tokens are checked against
//! this, so unlike the race finder it must miss nothing.

use std::collections::{BTreeMap, BTreeSet};

use naga::{
    AtomicFunction, Expression, Function, GlobalVariable, Handle, ScalarKind, Span, Statement,
};

use super::{EntryPoint, pointer_root, visit_statements};

type Global = Handle<GlobalVariable>;

#[derive(Clone, Copy)]
pub enum Usage {
    Reads(Span),
    /// One commutative operation, by the name of its marker type, with every result ignored.
    Atomic(&'static str, Span),
    /// What makes it more than either.
    Writes(&'static str, Span),
}

impl Usage {
    fn join(self, next: Self) -> Self {
        match (self, next) {
            (Self::Writes(..), _) | (Self::Reads(_), Self::Reads(_)) => self,
            (_, Self::Writes(..)) => next,
            (Self::Atomic(first, _), Self::Atomic(second, _)) if first == second => self,
            (Self::Atomic(..), Self::Atomic(_, span)) => {
                Self::Writes("applies a second kind of atomic operation", span)
            }
            (Self::Reads(span), _) | (_, Self::Reads(span)) => {
                Self::Writes("both changes it and reads it", span)
            }
        }
    }
}

/// A global that is missing is at most read.
pub fn usages(shader: &EntryPoint) -> BTreeMap<Global, Usage> {
    let mut found = BTreeMap::<Global, Usage>::new();
    // A function is visited once for each set of globals that its pointer arguments can name.
    let mut pending = vec![(&shader.ir().function, shader.function_info(), Vec::new())];
    let mut seen = BTreeSet::new();
    while let Some((function, info, arguments)) = pending.pop() {
        let global = |pointer| global_of(function, &arguments, pointer);
        let mut note = |pointer, usage: Usage| {
            if let Some(global) = global(pointer) {
                found.entry(global).and_modify(|known| *known = known.join(usage)).or_insert(usage);
            }
        };
        for (handle, expression) in function.expressions.iter() {
            match *expression {
                Expression::Load { pointer }
                | Expression::CooperativeLoad {
                    data: naga::CooperativeData { pointer, .. }, ..
                } => {
                    note(pointer, Usage::Reads(function.expressions.get_span(handle)));
                }
                _ => {}
            }
        }
        visit_statements(&function.body, &mut |statement, span| match *statement {
            Statement::Store { pointer, .. }
            | Statement::ImageStore { image: pointer, .. }
            | Statement::ImageAtomic { image: pointer, .. }
            | Statement::CooperativeStore { data: naga::CooperativeData { pointer, .. }, .. } => {
                note(pointer, Usage::Writes("writes it", span));
            }
            Statement::Atomic { pointer, fun, value, result } => {
                let float = info[value].ty.inner_with(&shader.module.types).scalar_kind()
                    == Some(ScalarKind::Float);
                note(
                    pointer,
                    match operation(fun) {
                        None => Usage::Writes("exchanges it, which does not commute", span),
                        _ if float => {
                            Usage::Writes("adds floats, whose sum depends on the order", span)
                        }
                        _ if result.is_some_and(|it| info[it].ref_count > 0) => {
                            Usage::Writes("uses the result of an atomic operation", span)
                        }
                        Some(name) => Usage::Atomic(name, span),
                    },
                );
            }
            Statement::Call { function: callee, arguments: ref passed, .. } => {
                let passed: Vec<_> = passed.iter().map(|&argument| global(argument)).collect();
                if seen.insert((callee, passed.clone())) {
                    pending.push((&shader.module.functions[callee], &shader.info[callee], passed));
                }
            }
            _ => {}
        });
    }
    found
}

fn global_of(
    function: &Function,
    arguments: &[Option<Global>],
    pointer: Handle<Expression>,
) -> Option<Global> {
    match function.expressions[pointer_root(function, pointer)] {
        Expression::GlobalVariable(global) => Some(global),
        Expression::FunctionArgument(index) => *arguments.get(index as usize)?,
        _ => None,
    }
}

fn operation(function: AtomicFunction) -> Option<&'static str> {
    Some(match function {
        AtomicFunction::Add | AtomicFunction::Subtract => "Add",
        AtomicFunction::Min => "Min",
        AtomicFunction::Max => "Max",
        AtomicFunction::And => "And",
        AtomicFunction::InclusiveOr => "Or",
        AtomicFunction::ExclusiveOr => "Xor",
        AtomicFunction::Exchange { .. } => return None,
    })
}
