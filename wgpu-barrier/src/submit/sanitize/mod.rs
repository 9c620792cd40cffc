//! The sanitizer's half on the host. `bind::sanitize` has rewritten each kernel to check what is not
//! proved of it.
//!
//! Checked dispatches share a hidden buffer. It starts with the *log*, in which they report, and the
//! rest is shadow memory. Just before a batch is submitted, `checks` picks the program of each dispatch
//! and has `layout` share that buffer out. The batch then clears it, and downloads the log. As the batch
//! is retired, `decode` and `prints` read the log, `taint` follows each fault through the commands, and
//! the `ledger` keeps it until the program has been told.

// Each module uses only those above it.
mod memory;

mod layout;

mod decode;

#[cfg(any(not(target_family = "wasm"), feature = "sanitize"))]
mod prints;

mod checks;

mod taint;

mod ledger;

use std::sync::Arc;

pub(super) use checks::{Checks, Position};
pub(super) use layout::Checked;
pub(crate) use ledger::Ledger;
use memory::HiddenMemory;

use crate::device::Device;
use crate::sanitizer::Listener;

pub(crate) struct Sanitizer {
    memory: Arc<HiddenMemory>,
    pub(crate) ledger: Arc<Ledger>,
}

impl Sanitizer {
    pub(super) fn new(device: &Arc<Device>, listener: Listener) -> Self {
        Self {
            memory: Arc::new(HiddenMemory::new(device)),
            ledger: Arc::new(Ledger::new(listener, device.is_sanitized)),
        }
    }

    /// The size of the hidden buffer that submissions share.
    pub(crate) fn shadow_bytes(&self) -> u64 {
        self.memory.shared_bytes()
    }

    /// Gives back the memory that no submission is using.
    pub(super) fn trim(&self) {
        self.memory.trim();
    }
}
