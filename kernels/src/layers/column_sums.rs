//! The sum of each column, which is the gradient of a bias and of a norm's weight.

use wgpu_barrier::{Encoder, Grid, Kernel, Read, Vec2, WgslFloat, WgslType, Write};

use super::shape::Rows;
use crate::error::Result;

#[derive(WgslType)]
struct Size {
    rows: u32,
    width: u32,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), entry = "sum_bands", constants(BAND))]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/column_sums.wgsl"])]
struct SumBands<'p, T> {
    size: Size,
    values: Read<'p, [T]>,
    x: Option<Read<'p, [T]>>,
    spreads: Option<Read<'p, [Vec2]>>,
    bands: Write<'p, [f32]>,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), entry = "finish")]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/column_sums.wgsl"])]
struct SumColumns<'p, T> {
    accumulates: bool,
    size: Size,
    band_sums: Read<'p, [f32]>,
    sums: Write<'p, [T]>,
}

/// A norm's input, with each row's mean and inverse deviation.
#[derive(Clone, Copy)]
pub(super) struct Normalised<'p, T> {
    pub(super) x: Read<'p, [T]>,
    pub(super) spreads: Read<'p, [Vec2]>,
}

/// Overwrites `sums` with those of the columns of `values`, each times `factors` if there are any.
pub(super) fn column_sums<T: WgslFloat>(
    encoder: &mut Encoder,
    rows: &Rows,
    values: Read<'_, [T]>,
    factors: Option<Normalised<'_, T>>,
    mut sums: Write<'_, [T]>,
) -> Result<()> {
    if rows.count() == 0 {
        return Ok(encoder.clear(sums)?);
    }
    let width = rows.width;
    for piece in rows.pieces::<T>(encoder) {
        let band_count = piece.count().div_ceil(SumBands::<T>::BAND as usize);
        let mut bands = encoder.scratch(band_count * width)?;
        let kernel = SumBands {
            size: Size { rows: piece.count() as u32, width: width as u32 },
            values: piece.of(values)?,
            x: factors.map(|factors| piece.of(factors.x)).transpose()?,
            spreads: factors.map(|factors| piece.column().of(factors.spreads)).transpose()?,
            bands: bands.write(),
        };
        encoder.run(kernel, Grid::threads([width, band_count]))?;
        add_bands(encoder, bands.read(), sums.reborrow(), piece.range.start > 0)?;
    }
    Ok(())
}

/// Adds up a few rows that are as long as `sums`, in their order.
pub(super) fn add_bands<T: WgslFloat>(
    encoder: &mut Encoder,
    band_sums: Read<'_, [f32]>,
    sums: Write<'_, [T]>,
    accumulates: bool,
) -> Result<()> {
    let width = sums.len();
    let size = Size { rows: (band_sums.len() / width) as u32, width: width as u32 };
    Ok(encoder.run(SumColumns { accumulates, size, band_sums, sums }, Grid::threads(width))?)
}
