//! How a workgroup is divided into subgroups, which WGSL leaves to the device.

use std::cmp::Reverse;

/// Every subgroup but the last is full.
#[derive(Clone, Copy, Debug)]
pub struct Subgroups {
    pub size: u32,
    pub mapping: Mapping,
}

#[derive(Clone, Copy, Debug)]
pub enum Mapping {
    /// Each subgroup has the next run of `local_invocation_index`, as on most devices.
    Consecutive,
    /// Invocations are dealt to the subgroups in turn, from the last invocation to the first.
    Dealt,
}

/// Where an invocation is among the subgroups.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Seat {
    pub(super) subgroup: u32,
    pub(super) lane: u32,
}

impl Default for Subgroups {
    fn default() -> Self {
        Self { size: 8, mapping: Mapping::Consecutive }
    }
}

impl Subgroups {
    /// The seat of each invocation, by its `local_invocation_index`.
    pub(super) fn seats(self, invocations: u32) -> Vec<Seat> {
        let seat = |number| Seat { subgroup: number / self.size, lane: number % self.size };
        let mut seats: Vec<_> = (0..invocations).map(seat).collect();
        match self.mapping {
            Mapping::Consecutive => {}
            Mapping::Dealt => seats.sort_by_key(|seat| Reverse((seat.lane, seat.subgroup))),
        }
        seats
    }
}
