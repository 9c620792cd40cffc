//! The bytes of one staging buffer, from their copy until they are read.

use std::ops::Range;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use super::Completion;
use crate::device::Memory;
use crate::error::Result;

pub(super) struct Transfer {
    completion: Completion,
    ended: bool,
    landing: Landing,
}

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

impl Transfer {
    pub(super) fn new(completion: Completion, landing: Landing) -> Self {
        Self { completion, ended: false, landing }
    }

    pub(super) fn timeout(self, timeout: Duration) -> Self {
        Self { completion: self.completion.timeout(timeout), ..self }
    }

    pub(super) fn is_ready(&self) -> bool {
        let arrived = |staging: &Arc<Memory>| staging.block.mapped.is_set();
        self.completion.is_ready()
            && (self.landing.staging.as_ref().is_none_or(arrived) || self.completion.has_failed())
    }

    #[cfg(not(target_family = "wasm"))]
    pub(super) fn wait(&mut self) -> Result<()> {
        self.completion.block()?;
        if let Some(staging) = &self.landing.staging {
            // Another thread may be about to run the callback.
            staging.block.mapped.wait(Duration::MAX);
        }
        Ok(())
    }

    pub(super) fn poll(&mut self, context: &mut Context<'_>) -> Poll<Result<()>> {
        if !self.ended {
            ready!(Pin::new(&mut self.completion).poll(context))?;
            self.ended = true;
        }
        if let Some(staging) = &self.landing.staging {
            ready!(self.completion.poll_signal(&staging.block.mapped, context))?;
        }
        Poll::Ready(Ok(()))
    }

    /// The bytes, once the transfer has been waited for.
    pub(super) fn land(self) -> Result<Landed> {
        let landing = self.landing;
        let Some(staging) = &landing.staging else { return Ok(Landed { view: None, landing }) };
        let size = landing.bytes.end.next_multiple_of(4) as u64;
        let mapped = staging.block.mapped.get() == Some(true);
        let view = mapped.then(|| staging.buffer().get_mapped_range(..size).ok()).flatten();
        // The commands ran, so only a lost device can refuse.
        let view =
            view.ok_or_else(|| staging.pool.faults.lose("a download could not be mapped"))?;
        Ok(Landed { view: Some(view), landing })
    }
}

impl Landed {
    pub(crate) fn bytes(&self) -> &[u8] {
        self.view.as_ref().map_or(&[], |view| &view[self.landing.bytes.clone()])
    }
}
