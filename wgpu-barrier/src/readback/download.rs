//! One result.

use std::ops::Range;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use super::Completion;
use crate::device::Memory;
use crate::error::{Error, Result};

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
    completion: Completion,
    ended: bool,
    landing: Landing,
    decode: Option<Decode<R>>,
}

type Decode<R> = Box<dyn FnOnce(Landed) -> R + Send + Sync>;

/// Where a download's bytes will be. An empty one needs no staging buffer.
#[derive(Default)]
pub(crate) struct Landing {
    pub(crate) staging: Option<Arc<Memory>>,
    pub(crate) bytes: Range<usize>,
}

/// A download's bytes, in mapped memory.
pub(crate) struct Landed {
    // Declared first, so that the view is gone before the buffer is unmapped.
    view: Option<wgpu::BufferView>,
    landing: Landing,
}

impl Landing {
    fn land(self, mapped: bool) -> Result<Landed> {
        let Some(staging) = &self.staging else { return Ok(Landed { view: None, landing: self }) };
        let size = self.bytes.end.next_multiple_of(4) as u64;
        // The commands ran, so only a lost device can refuse.
        let view = mapped.then(|| staging.buffer().get_mapped_range(..size).ok()).flatten();
        let view =
            view.ok_or_else(|| staging.pool.faults.lose("a download could not be mapped"))?;
        Ok(Landed { view: Some(view), landing: self })
    }
}

impl Landed {
    pub(crate) fn bytes(&self) -> &[u8] {
        self.view.as_ref().map_or(&[], |view| &view[self.landing.bytes.clone()])
    }
}

impl<R: 'static> Download<R> {
    pub(crate) fn new(
        completion: Completion,
        landing: Landing,
        decode: impl FnOnce(Landed) -> R + Send + Sync + 'static,
    ) -> Self {
        Self { completion, ended: false, landing, decode: Some(Box::new(decode)) }
    }

    /// Passes the value through `convert` when it arrives.
    pub fn map<U>(self, convert: impl FnOnce(R) -> U + Send + Sync + 'static) -> Download<U> {
        let Self { completion, ended, landing, decode } = self;
        let decode =
            decode.map(|decode| Box::new(move |landed| convert(decode(landed))) as Decode<U>);
        Download { completion, ended, landing, decode }
    }
}

impl<R> Download<R> {
    /// Gives up with [`Error::Timeout`] when a wait has lasted this long.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { completion: self.completion.timeout(timeout), ..self }
    }

    /// Whether the value, or an error, can be had without waiting. Does not block.
    pub fn is_ready(&self) -> bool {
        let arrived = |staging: &Arc<Memory>| staging.block.mapped.is_set();
        self.completion.is_ready()
            && (self.landing.staging.as_ref().is_none_or(arrived) || self.completion.has_failed())
    }

    /// Blocks until the value is here.
    ///
    /// # Errors
    ///
    /// At once if the encoder has not been submitted or was dropped; otherwise if the work failed,
    /// the device was lost or the timeout passed.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<R> {
        self.completion.wait()?;
        let mapped = self.landing.staging.as_ref().is_none_or(|staging| {
            // Another thread may be about to run the callback.
            staging.block.mapped.wait(Duration::MAX) == Some(true)
        });
        Ok(self.decode.ok_or(Error::AlreadyTaken)?(self.landing.land(mapped)?))
    }
}

impl<R> Future for Download<R> {
    type Output = Result<R>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<R>> {
        let Self { completion, ended, landing, decode } = self.get_mut();
        if !*ended {
            ready!(Pin::new(&mut *completion).poll(context))?;
            *ended = true;
        }
        let mapped = match &landing.staging {
            Some(staging) => ready!(completion.poll_signal(&staging.block.mapped, context))?,
            None => true,
        };
        let landed = std::mem::take(landing).land(mapped);
        Poll::Ready(Ok(decode.take().ok_or(Error::AlreadyTaken)?(landed?)))
    }
}

impl<R> std::fmt::Debug for Download<R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Download").field("bytes", &self.landing.bytes.len()).finish_non_exhaustive()
    }
}
