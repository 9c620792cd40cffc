//! The input of a call, and how it is shared out among workgroups.
//!
//! A *tile* is what a workgroup holds at one time, and a *stretch* is the consecutive tiles that it
//! takes in turn. The host cuts up the whole buffer. Under a count from the GPU, a workgroup stops at
//! the first tile past it.

use wgpu_barrier::{Buffer, Encoder, Grid, Read, WgslType};

use super::count::check_count;
use crate::error::{Limit, Result};
use crate::tiling::{LANES, most_workgroups};

/// What `stretches.wgsl` binds.
#[derive(Clone, Copy)]
pub(super) struct Input<'p> {
    pub(super) x: Read<'p, [u32]>,
    pub(super) count: Option<Read<'p, u32>>,
}

impl<'p> Input<'p> {
    pub(super) fn whole(x: Read<'p, [u32]>) -> Self {
        Self { x, count: None }
    }
}

/// The count of a call, once it is known to be within its buffer.
pub(super) struct Length {
    checked: Option<Buffer<[u32]>>,
}

impl Length {
    pub(super) fn new<T: WgslType>(
        encoder: &mut Encoder,
        x: Read<'_, [T]>,
        count: Option<Read<'_, u32>>,
    ) -> Result<Self> {
        check_fits(encoder, x)?;
        let checked = match count {
            Some(count) => {
                let mut checked = encoder.uncleared_scratch(1)?;
                check_count(encoder, "the count", x, count, checked.write().element(0)?)?;
                Some(checked)
            }
            None if x.is_empty() => Some(encoder.scratch(1)?),
            None => None,
        };
        Ok(Self { checked })
    }

    /// A binding cannot be empty, so an empty `x` gives way to the count, which is then 0.
    pub(super) fn of<'p, T: WgslType>(&'p self, x: Read<'p, [T]>) -> Result<Input<'p>> {
        let Some(checked) = &self.checked else { return Ok(Input::whole(x.cast()?)) };
        let x = if x.is_empty() { checked.read() } else { x.cast()? };
        Ok(Input { x, count: Some(checked.read().element(0)?) })
    }
}

/// A kernel's own refusal would advise chunks, which do not make a scan or a sort.
pub(super) fn check_fits<T: WgslType>(encoder: &Encoder, x: Read<'_, [T]>) -> Result<()> {
    let binding = Limit {
        name: "the device's `max_storage_buffer_binding_size`",
        most: encoder.limits().max_storage_buffer_binding_size,
    };
    let bytes = 2 * x.cast::<[u16]>()?.len() as u64;
    binding.check(bytes, || format!("the size in bytes of `{}`", x.label()))
}

#[derive(Clone, Copy)]
pub(super) struct Stretches {
    pub(super) len: usize,
    pub(super) tiles_each: u32,
}

impl Stretches {
    /// Cuts `elements`, of which there is at least one, into at most `most` stretches.
    pub(super) fn new(encoder: &Encoder, elements: usize, tile: u32, most: usize) -> Self {
        let tiles = elements.div_ceil(tile as usize);
        let tiles_each = tiles.div_ceil(most.min(most_workgroups(encoder)));
        Self { len: tiles.div_ceil(tiles_each), tiles_each: tiles_each as u32 }
    }

    /// Room for a word from each lane of each tile. The proofs ask for one tile more than there is.
    pub(super) fn lanes_of_all_tiles(self) -> usize {
        (self.len * self.tiles_each as usize + 1) * LANES
    }

    pub(super) fn grid(self) -> Grid<'static> {
        Grid::workgroups(self.len)
    }
}
