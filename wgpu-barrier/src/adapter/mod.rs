//! Adapters: what tells one from another, which to choose, and which are known to be faulty.

mod blocklist;
mod choose;
#[cfg(not(target_family = "wasm"))]
mod file_store;
mod id;
#[cfg(target_family = "wasm")]
mod local_storage;
mod store;
mod verdict;

pub use blocklist::Blocklist;
pub(crate) use choose::Wanted;
#[cfg(not(target_family = "wasm"))]
pub use file_store::FileStore;
pub use id::AdapterId;
#[cfg(target_family = "wasm")]
pub use local_storage::LocalStorage;
pub use store::BlocklistStore;
pub use verdict::{Outcome, Verdict};
