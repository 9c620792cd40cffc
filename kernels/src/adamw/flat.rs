//! The step over an arena.

use wgpu_barrier::{Atomic, Download, Encoder, Grid, Kernel, Read, Variable, Vec4, op};

use super::AdamW;
use super::prepare::{INACTIVE, Scope};
use super::update::Operands;
use crate::arena::{Arena, Origin};
use crate::error::Result;
use crate::norm::SQUARES_A_WORKGROUP;
use crate::tiling::{TILE, floats_a_dispatch};

/// Marks an [`AdamW`] whose weights and gradients are each an [`Arena`].
#[derive(Debug)]
pub struct Flat {
    /// Each tensor's group, or `INACTIVE` if it is frozen or has no gradient.
    group_of: Variable<[u32]>,
    /// Where this is 0, the sum of squares need not find each tile's tensor.
    any_inactive: Variable<u32>,
}

#[derive(Kernel)]
#[kernel(proved, wgsl = [
    "src/arena/tile_index.wgsl",
    "src/norm/totals.wgsl",
    "src/norm/squares.wgsl",
    "src/adamw/tables.wgsl",
    "src/adamw/flat.wgsl",
])]
#[kernel(allow(not_finite, reason = "squares that overflow are summed again, scaled down"))]
struct SumArenaSquares<'p> {
    origin: Origin,
    tile_index: Read<'p, [u32]>,
    tensor_ends: Read<'p, [u32]>,
    any_inactive: &'p Variable<u32>,
    group_of: Read<'p, [u32]>,
    gradients: Read<'p, [Vec4]>,
    bins: Atomic<'p, [u32], op::Add>,
    peak: Atomic<'p, u32, op::Max>,
}

impl Flat {
    pub(super) fn new(group_of: &[u32]) -> Self {
        let any_inactive = Variable::new(group_of.contains(&INACTIVE).into());
        Self { group_of: Variable::from_slice(group_of), any_inactive }
    }
}

impl AdamW<Flat> {
    /// Records one step.
    ///
    /// # Errors
    ///
    /// If an arena has other tensors than the optimiser, or is another context's.
    pub fn step(
        &mut self,
        encoder: &mut Encoder,
        weights: &mut Arena,
        gradients: &Arena,
    ) -> Result<()> {
        encoder.all_or_nothing(|encoder| {
            let operands = self.operands(weights, gradients)?;
            self.upload_settings(encoder)?;
            self.add_squares(encoder, gradients)?;
            self.finish_step(encoder, operands, Scope::ThisDevice)
        })
    }

    /// Says which tensors have no gradient, from the next step on and until this is called again.
    /// They are left out of the norm, do not decay and keep their counts, like PyTorch's
    /// parameters whose `grad` is `None`.
    ///
    /// # Errors
    ///
    /// If a name is unknown.
    pub fn set_without_gradient<'n>(
        &mut self,
        tensors: impl IntoIterator<Item = &'n str>,
    ) -> Result<()> {
        let mut group_of = self.group_of.clone();
        for name in tensors {
            group_of[self.layout().index_of(name)?] = INACTIVE;
        }
        self.storage.any_inactive.set(group_of.contains(&INACTIVE).into());
        Ok(self.storage.group_of.copy_from_slice(&group_of)?)
    }

    /// The sum of the gradients' squares, for a model that is sharded over devices. Add up the
    /// devices' sums, and give each the total in [`step_sharded`](Self::step_sharded).
    ///
    /// The gradients are taken as they are, loss scale and all. The sum is NaN or infinite if one
    /// of them is, so that every device skips the step.
    ///
    /// # Errors
    ///
    /// As [`step`](Self::step), or if the optimiser clips by another norm.
    pub fn sum_of_squares(
        &mut self,
        encoder: &mut Encoder,
        gradients: &Arena,
    ) -> Result<Download<f64>> {
        self.check_two_norm()?;
        self.layout().check_same("the gradients", &gradients.layout)?;
        encoder.all_or_nothing(|encoder| {
            self.add_squares(encoder, gradients)?;
            self.tables.totals.take(encoder)
        })
    }

    /// As [`step`](Self::step), with the norm taken from the total over all devices of
    /// [`sum_of_squares`](Self::sum_of_squares). Fails as that, or if the total is negative.
    pub fn step_sharded(
        &mut self,
        encoder: &mut Encoder,
        weights: &mut Arena,
        gradients: &Arena,
        sum_of_squares: f64,
    ) -> Result<()> {
        self.check_two_norm()?;
        encoder.all_or_nothing(|encoder| {
            let operands = self.operands(weights, gradients)?;
            self.upload_settings(encoder)?;
            encoder.upload_variable(self.tables.group_of.write(), &self.storage.group_of)?;
            self.tables.totals.put(encoder, sum_of_squares)?;
            self.finish_step(encoder, operands, Scope::AllDevices)
        })
    }

    fn operands<'p>(
        &self,
        weights: &'p mut Arena,
        gradients: &'p Arena,
    ) -> Result<Vec<Operands<'p>>> {
        self.layout().check_same("the weights", &weights.layout)?;
        self.layout().check_same("the gradients", &gradients.layout)?;
        let pairs = weights.buffers.iter_mut().zip(&gradients.buffers);
        let operands = pairs.map(|(weights, gradients)| Operands {
            weights: weights.write(),
            gradients: Some(gradients.read()),
        });
        Ok(operands.collect())
    }

    fn add_squares(&mut self, encoder: &mut Encoder, gradients: &Arena) -> Result<()> {
        encoder.upload_variable(self.tables.group_of.write(), &self.storage.group_of)?;
        let piece_len = floats_a_dispatch(encoder, 4 * SQUARES_A_WORKGROUP);
        let index = &self.moments.index;
        let mut accumulator = self.tables.totals.accumulator()?;
        let mut pass = encoder.pass("sum of squares");
        for (buffer, contents) in gradients.buffers.iter().zip(&gradients.layout.buffers) {
            let first_tiles = (contents.first_tile..).step_by(piece_len / TILE);
            for (piece, first_tile) in buffer.read().chunks(piece_len)?.into_iter().zip(first_tiles)
            {
                let kernel = SumArenaSquares {
                    origin: index.origin(first_tile),
                    tile_index: index.entries.read(),
                    tensor_ends: index.tensor_ends.read(),
                    any_inactive: &self.storage.any_inactive,
                    group_of: self.tables.group_of.read(),
                    gradients: piece.cast()?,
                    bins: accumulator.bins,
                    peak: accumulator.peak,
                };
                let workgroups = kernel.gradients.len().div_ceil(SQUARES_A_WORKGROUP);
                accumulator.admit(workgroups)?;
                pass.dispatch(kernel, Grid::workgroups(workgroups))?;
            }
        }
        Ok(())
    }
}
