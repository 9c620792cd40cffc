//! The update of weights and moments.

use std::sync::Arc;

use wgpu_barrier::{Context, Encoder, Grid, Kernel, Pass, Read, Vec4, Write};

use super::prepare::Coefficients;
use crate::arena::{Arena, Layout, Span, TileIndex};
use crate::error::Result;
use crate::tiling::{LANES, TILE, span};

/// The optimiser's large state, laid out as the weights are.
#[derive(Debug)]
pub(crate) struct Moments {
    pub(crate) exp_avg: Arena,
    pub(crate) exp_avg_sq: Arena,
    pub(crate) max_exp_avg_sq: Option<Arena>,
    pub(super) index: TileIndex,
}

/// The weights and the gradient that belong to one buffer of the moments.
pub(super) type Operands<'p> = (Write<'p, [f32]>, Option<Read<'p, [f32]>>);

/// What one dispatch updates.
struct Piece<'p> {
    first_tile: usize,
    gradients: Read<'p, [f32]>,
    weights: Write<'p, [f32]>,
    exp_avg: Write<'p, [f32]>,
    exp_avg_sq: Write<'p, [f32]>,
}

macro_rules! update_kernel {
    ($name:ident, $element:ty, $prelude:literal, $entry:literal $(, $max:ident)?) => {
        #[derive(Kernel)]
        #[kernel(entry = $entry, wgsl = [
            $prelude,
            "src/arena/tile_index.wgsl",
            "src/adamw/tables.wgsl",
            "src/adamw/update.wgsl",
        ])]
        struct $name<'p> {
            span: Span,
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
                (index, coefficients): (&'p TileIndex, Read<'p, [Coefficients]>),
                piece: Piece<'p>,
                $($max: Write<'p, [f32]>,)?
            ) -> Result<()> {
                let kernel = Self {
                    span: index.span(piece.first_tile),
                    tile_index: index.entries.read(),
                    tensor_ends: index.tensor_ends.read(),
                    coefficients,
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
        let (vector_span, scalar_span) = (span(encoder, TILE), span(encoder, LANES));
        let tables = (&self.index, coefficients);
        let mut maxima = self.max_exp_avg_sq.iter_mut().flat_map(|arena| &mut arena.shards);
        let moments = std::iter::zip(&mut self.exp_avg.shards, &mut self.exp_avg_sq.shards);
        let shards = self.exp_avg.layout.shards.iter().zip(moments);

        let mut pass = encoder.pass("adamw");
        for ((shard, (exp_avg, exp_avg_sq)), (weights, gradients)) in shards.zip(operands) {
            let mut max = maxima.next().map(|buffer| buffer.write());
            let Some(gradients) = gradients else { continue };
            let (exp_avg, exp_avg_sq) = (exp_avg.write(), exp_avg_sq.write());
            let mut rest =
                Piece { first_tile: shard.first_tile, gradients, weights, exp_avg, exp_avg_sq };
            let vectors = shard.len % 4 == 0;
            while !rest.weights.is_empty() {
                let len = rest.weights.len().min(if vectors { vector_span } else { scalar_span });
                let (piece, our_max);
                (piece, rest) = rest.split_at(len)?;
                (our_max, max) = max.map(|max| max.split_at(len)).transpose()?.unzip();
                match (vectors, our_max) {
                    (true, None) => UpdateVec4::dispatch(&mut pass, tables, piece),
                    (false, None) => Update::dispatch(&mut pass, tables, piece),
                    (true, Some(max)) => AmsgradVec4::dispatch(&mut pass, tables, piece, max),
                    (false, Some(max)) => Amsgrad::dispatch(&mut pass, tables, piece, max),
                }?;
            }
        }
        Ok(())
    }
}

impl Piece<'_> {
    fn split_at(self, len: usize) -> Result<(Self, Self)> {
        let (g, w) = (self.gradients.split_at(len)?, self.weights.split_at(len)?);
        let (m, v) = (self.exp_avg.split_at(len)?, self.exp_avg_sq.split_at(len)?);
        let (head, tail) = (self.first_tile, self.first_tile + len / TILE);
        Ok((
            Self { first_tile: head, gradients: g.0, weights: w.0, exp_avg: m.0, exp_avg_sq: v.0 },
            Self { first_tile: tail, gradients: g.1, weights: w.1, exp_avg: m.1, exp_avg_sq: v.1 },
        ))
    }
}
