//! An arena whose type of float is known only at run time, as an optimiser's state is.

use std::ops::Range;
use std::sync::Arc;

use wgpu_barrier::{Buffer, Context, Read, WgslType, Write};

use super::{Layout, Tensor};
use crate::error::Result;
use crate::float::{Floats, FloatsMut, Precision};
use crate::tiling::TILE;

pub(super) const VIEWS_ARE_SOUND: &str =
    "a layout's tensors are disjoint, aligned and within their buffers";

#[derive(Debug)]
pub(crate) struct UntypedArena {
    pub(crate) gpu: Context,
    pub(crate) layout: Arc<Layout>,
    pub(crate) precision: Precision,
    /// No token for the padding leaves this crate, so kernels can count on its being zero.
    pub(super) buffers: Vec<Buffer<[u16]>>,
}

impl UntypedArena {
    pub(crate) fn zeros(
        gpu: &Context,
        layout: &Arc<Layout>,
        precision: Precision,
        label: &'static str,
    ) -> Result<Self> {
        let zeros = layout
            .buffers
            .iter()
            .map(|buffer| gpu.labelled(label).zeros(precision.halves(buffer.len)));
        let buffers = zeros.collect::<Result<_, _>>()?;
        Ok(Self { gpu: gpu.clone(), layout: layout.clone(), precision, buffers })
    }

    /// Each whole buffer, with its padding.
    pub(crate) fn buffers(&self) -> impl Iterator<Item = Floats<'_>> {
        self.buffers.iter().map(|buffer| Floats::from_bits(self.precision, buffer.read()))
    }

    pub(crate) fn buffers_mut(&mut self) -> impl Iterator<Item = FloatsMut<'_>> {
        self.buffers.iter_mut().map(|buffer| FloatsMut::from_bits(self.precision, buffer.write()))
    }

    /// The buffers in pieces of `len` floats, which is whole tiles, each with its first tile.
    pub(crate) fn pieces(&self, len: usize) -> Result<Vec<(usize, Floats<'_>)>> {
        let mut pieces = Vec::new();
        for (buffer, contents) in self.buffers().zip(&self.layout.buffers) {
            pieces.extend((contents.first_tile..).step_by(len / TILE).zip(buffer.chunks(len)?));
        }
        Ok(pieces)
    }

    /// One tensor, as elements of `T`. A float must be whole ones.
    pub(crate) fn read<T: WgslType>(&self, tensor: &Tensor) -> Read<'_, [T]> {
        let buffer = self.buffers[tensor.buffer].read();
        buffer.slice(self.halves_of(tensor)).and_then(Read::cast).expect(VIEWS_ARE_SOUND)
    }

    /// Each tensor, in the same way.
    pub(crate) fn write_all<T: WgslType>(&mut self) -> Vec<Write<'_, [T]>> {
        let ranges =
            Vec::from_iter(self.layout.tensors.iter().map(|tensor| self.halves_of(tensor)));
        let mut tokens = Vec::with_capacity(ranges.len());
        for (buffer, contents) in self.buffers.iter_mut().zip(&self.layout.buffers) {
            let views = buffer
                .write()
                .disjoint_many(&ranges[contents.tensors.clone()])
                .expect(VIEWS_ARE_SOUND);
            tokens.extend(views.into_iter().map(|view| view.cast().expect(VIEWS_ARE_SOUND)));
        }
        tokens
    }

    #[cfg(feature = "checkpoint")]
    pub(crate) fn tensors(&self) -> impl Iterator<Item = Floats<'_>> {
        self.layout
            .tensors
            .iter()
            .map(|tensor| Floats { precision: self.precision, halves: self.read(tensor) })
    }

    #[cfg(feature = "checkpoint")]
    pub(crate) fn tensors_mut(&mut self) -> impl Iterator<Item = FloatsMut<'_>> {
        let precision = self.precision;
        self.write_all().into_iter().map(move |halves| FloatsMut { precision, halves })
    }

    pub(super) fn halves_of(&self, tensor: &Tensor) -> Range<usize> {
        self.precision.halves(tensor.floats.start)..self.precision.halves(tensor.floats.end)
    }
}
