//! The update of weights and moments.

use std::sync::Arc;

use wgpu_barrier::{Context, Encoder, Grid, Kernel, Pass, Read, Vec4, Write};

use super::prepare::Coefficients;
use crate::arena::{Arena, Layout, Origin, TileIndex};
use crate::error::Result;
use crate::tiling::{LANES, TILE, floats_a_dispatch};

/// The optimiser's large state, laid out as the weights are.
#[derive(Debug)]
pub(crate) struct Moments {
    pub(crate) exp_avg: Arena,
    pub(crate) exp_avg_sq: Arena,
    pub(crate) max_exp_avg_sq: Option<Arena>,
    pub(super) index: TileIndex,
}

/// The weights and the gradient that belong to one buffer of the moments.
pub(super) struct Operands<'p> {
    pub(super) weights: Write<'p, [f32]>,
    pub(super) gradients: Option<Read<'p, [f32]>>,
}

/// What an element needs to find its tensor's coefficients.
#[derive(Clone, Copy)]
struct Lookup<'p> {
    index: &'p TileIndex,
    coefficients: Read<'p, [Coefficients]>,
}

/// What one dispatch updates.
struct Piece<'p> {
    first_tile: usize,
    gradients: Read<'p, [f32]>,
    weights: Write<'p, [f32]>,
    exp_avg: Write<'p, [f32]>,
    exp_avg_sq: Write<'p, [f32]>,
    max_exp_avg_sq: Option<Write<'p, [f32]>>,
}

macro_rules! update_kernel {
    ($name:ident, $element:ty, $element_file:literal, $entry:literal $(, $max:ident)?) => {
        #[derive(Kernel)]
        #[kernel(proved, entry = $entry, wgsl = [
            $element_file,
            "src/norm/totals.wgsl",
            "src/arena/tile_index.wgsl",
            "src/adamw/tables.wgsl",
            "src/adamw/update.wgsl",
        ])]
        struct $name<'p> {
            origin: Origin,
            tile_index: Read<'p, [u32]>,
            tensor_ends: Read<'p, [u32]>,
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
                $($max: Write<'p, [f32]>,)?
            ) -> Result<()> {
                let kernel = Self {
                    origin: lookup.index.origin(piece.first_tile),
                    tile_index: lookup.index.entries.read(),
                    tensor_ends: lookup.index.tensor_ends.read(),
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

impl Moments {
    pub(super) fn zeros(gpu: &Context, layout: &Arc<Layout>, amsgrad: bool) -> Result<Self> {
        let zeros = |label| Arena::allocate(gpu, layout, label);
        Ok(Self {
            exp_avg: zeros("exp_avg")?,
            exp_avg_sq: zeros("exp_avg_sq")?,
            max_exp_avg_sq: amsgrad.then(|| zeros("max_exp_avg_sq")).transpose()?,
            index: TileIndex::new(gpu, layout)?,
        })
    }

    /// Updates every buffer that has a gradient, in one pass.
    pub(super) fn update<'p>(
        &'p mut self,
        encoder: &mut Encoder,
        coefficients: Read<'p, [Coefficients]>,
        operands: impl IntoIterator<Item = Operands<'p>>,
    ) -> Result<()> {
        let most_as_vectors = floats_a_dispatch(encoder, TILE);
        let most_as_scalars = floats_a_dispatch(encoder, LANES);
        let lookup = Lookup { index: &self.index, coefficients };
        let mut maxima = self.max_exp_avg_sq.iter_mut().flat_map(|arena| &mut arena.buffers);
        let moments = self.exp_avg.buffers.iter_mut().zip(&mut self.exp_avg_sq.buffers);
        let buffers = self.exp_avg.layout.buffers.iter().zip(operands);

        let mut pass = encoder.pass("adamw");
        for ((contents, operands), (exp_avg, exp_avg_sq)) in buffers.zip(moments) {
            let max_exp_avg_sq = maxima.next().map(|buffer| buffer.write());
            let Some(gradients) = operands.gradients else { continue };
            let mut rest = Piece {
                first_tile: contents.first_tile,
                gradients,
                weights: operands.weights,
                exp_avg: exp_avg.write(),
                exp_avg_sq: exp_avg_sq.write(),
                max_exp_avg_sq,
            };
            let as_vectors = contents.len % 4 == 0;
            let most = if as_vectors { most_as_vectors } else { most_as_scalars };
            while !rest.weights.is_empty() {
                let (piece, tail) = rest.split_off(most)?;
                piece.dispatch(&mut pass, lookup, as_vectors)?;
                rest = tail;
            }
        }
        Ok(())
    }
}

impl<'p> Piece<'p> {
    /// The first `most` floats, or all if there are fewer, and then the rest.
    fn split_off(self, most: usize) -> Result<(Self, Self)> {
        let len = self.weights.len().min(most);
        let (gradients, later_gradients) = self.gradients.split_at(len)?;
        let (weights, later_weights) = self.weights.split_at(len)?;
        let (exp_avg, later_exp_avg) = self.exp_avg.split_at(len)?;
        let (exp_avg_sq, later_exp_avg_sq) = self.exp_avg_sq.split_at(len)?;
        let maxima = self.max_exp_avg_sq.map(|maxima| maxima.split_at(len)).transpose()?;
        let (max_exp_avg_sq, later_max_exp_avg_sq) = maxima.unzip();

        let first_tile = self.first_tile;
        let head = Self { first_tile, gradients, weights, exp_avg, exp_avg_sq, max_exp_avg_sq };
        let tail = Self {
            first_tile: first_tile + len / TILE,
            gradients: later_gradients,
            weights: later_weights,
            exp_avg: later_exp_avg,
            exp_avg_sq: later_exp_avg_sq,
            max_exp_avg_sq: later_max_exp_avg_sq,
        };
        Ok((head, tail))
    }

    fn dispatch(
        mut self,
        pass: &mut Pass<'_, 'p>,
        lookup: Lookup<'p>,
        as_vectors: bool,
    ) -> Result<()> {
        match self.max_exp_avg_sq.take() {
            None if as_vectors => UpdateVec4::dispatch(pass, lookup, self),
            None => Update::dispatch(pass, lookup, self),
            Some(maxima) if as_vectors => AmsgradVec4::dispatch(pass, lookup, self, maxima),
            Some(maxima) => Amsgrad::dispatch(pass, lookup, self, maxima),
        }
    }
}
