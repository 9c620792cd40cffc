//! Named tensors in flat memory.

mod layout;
mod listing;
mod storage;
mod tile_index;
mod untyped;

pub use layout::Tensor;
pub(crate) use layout::{Layout, Packing};
#[cfg(feature = "checkpoint")]
pub(crate) use listing::Listing;
pub use storage::Arena;
pub(crate) use tile_index::{Origin, TileIndex};
pub(crate) use untyped::UntypedArena;
