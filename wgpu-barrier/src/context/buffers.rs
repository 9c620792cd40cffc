//! Creating and importing buffers.

use std::borrow::Cow;

use super::Context;
use crate::device::{Label, Purpose, Raw, STORAGE_USAGES};
use crate::error::{Error, Result, limit};
use crate::layout::{Contents, WgslType, bytes_of};
use crate::resource::{Buffer, Region, Shared, check_size};
use crate::submit::Recording;

/// Creates a buffer or texture with a label, and with options. From [`Context::labelled`].
///
/// ```
/// # use wgpu_barrier::{Context, wgpu};
/// # let gpu = Context::blocking()?;
/// let vertices = gpu.labelled("vertices").buffer_usages(wgpu::BufferUsages::VERTEX).lendable();
/// let vertices = vertices.zeros::<f32>(300)?;
/// assert_eq!(vertices.raw()?.size(), 1200);
/// # Ok::<(), wgpu_barrier::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "this creates nothing until it is told what"]
pub struct ResourceBuilder<'a> {
    pub(super) context: &'a Context,
    pub(super) label: Label,
    pub(super) lendable: bool,
    buffer_usages: wgpu::BufferUsages,
    pub(super) texture_usages: wgpu::TextureUsages,
    pub(super) mip_levels: u32,
}

/// Creating a buffer fails if it is larger than the device allows, or if memory has run out.
impl Context {
    /// A buffer that holds `values`.
    pub fn buffer_from<T: WgslType>(&self, values: &[T]) -> Result<Buffer<[T]>> {
        self.labelled("buffer").buffer_from(values)
    }

    /// A buffer that holds one value, such as a counter or a struct that ends in a `Vec`.
    pub fn buffer_with<T: Contents>(&self, value: &T) -> Result<Buffer<T>> {
        self.labelled("buffer").buffer_with(value)
    }

    /// A buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: WgslType>(&self, len: usize) -> Result<Buffer<[T]>> {
        self.labelled("buffer").zeros(len)
    }

    /// Starts a buffer or texture with a label, which errors and GPU debuggers show.
    pub fn labelled(&self, label: impl Into<Cow<'static, str>>) -> ResourceBuilder<'_> {
        ResourceBuilder {
            context: self,
            label: label.into(),
            lendable: false,
            buffer_usages: wgpu::BufferUsages::empty(),
            texture_usages: wgpu::TextureUsages::empty(),
            mip_levels: 1,
        }
    }
}

impl ResourceBuilder<'_> {
    /// Lets `raw` lend the wgpu resource out. Its size is then exact, it is never pooled, and
    /// `dispatch` checks it for hazards against imports of it.
    pub fn lendable(mut self) -> Self {
        self.lendable = true;
        self
    }

    /// Adds usages to those that every buffer has: storage, uniform, indirect and copies.
    pub fn buffer_usages(mut self, usages: wgpu::BufferUsages) -> Self {
        self.buffer_usages |= usages;
        self
    }

    /// As [`Context::buffer_from`].
    pub fn buffer_from<T: WgslType>(self, values: &[T]) -> Result<Buffer<[T]>> {
        self.create(values.byte_len() as u64, Some(&bytes_of(values)))
    }

    /// As [`Context::buffer_with`].
    pub fn buffer_with<T: Contents>(self, value: &T) -> Result<Buffer<T>> {
        self.create(value.byte_len() as u64, Some(&bytes_of(value)))
    }

    /// As [`Context::zeros`].
    pub fn zeros<T: WgslType>(self, len: usize) -> Result<Buffer<[T]>> {
        self.create((len as u64).saturating_mul(T::LAYOUT.stride() as u64), None)
    }

    /// Takes in a buffer that was made with wgpu on this context's device. Others may hold it
    /// too, so it is [`Shared`]. Each use checks the usage that it needs.
    ///
    /// # Errors
    ///
    /// If its size is not a whole `T` and a whole number of words, or it has no usage that this
    /// library could put it to.
    pub fn import<T: Contents + ?Sized>(self, buffer: &wgpu::Buffer) -> Result<Shared<T>> {
        let (label, offset, alignment) =
            (self.label.to_string(), buffer.size(), wgpu::COPY_BUFFER_ALIGNMENT);
        check_size::<T>(buffer.size(), &label)?;
        if offset % alignment != 0 {
            return Err(Error::Misaligned { what: "the end", label, offset, alignment });
        }
        if buffer.usage().intersection(STORAGE_USAGES).is_empty() {
            return Err(Error::MissingUsage { label, usage: "STORAGE".into() });
        }
        let memory = self.context.runtime.pool.adopt(Raw::Buffer(buffer.clone()), self.label);
        Ok(Shared::new(memory, buffer.size()))
    }

    fn create<T: ?Sized>(self, bytes: u64, data: Option<&[u8]>) -> Result<Buffer<T>> {
        let (runtime, label) = (&self.context.runtime, &self.label);
        limit!(runtime.pool.limits, max_buffer_size, "use several buffers")
            .check(bytes, || format!("the size in bytes of `{label}`"))?;
        let size = bytes.next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT);
        let usages = STORAGE_USAGES | self.buffer_usages;
        let memory = match self.lendable || usages != STORAGE_USAGES {
            true => runtime
                .allocate(|| runtime.pool.create_exact(size, usages, self.lendable, label))?,
            false => runtime.acquire(Purpose::Storage, size, label)?,
        };
        let (mut recording, region) = (Recording::default(), Region::whole(&memory, bytes));
        match data {
            Some(data) => runtime.upload(&mut recording, region, data)?,
            None if memory.block.recycled => recording.clear(region),
            None => return Ok(Buffer::new(memory, bytes)),
        }
        // Whoever borrows the buffer submits without us.
        runtime.initialise(recording, bytes, self.lendable)?;
        Ok(Buffer::new(memory, bytes))
    }
}
