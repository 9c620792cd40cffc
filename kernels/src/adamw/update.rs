//! The update of weights and moments.

use wgpu_barrier::{Encoder, Grid, Kernel, Pass, Read, Vec4, Write};

use super::prepare::Coefficients;
use crate::arena::{Origin, TileIndex};
use crate::error::Result;
use crate::float::{Floats, FloatsMut, Precision};
use crate::optimiser::{Common, Field, Operands};
use crate::tiling::{LANES, TILE, floats_a_dispatch, most_workgroups};

/// AdamW's state. The last is there only if some group has `amsgrad`.
pub(super) const FIELDS: [Field; 3] = [
    Field { name: "exp_avg", holds_squares: false },
    Field { name: "exp_avg_sq", holds_squares: true },
    Field { name: "max_exp_avg_sq", holds_squares: true },
];

/// What an element needs to find its tensor's coefficients.
#[derive(Clone, Copy)]
struct Lookup<'p> {
    index: &'p TileIndex,
    coefficients: Read<'p, [Coefficients]>,
}

/// The same stretch of each array.
struct Piece<'p> {
    first_tile: usize,
    gradients: Floats<'p>,
    weights: FloatsMut<'p>,
    exp_avg: FloatsMut<'p>,
    exp_avg_sq: FloatsMut<'p>,
    max_exp_avg_sq: Option<FloatsMut<'p>>,
    /// The program's weights, where `weights` is the master.
    copy: Option<FloatsMut<'p>>,
}

/// Which shader a buffer needs.
#[derive(Clone, Copy)]
enum Method {
    Scalars,
    Vectors,
    /// Its grid has as many rows of at most `widest` workgroups as it needs.
    Mixed {
        widest: usize,
    },
}

macro_rules! update_kernel {
    ($name:ident, $element:ty, $element_file:literal, $entry:literal $(, $max:ident)?) => {
        #[derive(Kernel)]
        #[kernel(proved, entry = $entry, wgsl = [
            $element_file,
            "src/float/bits.wgsl",
            "src/arena/tile_index.wgsl",
            "src/adamw/tables.wgsl",
            "src/adamw/arithmetic.wgsl",
            "src/adamw/update.wgsl",
        ])]
        struct $name<'p> {
            origin: Origin,
            tile_index: Read<'p, [u32]>,
            coefficients: Read<'p, [Coefficients]>,
            gradients: Read<'p, [$element]>,
            weights: Write<'p, [$element]>,
            exp_avg: Write<'p, [$element]>,
            exp_avg_sq: Write<'p, [$element]>,
            $($max: Write<'p, [$element]>,)?
        }

        impl<'p> $name<'p> {
            fn dispatch(
                pass: &mut Pass<'_, 'p>,
                lookup: Lookup<'p>,
                piece: Piece<'p>,
                $($max: FloatsMut<'p>,)?
            ) -> Result<()> {
                let kernel = Self {
                    origin: lookup.index.origin(piece.first_tile),
                    tile_index: lookup.index.table.read(),
                    coefficients: lookup.coefficients,
                    gradients: piece.gradients.cast()?,
                    weights: piece.weights.cast()?,
                    exp_avg: piece.exp_avg.cast()?,
                    exp_avg_sq: piece.exp_avg_sq.cast()?,
                    $($max: $max.cast()?,)?
                };
                let grid = Grid::threads(kernel.weights.len());
                Ok(pass.dispatch(kernel, grid)?)
            }
        }
    };
}

update_kernel!(Update, f32, "src/tiling/scalar.wgsl", "plain");
update_kernel!(UpdateVec4, Vec4, "src/tiling/vec4.wgsl", "plain");
update_kernel!(Amsgrad, f32, "src/tiling/scalar.wgsl", "amsgrad", max_exp_avg_sq);
update_kernel!(AmsgradVec4, Vec4, "src/tiling/vec4.wgsl", "amsgrad", max_exp_avg_sq);

#[derive(Kernel)]
#[kernel(proved, wgsl = [
    "src/tiling/vec4.wgsl",
    "src/float/bits.wgsl",
    "src/float/halves.wgsl",
    "src/float/scramble.wgsl",
    "src/arena/tile_index.wgsl",
    "src/adamw/tables.wgsl",
    "src/adamw/arithmetic.wgsl",
    "src/adamw/mixed.wgsl",
])]
struct UpdateMixed<'p> {
    gradients_are_wide: bool,
    weights_are_wide: bool,
    moments_are_wide: bool,
    gradient_format: u32,
    copy_format: u32,
    tiles: u32,
    origin: Origin,
    tile_index: Read<'p, [u32]>,
    coefficients: Read<'p, [Coefficients]>,
    gradients: Read<'p, [Vec4<u32>]>,
    weights: Write<'p, [Vec4<u32>]>,
    exp_avg: Write<'p, [Vec4<u32>]>,
    exp_avg_sq: Write<'p, [Vec4<u32>]>,
    max_exp_avg_sq: Option<Write<'p, [Vec4<u32>]>>,
    copy: Option<Write<'p, [Vec4<u32>]>>,
}

