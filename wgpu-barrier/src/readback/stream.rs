//! Several results in flight at once.

use std::collections::VecDeque;

use super::Download;

/// Keeps the host a few downloads behind the GPU, so that the GPU always has work queued while
/// the host handles a result. Downloads come out in the order in which they went in, and their
/// staging memory is reused.
///
/// Iterating over the stream takes the downloads that are left.
///
/// ```
/// # use wgpu_barrier::{Context, DownloadStream};
/// # let gpu = Context::blocking()?;
/// let mut x = gpu.buffer_with(&0u32)?;
/// let mut stream = DownloadStream::new(2);
/// let mut seen = Vec::new();
/// for step in 0..5 {
///     let mut encoder = gpu.encoder();
///     encoder.upload(x.write(), &step)?;
///     let value = encoder.download(x.read())?;
///     encoder.submit()?;
///     if let Some(oldest) = stream.push(value) {
///         seen.push(oldest.wait()?); // two later steps are queued meanwhile
///     }
/// }
/// for rest in stream {
///     seen.push(rest.wait()?);
/// }
/// assert_eq!(seen, [0, 1, 2, 3, 4]);
/// # Ok::<(), wgpu_barrier::Error>(())
/// ```
#[derive(Debug)]
pub struct DownloadStream<R> {
    in_flight: VecDeque<Download<R>>,
    depth: usize,
}

impl<R> DownloadStream<R> {
    /// A stream that keeps `depth` downloads in flight. Two is usually enough.
    pub fn new(depth: usize) -> Self {
        Self { in_flight: VecDeque::new(), depth }
    }

    /// Adds a download. Once the stream is full, gives back the oldest to be waited for.
    #[must_use = "the oldest download is lost unless it is used"]
    pub fn push(&mut self, download: Download<R>) -> Option<Download<R>> {
        self.in_flight.push_back(download);
        let full = self.in_flight.len() > self.depth;
        self.in_flight.pop_front_if(|_| full)
    }

    /// The oldest download, if it is ready. Does not block.
    pub fn next_ready(&mut self) -> Option<Download<R>> {
        self.in_flight.pop_front_if(|oldest| oldest.is_ready())
    }
}

impl<R> Iterator for DownloadStream<R> {
    type Item = Download<R>;

    fn next(&mut self) -> Option<Download<R>> {
        self.in_flight.pop_front()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.in_flight.len(), Some(self.in_flight.len()))
    }
}

impl<R> ExactSizeIterator for DownloadStream<R> {}
