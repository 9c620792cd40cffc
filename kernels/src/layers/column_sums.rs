//! The sum of each column, which is the gradient of a bias and of a norm's weight.

use wgpu_barrier::{Buffer, Encoder, Grid, Kernel, Read, Vec2, WgslFloat, WgslType, Write};

use super::shape::{Rows, Window, grid_stretches};
use crate::error::Result;

#[derive(WgslType)]
struct Size {
    rows: u32,
    width: u32,
    first_column: u32,
    start: u32,
    first_row: u32,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), entry = "sum_bands", constants(LANES, BAND))]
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

const LANES: u32 = SumBands::<f32>::LANES;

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
    sums: Write<'_, [T]>,
) -> Result<()> {
    let whole = Window::around(0..rows.width);
    // The sums of bands are floats, whatever the values are.
    match &rows.pieces::<f32>(encoder)?[..] {
        [] => Ok(encoder.clear(sums)?),
        [only] => {
            let bands = sum_bands(encoder, only, values, factors)?;
            add_bands(encoder, bands.read(), sums, &whole, false)
        }
        pieces => {
            let mut total = encoder.scratch::<f32>(rows.width)?;
            for piece in pieces {
                let bands = sum_bands(encoder, piece, values, factors)?;
                add_bands(encoder, bands.read(), total.write(), &whole, true)?;
            }
            add_bands(encoder, total.read(), sums, &whole, false)
        }
    }
}

fn sum_bands<T: WgslFloat>(
    encoder: &mut Encoder,
    rows: &Rows,
    values: Read<'_, [T]>,
    factors: Option<Normalised<'_, T>>,
) -> Result<Buffer<[f32]>> {
    let band_count = rows.count().div_ceil(SumBands::<T>::BAND as usize);
    let mut bands = encoder.uncleared_scratch(band_count * rows.width)?;
    for columns in grid_stretches(encoder, rows.width, LANES) {
        let kernel = SumBands {
            size: Size {
                rows: rows.count() as u32,
                width: rows.width as u32,
                first_column: columns.start as u32,
                start: rows.matrix().start,
                first_row: rows.column().start,
            },
            values: rows.matrix().of(values)?,
            x: factors.map(|factors| rows.matrix().of(factors.x)).transpose()?,
            spreads: factors.map(|factors| rows.column().of(factors.spreads)).transpose()?,
            bands: bands.write(),
        };
        let across = columns.len().div_ceil(LANES as usize);
        encoder.run(kernel, Grid::workgroups([across, band_count]))?;
    }
    Ok(bands)
}

/// Adds up a few rows that are as long as the part of `sums` in `window`, in their order.
pub(super) fn add_bands<T: WgslFloat>(
    encoder: &mut Encoder,
    band_sums: Read<'_, [f32]>,
    mut sums: Write<'_, [T]>,
    window: &Window,
    accumulates: bool,
) -> Result<()> {
    let width = window.elements.len() - window.start as usize;
    for columns in grid_stretches(encoder, width, LANES) {
        let size = Size {
            rows: (band_sums.len() / width) as u32,
            width: width as u32,
            first_column: columns.start as u32,
            start: window.start,
            first_row: 0,
        };
        let kernel = SumColumns { accumulates, size, band_sums, sums: window.of_mut(&mut sums)? };
        encoder.run(kernel, Grid::threads(columns.len()))?;
    }
    Ok(())
}
