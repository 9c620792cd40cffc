//! Where a blocklist lasts from one run to the next.

use std::io;

/// A place to keep the text of a [`Blocklist`](crate::Blocklist). No error here stops a start:
/// it is told to [`on_notice`](crate::ContextBuilder::on_notice).
pub trait BlocklistStore: Send + Sync + 'static {
    /// The stored text, which is empty if there is none yet.
    fn load(&self) -> io::Result<String>;

    /// Replaces the stored text with what `change` makes of it, all at once or not at all.
    fn update(&self, change: &dyn Fn(&str) -> io::Result<String>) -> io::Result<()>;
}
