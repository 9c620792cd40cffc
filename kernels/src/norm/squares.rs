//! The sum of squares of tensors that lie anywhere.

use wgpu_barrier::{Atomic, Encoder, Grid, Kernel, Pass, Read, Vec2, Vec4, WgslType, op};

use super::totals::{Accumulator, Totals};
use crate::error::Result;
use crate::float::{Floats, Padded, Precision};
use crate::tiling::{TILE, floats_a_dispatch, most_workgroups};

/// The elements, scalar or vec4, that a workgroup of `squares.wgsl` takes.
pub(crate) const SQUARES_A_WORKGROUP: usize = 4 * TILE;
/// The tensors that one dispatch of `tensors.wgsl` binds.
const SOURCES: usize = 6;

#[derive(Clone, Copy, Default, WgslType)]
struct Source {
    len: u32,
    first_workgroup: u32,
    end_workgroup: u32,
    tensor: u32,
}

/// A part of a tensor that one binding can take.
struct Piece<'p, T> {
    /// The index of the tensor.
    tensor: usize,
    elements: Read<'p, [T]>,
}

macro_rules! squares_kernel {
    ($name:ident, $element:ty, [$($element_file:literal),*] $(, $format:ident)?) => {
        #[derive(Kernel)]
        #[kernel(proved, wgsl = [
            "src/float/bits.wgsl",
            $($element_file,)*
            "src/norm/totals.wgsl",
            "src/norm/squares.wgsl",
            "src/norm/tensors.wgsl",
        ])]
        #[kernel(allow(not_finite, reason = "squares that overflow are summed again, scaled down"))]
        struct $name<'p> {
            bins: Atomic<'p, [u32], op::Add>,
            peaks: Atomic<'p, [u32; 2], op::Max>,
            $($format: u32,)?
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
                pieces: &[Piece<'p, $element>],
                most_workgroups: usize,
                $($format: u32,)?
            ) -> Result<()> {
                let Accumulator { bins, peaks, .. } = *accumulator;
                for Batch { sources, pieces, workgroups } in batches(pieces, most_workgroups) {
                    accumulator.admit(workgroups)?;
                    let [a, b, c, d, e, f] = pieces;
                    let kernel = Self { bins, peaks, $($format,)? sources, a, b, c, d, e, f };
                    pass.dispatch(kernel, Grid::workgroups(workgroups))?;
                }
                Ok(())
            }
        }
    };
}

squares_kernel!(SumSquares, f32, ["src/tiling/scalar.wgsl"]);
squares_kernel!(SumSquaresVec4, Vec4, ["src/tiling/vec4.wgsl"]);
squares_kernel!(
    SumSquaresHalf4,
    Vec2<u32>,
    ["src/float/halves.wgsl", "src/tiling/half4.wgsl"],
    format
);

/// What one dispatch binds. A binding cannot be empty, so unused ones repeat the first piece.
struct Batch<'p, T> {
    sources: [Source; SOURCES],
    pieces: [Read<'p, [T]>; SOURCES],
    workgroups: usize,
}

fn batches<'p, T: WgslType>(
    mut pieces: &[Piece<'p, T>],
    most_workgroups: usize,
) -> impl Iterator<Item = Batch<'p, T>> {
    std::iter::from_fn(move || {
        let first = pieces.first()?.elements;
        let mut batch =
            Batch { sources: Default::default(), pieces: [first; SOURCES], workgroups: 0 };
        for slot in 0..SOURCES {
            let Some((&Piece { tensor, elements }, rest)) = pieces.split_first() else { break };
            let end = batch.workgroups + elements.len().div_ceil(SQUARES_A_WORKGROUP);
            if slot > 0 && end > most_workgroups {
                break;
            }
            batch.sources[slot] = Source {
                len: elements.len() as u32,
                first_workgroup: batch.workgroups as u32,
                end_workgroup: end as u32,
                tensor: tensor as u32,
            };
            batch.pieces[slot] = elements;
            batch.workgroups = end;
            pieces = rest;
        }
        Some(batch)
    })
}

/// Adds the squares of all the tensors to `totals`, in one pass. They have one precision, and `None`
/// keeps the place of one that is left out.
pub(crate) fn add_squares<'t>(
    encoder: &mut Encoder,
    tensors: impl IntoIterator<Item = Option<Floats<'t>>>,
    totals: &mut Totals,
) -> Result<()> {
    let mut padded = Vec::new();
    for (tensor, floats) in tensors.into_iter().enumerate() {
        match floats {
            Some(floats) if floats.precision == Precision::F32 => {
                padded.push((tensor, Padded::to::<f32>(encoder, floats)?))
            }
            Some(floats) => padded.push((tensor, Padded::to::<Vec2<u32>>(encoder, floats)?)),
            None => {}
        }
    }

    let piece_len = floats_a_dispatch(encoder, SQUARES_A_WORKGROUP);
    let mut vectors = Vec::new();
    let mut scalars = Vec::new();
    let mut halves = Vec::new();
    let mut precision = Precision::F32;
    for &(tensor, ref floats) in &padded {
        precision = floats.read().precision;
        for piece in floats.read().chunks(piece_len)? {
            match precision {
                Precision::F32 if piece.len() % 4 == 0 => {
                    vectors.push(Piece { tensor, elements: piece.cast()? })
                }
                Precision::F32 => scalars.push(Piece { tensor, elements: piece.cast()? }),
                Precision::F16 | Precision::Bf16 => {
                    halves.push(Piece { tensor, elements: piece.cast()? })
                }
            }
        }
    }
    let most = most_workgroups(encoder);
    let mut pass = encoder.pass("sum of squares");
    let mut accumulator = totals.accumulator()?;
    SumSquaresVec4::dispatch(&mut pass, &mut accumulator, &vectors, most)?;
    SumSquares::dispatch(&mut pass, &mut accumulator, &scalars, most)?;
    SumSquaresHalf4::dispatch(&mut pass, &mut accumulator, &halves, most, precision.format())
}
