//! Buffers for what one list of commands needs only for a while.

use std::sync::Arc;

use super::Encoder;
use crate::device::{Memory, Purpose, label_by_caller};
use crate::error::Result;
use crate::layout::WgslType;
use crate::record::OldBytes;
use crate::resource::{Buffer, Region};

impl Encoder {
    /// A buffer of `len` elements that is zero at this point in the list, also in each replay.
    /// That costs nothing if the next pass is proved to fill it through an [`Out`](crate::Out) of
    /// scalars or vectors.
    ///
    /// Once it is dropped, later scratch buffers of this encoder reuse its memory. So a model whose
    /// layers each return one holds the activations of one layer, and not of all. Any other buffer
    /// stays alive until the commands that use it have run.
    ///
    /// ```
    /// # let gpu = wgpu_barrier::Context::blocking()?;
    /// let mut encoder = gpu.encoder();
    /// let mut x = encoder.scratch::<f32>(1 << 20)?;
    /// for _ in 0..100 {
    ///     let mut y = encoder.scratch(x.len())?;
    ///     encoder.copy(x.read(), y.write())?;
    ///     x = y;
    /// }
    /// assert!(gpu.stats().live_bytes < 3 * (4 << 20));
    /// # Ok::<(), wgpu_barrier::Error>(())
    /// ```
    ///
    /// It is an ordinary buffer otherwise, and may outlive the encoder. Commands that run before
    /// this point may find this encoder's earlier scratch data in it. What they would write to it
    /// is refused with [`Error::ScratchZeroed`](crate::Error::ScratchZeroed), since it would be
    /// lost. So a plan's inputs are not scratch buffers.
    ///
    /// # Errors
    ///
    /// If it is larger than the device allows, or if memory has run out.
    #[track_caller]
    pub fn scratch<T: WgslType>(&mut self, len: usize) -> Result<Buffer<[T]>> {
        let memory = self.borrow_scratch::<T>(len, OldBytes::Hidden)?;
        if len > 0 {
            self.recording.clear(Region::whole(&memory));
        }
        Ok(Buffer::new(memory))
    }

    /// A [`scratch`](Self::scratch) buffer for commands that read only what they have written. It
    /// may hold the bytes of any earlier buffer of this context.
    ///
    /// That saves a clear, which also parts [merged](crate::Lowering::Merged) passes.
    #[track_caller]
    pub fn uncleared_scratch<T: WgslType>(&mut self, len: usize) -> Result<Buffer<[T]>> {
        self.borrow_scratch::<T>(len, OldBytes::Shown).map(Buffer::new)
    }

    #[track_caller]
    fn borrow_scratch<T: WgslType>(&mut self, len: usize, old: OldBytes) -> Result<Arc<Memory>> {
        let label = &label_by_caller("scratch buffer");
        let bytes = (len as u64).saturating_mul(T::LAYOUT.stride() as u64);
        let Self { runtime, recording, .. } = self;
        runtime.device.faults.check_alive()?;
        runtime.pool.check_buffer_size(bytes, label)?;
        if let Some(memory) = recording.scratch().reuse(bytes, label, old) {
            return Ok(memory);
        }
        let acquire = |bytes| runtime.allocator.acquire(Purpose::Storage, bytes, label);
        let room = recording.scratch().room_for(bytes);
        let whole = acquire(room).or_else(|_| acquire(bytes))?;
        // This encoder may never run, and an earlier owner's bytes must not show even then.
        if old == OldBytes::Hidden && bytes > 0 && whole.is_recycled() {
            let mut first = runtime.recording();
            first.clear(Region::whole(&whole));
            runtime.queue.initialise(first.take(), whole.len)?;
        }
        Ok(recording.scratch().add(whole, bytes, old))
    }
}
