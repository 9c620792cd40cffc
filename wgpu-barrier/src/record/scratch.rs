//! The memory that one encoder lends out as scratch buffers, again and again.
//!
//! An encoder's commands run in order, so a later one may overwrite what only earlier ones used. A
//! loan therefore ends when nothing holds it but those commands. They hold the whole memory in its
//! place, so the loan's last `Arc` is that of its buffer, or of any other encoder that has used it.

use std::sync::{Arc, Weak};

use crate::device::{End, Label, Lender, Memory};

pub(crate) struct Scratch {
    pub(crate) lender: Arc<Lender>,
    entries: Vec<Entry>,
}

struct Entry {
    whole: Arc<Memory>,
    loan: Weak<Memory>,
    old_bytes: OldBytes,
}

/// Whether memory may show what an owner before this encoder left in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum OldBytes {
    Hidden,
    Shown,
}

impl Scratch {
    pub(super) fn new() -> Self {
        Self { lender: Lender::new(), entries: Vec::new() }
    }

    /// Lends the smallest free memory that has `len` bytes, unless most of it would be wasted.
    pub(crate) fn reuse(&mut self, len: u64, label: &Label, old: OldBytes) -> Option<Arc<Memory>> {
        let fits = |entry: &&mut Entry| {
            entry.is_free()
                && entry.old_bytes <= old
                && (len..=len.saturating_mul(4)).contains(&entry.whole.len)
        };
        let entry = self.entries.iter_mut().filter(fits).min_by_key(|entry| entry.whole.len)?;
        let lent = entry.whole.lend(len, label.clone(), &self.lender);
        entry.loan = Arc::downgrade(&lent);
        Some(lent)
    }

    /// How much new memory to take for `len` bytes. Commands keep what they have outgrown, so
    /// memory that is outgrown is doubled, as a vector's is.
    pub(crate) fn room_for(&self, len: u64) -> u64 {
        let outgrown = self.entries.iter().filter(|entry| entry.is_free() && entry.whole.len < len);
        outgrown.map(|entry| 2 * entry.whole.len).fold(len, u64::max)
    }

    /// Takes in new memory, and lends `len` bytes of it.
    pub(crate) fn add(&mut self, whole: Arc<Memory>, len: u64, old_bytes: OldBytes) -> Arc<Memory> {
        let lent = whole.lend(len, whole.label.clone(), &self.lender);
        self.entries.push(Entry { whole, loan: Arc::downgrade(&lent), old_bytes });
        lent
    }
}

impl Entry {
    fn is_free(&self) -> bool {
        self.loan.strong_count() == 0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.lender.end.get_or_init(|| End::SubmittedOrDropped);
    }
}
