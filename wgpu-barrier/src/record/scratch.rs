//! The memory that one encoder lends out as scratch buffers, again and again.
//!
//! An encoder's commands run in order, so a later one may overwrite what only earlier ones used. A
//! loan therefore ends when nothing holds it but those commands. They hold the whole memory in its
//! place, so the loan's last `Arc` is that of its buffer, or of any other encoder that has used it.

use std::sync::{Arc, Weak};

use crate::device::{Label, Memory, unique_id};

pub(crate) struct Scratch {
    pub(crate) id: u64,
    entries: Vec<Entry>,
}

struct Entry {
    whole: Arc<Memory>,
    loan: Weak<Memory>,
}

impl Scratch {
    pub(super) fn new() -> Self {
        Self { id: unique_id(), entries: Vec::new() }
    }

    /// Lends the smallest free memory that has `len` bytes, unless most of it would be wasted.
    pub(crate) fn reuse(&mut self, len: u64, label: &Label) -> Option<Arc<Memory>> {
        let fits = |entry: &&mut Entry| {
            entry.loan.strong_count() == 0
                && (len..=len.saturating_mul(4)).contains(&entry.whole.len)
        };
        let entry = self.entries.iter_mut().filter(fits).min_by_key(|entry| entry.whole.len)?;
        let lent = entry.whole.lend(len, label.clone(), self.id);
        entry.loan = Arc::downgrade(&lent);
        Some(lent)
    }

    /// Takes in new memory, and lends all of it.
    pub(crate) fn add(&mut self, whole: Arc<Memory>) -> Arc<Memory> {
        let lent = whole.lend(whole.len, whole.label.clone(), self.id);
        self.entries.push(Entry { whole, loan: Arc::downgrade(&lent) });
        lent
    }
}
