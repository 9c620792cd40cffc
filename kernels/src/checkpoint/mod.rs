//! A run's weights and optimiser state as a safetensors file.

mod format;
mod read;
mod write;

pub use format::Notes;
pub use read::read_notes;
