//! Where a file's bytes come from.

use std::io::{self, SeekFrom};

/// A file that can be read a part at a time. Every `Read + Seek` is one. In a browser, implement it
/// on a `Blob` or on HTTP's ranges, and the file need never be in the page's memory.
pub trait ByteSource {
    /// How many bytes it has.
    fn size(&mut self) -> io::Result<u64>;

    /// Fills `bytes` with those from `offset` on.
    fn read_at(&mut self, offset: u64, bytes: &mut [u8]) -> impl Future<Output = io::Result<()>>;
}

impl<R: io::Read + io::Seek> ByteSource for R {
    fn size(&mut self) -> io::Result<u64> {
        self.seek(SeekFrom::End(0))
    }

    async fn read_at(&mut self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        self.seek(SeekFrom::Start(offset))?;
        self.read_exact(bytes)
    }
}

/// Runs work that awaits only a `Read + Seek`, which is always ready.
pub(super) fn at_once<T>(work: impl Future<Output = T>) -> T {
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    match std::pin::pin!(work).poll(&mut context) {
        std::task::Poll::Ready(result) => result,
        std::task::Poll::Pending => unreachable!("a reader never waits"),
    }
}
