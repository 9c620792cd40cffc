//! The gradient of keys or values that several query heads share.

use wgpu_barrier::{Encoder, Kernel, Read, WgslFloat, Write};

use super::shape::Attention;
use crate::error::Result;
use crate::layers::by_sequence::{Extent, Place};

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]))]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/by_sequence.wgsl", "src/layers/attention/groups.wgsl"])]
struct AddUpGroups<'p, T> {
    head_width: u32,
    group_size: u32,
    extent: Extent,
    place: Place,
    shares: Read<'p, [T]>,
    gradient: Write<'p, [T]>,
}

/// `shares` has some sequences' keys, with a head for each query head.
pub(super) fn add_up_groups<T: WgslFloat>(
    encoder: &mut Encoder,
    shape: &Attention<'_>,
    shares: Read<'_, [T]>,
    gradient: Write<'_, [T]>,
    place: Place,
) -> Result<()> {
    let extent = Extent::new(shape.keys, shape.key_width());
    let grid = extent.grid(encoder, shares.len() / (shape.keys * shape.width()));
    let head_width = shape.head_width as u32;
    let group_size = shape.group_size() as u32;
    Ok(encoder
        .run(AddUpGroups { head_width, group_size, extent, place, shares, gradient }, grid)?)
}
