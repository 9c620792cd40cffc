//! The arena's buffers, and tokens for its tensors.

use std::sync::Arc;

use wgpu_barrier::{Buffer, Context, Encoder, Read, Write};

use super::{Layout, Packing, Tensor, listing};
use crate::accumulate::accumulate;
use crate::error::{Error, Result};

const VIEWS_ARE_SOUND: &str = "a layout's tensors are disjoint, aligned and within their buffers";

/// Named `f32` tensors in one flat buffer, or in several past the device's limit. One dispatch
/// can then cover them all.
///
/// Each tensor starts at a multiple of 4 KiB. `&arena` and `&mut arena` iterate over a token for
/// each tensor, in order.
///
/// ```
/// # use wgpu_barrier_kernels::Arena;
/// # let gpu = wgpu_barrier::Context::blocking()?;
/// let mut weights = Arena::zeros(&gpu, [("weight", vec![3, 2]), ("bias", vec![2])])?;
/// let [weight, bias] = weights.disjoint(["weight", "bias"])?;
/// assert_eq!((weight.len(), bias.len()), (6, 2));
/// # Ok::<(), wgpu_barrier_kernels::Error>(())
/// ```
#[derive(Debug)]
pub struct Arena {
    pub(crate) gpu: Context,
    pub(crate) layout: Arc<Layout>,
    /// No token for the padding leaves this crate, so kernels can count on its being zero.
    pub(crate) buffers: Vec<Buffer<[f32]>>,
}

impl Arena {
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
        Self::allocate(&self.gpu, &self.layout, "arena")
    }

    pub(crate) fn allocate(
        gpu: &Context,
        layout: &Arc<Layout>,
        label: &'static str,
    ) -> Result<Self> {
        let zeros = layout.buffers.iter().map(|buffer| gpu.labelled(label).zeros(buffer.len));
        let buffers = zeros.collect::<Result<_, _>>()?;
        Ok(Self { gpu: gpu.clone(), layout: layout.clone(), buffers })
    }

    /// The names and shapes, in order.
    pub fn tensors(&self) -> &[Tensor] {
        &self.layout.tensors
    }

    /// A token to read one tensor with.
    ///
    /// # Errors
    ///
    /// If no tensor has this name.
    pub fn read(&self, name: &str) -> Result<Read<'_, [f32]>> {
        Ok(self.view(&self.layout.tensors[self.layout.index_of(name)?]))
    }

    /// A token to write one tensor with. Fails as [`read`](Self::read).
    pub fn write(&mut self, name: &str) -> Result<Write<'_, [f32]>> {
        let tensor = &self.layout.tensors[self.layout.index_of(name)?];
        Ok(self.buffers[tensor.buffer].write().slice(tensor.floats.clone())?)
    }

    /// Tokens to write several tensors with at once. Fails as [`read`](Self::read), or if a name
    /// comes twice.
    pub fn disjoint<const N: usize>(&mut self, names: [&str; N]) -> Result<[Write<'_, [f32]>; N]> {
        let mut tensors = Vec::with_capacity(N);
        for (at, &name) in names.iter().enumerate() {
            if names[..at].contains(&name) {
                return Err(Error::DuplicateName { kind: "tensor", name: name.into() });
            }
            tensors.push(&self.layout.tensors[self.layout.index_of(name)?]);
        }
        let mut tokens = [const { None }; N];
        for (index, buffer) in self.buffers.iter_mut().enumerate() {
            let here = || (0..N).filter(|&at| tensors[at].buffer == index);
            let ranges = Vec::from_iter(here().map(|at| tensors[at].floats.clone()));
            for (at, token) in here().zip(buffer.write().disjoint_many(&ranges)?) {
                tokens[at] = Some(token);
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
            for buffer in &mut self.buffers {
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
    pub fn accumulate(&mut self, encoder: &mut Encoder, factor: f32, part: &Self) -> Result<()> {
        self.layout.check_same("the arena to add", &part.layout)?;
        encoder.all_or_nothing(|encoder| {
            std::iter::zip(&part.buffers, &mut self.buffers).try_for_each(|(part, total)| {
                accumulate(encoder, factor, part.read(), total.write())
            })
        })
    }

    fn view(&self, tensor: &Tensor) -> Read<'_, [f32]> {
        self.buffers[tensor.buffer].read().slice(tensor.floats.clone()).expect(VIEWS_ARE_SOUND)
    }
}

impl<'a> IntoIterator for &'a Arena {
    type Item = Read<'a, [f32]>;
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        listing::announce(&self.layout);
        Vec::from_iter(self.tensors().iter().map(|tensor| self.view(tensor))).into_iter()
    }
}

impl<'a> IntoIterator for &'a mut Arena {
    type Item = Write<'a, [f32]>;
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        listing::announce(&self.layout);
        let mut tokens = Vec::with_capacity(self.layout.tensors.len());
        for (buffer, contents) in self.buffers.iter_mut().zip(&self.layout.buffers) {
            let tensors = &self.layout.tensors[contents.tensors.clone()];
            let ranges = Vec::from_iter(tensors.iter().map(|tensor| tensor.floats.clone()));
            tokens.extend(buffer.write().disjoint_many(&ranges).expect(VIEWS_ARE_SOUND));
        }
        tokens.into_iter()
    }
}
