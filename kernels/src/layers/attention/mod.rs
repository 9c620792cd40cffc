//! Attention that never stores its scores.

// Each module uses only those above it.
mod shape;

mod qkv;

mod stretch;

mod kernels;

mod summaries;

mod groups;

mod tiled;

mod cache;

mod decode;

mod cached;

pub use cache::KeyValueCache;
pub use cached::cached_attention;
pub use qkv::Qkv;
pub use shape::Attention;
pub use tiled::{AttentionSaved, attention, attention_backward};
