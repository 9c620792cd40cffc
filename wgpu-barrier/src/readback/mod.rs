//! Results on their way to the host.

mod completion;
mod download;
mod mapped;
mod poller;
mod stream;
#[cfg(not(target_family = "wasm"))]
mod worker;

pub use completion::Completion;
pub use download::Download;
pub use mapped::Mapped;
pub(crate) use poller::Poller;
pub use stream::DownloadStream;
