//! Results on their way to the host.

mod completion;
mod download;
mod mapped;
mod profile;
mod stream;
mod transfer;

pub use completion::Completion;
pub use download::Download;
pub use mapped::Mapped;
pub use profile::{Profile, Span};
pub use stream::DownloadStream;
pub(crate) use transfer::Landing;
