//! Textures, whose views are ranges of mip levels.

use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use super::dimension::D2;
use super::{Out, Read, Region, Shared, Write};
use crate::device::Memory;
use crate::error::Result;

/// A texture of a [`format`](mod@crate::format) and a [`dimension`](crate::dimension), with the
/// same tokens as a buffer.
///
/// ```
/// use wgpu_barrier::{Context, Texture, format::R32Float};
///
/// let gpu = Context::blocking()?;
/// let mut image: Texture<R32Float> = gpu.texture([2, 2])?;
/// let mut encoder = gpu.encoder();
/// encoder.upload_texture(image.write(), &[1.0, 2.0, 3.0, 4.0])?;
/// let texels = encoder.download_texture(image.read())?;
/// encoder.submit()?;
/// assert_eq!(texels.wait()?, [1.0, 2.0, 3.0, 4.0]);
/// # Ok::<(), wgpu_barrier::Error>(())
/// ```
pub struct Texture<F, D = D2> {
    memory: Arc<Memory>,
    kind: PhantomData<fn() -> (F, D)>,
}

impl<F, D> Texture<F, D> {
    pub(crate) fn new(memory: Arc<Memory>) -> Self {
        Self { memory, kind: PhantomData }
    }

    /// A token to sample or load with.
    pub fn read(&self) -> Read<'_, Self> {
        Read::new(Region::whole(&self.memory))
    }

    /// A token to load and store with.
    pub fn write(&mut self) -> Write<'_, Self> {
        Write::new(Region::whole(&self.memory))
    }

    /// A token for a dispatch that writes every texel.
    pub fn out(&mut self) -> Out<'_, Self> {
        self.write().into_out()
    }

    /// Width, height, and depth or layers.
    pub fn size(&self) -> [usize; 3] {
        self.read().size()
    }

    /// Trades compile-time checks for a handle that can be cloned.
    pub fn into_shared(self) -> Shared<Self> {
        Shared::new(self.memory)
    }

    /// The wgpu texture.
    ///
    /// # Errors
    ///
    /// Unless the texture was made [`lendable`](crate::ResourceBuilder::lendable).
    pub fn raw(&self) -> Result<&wgpu::Texture> {
        self.memory.check_lendable().map(|()| self.memory.texture())
    }
}

impl<F, D> std::fmt::Debug for Texture<F, D> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Texture").field(&self.memory.label).field(&self.size()).finish()
    }
}

macro_rules! levels {
    ($($name:ident),*) => {$(
        impl<F, D> $name<'_, Texture<F, D>> {
            /// Width, height, and depth or layers of the view's first mip level.
            pub fn size(&self) -> [usize; 3] {
                let size = self.region.extent();
                [size.width, size.height, size.depth_or_array_layers].map(|side| side as usize)
            }

            /// A view of some mip levels.
            ///
            /// # Errors
            ///
            /// If the range is out of bounds.
            pub fn mips(self, range: impl RangeBounds<usize>) -> Result<Self> {
                self.region.part(range, 1).map(Self::new)
            }

            /// Views of the mip levels before `level` and from it on.
            ///
            /// # Errors
            ///
            /// If there are fewer levels.
            pub fn split_mips(self, level: usize) -> Result<(Self, Self)> {
                let head = self.region.part(..level, 1)?;
                let tail = self.region.part(level.., 1)?;
                Ok((Self::new(head), Self::new(tail)))
            }
        }
    )*};
}

levels!(Read, Write, Out);
