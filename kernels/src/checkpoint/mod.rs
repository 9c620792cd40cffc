//! A run's weights with its optimiser's state, as safetensors; or weights alone, also from GGUF.

// Each module uses only those above it.
mod format;

mod explain;

mod checksum;

mod encoding;

mod header;

mod source;

mod snapshot;

#[cfg(not(target_family = "wasm"))]
mod destination;

mod weights;

mod load;

mod save;

mod adamw;

mod weight_file;

mod save_weights;

pub use format::Notes;
pub use source::read_notes;
pub use weight_file::{ByteSource, Skipped, WeightFile};
