//! Which accesses to one place race, and which lose an update.
//!
//! Two accesses are *unordered* if they are by different invocations and no barrier lies between
//! them. A barrier orders only its own workgroup and its own address space.
//!
//! Unordered accesses that are not atomic *race* if one writes. That does no harm if both store one
//! constant of the text, or are one statement that stores what it works out from uniforms and
//! buffers that are only read.
//!
//! Unordered atomic accesses *lose an update* in two cases:
//!
//! - One *overwrites* the place without a look at it, and the other modifies what is there.
//! - One stores or exchanges after its invocation has read the place, and the other writes. It does
//!   no harm if both put the same value there.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Access {
    pub(super) workgroup: [u32; 3],
    pub(super) local_id: [u32; 3],
    /// How many barriers for the variable's address space the invocation has passed.
    pub(super) barriers: u32,
    pub(super) operation: Operation,
    pub(super) line: u32,
}

/// `is_used` says whether the shader uses the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Operation {
    Load,
    /// Two that have equal constants do no harm to each other.
    Store {
        constant: Option<u64>,
    },
    AtomicLoad,
    AtomicStore,
    Exchange {
        is_used: bool,
    },
    /// Any other read-modify-write, such as an addition or a compare-exchange.
    Modify {
        is_used: bool,
    },
}

/// The accesses to one place. A loop makes the same one many times, and it is kept once.
#[derive(Debug, Default)]
pub(super) struct History {
    accesses: BTreeMap<Access, Replacement>,
}

/// What is known of all the times that an atomic store or exchange was made.
#[derive(Clone, Copy, Debug)]
struct Replacement {
    /// What it put there, if that was always the same. Any other access has none.
    value: Option<u32>,
    follows_read: bool,
}

impl Operation {
    fn replaces(self) -> bool {
        matches!(self, Self::AtomicStore | Self::Exchange { .. })
    }

    fn overwrites(self) -> bool {
        matches!(self, Self::AtomicStore | Self::Exchange { is_used: false })
    }

    fn modifies(self) -> bool {
        matches!(self, Self::Modify { .. } | Self::Exchange { is_used: true })
    }

    /// Whether it counts as a read before `later`. Each of a chain of exchanges hands on what it
    /// takes out, so one is no read before another.
    fn is_read_before(self, later: Self) -> bool {
        match self {
            Self::AtomicLoad | Self::Modify { is_used: true } => true,
            Self::Exchange { is_used: true } => later == Self::AtomicStore,
            _ => false,
        }
    }
}

impl Access {
    fn is_by_same_invocation(&self, other: &Self) -> bool {
        self.workgroup == other.workgroup && self.local_id == other.local_id
    }

    fn is_ordered_with(&self, other: &Self) -> bool {
        self.is_by_same_invocation(other)
            || (self.workgroup == other.workgroup && self.barriers != other.barriers)
    }
}

impl History {
    /// `value` is what an atomic store or exchange puts there.
    pub(super) fn add(&mut self, access: Access, value: Option<u32>) {
        let replaces = access.operation.replaces();
        let is_read = |earlier: &Access| {
            earlier.is_by_same_invocation(&access)
                && earlier.operation.is_read_before(access.operation)
        };
        let follows_read = replaces && self.accesses.keys().any(is_read);
        let value = value.filter(|_| replaces);
        let known = self.accesses.entry(access).or_insert(Replacement { value, follows_read });
        known.follows_read |= follows_read;
        known.value = known.value.filter(|_| known.value == value);
    }

    fn stores(&self) -> impl Iterator<Item = &Access> {
        self.accesses.keys().filter(|access| matches!(access.operation, Operation::Store { .. }))
    }

    pub(super) fn has_a_store(&self) -> bool {
        self.stores().next().is_some()
    }

    /// The lines of each two accesses that race, in both orders.
    pub(super) fn races(&self, only_harmful: bool) -> impl Iterator<Item = [u32; 2]> {
        self.stores().flat_map(move |store| {
            let is_excused = only_harmful && store.operation != Operation::Store { constant: None };
            let races = move |other: &&Access| {
                !(store.is_ordered_with(other)
                    || (is_excused && other.operation == store.operation))
            };
            self.accesses.keys().filter(races).flat_map(|other| both_orders(store, other))
        })
    }

    /// The lines of each two accesses that lose an update, in both orders.
    pub(super) fn lost_updates(&self) -> impl Iterator<Item = [u32; 2]> {
        let replacements = self.accesses.iter().filter(|(access, _)| access.operation.replaces());
        replacements.flat_map(|(access, ours)| {
            let is_lost = move |&(other, theirs): &(&Access, &Replacement)| {
                let is_overwritten = access.operation.overwrites() && other.operation.modifies();
                let writes = other.operation != Operation::AtomicLoad;
                let is_same_value = ours.value.is_some() && ours.value == theirs.value;
                let is_stale = ours.follows_read && writes && !is_same_value;
                !access.is_ordered_with(other) && (is_overwritten || is_stale)
            };
            self.accesses.iter().filter(is_lost).flat_map(|(other, _)| both_orders(access, other))
        })
    }
}

fn both_orders(first: &Access, second: &Access) -> [[u32; 2]; 2] {
    [[first.line, second.line], [second.line, first.line]]
}
