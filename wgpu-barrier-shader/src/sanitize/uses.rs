//! What a kernel does to each of its global variables.

use std::collections::BTreeMap;

use naga::valid::FunctionInfo;
use naga::{AtomicFunction, Barrier, Block, Expression, Function, Span, Statement};

use super::constants::{Constant, Constants};
use super::program::{Global, Owner, Program, Value};
use crate::walk::{statement_without_blocks, visit_statements};

/// One access in the text.
pub(super) struct Use {
    pub(super) span: Span,
    pub(super) kind: Kind,
    /// What it stores, if that is the same for every invocation.
    pub(super) constant: Option<Constant>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Load,
    Store,
    ComponentStore,
    Atomic(Change),
    /// One that cannot be followed: a cooperative one, or one to any of several textures.
    Opaque,
}

/// What an atomic operation does to the value that it finds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    /// It is a load, or adds a zero or the like.
    None,
    /// It changes the value, and the shader uses the old one or does not.
    Update {
        is_used: bool,
    },
    CompareExchange,
    /// It puts another in its place.
    Replace {
        is_used: bool,
    },
}

impl Change {
    pub(super) const STORE: Self = Self::Replace { is_used: false };
    /// An atomic operation on a texture gives nothing back.
    pub(super) const TEXEL: Self = Self::Update { is_used: false };

    pub(super) fn of_atomic(
        function: &Function,
        info: &FunctionInfo,
        fun: AtomicFunction,
        value: Value,
        result: Option<Value>,
    ) -> Self {
        let is_zero = matches!(
            function.expressions[value],
            Expression::Literal(literal) if Some(literal) == naga::Literal::zero(literal.scalar())
        );
        let is_used = result.is_some_and(|result| info[result].ref_count > 0);
        match fun {
            AtomicFunction::Exchange { compare: Some(_) } => Self::CompareExchange,
            AtomicFunction::Exchange { compare: None } => Self::Replace { is_used },
            AtomicFunction::Add | AtomicFunction::InclusiveOr if is_zero => Self::None,
            _ => Self::Update { is_used },
        }
    }

    /// Whether the shader learns the old value, and so may go on to store what it makes of that.
    pub(super) fn loads(self) -> bool {
        matches!(self, Self::None | Self::Update { is_used: true } | Self::CompareExchange)
    }
}

/// The uses of each global, and the kinds of barrier that the kernel has.
pub(super) fn find_uses(program: &Program<'_>) -> (BTreeMap<Global, Vec<Use>>, Barrier) {
    let types = &program.module.types;
    let mut uses = BTreeMap::<_, Vec<_>>::new();
    let mut barriers = Barrier::empty();
    for (owner, function, info) in program.functions() {
        let constants = Constants::new(program.module, owner, function, info);
        let is_atomic =
            |pointer: Value| info[pointer].ty.inner_with(types).is_atomic_pointer(types);
        let mut add = |pointer, span, kind, stored: Option<Value>| {
            let globals = program.textures.globals(owner, function, pointer);
            let kind = if globals.len() == 1 { kind } else { Kind::Opaque };
            for global in globals {
                let constant = stored.and_then(|value| constants.of(value));
                uses.entry(global).or_default().push(Use { span, kind, constant });
            }
        };
        for (value, expression) in function.expressions.iter() {
            let span = function.expressions.get_span(value);
            match *expression {
                Expression::Load { pointer } if is_atomic(pointer) => {
                    add(pointer, span, Kind::Atomic(Change::None), None)
                }
                Expression::Load { pointer } | Expression::ImageLoad { image: pointer, .. } => {
                    add(pointer, span, Kind::Load, None)
                }
                Expression::CooperativeLoad { data, .. } => {
                    add(data.pointer, span, Kind::Opaque, None)
                }
                _ => {}
            }
        }
        visit_statements(&function.body, &mut |statement, span| match *statement {
            Statement::Store { pointer, value } if is_atomic(pointer) => {
                add(pointer, span, Kind::Atomic(Change::STORE), Some(value))
            }
            Statement::Store { pointer, .. } if constants.is_component(pointer) => {
                add(pointer, span, Kind::ComponentStore, None)
            }
            Statement::Store { pointer, value }
            | Statement::ImageStore { image: pointer, value, .. } => {
                add(pointer, span, Kind::Store, Some(value))
            }
            Statement::Atomic { pointer, fun, value, result } => {
                let change = Change::of_atomic(function, info, fun, value, result);
                let stored = matches!(change, Change::Replace { .. }).then_some(value);
                add(pointer, span, Kind::Atomic(change), stored)
            }
            Statement::WorkGroupUniformLoad { pointer, .. } if is_atomic(pointer) => {
                add(pointer, span, Kind::Atomic(Change::None), None)
            }
            Statement::ImageAtomic { image, .. } => {
                add(image, span, Kind::Atomic(Change::TEXEL), None)
            }
            Statement::CooperativeStore { data, .. } => add(data.pointer, span, Kind::Opaque, None),
            Statement::ControlBarrier(kind) => barriers |= kind,
            // `body` matches every statement.
            _ => {}
        });
    }
    (uses, barriers)
}

/// Whether no invocation can store to a variable twice.
pub(super) fn stores_at_most_once(program: &Program<'_>, global: Global) -> bool {
    let mut counts = BTreeMap::new();
    for (owner, function, _) in program.functions() {
        let is_target = |pointer| program.textures.globals(owner, function, pointer) == [global];
        counts.insert(owner, most_stores(&function.body, &is_target, &counts));
    }
    counts[&None] <= 1
}

/// It stops counting at 2.
fn most_stores(
    block: &Block,
    is_target: &dyn Fn(Value) -> bool,
    calls: &BTreeMap<Owner, u32>,
) -> u32 {
    let within = |block| most_stores(block, is_target, calls);
    let of_statement = |statement| match statement {
        &Statement::Store { pointer, .. } | &Statement::ImageStore { image: pointer, .. } => {
            is_target(pointer).into()
        }
        &Statement::Call { function, .. } => calls[&Some(function)],
        Statement::Block(inner) => within(inner),
        Statement::If { accept, reject, .. } => within(accept).max(within(reject)),
        Statement::Switch { cases, .. } => cases.iter().map(|case| within(&case.body)).sum(),
        Statement::Loop { body, continuing, .. } => 2 * (within(body) + within(continuing)),
        #[expect(unreachable_patterns, reason = "the first arms take some of these")]
        statement_without_blocks!() => 0,
    };
    block.iter().map(of_statement).sum::<u32>().min(2)
}
