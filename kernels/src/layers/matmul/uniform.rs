//! What every kernel of the product is told. `product.wgsl` says what each field means.

use wgpu_barrier::WgslType;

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
