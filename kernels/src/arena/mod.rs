//! Named tensors in flat memory.

mod layout;
mod storage;
mod tile_index;

pub use layout::Tensor;
pub(crate) use layout::{Layout, Packing};
pub use storage::Arena;
pub(crate) use tile_index::{Span, TileIndex};
