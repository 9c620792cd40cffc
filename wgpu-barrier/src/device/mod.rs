//! The device beneath a context: its memory, its queue and its faults.

mod faults;
mod memory;
#[cfg(not(target_family = "wasm"))]
mod poller;
mod pool;
mod signal;
mod stats;
mod ticket;
mod timeline;
mod timer;

pub(crate) use faults::Faults;
pub(crate) use memory::{Label, Memory, Raw, unique_id};
pub(crate) use pool::{Pool, PoolOptions, Purpose, STORAGE_USAGES};
pub(crate) use signal::{Promise, Signal};
pub(crate) use stats::Counters;
pub use stats::Stats;
pub(crate) use ticket::{Stage, Ticket};
pub(crate) use timeline::Timeline;
pub(crate) use timer::Timer;
