//! Typed GPU memory with one owner.

use std::marker::PhantomData;
use std::sync::Arc;

use super::op::AtomicOp;
use super::{Atomic, Out, Read, Region, Shared, Write};
use crate::device::Memory;
use crate::error::Result;
use crate::layout::WgslType;

/// GPU memory that holds a `T`: `Buffer<[T]>` is WGSL's `array<T>`, and `Buffer<T>` one value.
///
/// It can be dropped at any time. The memory is reused or freed once no recorded or running
/// command names it.
///
/// ```
/// # let gpu = wgpu_barrier::Context::blocking()?;
/// let x = gpu.buffer_from(&[1u32, 2, 3])?;
/// let mut encoder = gpu.encoder();
/// let values = encoder.download(x.read())?;
/// drop(x);
/// encoder.submit()?;
/// assert_eq!(values.wait()?, [1, 2, 3]);
/// # Ok::<(), wgpu_barrier::Error>(())
/// ```
pub struct Buffer<T: ?Sized> {
    memory: Arc<Memory>,
    contents: PhantomData<fn() -> Box<T>>,
}

impl<T: ?Sized> Buffer<T> {
    pub(crate) fn new(memory: Arc<Memory>) -> Self {
        Self { memory, contents: PhantomData }
    }

    /// A token to read with.
    #[inline]
    pub fn read(&self) -> Read<'_, T> {
        Read::new(Region::whole(&self.memory))
    }

    /// A token to read and write with.
    #[inline]
    pub fn write(&mut self) -> Write<'_, T> {
        Write::new(Region::whole(&self.memory))
    }

    /// A token for a dispatch that writes all of it.
    #[inline]
    pub fn out(&mut self) -> Out<'_, T> {
        self.write().into_out()
    }

    /// A token to apply `Op` with.
    #[inline]
    pub fn atomic<Op: AtomicOp>(&mut self) -> Atomic<'_, T, Op> {
        self.write().into_atomic()
    }

    /// Trades compile-time checks for a handle that can be cloned.
    pub fn into_shared(self) -> Shared<T> {
        Shared::new(self.memory)
    }

    /// The wgpu buffer, to draw from or to use in your own commands.
    ///
    /// # Errors
    ///
    /// Unless the buffer was made [`lendable`](crate::ResourceBuilder::lendable).
    pub fn raw(&self) -> Result<&wgpu::Buffer> {
        self.memory.check_lendable().map(|()| self.memory.buffer())
    }
}

impl<T: WgslType> Buffer<[T]> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.read().len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.memory.len == 0
    }
}

impl<T: ?Sized> std::fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Buffer").field(&self.read().region).finish()
    }
}
