//! The table that tells a shader which tensor a tile belongs to.
//!
//! Every tensor starts a new tile, so a tile has one tensor. An entry for each tile would grow with
//! the model. So an entry stands for a run of 2^`shift` tiles, and names the tensor of the first.
//! The shader goes on from there, to the first tensor that ends after its tile.

use wgpu_barrier::{Buffer, Context, WgslType};

use super::Layout;
use crate::error::Result;
use crate::tiling::TILE;

/// Keeps the table within 64 KiB for any model.
const MOST_ENTRIES: u32 = 1 << 14;

#[derive(Debug)]
pub(crate) struct TileIndex {
    /// The tile after each tensor's last, and then the entries. They share a buffer because an
    /// update has no binding to spare.
    pub(crate) table: Buffer<[u32]>,
    tensors: u32,
    shift: u32,
}

/// Where one dispatch's bindings start.
#[derive(WgslType)]
pub(crate) struct Origin {
    first_tile: u32,
    index_shift: u32,
    tensors: u32,
}

impl TileIndex {
    pub(crate) fn new(gpu: &Context, layout: &Layout) -> Result<Self> {
        let ends = layout.tensors.iter().scan(0, |end, tensor| {
            *end += tensor.len().div_ceil(TILE) as u32;
            Some(*end)
        });
        let ends: Vec<u32> = ends.collect();
        let tiles = ends.last().copied().unwrap_or(0);
        let tiles_an_entry = tiles.div_ceil(MOST_ENTRIES).next_power_of_two();
        let tensor_of = |tile| ends.partition_point(|&end| end <= tile) as u32;
        let entries: Vec<_> = (0..tiles).step_by(tiles_an_entry as usize).map(tensor_of).collect();
        Ok(Self {
            tensors: ends.len() as u32,
            table: gpu.labelled("tile index").buffer_from(&[ends, entries].concat())?,
            shift: tiles_an_entry.ilog2(),
        })
    }

    pub(crate) fn origin(&self, first_tile: usize) -> Origin {
        Origin { first_tile: first_tile as u32, index_shift: self.shift, tensors: self.tensors }
    }
}
