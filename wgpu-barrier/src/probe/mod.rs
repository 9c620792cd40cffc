//! Finds drivers that give wrong answers, and remembers them.

mod blocklist;
mod checks;
mod run;
mod store;

pub use blocklist::Blocklist;
pub(crate) use run::{Check, Probe};
pub use store::BlocklistStore;
#[cfg(not(target_family = "wasm"))]
pub use store::FileStore;
#[cfg(target_family = "wasm")]
pub use store::LocalStorage;
