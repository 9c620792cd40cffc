//! One dispatch of a shader of the product that was made at run time.

use wgpu_barrier::{Encoder, Grid, Kernel, Read, Shader, Vec4, WgslFloat, Write, f16};
use wgpu_barrier_kernels::layers::Matmul;

use crate::timing::Outcome;
use crate::uniform::{Place, Product, band};

/// WebGPU's default limit, which no grid here comes near.
const MOST_WORKGROUPS: usize = 65_535;

/// Each side is a multiple of 4, and at most 4,096.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Shape {
    pub(crate) rows: u32,
    pub(crate) inner: u32,
    pub(crate) columns: u32,
    pub(crate) transposed: &'static str,
}

#[derive(Kernel)]
#[kernel(proved)]
struct Portable<'p> {
    a_is_transposed: bool,
    b_is_transposed: bool,
    accumulates: bool,
    activation: u32,
    product: Product,
    a: Read<'p, [f32]>,
    b: Read<'p, [f32]>,
    b_quads: Option<Read<'p, [Vec4]>>,
    bias: Option<Read<'p, [f32]>>,
    residual: Option<Read<'p, [f32]>>,
    c: Option<Write<'p, [f32]>>,
    c_quads: Option<Write<'p, [Vec4]>>,
    carried: Option<Write<'p, [Vec4]>>,
}

#[derive(Kernel)]
#[kernel(proved, subgroup_sizes(8, 32))]
struct OnCores<'p> {
    a_is_transposed: bool,
    b_is_transposed: bool,
    accumulates: bool,
    activation: u32,
    product: Product,
    a: Read<'p, [Vec4<f16>]>,
    b: Read<'p, [Vec4<f16>]>,
    bias: Option<Read<'p, [f16]>>,
    residual: Option<Read<'p, [f16]>>,
    c: Option<Write<'p, [f16]>>,
    c_quads: Option<Write<'p, [Vec4<f16>]>>,
    carried: Option<Write<'p, [Vec4]>>,
}

/// One dispatch of a tiling.
pub(crate) struct Call<'p, T> {
    pub(crate) shader: &'p Shader,
    pub(crate) shape: Shape,
    /// Its rows and columns.
    pub(crate) tile: [u32; 2],
    pub(crate) a: Read<'p, [T]>,
    pub(crate) b: Read<'p, [T]>,
    pub(crate) c: Write<'p, [T]>,
}

/// A type of element, which decides the kernel.
pub(crate) trait Element: WgslFloat {
    fn record(encoder: &mut Encoder, call: Call<'_, Self>) -> Outcome;
}

impl Element for f32 {
    fn record(encoder: &mut Encoder, call: Call<'_, f32>) -> Outcome {
        let Call { shader, shape, tile, a, b, c } = call;
        let (product, grid) = shape.in_tiles(tile);
        let kernel = Portable {
            a_is_transposed: shape.transposed == "a",
            b_is_transposed: shape.transposed == "b",
            accumulates: false,
            activation: 0,
            product,
            a,
            b,
            b_quads: (shape.transposed != "b").then_some(b.cast()?),
            bias: None,
            residual: None,
            c: None,
            c_quads: Some(c.cast()?),
            carried: None,
        };
        Ok(encoder.run(shader.with(kernel)?, grid)?)
    }
}

impl Element for f16 {
    fn record(encoder: &mut Encoder, call: Call<'_, f16>) -> Outcome {
        let Call { shader, shape, tile, a, b, c } = call;
        let (product, grid) = shape.in_tiles(tile);
        let kernel = OnCores {
            a_is_transposed: shape.transposed == "a",
            b_is_transposed: shape.transposed == "b",
            accumulates: false,
            activation: 0,
            product,
            a: a.cast()?,
            b: b.cast()?,
            bias: None,
            residual: None,
            c: None,
            c_quads: Some(c.cast()?),
            carried: None,
        };
        Ok(encoder.run(shader.with(kernel)?, grid)?)
    }
}

impl Shape {
    fn in_tiles(self, [height, width]: [u32; 2]) -> (Product, Grid<'static>) {
        let across = self.columns.div_ceil(width) as usize;
        let down = self.rows.div_ceil(height) as usize;
        let band = band(across, down, MOST_WORKGROUPS);
        (self.uniform(band as u32), Grid::workgroups([across * band, down / band]))
    }

    fn uniform(self, band: u32) -> Product {
        let Self { rows, inner, columns, transposed } = self;
        let place = |stride| Place { start: 0, stride, batch_stride: 0 };
        Product {
            rows,
            inner,
            columns,
            quads: columns / 4,
            scale: 1.0,
            bias_start: 0,
            all_steps: inner,
            part_steps: 0,
            earlier_sums: 0,
            band,
            a: place(if transposed == "a" { rows } else { inner }),
            b: place(if transposed == "b" { inner } else { columns }),
            c: place(columns / 4),
        }
    }

    pub(crate) fn product<T: WgslFloat>(self) -> Matmul<'static, T> {
        let product = Matmul::new(self.rows as usize, self.inner as usize, self.columns as usize);
        match self.transposed {
            "a" => product.transpose_a(),
            "b" => product.transpose_b(),
            _ => product,
        }
    }
}
