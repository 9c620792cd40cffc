//! The sanitizer's half on the host. `bind::watch` has rewritten each kernel to check itself.
//!
//! Watched kernels share a hidden buffer. It starts with the *log*, in which they report, and the
//! rest is the shadow memory of whichever dispatch is running. Just before a submission,
//! `inspection` shares that buffer out, and `commands` adds what clears and downloads it. Once the
//! log has arrived, `decode` and `prints` read it, and `tally` counts the repeats.

mod commands;
mod decode;
mod inspection;
mod inspector;
mod prints;
mod tally;

pub(crate) use inspector::Inspector;
