//! Variables, and the log of their accesses.
//!
//! The log has a history for each *place*. That is a scalar, an atomic or a whole vector, because a
//! write to one component may touch the others.
//!
//! An access *strays* if one of its indices is out of bounds. It then takes part in no race: a
//! store is dropped, and a load gives the last element.

use std::cell::{Ref, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use wgpu_barrier_shader::naga::{AddressSpace, StorageAccess};

use super::Verdict;
use super::races::{Access, History};
use super::value::Value;

/// The index of each step from a variable down to a part of it.
type Path = Vec<usize>;

#[derive(Debug)]
pub(super) struct Variable {
    pub(super) space: AddressSpace,
    value: RefCell<Value>,
    log: RefCell<BTreeMap<Path, History>>,
}

#[derive(Clone, Debug)]
pub(super) struct Pointer {
    pub(super) variable: Rc<Variable>,
    /// Always within bounds: an index that is not has been clamped.
    path: Path,
    /// The line of each index that was out of bounds.
    pub(super) stray_lines: Vec<u32>,
    pub(super) is_atomic: bool,
}

impl Variable {
    pub(super) fn new(space: AddressSpace, value: Value) -> Rc<Self> {
        Rc::new(Self { space, value: RefCell::new(value), log: RefCell::default() })
    }

    pub(super) fn value(&self) -> Ref<'_, Value> {
        self.value.borrow()
    }

    pub(super) fn is_writable_storage(&self) -> bool {
        let AddressSpace::Storage { access } = self.space else { return false };
        access.contains(StorageAccess::STORE)
    }

    pub(super) fn can_race(&self) -> bool {
        self.space == AddressSpace::WorkGroup || self.is_writable_storage()
    }

    /// Whether each of its places has been stored to.
    pub(super) fn is_filled(&self) -> bool {
        let log = self.log.borrow();
        places(&self.value(), &[])
            .iter()
            .all(|place| log.get(place).is_some_and(History::has_a_store))
    }

    /// Adds the races and lost updates in the log to a verdict.
    pub(super) fn judge(&self, verdict: &mut Verdict) {
        for history in self.log.borrow().values() {
            verdict.races.extend(history.races(false));
            verdict.harmful_races.extend(history.races(true));
            verdict.lost_updates.extend(history.lost_updates());
        }
    }
}

impl Pointer {
    pub(super) fn to(variable: &Rc<Variable>) -> Self {
        let whole = Self {
            variable: variable.clone(),
            path: Path::new(),
            stray_lines: Vec::new(),
            is_atomic: false,
        };
        whole.inside_atomic()
    }

    pub(super) fn index(mut self, index: usize, line: impl FnOnce() -> u32) -> Self {
        let last = self.target().parts().len() - 1;
        if index > last {
            self.stray_lines.push(line());
        }
        self.path.push(index.min(last));
        self.inside_atomic()
    }

    /// A pointer to an atomic points to its scalar, which is what a load gives and a store takes.
    fn inside_atomic(mut self) -> Self {
        if matches!(*self.target(), Value::Atomic(_)) {
            self.path.push(0);
            self.is_atomic = true;
        }
        self
    }

    pub(super) fn is_component(&self) -> bool {
        places(&self.variable.value(), &self.path)
            .first()
            .is_some_and(|place| place.len() < self.path.len())
    }

    pub(super) fn target(&self) -> Ref<'_, Value> {
        Ref::map(self.variable.value(), |whole| {
            self.path.iter().fold(whole, |value, &index| &value.parts()[index])
        })
    }

    pub(super) fn store(&self, value: Value) {
        if self.stray_lines.is_empty() {
            let whole = &mut *self.variable.value.borrow_mut();
            *self.path.iter().fold(whole, |value, &index| &mut value.parts_mut()[index]) = value;
        }
    }

    /// Logs an access to each place that the pointer covers, if other invocations can write there.
    /// `operand` is that of an atomic operation.
    pub(super) fn log(&self, access: Access, operand: Option<u32>) {
        let variable = &self.variable;
        if variable.can_race() && self.stray_lines.is_empty() {
            for place in places(&variable.value(), &self.path) {
                variable.log.borrow_mut().entry(place).or_default().add(access, operand);
            }
        }
    }
}

/// The places of `value` that an access along `path` touches.
fn places(value: &Value, path: &[usize]) -> Vec<Path> {
    let Value::Composite(parts) = value else { return vec![Path::new()] };
    let (indices, rest) = match path {
        [] => (0..parts.len(), path),
        [index, rest @ ..] => (*index..index + 1, rest),
    };
    let places_in = |index: usize| {
        places(&parts[index], rest).into_iter().map(move |inner| [&[index], &inner[..]].concat())
    };
    indices.flat_map(places_in).collect()
}
