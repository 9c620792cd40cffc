//! Cuts a product into pieces that each fit one dispatch.

use std::ops::Range;

use wgpu_barrier::Encoder;

use super::product::Matmul;
use crate::layers::shape::{Window, most_elements};
use crate::tiling::most_workgroups;

/// A long running sum would drop small terms beside large ones, so each stretch of this many steps
/// starts a sum of its own.
const MOST_STEPS: usize = 8192;
/// Lavapipe gives an invocation 65,535 iterations of all its loops. A step takes up to 91 of them where
/// the short loops are not unrolled, as under the sanitizer.
const MOST_STEPS_ON_CPU: usize = 512;

/// A part of each of a product's four dimensions.
#[derive(Clone)]
pub(super) struct Piece {
    /// In the order of [`Axis`].
    ranges: [Range<usize>; 4],
    pub(super) a: Storage,
    pub(super) b: Storage,
    pub(super) c: Storage,
}

#[derive(Clone, Copy)]
pub(super) enum Axis {
    Batch,
    Rows,
    Columns,
    Inner,
}

/// How an operand lies in its buffer.
#[derive(Clone, Copy)]
pub(super) struct Storage {
    /// The axis along which its elements are `stride` apart.
    outer: Axis,
    /// The axis along which they are neighbours.
    contiguous: Axis,
    pub(super) stride: usize,
    pub(super) batch_stride: usize,
    /// Its rows are padded to a multiple of this.
    multiple: usize,
}

impl Piece {
    pub(super) fn whole<T>(product: &Matmul<'_, T>) -> Self {
        let sides = [product.batch, product.rows, product.columns, product.inner];
        let storage = |first: Axis, second: Axis, is_transposed: bool, multiple: usize| {
            let [outer, contiguous] = if is_transposed { [second, first] } else { [first, second] };
            let stride = sides[contiguous as usize].next_multiple_of(multiple);
            Storage {
                outer,
                contiguous,
                stride,
                batch_stride: stride * sides[outer as usize],
                multiple,
            }
        };
        Self {
            ranges: sides.map(|side| 0..side),
            a: storage(Axis::Rows, Axis::Inner, product.a_is_transposed, product.row_multiple),
            b: storage(Axis::Inner, Axis::Columns, product.b_is_transposed, product.row_multiple),
            c: storage(Axis::Rows, Axis::Columns, false, 1),
        }
    }

    pub(super) fn range(&self, axis: Axis) -> Range<usize> {
        self.ranges[axis as usize].clone()
    }

    pub(super) fn window(&self, operand: Storage) -> Window {
        let offset = |batch: usize, outer: usize, contiguous: usize| {
            batch * operand.batch_stride + outer * operand.stride + contiguous
        };
        let [batch, outer, contiguous] =
            [Axis::Batch, operand.outer, operand.contiguous].map(|axis| self.range(axis));
        let first = offset(batch.start, outer.start, contiguous.start);
        Window::around(
            first
                ..offset(
                    batch.end - 1,
                    outer.end - 1,
                    contiguous.end.next_multiple_of(operand.multiple),
                ),
        )
    }

    /// How many tiles of these rows and columns it has across, down and in the batch.
    pub(super) fn tiles(&self, tile: [u32; 2]) -> [usize; 3] {
        let [rows, columns] = tile.map(|side| side as usize);
        let len = |axis| self.range(axis).len();
        [len(Axis::Columns).div_ceil(columns), len(Axis::Rows).div_ceil(rows), len(Axis::Batch)]
    }

    /// The pieces, with those of one sum in the order of their steps.
    pub(super) fn cut<T>(
        self,
        encoder: &Encoder,
        grid_of: impl Fn(&Self) -> [usize; 3],
    ) -> Vec<Self> {
        self.halve(&|piece| piece.axis_to_cut::<T>(encoder, grid_of(piece)))
    }

    /// Pieces with whole sums, of which one binding holds as many floats as `c` has elements there.
    pub(super) fn cut_for_floats(self, encoder: &Encoder) -> Vec<Self> {
        self.halve(&|piece| {
            let is_large = piece.window(piece.c).elements.len() > most_elements::<f32>(encoder);
            let axes = [Axis::Batch, Axis::Rows, Axis::Columns];
            axes.into_iter().find(|&axis| is_large && piece.range(axis).len() > 1)
        })
    }

    fn halve(self, axis_to_cut: &dyn Fn(&Self) -> Option<Axis>) -> Vec<Self> {
        let Some(axis) = axis_to_cut(&self) else { return vec![self] };
        let Range { start, end } = self.range(axis);
        let middle = start + (end - start).next_power_of_two() / 2;
        let half = |range| {
            let mut half = self.clone();
            half.ranges[axis as usize] = range;
            half.halve(axis_to_cut)
        };
        [half(start..middle), half(middle..end)].concat()
    }

    fn axis_to_cut<T>(&self, encoder: &Encoder, grid: [usize; 3]) -> Option<Axis> {
        let mut candidates = Vec::new();
        for operand in [self.a, self.b, self.c] {
            if self.window(operand).elements.len() > most_elements::<T>(encoder) {
                candidates.extend([operand.outer, operand.contiguous]);
            }
        }
        let most = most_workgroups(encoder);
        let grid = [Axis::Columns, Axis::Rows, Axis::Batch].into_iter().zip(grid);
        candidates.extend(grid.filter(|&(_, count)| count > most).map(|(axis, _)| axis));
        let most_steps = if encoder.is_on_cpu() { MOST_STEPS_ON_CPU } else { MOST_STEPS };
        candidates.extend((self.range(Axis::Inner).len() > most_steps).then_some(Axis::Inner));
        // The shader takes the matrices of a batch to follow one another, so that goes first.
        if !candidates.is_empty() {
            candidates.insert(0, Axis::Batch);
        }
        candidates.into_iter().find(|&axis| self.range(axis).len() > 1)
    }
}
