//! The sum of squares of tensors that lie anywhere.

use wgpu_barrier::{Atomic, Encoder, Grid, Kernel, Pass, Read, Vec4, WgslType, op};

use super::totals::{Accumulator, Totals};
use crate::error::Result;
use crate::tiling::{TILE, floats_a_dispatch};

/// The elements, scalar or vec4, that a workgroup of `squares.wgsl` takes.
pub(crate) const SQUARES_A_WORKGROUP: usize = 4 * TILE;
/// The tensors that one dispatch of `tensors.wgsl` binds.
const SOURCES: usize = 6;

#[derive(Clone, Copy, Default, WgslType)]
struct Source {
    len: u32,
    first_workgroup: u32,
    #[wgsl(size = 8)]
    end_workgroup: u32,
}

macro_rules! squares_kernel {
    ($name:ident, $element:ty, $element_file:literal) => {
        #[derive(Kernel)]
        #[kernel(proved, wgsl = [$element_file, "src/norm/totals.wgsl", "src/norm/squares.wgsl", "src/norm/tensors.wgsl"])]
        #[kernel(allow(not_finite, reason = "squares that overflow are summed again, scaled down"))]
        struct $name<'p> {
            bins: Atomic<'p, [u32], op::Add>,
            peak: Atomic<'p, u32, op::Max>,
            sources: [Source; SOURCES],
            a: Read<'p, [$element]>,
            b: Read<'p, [$element]>,
            c: Read<'p, [$element]>,
            d: Read<'p, [$element]>,
            e: Read<'p, [$element]>,
            f: Read<'p, [$element]>,
        }

        impl<'p> $name<'p> {
            fn dispatch(
                pass: &mut Pass<'_, 'p>,
                accumulator: &mut Accumulator<'p>,
                pieces: &[Read<'p, [$element]>],
                most_workgroups: usize,
            ) -> Result<()> {
                let Accumulator { bins, peak, .. } = *accumulator;
                for Batch { sources, pieces, workgroups } in batches(pieces, most_workgroups) {
                    accumulator.admit(workgroups)?;
                    let [a, b, c, d, e, f] = pieces;
                    let kernel = Self { bins, peak, sources, a, b, c, d, e, f };
                    pass.dispatch(kernel, Grid::workgroups(workgroups))?;
                }
                Ok(())
            }
        }
    };
}

squares_kernel!(SumSquares, f32, "src/tiling/scalar.wgsl");
squares_kernel!(SumSquaresVec4, Vec4, "src/tiling/vec4.wgsl");

/// What one dispatch binds. A binding cannot be empty, so unused ones repeat the first piece.
struct Batch<'p, T> {
    sources: [Source; SOURCES],
    pieces: [Read<'p, [T]>; SOURCES],
    workgroups: usize,
}

fn batches<'p, T: WgslType>(
    mut pieces: &[Read<'p, [T]>],
    most_workgroups: usize,
) -> impl Iterator<Item = Batch<'p, T>> {
    std::iter::from_fn(move || {
        let first = *pieces.first()?;
        let mut batch =
            Batch { sources: Default::default(), pieces: [first; SOURCES], workgroups: 0 };
        for slot in 0..SOURCES {
            let Some((&piece, rest)) = pieces.split_first() else { break };
            let end = batch.workgroups + piece.len().div_ceil(SQUARES_A_WORKGROUP);
            if slot > 0 && end > most_workgroups {
                break;
            }
            batch.sources[slot] = Source {
                len: piece.len() as u32,
                first_workgroup: batch.workgroups as u32,
                end_workgroup: end as u32,
            };
            batch.pieces[slot] = piece;
            batch.workgroups = end;
            pieces = rest;
        }
        Some(batch)
    })
}

/// Adds the squares of all the tensors to `totals`, in one pass.
pub(crate) fn add_squares<'t>(
    encoder: &mut Encoder,
    tensors: impl IntoIterator<Item = Read<'t, [f32]>>,
    totals: &mut Totals,
) -> Result<()> {
    let piece_len = floats_a_dispatch(encoder, SQUARES_A_WORKGROUP);
    let mut vectors = Vec::new();
    let mut scalars = Vec::new();
    for tensor in tensors {
        for piece in tensor.chunks(piece_len)? {
            match piece.len() % 4 {
                0 => vectors.push(piece.cast()?),
                _ => scalars.push(piece),
            }
        }
    }
    let most_workgroups = encoder.limits().max_compute_workgroups_per_dimension as usize;
    let mut pass = encoder.pass("sum of squares");
    let mut accumulator = totals.accumulator()?;
    SumSquaresVec4::dispatch(&mut pass, &mut accumulator, &vectors, most_workgroups)?;
    SumSquares::dispatch(&mut pass, &mut accumulator, &scalars, most_workgroups)
}
