//! The table that maps tiles to tensors.

use wgpu_barrier::{Buffer, Context, WgslType};

use super::Layout;
use crate::error::Result;
use crate::tiling::TILE;

/// The table stays at 64 KiB for any model: it gets coarser, and the shader walks the rest.
const MOST_ENTRIES: u32 = 1 << 14;

#[derive(Debug)]
pub(crate) struct TileIndex {
    /// The tensor of each entry's first tile.
    pub(crate) entries: Buffer<[u32]>,
    /// The tile after each tensor's last.
    pub(crate) tensor_ends: Buffer<[u32]>,
    shift: u32,
}

#[derive(WgslType)]
pub(crate) struct Span {
    first_tile: u32,
    index_shift: u32,
}

impl TileIndex {
    pub(crate) fn new(gpu: &Context, layout: &Layout) -> Result<Self> {
        let ends = layout.tensors.iter().scan(0, |end, tensor| {
            *end += tensor.len().div_ceil(TILE) as u32;
            Some(*end)
        });
        let ends: Vec<u32> = ends.collect();
        let tiles = ends.last().copied().unwrap_or(0);
        let step = tiles.div_ceil(MOST_ENTRIES).next_power_of_two();
        let tensor_of = |tile| ends.partition_point(|&end| end <= tile) as u32;
        let entries: Vec<_> = (0..tiles).step_by(step as usize).map(tensor_of).collect();
        Ok(Self {
            entries: gpu.labelled("tile index").buffer_from(&entries)?,
            tensor_ends: gpu.labelled("tensor ends").buffer_from(&ends)?,
            shift: step.ilog2(),
        })
    }

    pub(crate) fn span(&self, first_tile: usize) -> Span {
        Span { first_tile: first_tile as u32, index_shift: self.shift }
    }
}
