//! The arena, and tokens for its tensors.

use std::marker::PhantomData;
use std::sync::Arc;

use wgpu_barrier::{Context, Encoder, Read, Write};

use super::untyped::VIEWS_ARE_SOUND;
use super::{Layout, Packing, Tensor, UntypedArena, listing};
use crate::elementwise::{accumulate_floats, convert_floats};
use crate::error::{Error, Result};
use crate::float::{Float, Precision};

/// Named tensors of `f32`, `f16` or `bf16` in one flat buffer, or in several past the device's
/// limit. One dispatch can then cover them all.
///
/// Each tensor starts at a multiple of 1,024 elements. `&arena` and `&mut arena` iterate over a
/// token for each tensor, in order.
///
/// ```
/// # use wgpu_barrier_kernels::Arena;
/// # let gpu = wgpu_barrier::Context::blocking()?;
/// let mut weights = Arena::<f32>::zeros(&gpu, [("weight", vec![3, 2]), ("bias", vec![2])])?;
/// let [weight, bias] = weights.disjoint(["weight", "bias"])?;
/// assert_eq!((weight.len(), bias.len()), (6, 2));
/// # Ok::<(), wgpu_barrier_kernels::Error>(())
/// ```
#[derive(Debug)]
pub struct Arena<T = f32> {
    pub(crate) untyped: UntypedArena,
    element: PhantomData<T>,
}

impl<T: Float> Arena<T> {
    /// An arena of zeros, with a tensor for each name and shape.
    ///
    /// # Errors
    ///
    /// If a name comes twice, one tensor is larger than a buffer may be, or memory has run out.
    pub fn zeros(
        gpu: &Context,
        tensors: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<usize>>)>,
    ) -> Result<Self> {
        Self::allocate(gpu, &Arc::new(Layout::new(gpu, tensors, Packing::Flat)?), "arena")
    }

    /// An arena of zeros with the same tensors, such as for this one's gradients.
    ///
    /// # Errors
    ///
    /// If memory has run out.
    pub fn zeros_like(&self) -> Result<Self> {
        self.zeros_as()
    }

    /// As [`zeros_like`](Self::zeros_like), with another type of float.
    pub fn zeros_as<Other: Float>(&self) -> Result<Arena<Other>> {
        Arena::allocate(&self.untyped.gpu, self.layout(), "arena")
    }

    pub(crate) fn allocate(
        gpu: &Context,
        layout: &Arc<Layout>,
        label: &'static str,
    ) -> Result<Self> {
        Ok(Self {
            untyped: UntypedArena::zeros(gpu, layout, Precision::of::<T>(), label)?,
            element: PhantomData,
        })
    }

    pub(crate) fn layout(&self) -> &Arc<Layout> {
        &self.untyped.layout
    }

    /// The names and shapes, in order.
    pub fn tensors(&self) -> &[Tensor] {
        &self.layout().tensors
    }

    /// A token to read one tensor with.
    ///
    /// # Errors
    ///
    /// If no tensor has this name.
    pub fn read(&self, name: &str) -> Result<Read<'_, [T]>> {
        Ok(self.untyped.read(self.tensor(name)?))
    }

    /// A token to write one tensor with. Fails as [`read`](Self::read).
    pub fn write(&mut self, name: &str) -> Result<Write<'_, [T]>> {
        let tensor = self.tensor(name)?;
        let halves = self.untyped.halves_of(tensor);
        let buffer = tensor.buffer;
        Ok(self.untyped.buffers[buffer].write().slice(halves)?.cast()?)
    }

    /// Tokens to write several tensors with at once. Fails as [`read`](Self::read), or if a name
    /// comes twice.
    pub fn disjoint<const N: usize>(&mut self, names: [&str; N]) -> Result<[Write<'_, [T]>; N]> {
        let mut buffer_of = Vec::with_capacity(N);
        let mut halves_of = Vec::with_capacity(N);
        for (at, &name) in names.iter().enumerate() {
            if names[..at].contains(&name) {
                return Err(Error::DuplicateName { kind: "tensor", name: name.into() });
            }
            let tensor = self.tensor(name)?;
            buffer_of.push(tensor.buffer);
            halves_of.push(self.untyped.halves_of(tensor));
        }
        let mut tokens = [const { None }; N];
        for (index, buffer) in self.untyped.buffers.iter_mut().enumerate() {
            let here = || (0..N).filter(|&at| buffer_of[at] == index);
            let ranges = Vec::from_iter(here().map(|at| halves_of[at].clone()));
            for (at, token) in here().zip(buffer.write().disjoint_many(&ranges)?) {
                tokens[at] = Some(token.cast()?);
            }
        }
        Ok(tokens.map(|token| token.expect(VIEWS_ARE_SOUND)))
    }

    /// Sets every tensor to zero.
    ///
    /// # Errors
    ///
    /// If the encoder is another context's.
    pub fn clear(&mut self, encoder: &mut Encoder) -> Result<()> {
        encoder.all_or_nothing(|encoder| {
            for buffer in &mut self.untyped.buffers {
                encoder.clear(buffer.write())?;
            }
            Ok(())
        })
    }

    /// Adds `factor` times each tensor of `part` to the same tensor here.
    ///
    /// # Errors
    ///
    /// If `part` has other tensors, or the factor is not finite.
    pub fn accumulate<Part: Float>(
        &mut self,
        encoder: &mut Encoder,
        factor: f32,
        part: &Arena<Part>,
    ) -> Result<()> {
        self.layout().check_same("the arena to add", part.layout())?;
        let mut pairs = part.untyped.buffers().zip(self.untyped.buffers_mut());
        encoder.all_or_nothing(|encoder| {
            pairs.try_for_each(|(part, total)| accumulate_floats(encoder, factor, part, total))
        })
    }

    /// Overwrites each tensor with the same tensor of `source`, rounded to the nearest.
    ///
    /// # Errors
    ///
    /// If `source` has other tensors.
    pub fn copy_from<Source: Float>(
        &mut self,
        encoder: &mut Encoder,
        source: &Arena<Source>,
    ) -> Result<()> {
        self.layout().check_same("the arena to copy", source.layout())?;
        let mut pairs = source.untyped.buffers().zip(self.untyped.buffers_mut());
        encoder.all_or_nothing(|encoder| {
            pairs.try_for_each(|(from, to)| convert_floats(encoder, from, to))
        })
    }

    fn tensor(&self, name: &str) -> Result<&Tensor> {
        Ok(&self.tensors()[self.layout().index_of(name)?])
    }
}

impl<'a, T: Float> IntoIterator for &'a Arena<T> {
    type Item = Read<'a, [T]>;
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        listing::announce(self.layout());
        Vec::from_iter(self.tensors().iter().map(|tensor| self.untyped.read(tensor))).into_iter()
    }
}

impl<'a, T: Float> IntoIterator for &'a mut Arena<T> {
    type Item = Write<'a, [T]>;
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        listing::announce(self.layout());
        self.untyped.write_all().into_iter()
    }
}
