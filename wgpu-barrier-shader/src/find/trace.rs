//! What one invocation did to shared memory.

use std::fmt;

use naga::{GlobalVariable, Handle, Span};

use super::atomics::AtomicUse;
use super::guards::Conditions;
use super::value::Number;

/// The subgroup size that is assumed where a shader asks.
pub(super) const SUBGROUP: u32 = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Invocation {
    pub(super) workgroup: [u32; 3],
    /// `local_invocation_index`.
    pub(super) lane: u32,
}

impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.workgroup {
            [x, 0, 0] => write!(f, "invocation {} of workgroup {x}", self.lane),
            [x, y, z] => write!(f, "invocation {} of workgroup ({x}, {y}, {z})", self.lane),
        }
    }
}

/// The barriers passed so far, as fingerprints. Accesses of a workgroup in one epoch are unordered.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Epoch {
    pub(super) workgroup_memory: u64,
    pub(super) storage: u64,
    pub(super) subgroup: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    Read,
    Write,
    /// An `atomicStore` that depends on an `atomicLoad` of the same place.
    SplitAtomic,
}

#[derive(Clone, Debug)]
pub(super) struct Access {
    pub(super) global: Handle<GlobalVariable>,
    /// The fingerprint of the variable, and of each step into it. The last is the place's.
    pub(super) prefixes: Vec<u64>,
    /// Depends on all the indices.
    pub(super) address: Number,
    pub(super) action: Action,
    /// The fingerprint of what is written; for a read, of what this invocation last wrote there
    /// in the same epoch.
    pub(super) value: Option<u64>,
    /// Whether a write depends on what the place held.
    pub(super) updates: bool,
    pub(super) conditions: Conditions,
    pub(super) epoch: Epoch,
    pub(super) span: Span,
}

impl Access {
    pub(super) fn place(&self) -> u64 {
        self.prefixes[self.prefixes.len() - 1]
    }
}

#[derive(Default)]
pub(super) struct Trace {
    pub(super) invocation: Invocation,
    pub(super) accesses: Vec<Access>,
    /// Each workgroup barrier reached, with the fingerprint of the conditions that led to it.
    pub(super) barriers: Vec<(Span, u64)>,
    /// How many barriers were reached before the run became unsure of the next, if it did.
    pub(super) sure_barriers: Option<usize>,
    /// Where a float's bits were added as an integer.
    pub(super) float_adds: Vec<(Handle<GlobalVariable>, Span)>,
    /// Each use of an atomic in workgroup memory.
    pub(super) atomics: Vec<AtomicUse>,
    /// Whether the invocation has waited on an atomic, after which it may hold a lock.
    pub(super) waited: bool,
}