/// Updates every buffer that has a gradient, in one pass.
pub(super) fn record(
    encoder: &mut Encoder,
    common: &mut Common,
    coefficients: Read<'_, [Coefficients]>,
    operands: &mut [Operands<'_>],
) -> Result<()> {
    let Common { layout, index, state, master, .. } = common;
    let most_as_vectors = floats_a_dispatch(encoder, TILE);
    let most_as_scalars = floats_a_dispatch(encoder, LANES);
    let widest = most_workgroups(encoder);
    let most_mixed = floats_a_dispatch(encoder, widest * TILE);
    let lookup = Lookup { index, coefficients };
    let mut masters = master.iter_mut().flat_map(|master| master.arena.untyped.buffers_mut());
    let mut fields = Vec::from_iter(state.iter_mut().map(|state| state.arena.buffers_mut()));

    let mut pass = encoder.pass("adamw");
    for (contents, operands) in layout.buffers.iter().zip(operands) {
        let [exp_avg, exp_avg_sq, max_exp_avg_sq] =
            std::array::from_fn(|field| fields.get_mut(field)?.next());
        let given = operands.weights.reborrow();
        let (weights, copy) = match masters.next() {
            Some(master) => (master, Some(given)),
            None => (given, None),
        };
        let (Some(gradients), Some(exp_avg), Some(exp_avg_sq)) =
            (operands.gradients, exp_avg, exp_avg_sq)
        else {
            continue;
        };
        let first_tile = contents.first_tile;
        let whole =
            Piece { first_tile, gradients, weights, exp_avg, exp_avg_sq, max_exp_avg_sq, copy };
        let method = whole.method(widest);
        let most = match method {
            Method::Scalars => most_as_scalars,
            Method::Vectors => most_as_vectors,
            Method::Mixed { .. } => most_mixed,
        };
        for piece in whole.cut(most)? {
            piece.dispatch(&mut pass, lookup, method)?;
        }
    }
    Ok(())
}

impl<'p> Piece<'p> {
    fn method(&self, widest: usize) -> Method {
        let precisions = [self.gradients.precision, self.weights.precision, self.exp_avg.precision];
        if precisions != [Precision::F32; 3] || self.copy.is_some() {
            Method::Mixed { widest }
        } else if self.weights.len().is_multiple_of(4) {
            Method::Vectors
        } else {
            Method::Scalars
        }
    }

    /// Pieces of `len` floats, which is whole tiles. The last may be shorter.
    fn cut(self, len: usize) -> Result<Vec<Self>> {
        let cut = |array: Option<FloatsMut<'p>>| {
            array.map_or(Ok(Vec::new()), |array| array.chunks(len)).map(Vec::into_iter)
        };
        let mut maxima = cut(self.max_exp_avg_sq)?;
        let mut copies = cut(self.copy)?;
        let operands = self.gradients.chunks(len)?.into_iter().zip(self.weights.chunks(len)?);
        let moments = self.exp_avg.chunks(len)?.into_iter().zip(self.exp_avg_sq.chunks(len)?);

        let mut pieces = Vec::new();
        for ((gradients, weights), (exp_avg, exp_avg_sq)) in operands.zip(moments) {
            pieces.push(Self {
                first_tile: self.first_tile + pieces.len() * (len / TILE),
                gradients,
                weights,
                exp_avg,
                exp_avg_sq,
                max_exp_avg_sq: maxima.next(),
                copy: copies.next(),
            });
        }
        Ok(pieces)
    }

    fn dispatch(
        mut self,
        pass: &mut Pass<'_, 'p>,
        lookup: Lookup<'p>,
        method: Method,
    ) -> Result<()> {
        match (method, self.max_exp_avg_sq.take()) {
            (Method::Scalars, None) => Update::dispatch(pass, lookup, self),
            (Method::Scalars, Some(maxima)) => Amsgrad::dispatch(pass, lookup, self, maxima),
            (Method::Vectors, None) => UpdateVec4::dispatch(pass, lookup, self),
            (Method::Vectors, Some(maxima)) => AmsgradVec4::dispatch(pass, lookup, self, maxima),
            (Method::Mixed { widest }, maxima) => {
                UpdateMixed::dispatch(pass, lookup, self, maxima, widest)
            }
        }
    }
}

impl<'p> UpdateMixed<'p> {
    fn dispatch(
        pass: &mut Pass<'_, 'p>,
        lookup: Lookup<'p>,
        piece: Piece<'p>,
        maxima: Option<FloatsMut<'p>>,
        widest: usize,
    ) -> Result<()> {
        let tiles = piece.weights.len() / TILE;
        let rows = tiles.div_ceil(widest);
        let grid = Grid::workgroups([tiles.div_ceil(rows.max(1)), rows]);
        let kernel = Self {
            gradients_are_wide: piece.gradients.precision == Precision::F32,
            weights_are_wide: piece.weights.precision == Precision::F32,
            moments_are_wide: piece.exp_avg.precision == Precision::F32,
            gradient_format: piece.gradients.precision.format(),
            copy_format: piece.copy.as_ref().map_or(0, |copy| copy.precision.format()),
            tiles: tiles as u32,
            origin: lookup.index.origin(piece.first_tile),
            tile_index: lookup.index.table.read(),
            coefficients: lookup.coefficients,
            gradients: piece.gradients.cast()?,
            weights: piece.weights.cast()?,
            exp_avg: piece.exp_avg.cast()?,
            exp_avg_sq: piece.exp_avg_sq.cast()?,
            max_exp_avg_sq: maxima.map(FloatsMut::cast).transpose()?,
            copy: piece.copy.map(FloatsMut::cast).transpose()?,
        };
        Ok(pass.dispatch(kernel, grid)?)
    }
}
