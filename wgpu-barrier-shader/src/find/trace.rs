//! What a run leaves behind for the judges.

use std::fmt;

use naga::{Barrier, GlobalVariable, Handle, Span};

use super::value::{Fingerprint, Ids, Number};

/// The size that a subgroup is taken to have.
pub(super) const SUBGROUP_SIZE: u32 = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Invocation {
    /// `workgroup_id`.
    pub(super) workgroup: [u32; 3],
    /// `local_invocation_index`.
    pub(super) local_index: u32,
}

impl Invocation {
    pub(super) fn subgroup(self) -> u32 {
        self.local_index / SUBGROUP_SIZE
    }

    pub(super) fn is_in_first_workgroup(self) -> bool {
        self.workgroup == [0; 3]
    }
}

impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "invocation {} of workgroup ", self.local_index)?;
        match self.workgroup {
            [x, 0, 0] => write!(f, "{x}"),
            [x, y, z] => write!(f, "({x}, {y}, {z})"),
        }
    }
}

/// A barrier interval, known by the fingerprints of the barriers before it. Two invocations of a
/// workgroup that agree on one of these have passed the same barriers of that kind.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Interval {
    /// Of the barriers that order workgroup memory.
    pub(super) workgroup_memory: Fingerprint,
    /// How many those are.
    pub(super) ordinal: usize,
    /// Of the barriers that order storage. Any barrier of the whole workgroup is taken to, since
    /// shaders in use rely on that.
    pub(super) storage: Fingerprint,
    /// Of the subgroup barriers since the last barrier of the whole workgroup.
    pub(super) subgroup: Fingerprint,
}

impl Interval {
    /// Moves past the barrier that starts at `offset` in the shader's text.
    pub(super) fn advance(&mut self, kind: Barrier, offset: usize) {
        let salt = offset as u64;
        if kind.contains(Barrier::WORK_GROUP) {
            self.workgroup_memory = self.workgroup_memory.salted(salt);
            self.ordinal += 1;
        }
        if kind == Barrier::SUB_GROUP {
            self.subgroup = self.subgroup.salted(salt);
        } else {
            self.storage = self.storage.salted(salt);
            self.subgroup = Fingerprint::ZERO;
        }
    }
}

/// A summary of the conditions that an invocation has met to get where it is. Exact conditions
/// are left out, since they hold for that invocation in every dispatch.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Conditions {
    /// Of those on parameters or data. Invocations for which it differs can part ways.
    pub(super) fingerprint: Fingerprint,
    /// Of those on data alone.
    pub(super) data_fingerprint: Fingerprint,
    /// How many of those on data are inequalities.
    pub(super) data_inequalities: u32,
    /// Whether any on data is not an inequality.
    pub(super) tests_data_otherwise: bool,
    /// How many are lost or arbitrated.
    pub(super) unknowable: u32,
    /// Whether any is arbitrated.
    pub(super) arbitrated: bool,
    /// The writable location whose contents were last part of an inequality.
    pub(super) compared: Option<Fingerprint>,
}

impl Conditions {
    pub(super) fn involve_data(&self) -> bool {
        self.data_inequalities > 0 || self.tests_data_otherwise
    }

    /// Whether ordinary data meets these for many invocations at once. One inequality lets about
    /// half through, but `key == wanted`, or a range, may well be met by only one.
    pub(super) fn are_common(&self) -> bool {
        self.data_inequalities <= 1 && !self.tests_data_otherwise
    }
}

/// A location in shared memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct MemoryLocation {
    pub(super) variable: Handle<GlobalVariable>,
    /// Depends on the variable and every index. Its fingerprint is the location's.
    pub(super) address: Number,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Action {
    Read {
        /// What this invocation last wrote there, if it did so in the same interval.
        own_write: Option<Fingerprint>,
    },
    Write {
        value: Fingerprint,
        /// Whether the value is computed from what the location held.
        is_update: bool,
    },
    /// An `atomicStore` that depends on an `atomicLoad` of the same location.
    SplitAtomic,
}

impl Action {
    pub(super) fn is_read(self) -> bool {
        matches!(self, Self::Read { .. })
    }

    pub(super) fn is_update(self) -> bool {
        matches!(self, Self::Write { is_update: true, .. } | Self::SplitAtomic)
    }

    /// What the invocation itself has put in the location, where that is known.
    pub(super) fn own_value(self) -> Option<Fingerprint> {
        match self {
            Self::Read { own_write } => own_write,
            Self::Write { value, .. } => Some(value),
            Self::SplitAtomic => None,
        }
    }
}

/// A load or store that would race with another invocation's store to the same location.
#[derive(Debug)]
pub(super) struct MemoryEvent {
    pub(super) location: MemoryLocation,
    /// The fingerprints of the whole variable and of each part on the way, down to the location.
    pub(super) enclosing: Vec<Fingerprint>,
    pub(super) action: Action,
    pub(super) conditions: Conditions,
    pub(super) interval: Interval,
    pub(super) span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum AtomicAction {
    Load,
    Store,
    /// `atomicAdd` and its like.
    Update,
    /// An exchange or a compare-exchange.
    Exchange,
}

/// An operation on an atomic in workgroup memory.
#[derive(Debug)]
pub(super) struct AtomicEvent {
    pub(super) variable: Handle<GlobalVariable>,
    /// `None` if the index, or whether the invocation really gets here, is not known.
    pub(super) location: Option<Fingerprint>,
    pub(super) action: AtomicAction,
    pub(super) interval: Interval,
    pub(super) span: Span,
}

/// An invocation's arrival at a barrier of the whole workgroup.
#[derive(Debug, PartialEq)]
pub(super) struct BarrierEvent {
    pub(super) span: Span,
    /// The fingerprint of the conditions that led here.
    pub(super) conditions: Fingerprint,
}

/// An atomic addition of a float's bits.
#[derive(Debug)]
pub(super) struct FloatBitsAdd {
    pub(super) variable: Handle<GlobalVariable>,
    pub(super) span: Span,
}

/// Where the budget stopped a run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stop {
    pub(super) span: Span,
    pub(super) interval: Interval,
}

/// What one invocation did in one scenario. Each list is in the order of the run.
#[derive(Default)]
pub(super) struct Trace {
    pub(super) invocation: Invocation,
    pub(super) memory: Vec<MemoryEvent>,
    pub(super) atomics: Vec<AtomicEvent>,
    pub(super) float_bits_adds: Vec<FloatBitsAdd>,
    pub(super) barriers: Vec<BarrierEvent>,
    /// How many of `barriers` came before the run grew unsure which barrier is next, if it did.
    pub(super) sure_barriers: Option<usize>,
    /// Whether the invocation has waited in a loop on an atomic, after which it may hold a lock.
    pub(super) has_waited: bool,
    /// The ids that an index, a stored value or a branch depended on.
    pub(super) used_ids: Ids,
    /// The first few elements of arrays in workgroup memory that were read, each once.
    pub(super) elements_read: Vec<u32>,
    /// Whether an exact index was outside an array in workgroup memory.
    pub(super) left_bounds: bool,
    /// `None` if the run reached its end.
    pub(super) stop: Option<Stop>,
}

/// Where `span` starts in the shader's text.
pub(super) fn offset_of(span: Span) -> usize {
    span.to_range().unwrap_or_default().start
}
