//! Keeps a load from running far ahead of the GPU, with all that it has uploaded in memory.

use wgpu_barrier::{Encoder, Read, WgslType};

use crate::error::Result;

/// Firefox takes 100 ms over each wait, so a browser lets this much go between two.
#[cfg(target_family = "wasm")]
const BYTES_A_WAIT: usize = 32 << 20;

#[derive(Debug, Default)]
pub(super) struct Pace {
    /// A browser cannot wait in a call that is not `async`.
    pub(super) cannot_await: bool,
    #[cfg(target_family = "wasm")]
    bytes: usize,
}

impl Pace {
    /// Submits an upload of so many bytes to `to`. A `sync` would also fail for a fault in other
    /// work, and leave the load half done, so this waits for a download of nothing.
    #[cfg(not(target_family = "wasm"))]
    pub(super) async fn submit<T: WgslType>(
        &mut self,
        mut encoder: Encoder,
        to: Read<'_, [T]>,
        _bytes: usize,
    ) -> Result<()> {
        let end = encoder.download(to.slice(..0)?)?;
        encoder.submit()?;
        end.wait()?;
        Ok(())
    }

    #[cfg(target_family = "wasm")]
    pub(super) async fn submit<T: WgslType>(
        &mut self,
        mut encoder: Encoder,
        to: Read<'_, [T]>,
        bytes: usize,
    ) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.cannot_await || self.bytes < BYTES_A_WAIT {
            return Ok(encoder.submit()?);
        }
        self.bytes = 0;
        let end = encoder.download(to.slice(..0)?)?;
        encoder.submit()?;
        end.await?;
        Ok(())
    }
}
