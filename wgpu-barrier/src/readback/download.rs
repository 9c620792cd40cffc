//! One result.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use super::Completion;
use crate::device::Incident;
use crate::error::{Error, Result};
use crate::record::{ReadbackSlice, ReadbackView};

/// A value that is on its way from the GPU.
///
/// Submit its encoder, then await it under any executor or, outside a browser, `wait` for it.
/// Nobody has to poll the device. It can be dropped at any point.
///
/// ```
/// # let gpu = wgpu_barrier::Context::blocking()?;
/// let x = gpu.buffer_from(&[1.0f32, 2.0, 3.0])?;
/// let mut encoder = gpu.encoder();
/// let sum = encoder.download(x.read())?.map(|x| x.iter().sum::<f32>());
/// encoder.submit()?;
/// assert_eq!(pollster::block_on(sum)?, 6.0);
/// # Ok::<(), wgpu_barrier::Error>(())
/// ```
#[must_use = "a download does nothing but hold memory unless it is awaited or waited for"]
pub struct Download<R> {
    transfers: Vec<Transfer>,
    decode: Option<Decode<R>>,
}

/// One copy to the host. A zipped download has several.
struct Transfer {
    completion: Completion,
    /// An empty download has no bytes to read.
    slice: Option<ReadbackSlice>,
}

impl Transfer {
    /// The bytes, once the completion has come.
    fn read(self) -> Result<ReadbackView> {
        match &self.slice {
            None => Ok(ReadbackView::default()),
            Some(slice) => slice.read().ok_or_else(|| self.completion.lose_device()),
        }
    }
}

/// Makes the value from the bytes of the transfers, taking each of its own in order.
type Decode<R> = Box<dyn FnOnce(&mut std::vec::IntoIter<Transfer>) -> Result<R> + Send + Sync>;

impl<R: 'static> Download<R> {
    pub(crate) fn new(
        completion: Completion,
        slice: Option<ReadbackSlice>,
        decode: impl FnOnce(ReadbackView) -> R + Send + Sync + 'static,
    ) -> Self {
        Self::of(vec![Transfer { completion, slice }], |transfers| {
            transfers.next().ok_or(Error::AlreadyTaken)?.read().map(decode)
        })
    }

    /// One that could not be started.
    pub(crate) fn failed(error: Error) -> Self {
        Self::of(Vec::new(), |_| Err(error))
    }

    fn of(
        transfers: Vec<Transfer>,
        decode: impl FnOnce(&mut std::vec::IntoIter<Transfer>) -> Result<R> + Send + Sync + 'static,
    ) -> Self {
        Self { transfers, decode: Some(Box::new(decode)) }
    }

    /// Passes the value through `convert` when it arrives.
    pub fn map<U: 'static>(
        self,
        convert: impl FnOnce(R) -> U + Send + Sync + 'static,
    ) -> Download<U> {
        let Self { transfers, decode } = self;
        Download::of(transfers, |transfers| {
            decode.ok_or(Error::AlreadyTaken)?(transfers).map(convert)
        })
    }

    /// One download of both values.
    pub fn zip<U: 'static>(self, other: Download<U>) -> Download<(R, U)> {
        let Self { mut transfers, decode } = self;
        transfers.extend(other.transfers);
        let both = decode.zip(other.decode);
        Download::of(transfers, |transfers| {
            let (first, second) = both.ok_or(Error::AlreadyTaken)?;
            Ok((first(transfers)?, second(transfers)?))
        })
    }
}

impl<R> Download<R> {
    /// Gives up with [`Error::Timeout`] when a wait has lasted this long.
    pub fn timeout(self, timeout: Duration) -> Self {
        let limit = |Transfer { completion, slice }| Transfer {
            completion: completion.timeout(timeout),
            slice,
        };
        Self { transfers: self.transfers.into_iter().map(limit).collect(), ..self }
    }

    /// Whether a wait would end at once, with the value or with the work's error. Does not block,
    /// and is false until the encoder is submitted.
    pub fn is_ready(&self) -> bool {
        self.transfers.iter().all(|transfer| transfer.completion.is_ready())
    }

    /// Blocks until the value is here.
    ///
    /// # Errors
    ///
    /// At once if the encoder has not been submitted or was dropped; otherwise if the work failed,
    /// a [fault](crate::sanitizer) has reached the value, the device was lost or the timeout passed.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(mut self) -> Result<R> {
        let started = std::time::Instant::now();
        for transfer in &self.transfers {
            transfer.completion.block(started.elapsed())?;
        }
        self.take()
    }

    fn take(&mut self) -> Result<R> {
        let decode = self.decode.take().ok_or(Error::AlreadyTaken)?;
        let transfers = std::mem::take(&mut self.transfers);
        let slices = transfers.iter().filter_map(|transfer| transfer.slice.as_ref());
        Incident::tell(&Vec::from_iter(slices.flat_map(ReadbackSlice::incidents)))?;
        decode(&mut transfers.into_iter())
    }
}

impl<R> Future for Download<R> {
    type Output = Result<R>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<R>> {
        // A timeout is for the whole wait, and not for each transfer.
        for transfer in self.transfers.iter_mut().skip(1) {
            transfer.completion.start_timer();
        }
        for transfer in &mut self.transfers {
            ready!(Pin::new(&mut transfer.completion).poll(context))?;
        }
        Poll::Ready(self.take())
    }
}

impl<R> std::fmt::Debug for Download<R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Download<{}>", std::any::type_name::<R>())
    }
}
