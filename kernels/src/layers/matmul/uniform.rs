//! What every kernel of the product is told. `product.wgsl` says what each field means.

use wgpu_barrier::WgslType;

/// In tiles.
const TALLEST_BAND: usize = 16;

#[derive(WgslType)]
pub(crate) struct Place {
    pub(crate) start: u32,
    pub(crate) stride: u32,
    pub(crate) batch_stride: u32,
}

#[derive(WgslType)]
pub(crate) struct Product {
    pub(crate) rows: u32,
    pub(crate) inner: u32,
    pub(crate) columns: u32,
    pub(crate) quads: u32,
    pub(crate) scale: f32,
    pub(crate) bias_start: u32,
    pub(crate) all_steps: u32,
    pub(crate) part_steps: u32,
    pub(crate) earlier_sums: u32,
    pub(crate) band: u32,
    #[wgsl(align = 16)]
    pub(crate) a: Place,
    #[wgsl(align = 16)]
    pub(crate) b: Place,
    #[wgsl(align = 16)]
    pub(crate) c: Place,
}

/// The tallest band that divides the tiles `down`, and leaves the grid at most `most_workgroups` wide.
pub(crate) fn band(across: usize, down: usize, most_workgroups: usize) -> usize {
    let tallest = TALLEST_BAND.min(most_workgroups / across);
    (2..=tallest).rfind(|&band| down.is_multiple_of(band)).unwrap_or(1)
}
