//! What tells one kernel from another in a context's caches.

use std::sync::{Arc, LazyLock, Weak};

use parking_lot::Mutex;

use crate::device::unique_id;

/// The ids of dropped kernels whose pipelines a context has yet to free.
pub(crate) type Retired = Mutex<Vec<u64>>;

/// A number that no other kernel in this process has, has had or will have.
#[derive(Debug)]
pub struct Identity {
    /// This is drawn when it is first asked for, so that a `static` can have one.
    id: LazyLock<u64>,
    /// The contexts to tell when the kernel is dropped.
    contexts: Mutex<Vec<Weak<Retired>>>,
}

impl Identity {
    /// A new one.
    #[allow(clippy::new_without_default, reason = "the derive makes it in `const` code")]
    pub const fn new() -> Self {
        Self { id: LazyLock::new(unique_id), contexts: Mutex::new(Vec::new()) }
    }

    #[inline]
    pub(super) fn id(&self) -> u64 {
        *self.id
    }

    /// Has the id added to `retired` when the kernel is dropped.
    pub(crate) fn retire_to(&self, retired: &Arc<Retired>) {
        let retired = Arc::downgrade(retired);
        let mut contexts = self.contexts.lock();
        contexts.retain(|known| known.strong_count() > 0 && !known.ptr_eq(&retired));
        contexts.push(retired);
    }
}

impl Drop for Identity {
    fn drop(&mut self) {
        for retired in self.contexts.get_mut().iter().filter_map(Weak::upgrade) {
            retired.lock().push(*self.id);
        }
    }
}
