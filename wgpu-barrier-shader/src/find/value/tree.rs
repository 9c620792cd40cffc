//! Values of every type, as trees with numbers for leaves.
//!
//! Trees share their subtrees, so a short shader can make a huge one: 24 structs that each hold
//! the last one twice have 16 million leaves. A tree's summary is therefore kept once it is known,
//! and whatever else walks a tree counts against the budget.

use std::cell::OnceCell;
use std::rc::Rc;

use naga::{GlobalVariable, Handle};

use super::{Number, Provenance};
use crate::find::budget::Budget;

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Number(Number),
    /// A vector, struct or array whose parts are followed one by one.
    Composite(Rc<Composite>),
    /// A composite for which one number stands. A part is made up from that when it is taken.
    Opaque(Number),
    Pointer(Rc<Pointer>),
}

#[derive(Clone, Debug)]
pub(crate) struct Composite {
    parts: Vec<Value>,
    /// Is emptied whenever a part changes.
    summary: OnceCell<Number>,
}

impl Composite {
    pub(crate) fn parts(&self) -> &[Value] {
        &self.parts
    }

    fn summary(&self) -> Number {
        let add_part = |summary: Number, part: &Value| summary.mixed_with(part.summary());
        *self.summary.get_or_init(|| self.parts.iter().fold(Number::ZERO, add_part))
    }

    /// The position that `index` picks, if it is sure and within bounds.
    fn position(&self, index: &Number) -> Option<usize> {
        let is_within = (0.0..self.parts.len() as f64).contains(&index.sample);
        (index.provenance.is_exact() && is_within).then_some(index.sample as usize)
    }
}

#[derive(Debug)]
pub(crate) struct Pointer {
    pub(crate) root: Root,
    /// The index of each member, element or component on the way from the root.
    pub(crate) path: Vec<Number>,
}

/// The variable that a pointer leads into.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Root {
    /// A local or private variable, by its position among the invocation's own.
    Own(usize),
    /// A buffer, a texture or a variable in workgroup memory.
    Shared(Handle<GlobalVariable>),
}

impl Value {
    pub(crate) const LOST: Self = Self::Number(Number::LOST);

    pub(crate) fn composite(parts: Vec<Self>) -> Self {
        Self::Composite(Rc::new(Composite { parts, summary: OnceCell::new() }))
    }

    pub(crate) fn vector(size: usize, component: impl Fn(usize) -> Number) -> Self {
        Self::composite((0..size).map(|index| Self::Number(component(index))).collect())
    }

    pub(crate) fn pointer_to(root: Root) -> Self {
        Self::Pointer(Rc::new(Pointer { root, path: Vec::new() }))
    }

    /// One number that depends on all of this value. A scalar is its own.
    pub(crate) fn summary(&self) -> Number {
        match self {
            Self::Number(number) | Self::Opaque(number) => *number,
            Self::Composite(composite) => composite.summary(),
            Self::Pointer(_) => Number::LOST,
        }
    }

    /// A vector's component. A scalar stands in for each, as it does in `vector * scalar`.
    pub(crate) fn component(&self, index: usize) -> Number {
        match self {
            Self::Composite(vector) if index < vector.parts.len() => vector.parts[index].summary(),
            _ => self.summary(),
        }
    }

    /// A copy with every number changed. What the budget does not reach is lost.
    pub(crate) fn map(&self, budget: &Budget, change: &impl Fn(Number) -> Number) -> Self {
        match self {
            Self::Number(number) => Self::Number(change(*number)),
            Self::Opaque(number) => Self::Opaque(change(*number)),
            Self::Composite(_) if budget.is_out_of_bulk() => Self::Opaque(Number::LOST),
            Self::Composite(composite) => {
                budget.count_changes(composite.parts.len());
                let parts = composite.parts.iter().map(|part| part.map(budget, change));
                Self::composite(parts.collect())
            }
            Self::Pointer(_) => self.clone(),
        }
    }

    /// Puts `value` at `path`. From the first index that is not sure, any part may be the one that
    /// changed, so all of them become data.
    pub(crate) fn store(&mut self, budget: &Budget, path: &[Number], value: Self) {
        let Some((index, rest)) = path.split_first() else {
            *self = value;
            return;
        };
        if let Self::Composite(composite) = self
            && let Some(position) = composite.position(index)
        {
            if Rc::strong_count(composite) > 1 || composite.summary.get().is_some() {
                // The parts must be unshared now, or may have to be summarised again later.
                budget.count_copies(composite.parts.len());
            }
            let composite = Rc::make_mut(composite);
            composite.summary.take();
            composite.parts[position].store(budget, rest, value);
        } else {
            let cause = path.iter().copied().fold(value.summary(), Number::mixed_with);
            *self = self.map(budget, &|old| old.mixed_with(cause).at_best(Provenance::Data));
        }
    }
}
