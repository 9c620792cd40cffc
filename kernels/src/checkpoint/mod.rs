//! A run's weights and optimiser state as a safetensors file.

// Each module uses only those above it.
mod format;

mod explain;

mod source;

mod fingerprint;

#[cfg(not(target_family = "wasm"))]
mod destination;

mod weights;

mod load;

mod save;

pub use format::Notes;
pub use source::read_notes;
