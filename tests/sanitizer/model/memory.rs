//! Variables, the log of their accesses, and which of those race.
//!
//! A *place* is a scalar or a whole vector, because a write to one component may touch the others.
//! Two accesses to a place race if they are by different invocations, at least one writes, and no
//! barrier lies between them. The values written do not matter. A barrier orders only its own
//! workgroup and its own address space. Atomics never race, so they are not logged.
//!
//! An access *strays* if one of its indices is out of bounds. It then takes part in no race: a
//! store is dropped, and a load gives the last element.

use std::cell::{Ref, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use wgpu_barrier_shader::naga::{AddressSpace, StorageAccess};

use super::value::Value;

/// The index of each step from a variable down to a part of it.
type Path = Vec<usize>;

#[derive(Debug)]
pub(super) struct Variable {
    pub(super) space: AddressSpace,
    value: RefCell<Value>,
    log: RefCell<HashMap<Path, BTreeSet<Access>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Access {
    pub(super) workgroup: [u32; 3],
    pub(super) local_id: [u32; 3],
    /// How many barriers for the variable's address space the invocation has passed.
    pub(super) barriers: u32,
    pub(super) writes: bool,
    pub(super) line: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Pointer {
    pub(super) variable: Rc<Variable>,
    /// Always within bounds: an index that is not has been clamped.
    path: Path,
    /// The line of each index that was out of bounds.
    pub(super) stray_lines: Vec<u32>,
}

impl Access {
    fn races_with(&self, other: &Self) -> bool {
        let is_ordered = self.workgroup == other.workgroup
            && (self.local_id == other.local_id || self.barriers != other.barriers);
        (self.writes || other.writes) && !is_ordered
    }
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

    /// The lines of each two accesses that race, in both orders.
    pub(super) fn races(&self) -> BTreeSet<[u32; 2]> {
        let mut races = BTreeSet::new();
        for accesses in self.log.borrow().values() {
            for write in accesses.iter().filter(|access| access.writes) {
                for other in accesses.iter().filter(|other| write.races_with(other)) {
                    races.extend([[write.line, other.line], [other.line, write.line]]);
                }
            }
        }
        races
    }
}

impl Pointer {
    pub(super) fn to(variable: &Rc<Variable>) -> Self {
        let whole = Self { variable: variable.clone(), path: Path::new(), stray_lines: Vec::new() };
        whole.inside_atomic()
    }

    pub(super) fn index(mut self, index: usize, line: u32) -> Self {
        let last = self.target().parts().len() - 1;
        if index > last {
            self.stray_lines.push(line);
        }
        self.path.push(index.min(last));
        self.inside_atomic()
    }

    /// A pointer to an atomic points to its scalar, which is what a load gives and a store takes.
    fn inside_atomic(mut self) -> Self {
        if matches!(*self.target(), Value::Atomic(_)) {
            self.path.push(0);
        }
        self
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
    pub(super) fn log(&self, access: Access) {
        let variable = &self.variable;
        let can_race = variable.space == AddressSpace::WorkGroup || variable.is_writable_storage();
        if can_race && self.stray_lines.is_empty() {
            for place in places(&variable.value(), &self.path) {
                variable.log.borrow_mut().entry(place).or_default().insert(access);
            }
        }
    }
}

/// The places of `value` that an access along `path` touches.
fn places(value: &Value, path: &[usize]) -> Vec<Path> {
    let parts = match value {
        Value::Composite(parts) => parts,
        Value::Atomic(_) => return Vec::new(),
        _ => return vec![Path::new()],
    };
    let (indices, rest) = match path {
        [] => (0..parts.len(), path),
        [index, rest @ ..] => (*index..index + 1, rest),
    };
    let places_in = |index: usize| {
        places(&parts[index], rest).into_iter().map(move |inner| [&[index], &inner[..]].concat())
    };
    indices.flat_map(places_in).collect()
}
