//! Settles the size of the workgroup and of its arrays, where overrides decide them.
//!
//! Invocations cannot be picked from a workgroup of unknown size, so these overrides cannot stay
//! symbolic as others do. Each is taken to have its default, and is guessed if it has none.

use std::collections::{BTreeMap, BTreeSet};

use naga::{
    ArraySize, Expression, GlobalVariable, Handle, Module, Override, ScalarKind, TypeInner,
};

use super::budget::Budget;
use super::compute::Calculator;
use super::constants::{Constants, Fixed, FixedOverrides, dependencies};
use super::scenario::Scenario;
use super::subject::Subject;

/// The value that every override with no default gets at first.
pub(super) const FIRST_GUESS: u32 = 8;

/// The sizes that one search takes for granted.
#[derive(PartialEq)]
pub(super) struct Sizes {
    pub(super) overrides: FixedOverrides,
    /// Each side is at least 1.
    pub(super) workgroup: [u32; 3],
    /// The number of elements of each array in workgroup memory.
    pub(super) lengths: BTreeMap<Handle<GlobalVariable>, u32>,
    /// Whether a side or a length came to 0, which no pipeline accepts.
    pub(super) has_zero: bool,
}

impl Sizes {
    /// Whether nothing was guessed, and the defaults make a valid pipeline.
    pub(super) fn are_the_shaders_own(&self) -> bool {
        !self.has_zero && self.overrides.values().all(|&fixed| fixed == Fixed::Default)
    }

    /// How many invocations a workgroup has.
    pub(super) fn invocations(&self) -> u32 {
        self.workgroup.into_iter().fold(1, u32::saturating_mul)
    }
}

/// Values for the overrides that have no default.
#[derive(Clone, Copy)]
pub(super) struct Guess {
    /// For each that a side of the workgroup depends on.
    pub(super) side: u32,
    /// For each of the others, as a multiple of the workgroup's invocations.
    pub(super) elements_per_invocation: u32,
}

/// The overrides that the workgroup's size and memory depend on.
pub(super) struct SizingOverrides<'a> {
    subject: Subject<'a>,
    of_sides: BTreeSet<Handle<Override>>,
    /// Those of the sides, and those of the lengths of arrays.
    all: BTreeSet<Handle<Override>>,
}

impl<'a> SizingOverrides<'a> {
    pub(super) fn of(subject: Subject<'a>) -> Self {
        let module = subject.module;
        let sides = subject.entry.workgroup_size_overrides.into_iter().flatten().flatten();
        let of_sides = overrides_behind(module, sides.collect());

        let mut all = of_sides.clone();
        let mut formulas = Vec::new();
        for (_, size) in workgroup_arrays(subject) {
            if let ArraySize::Pending(length) = size {
                all.insert(length);
                formulas.extend(module.overrides[length].init);
            }
        }
        all.extend(overrides_behind(module, formulas));
        Self { subject, of_sides, all }
    }

    pub(super) fn first_guess(&self) -> Sizes {
        self.sizes(|handle| match self.subject.module.overrides[handle].init {
            Some(_) => Fixed::Default,
            None => Fixed::Guess(FIRST_GUESS),
        })
    }

    /// The sizes that follow from `guess`. Defaults of 0 are guessed too, if they were part of
    /// `first` and left it with a size of 0.
    pub(super) fn later_guess(&self, guess: Guess, first: &Sizes) -> Sizes {
        let module = self.subject.module;
        let with_length = |length: u32| {
            self.sizes(|handle| {
                let declaration = &module.overrides[handle];
                let keeps_default =
                    declaration.init.is_some_and(|init| !(first.has_zero && is_zero(module, init)));
                let kind = module.types[declaration.ty].inner.scalar_kind();
                if keeps_default {
                    Fixed::Default
                } else if kind == Some(ScalarKind::Bool) {
                    Fixed::Guess(1)
                } else if self.of_sides.contains(&handle) {
                    Fixed::Guess(guess.side)
                } else {
                    Fixed::Guess(length)
                }
            })
        };
        // No side depends on a length, so any will do for counting the invocations.
        let invocations = with_length(1).invocations();
        with_length(invocations.saturating_mul(guess.elements_per_invocation))
    }

    fn sizes(&self, fix: impl Fn(Handle<Override>) -> Fixed) -> Sizes {
        let subject = self.subject;
        let overrides = self.all.iter().map(|&handle| (handle, fix(handle))).collect();
        let budget = Budget::new(subject.module.global_expressions.len());
        let calculator = Calculator { scenario: &Scenario::default(), budget: &budget };
        let mut constants = Constants::new(subject, calculator, &overrides);

        let formulas = subject.entry.workgroup_size_overrides.unwrap_or_default();
        let sides: [u32; 3] = std::array::from_fn(|axis| match formulas[axis] {
            Some(formula) => constants.value(formula).summary().sample as u32,
            None => subject.entry.workgroup_size[axis],
        });
        let mut lengths = BTreeMap::new();
        for (variable, size) in workgroup_arrays(subject) {
            let length = match size {
                ArraySize::Constant(length) => length.get(),
                ArraySize::Pending(length) => constants.override_number(length).sample as u32,
                ArraySize::Dynamic => continue,
            };
            lengths.insert(variable, length);
        }
        let has_zero = sides.iter().chain(lengths.values()).any(|&size| size == 0);
        Sizes { overrides, workgroup: sides.map(|side| side.max(1)), lengths, has_zero }
    }
}

/// The arrays in workgroup memory that the entry point uses.
fn workgroup_arrays(
    subject: Subject<'_>,
) -> impl Iterator<Item = (Handle<GlobalVariable>, ArraySize)> {
    subject.module.global_variables.iter().filter_map(move |(handle, variable)| {
        let is_used = subject.is_workgroup_memory(handle) && !subject.entry_info[handle].is_empty();
        match subject.module.types[variable.ty].inner {
            TypeInner::Array { size, .. } if is_used => Some((handle, size)),
            _ => None,
        }
    })
}

/// The overrides that any of the module's expressions in `pending` depends on.
fn overrides_behind(
    module: &Module,
    mut pending: Vec<Handle<Expression>>,
) -> BTreeSet<Handle<Override>> {
    let mut overrides = BTreeSet::new();
    let mut seen = BTreeSet::new();
    while let Some(expression) = pending.pop() {
        if seen.insert(expression) {
            if let Expression::Override(handle) = module.global_expressions[expression] {
                overrides.insert(handle);
            }
            pending.extend(dependencies(module, expression));
        }
    }
    overrides
}

fn is_zero(module: &Module, expression: Handle<Expression>) -> bool {
    use naga::Literal::{I32, U32};
    matches!(module.global_expressions[expression], Expression::Literal(U32(0) | I32(0)))
}
