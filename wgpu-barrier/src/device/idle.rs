//! The buffers that wait to be reused.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::memory::{Block, Purpose};
use super::unique_id;

/// The fields are in the order in which to look for a fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    purpose: Purpose,
    bytes: u64,
    /// When the buffer became idle.
    since: u64,
}

/// Idle buffers, which can be found by size or by age.
#[derive(Debug, Default)]
pub(super) struct Idle {
    by_size: BTreeMap<Key, Block>,
    by_age: BTreeMap<u64, Key>,
    bytes: u64,
}

impl Idle {
    pub(super) fn bytes(&self) -> u64 {
        self.bytes
    }

    pub(super) fn count(&self) -> usize {
        self.by_size.len()
    }

    pub(super) fn insert(&mut self, purpose: Purpose, block: Block) {
        let key = Key { purpose, bytes: block.bytes, since: unique_id() };
        self.bytes += block.bytes;
        self.by_age.insert(key.since, key);
        self.by_size.insert(key, block);
    }

    /// The smallest buffer whose size is in `bytes`.
    pub(super) fn take_fit(
        &mut self,
        purpose: Purpose,
        bytes: RangeInclusive<u64>,
    ) -> Option<Block> {
        let first = Key { purpose, bytes: *bytes.start(), since: 0 };
        let last = Key { purpose, bytes: *bytes.end(), since: u64::MAX };
        let (&key, _) = self.by_size.range(first..=last).next()?;
        self.take(key)
    }

    pub(super) fn take_oldest(&mut self) -> Option<Block> {
        let (_, &key) = self.by_age.first_key_value()?;
        self.take(key)
    }

    fn take(&mut self, key: Key) -> Option<Block> {
        self.bytes -= key.bytes;
        self.by_age.remove(&key.since);
        self.by_size.remove(&key)
    }
}
