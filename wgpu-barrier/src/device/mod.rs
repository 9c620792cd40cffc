//! The device beneath a context: its faults, its memory and its statistics.

mod faults;
mod handle;
pub(crate) mod headroom;
mod idle;
mod incident;
mod lifetime;
mod loan;
mod memory;
mod pool;
mod signal;
#[cfg(feature = "simulation")]
mod simulation;
mod stats;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub(crate) use faults::{Faults, Scopes};
pub(crate) use handle::Device;
pub(crate) use incident::Incident;
pub(crate) use lifetime::one_at_a_time;
pub(crate) use loan::{EarlyWrites, End, Lender, Use};
pub(crate) use memory::{Label, Memory, Purpose, Raw, label_by_caller};
pub(crate) use pool::{Pool, PoolOptions, STORAGE_USAGES};
pub(crate) use signal::{Promise, Signal};
#[cfg(feature = "simulation")]
pub(crate) use simulation::Aborted;
#[cfg(feature = "simulation")]
pub use simulation::Simulation;
pub use stats::Stats;

/// Copies, clears and bindings start and end at multiples of this many bytes.
pub(crate) const WORD: u64 = wgpu::COPY_BUFFER_ALIGNMENT;

/// A number that nothing else in the process has, and that is never 0.
pub(crate) fn unique_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}
