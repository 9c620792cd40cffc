//! Memory for the runtime's own needs, and the way of host bytes to the GPU.

use std::sync::Arc;

use super::{Recording, Runtime};
use crate::device::{Label, Memory, Purpose};
use crate::error::{Error, Result};
use crate::resource::Region;

/// Up to this size, an upload travels with its segment's uniforms.
const INLINE_UPLOAD_BYTES: usize = 16 << 10;
/// Larger uploads go in pieces, so that their staging memory can be reused.
const UPLOAD_CHUNK_BYTES: usize = 16 << 20;

impl Runtime {
    /// Runs `create`, and once more after giving back all that can be if memory has run out.
    pub(crate) fn allocate(&self, create: impl Fn() -> Result<Arc<Memory>>) -> Result<Arc<Memory>> {
        create().or_else(|error| match error {
            Error::OutOfMemory { .. } => self.reclaim().and_then(|()| create()),
            _ => Err(error),
        })
    }

    /// A pooled buffer of at least `size` bytes, which may hold an earlier owner's.
    pub(crate) fn acquire(
        &self,
        purpose: Purpose,
        size: u64,
        label: &Label,
    ) -> Result<Arc<Memory>> {
        self.pool.faults.check_alive()?;
        // The first poll frees what has finished, and the second sees it mapped again.
        for _ in 0..2 {
            if let Some(memory) = self.pool.reuse(purpose, size, label) {
                return Ok(memory);
            }
            self.timeline.poll();
        }
        match self.pool.reuse(purpose, size, label) {
            Some(memory) => Ok(memory),
            None => self.allocate(|| self.pool.create(purpose, size, label)),
        }
    }

    /// A buffer to copy from, with each of `pieces` at its offset.
    ///
    /// wgpu's writes to mapped memory throw if the wasm heap happens to grow during one.
    /// `write_buffer` jumps ahead of recorded commands, but none of those names this buffer.
    #[cfg(target_family = "wasm")]
    pub(crate) fn stage<'a>(
        &self,
        size: usize,
        pieces: impl IntoIterator<Item = (usize, &'a [u8])>,
    ) -> Result<Arc<Memory>> {
        let mut whole = vec![0; size.next_multiple_of(4)];
        for (offset, bytes) in pieces {
            whole[offset..][..bytes.len()].copy_from_slice(bytes);
        }
        let staging = self.acquire(Purpose::Upload, whole.len() as u64, &"upload".into())?;
        let write = || self.timeline.queue.write_buffer(staging.buffer(), 0, &whole);
        self.pool.faults.capture(&self.pool.device, || "an upload".into(), write)?;
        Ok(staging)
    }

    /// A buffer to copy from, with each of `pieces` at its offset.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn stage<'a>(
        &self,
        size: usize,
        pieces: impl IntoIterator<Item = (usize, &'a [u8])>,
    ) -> Result<Arc<Memory>> {
        let size = size.next_multiple_of(4) as u64;
        let staging = self.acquire(Purpose::Upload, size, &"upload".into())?;
        let written = self.pool.faults.capture(
            &self.pool.device,
            || "an upload".into(),
            || {
                let mut view = staging.buffer().get_mapped_range_mut(..size)?;
                for (offset, bytes) in pieces {
                    view.slice(offset..offset + bytes.len()).copy_from_slice(bytes);
                }
                drop(view);
                staging.buffer().unmap();
                Ok::<_, wgpu::MapRangeError>(())
            },
        )?;
        written.map_err(|error| self.pool.faults.lose(error.to_string()))?;
        Ok(staging)
    }

    /// Records an upload of `data`, which is as long as `to`.
    pub(crate) fn upload(
        &self,
        recording: &mut Recording,
        to: Region<'_>,
        data: &[u8],
    ) -> Result<()> {
        if data.len() <= INLINE_UPLOAD_BYTES {
            if !data.is_empty() {
                recording.upload_inline(to, data);
            }
            return Ok(());
        }
        let stage = |chunk: &[u8]| {
            let padding = &[0; 3][..chunk.len().next_multiple_of(4) - chunk.len()];
            let staging = self.stage(chunk.len(), [(0, chunk), (chunk.len(), padding)])?;
            Ok((staging, (chunk.len() + padding.len()) as u64))
        };
        let staged: Vec<_> = data.chunks(UPLOAD_CHUNK_BYTES).map(stage).collect::<Result<_>>()?;
        let mut start = to.start;
        for (staging, size) in &staged {
            recording.copy(Region::whole(staging, *size), Region { start, ..to }, *size);
            start += size;
        }
        Ok(())
    }
}
