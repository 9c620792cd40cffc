//! The sum of squares of an arena of gradients.

use wgpu_barrier::{Atomic, Encoder, Grid, Kernel, Pass, Read, Variable, Vec2, Vec4, op};

use super::{Common, INACTIVE};
use crate::arena::{Origin, UntypedArena};
use crate::error::Result;
use crate::float::{Floats, Precision};
use crate::norm::{Accumulator, SQUARES_A_WORKGROUP};
use crate::tiling::floats_a_dispatch;

/// Marks an [`AdamW`](crate::AdamW) whose weights and gradients are each an [`Arena`](crate::Arena).
#[derive(Debug)]
pub struct Flat {
    /// Each tensor's group, or `INACTIVE` if it is frozen or has no gradient.
    group_of: Variable<[u32]>,
    /// Where this is 0, the sum of squares need not find each tile's tensor.
    any_inactive: Variable<u32>,
}

/// What a dispatch needs to leave out the tensors that are inactive.
#[derive(Clone, Copy)]
struct Lookup<'p> {
    tile_index: Read<'p, [u32]>,
    any_inactive: &'p Variable<u32>,
    group_of: Read<'p, [u32]>,
}

macro_rules! squares_kernel {
    ($name:ident, $element:ty, [$($element_file:literal),*] $(, $format:ident)?) => {
        #[derive(Kernel)]
        #[kernel(proved, wgsl = [
            "src/float/bits.wgsl",
            $($element_file,)*
            "src/arena/tile_index.wgsl",
            "src/norm/totals.wgsl",
            "src/norm/squares.wgsl",
            "src/optimiser/inactive.wgsl",
            "src/optimiser/flat.wgsl",
        ])]
        #[kernel(allow(not_finite, reason = "squares that overflow are summed again, scaled down"))]
        struct $name<'p> {
            $($format: u32,)?
            may_saturate: bool,
            origin: Origin,
            tile_index: Read<'p, [u32]>,
            any_inactive: &'p Variable<u32>,
            group_of: Read<'p, [u32]>,
            gradients: Read<'p, [$element]>,
            bins: Atomic<'p, [u32], op::Add>,
            peaks: Atomic<'p, [u32; 2], op::Max>,
        }

        impl<'p> $name<'p> {
            fn dispatch(
                pass: &mut Pass<'_, 'p>,
                accumulator: &mut Accumulator<'p>,
                lookup: Lookup<'p>,
                origin: Origin,
                may_back_off: bool,
                gradients: Floats<'p>,
            ) -> Result<()> {
                let Lookup { tile_index, any_inactive, group_of } = lookup;
                let kernel = Self {
                    $($format: gradients.precision.format(),)?
                    may_saturate: may_back_off && gradients.precision == Precision::F16,
                    origin,
                    tile_index,
                    any_inactive,
                    group_of,
                    gradients: gradients.cast()?,
                    bins: accumulator.bins,
                    peaks: accumulator.peaks,
                };
                let workgroups = kernel.gradients.len().div_ceil(SQUARES_A_WORKGROUP);
                accumulator.admit(workgroups)?;
                Ok(pass.dispatch(kernel, Grid::workgroups(workgroups))?)
            }
        }
    };
}

squares_kernel!(SumArenaSquares, Vec4, ["src/tiling/vec4.wgsl"]);
squares_kernel!(
    SumArenaSquaresHalf4,
    Vec2<u32>,
    ["src/float/halves.wgsl", "src/tiling/half4.wgsl"],
    format
);

impl Flat {
    pub(crate) fn new(group_of: &[u32]) -> Self {
        let any_inactive = Variable::new(group_of.contains(&INACTIVE).into());
        Self { group_of: Variable::from_slice(group_of), any_inactive }
    }

    pub(crate) fn set_without_gradient<'n>(
        &self,
        common: &Common,
        tensors: impl IntoIterator<Item = &'n str>,
    ) -> Result<()> {
        let mut group_of = common.group_of.clone();
        for name in tensors {
            group_of[common.layout.index_of(name)?] = INACTIVE;
        }
        self.any_inactive.set(group_of.contains(&INACTIVE).into());
        Ok(self.group_of.copy_from_slice(&group_of)?)
    }

    pub(crate) fn upload_groups(&self, encoder: &mut Encoder, common: &mut Common) -> Result<()> {
        Ok(encoder.upload_variable(common.gate.group_of.write(), &self.group_of)?)
    }

    /// Adds the squares of the active tensors to the totals, once the groups are uploaded.
    pub(crate) fn add_squares(
        &self,
        encoder: &mut Encoder,
        common: &mut Common,
        gradients: &UntypedArena,
    ) -> Result<()> {
        let Common { index, gate, .. } = common;
        let piece_len = floats_a_dispatch(encoder, 4 * SQUARES_A_WORKGROUP);
        let lookup = Lookup {
            tile_index: index.table.read(),
            any_inactive: &self.any_inactive,
            group_of: gate.group_of.read(),
        };
        let dispatch = match gradients.precision {
            Precision::F32 => SumArenaSquares::dispatch,
            Precision::F16 | Precision::Bf16 => SumArenaSquaresHalf4::dispatch,
        };
        let may_back_off = gate.policy.may_back_off();
        let mut accumulator = gate.totals.accumulator()?;
        let mut pass = encoder.pass("sum of squares");
        for (first_tile, piece) in gradients.pieces(piece_len)? {
            let origin = index.origin(first_tile);
            dispatch(&mut pass, &mut accumulator, lookup, origin, may_back_off, piece)?;
        }
        Ok(())
    }
}
