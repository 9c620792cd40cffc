//! The choice among the kernels of the product.

use wgpu_barrier::{Encoder, Grid, WgslFloat};

use super::kernels::{Multiply, Portable};
use super::piece::Piece;
use super::product::{Matmul, Tiling};
use super::tensor_cores::{self, CoresKernel};
use crate::error::Result;

/// Up to this many rows, reading `b` once for each costs less than a tile's unused sums.
const FEW_ROWS: usize = 4;
/// Larger tiles do more for each load, and pay once there are enough to fill a large GPU.
pub(super) const ENOUGH_TILES: usize = 256;

impl Tiling {
    pub(super) fn best<T: WgslFloat>(encoder: &Encoder, product: &Matmul<'_, T>) -> Self {
        let tiles = |tiling: Self| {
            tiling.workgroups(encoder, &Piece::whole(product)).iter().product::<usize>()
        };
        if encoder.is_on_cpu() {
            Self::Direct
        } else if product.rows <= FEW_ROWS {
            Self::Row
        } else if tensor_cores::obstacle::<T>(encoder).is_none() {
            Self::TensorCores
        } else if product.rows.min(product.columns) > 64 && tiles(Self::Large) >= 3 * ENOUGH_TILES {
            Self::Large
        } else if product.columns > 64 && tiles(Self::Medium) >= ENOUGH_TILES {
            Self::Medium
        } else {
            Self::Small
        }
    }

    fn portable(self) -> Option<Portable> {
        match self {
            Self::Large => Some(Portable::Large),
            Self::Medium => Some(Portable::Medium),
            Self::Small => Some(Portable::Small),
            Self::Row => Some(Portable::Row),
            Self::Direct => Some(Portable::Direct),
            Self::TensorCores => None,
        }
    }

    pub(super) fn workgroups(self, encoder: &Encoder, piece: &Piece) -> [usize; 3] {
        piece.tiles(match self.portable() {
            Some(tiling) => Multiply::<f32>::tile(tiling),
            None => CoresKernel::best(encoder, piece).tile(),
        })
    }

    pub(super) fn run<T: WgslFloat>(
        self,
        encoder: &mut Encoder,
        piece: &Piece,
        call: Multiply<'_, T>,
    ) -> Result<()> {
        let grid = Grid::workgroups(self.workgroups(encoder, piece));
        match self.portable() {
            Some(tiling) => Ok(encoder.run(Multiply { tiling, ..call }, grid)?),
            None => CoresKernel::best(encoder, piece).run(encoder, call, grid),
        }
    }
}
