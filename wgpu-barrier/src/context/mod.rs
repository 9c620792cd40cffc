//! The handle through which a program reaches its GPU.

mod buffers;
mod handle;
mod textures;
mod verdict;

pub use buffers::ResourceBuilder;
pub use handle::Context;
pub use verdict::PendingVerdict;
pub(crate) use verdict::ProbeHandle;
