//! A resource with many owners.

use std::marker::PhantomData;
use std::sync::Arc;

use super::op::AtomicOp;
use super::{Atomic, Out, Read, Region, Write};
use crate::device::Memory;
use crate::layout::WgslType;

/// A clonable buffer or texture that makes every token from `&self`, for resources that live
/// behind an `Arc`, are picked by index, or were imported.
///
/// The compiler cannot relate its tokens, so [`dispatch`](crate::Pass::dispatch) does: a hazard is
/// an [`Error::Hazard`](crate::Error::Hazard).
///
/// ```
/// # let gpu = wgpu_barrier::Context::blocking()?;
/// let x = gpu.zeros::<f32>(8)?.into_shared();
/// let alias = x.clone();
/// gpu.encoder().upload(alias.write(), &[1.0; 8])?;
/// # Ok::<(), wgpu_barrier::Error>(())
/// ```
pub struct Shared<T: ?Sized> {
    memory: Arc<Memory>,
    contents: PhantomData<fn() -> Box<T>>,
}

impl<T: ?Sized> Shared<T> {
    pub(crate) fn new(memory: Arc<Memory>) -> Self {
        memory.mark_aliased();
        Self { memory, contents: PhantomData }
    }

    /// A token to read with.
    pub fn read(&self) -> Read<'_, T> {
        self.write().into_read()
    }

    /// A token to read and write with.
    pub fn write(&self) -> Write<'_, T> {
        Write::new(Region::whole(&self.memory))
    }

    /// A token for a dispatch that writes all of it.
    pub fn out(&self) -> Out<'_, T> {
        self.write().into_out()
    }

    /// A token to apply `Op` with.
    pub fn atomic<Op: AtomicOp>(&self) -> Atomic<'_, T, Op> {
        self.write().into_atomic()
    }
}

impl<T: WgslType> Shared<[T]> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.read().len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.memory.len == 0
    }
}

impl<T: ?Sized> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self::new(self.memory.clone())
    }
}

impl<T: ?Sized> std::fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Shared").field(&self.read().region).finish()
    }
}
