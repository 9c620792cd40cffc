//! Results on their way to the host.

mod completion;
mod download;
mod mapped;
mod profile;
mod stream;

pub use completion::Completion;
pub use download::Download;
pub(crate) use download::Landing;
pub use mapped::Mapped;
pub use profile::{Profile, Span};
pub use stream::DownloadStream;
