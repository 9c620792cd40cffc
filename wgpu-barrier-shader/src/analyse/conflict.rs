//! Which two accesses to one place are a fault, if different invocations make them in no order.
//!
//! Atomics never race in WGSL's sense. But a store undoes an update that it overtakes, and a value
//! that is loaded and then stored back undoes every write in between.

use super::trace::{Access, Kind, Space, Trace};

/// Each access that conflicts with some other, wherever they are.
pub(super) fn contested(trace: &Trace) -> impl Iterator<Item = &Access> {
    trace.accesses.iter().filter(|access| {
        let mut others = trace.accesses.iter().filter(|other| other.global == access.global);
        others.any(|other| conflict(trace, [access, other]))
    })
}

/// Whether these may be a fault. The proof must keep apart every two that are.
pub(super) fn conflict(trace: &Trace, accesses: [&Access; 2]) -> bool {
    let [first, second] = accesses;
    let store_the_same = first.value.is_some() && first.value == second.value;
    let is_loaded = trace.loaded_atomics.contains(&first.global);
    let is_exchanged = trace.exchanged_atomics.contains(&first.global);
    let one_way = |one: Kind, other: Kind| match (one, other) {
        (Kind::Write, _) => true,
        // A texture can be read plainly and updated atomically.
        (Kind::Read, Kind::AtomicUpdate) => true,
        (Kind::AtomicStore, Kind::AtomicUpdate | Kind::AtomicExchange) => true,
        (Kind::AtomicStore, Kind::AtomicStore) => (is_loaded || is_exchanged) && !store_the_same,
        (Kind::AtomicExchange, Kind::AtomicExchange) => is_loaded && !store_the_same,
        // Nothing shows that the shader passes on the updates that it takes out.
        (Kind::AtomicExchange, Kind::AtomicUpdate) => true,
        (Kind::Total, Kind::AtomicUpdate) => true,
        // In storage, a load and a store are how flags pass between workgroups.
        (Kind::Total, Kind::AtomicStore) => first.space == Space::Workgroup,
        (
            Kind::Read
            | Kind::AtomicLoad
            | Kind::Total
            | Kind::AtomicUpdate
            | Kind::AtomicStore
            | Kind::AtomicExchange,
            _,
        ) => false,
    };
    one_way(first.kind, second.kind) || one_way(second.kind, first.kind)
}
