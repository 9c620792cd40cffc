//! The grids that have been derived so far in a list of commands, and whose inputs have not changed.

use std::sync::Arc;

use crate::WgslType;
use crate::bind::GridLimit;
use crate::device::{Memory, Raw};
use crate::resource::Region;

/// One that is forgotten is only derived again.
const MOST_KEPT: usize = 64;

/// What a kernel of ours makes of a grid from the GPU.
#[derive(WgslType)]
pub(crate) struct DerivedGrid {
    /// What is dispatched.
    workgroups: [u32; 3],
    /// The sides that the program gave, or its count and two zeros.
    given: [u32; 3],
    /// How many workgroups the count takes, which may have been folded into rows.
    row: u32,
}

impl DerivedGrid {
    pub(crate) const GIVEN_OFFSET: u64 = 12;
    pub(crate) const ROW_OFFSET: u64 = 24;
}

#[derive(Default)]
pub(crate) struct DerivedGrids(Vec<Entry>);

struct Entry {
    buffer: Raw,
    start: u64,
    end: u64,
    limit: GridLimit,
    derived: Arc<Memory>,
}

impl DerivedGrids {
    pub(crate) fn find(&self, given: Region<'_>, limit: GridLimit) -> Option<Arc<Memory>> {
        let is_same = |entry: &&Entry| {
            entry.buffer == *given.memory.raw()
                && entry.start == given.start
                && entry.limit == limit
        };
        self.0.iter().find(is_same).map(|entry| entry.derived.clone())
    }

    pub(crate) fn insert(&mut self, given: Region<'_>, limit: GridLimit, derived: Arc<Memory>) {
        if self.0.len() == MOST_KEPT {
            self.0.remove(0);
        }
        let Region { memory, start, end } = given;
        self.0.push(Entry { buffer: memory.raw().clone(), start, end, limit, derived });
    }

    /// Drops those whose input lies in a region that is about to be written.
    #[inline]
    pub(super) fn forget(&mut self, written: Region<'_>) {
        self.0.retain(|entry| {
            entry.buffer != *written.memory.raw()
                || entry.end <= written.start
                || written.end <= entry.start
        });
    }

    /// Drops those whose input lies anywhere in these resources.
    pub(super) fn forget_any_of<'a>(
        &mut self,
        resources: impl Iterator<Item = &'a Arc<Memory>> + Clone,
    ) {
        self.0.retain(|entry| resources.clone().all(|memory| entry.buffer != *memory.raw()));
    }
}
