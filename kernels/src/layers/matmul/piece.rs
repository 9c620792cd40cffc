//! Cuts a product into pieces that each fit one dispatch: first into *blocks* of its result, and
//! then each block's sums into *stretches* of their steps.

use std::ops::Range;

use wgpu_barrier::Encoder;

use super::product::Matmul;
use crate::layers::cores::QUAD;
use crate::layers::shape::{VIEW_STEP, Window, most_elements};
use crate::tiling::most_workgroups;

/// A long running sum would drop small terms beside large ones, so each stretch of this many steps
/// starts a sum of its own.
const MOST_STEPS: usize = 8192;
/// Lavapipe gives an invocation 65,535 iterations of all its loops. A step takes dozens of them where
/// the short loops are not unrolled, as under the sanitizer.
const MOST_STEPS_ON_CPU: usize = 512;
/// The scratch memory for unfinished sums, in floats.
const MOST_CARRIED: usize = 1 << 25;

pub(super) fn most_steps(encoder: &Encoder) -> usize {
    if encoder.is_on_cpu() { MOST_STEPS_ON_CPU } else { MOST_STEPS }
}

pub(super) fn most_carried_quads(encoder: &Encoder) -> usize {
    most_elements::<f32>(encoder).min(MOST_CARRIED) / QUAD
}

/// A part of each of a product's four dimensions.
#[derive(Clone)]
pub(super) struct Piece {
    /// In the order of [`Axis`].
    ranges: [Range<usize>; 4],
    pub(super) a: Storage,
    pub(super) b: Storage,
    pub(super) c: Storage,
}

#[derive(Clone, Copy, PartialEq)]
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

impl Storage {
    /// How far apart the elements of two neighbouring steps are.
    pub(super) fn step_stride(&self) -> usize {
        if self.outer == Axis::Inner { self.stride } else { 1 }
    }
}

impl Piece {
    /// The stored rows of `a` and `b` are padded to a multiple of `row_multiple`.
    pub(super) fn whole<T>(product: &Matmul<'_, T>, row_multiple: usize) -> Self {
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
            a: storage(Axis::Rows, Axis::Inner, product.a_is_transposed, row_multiple),
            b: storage(Axis::Inner, Axis::Columns, product.b_is_transposed, row_multiple),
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

    /// Whether an operand's part of each of its stored rows is whole quads.
    pub(super) fn lies_in_quads(&self, operand: Storage) -> bool {
        let Range { start, end } = self.range(operand.contiguous);
        [start, end, operand.stride].iter().all(|index| index.is_multiple_of(QUAD))
    }

    /// How many tiles of these rows and columns it has across, down and in the batch.
    pub(super) fn tiles(&self, tile: [u32; 2]) -> [usize; 3] {
        let [rows, columns] = tile.map(|side| side as usize);
        let len = |axis| self.range(axis).len();
        [len(Axis::Columns).div_ceil(columns), len(Axis::Rows).div_ceil(rows), len(Axis::Batch)]
    }

    /// The quads that its sums take, where each row starts a new one.
    pub(super) fn quads(&self) -> usize {
        self.tiles([1, QUAD as u32]).iter().product()
    }

    /// Whether one dispatch can bind it and has a grid for it, however long its sums are.
    pub(super) fn fits<T>(&self, encoder: &Encoder, tile: [u32; 2]) -> bool {
        [self.a, self.b, self.c].iter().all(|&operand| self.fits_binding::<T>(encoder, operand))
            && self.tiles(tile).iter().all(|&count| count <= most_workgroups(encoder))
    }

    pub(super) fn blocks<T>(self, encoder: &Encoder, tile: [u32; 2]) -> Vec<Self> {
        self.halve(&|piece| piece.side_to_cut::<T>(encoder, tile))
    }

    /// Those of a block, in the order of their steps.
    pub(super) fn stretches<T>(self, encoder: &Encoder) -> Vec<Self> {
        self.halve(&|piece| piece.has_too_many_steps::<T>(encoder).then_some(Axis::Inner))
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

    fn fits_binding<T>(&self, encoder: &Encoder, operand: Storage) -> bool {
        self.window(operand).elements.len() <= most_elements::<T>(encoder)
    }

    fn has_too_many_steps<T>(&self, encoder: &Encoder) -> bool {
        let steps = self.range(Axis::Inner).len();
        let fits = |operand| self.fits_binding::<T>(encoder, operand);
        steps > 1 && (steps > most_steps(encoder) || !fits(self.a) || !fits(self.b))
    }

    fn side_to_cut<T>(&self, encoder: &Encoder, tile: [u32; 2]) -> Option<Axis> {
        let len = |axis| self.range(axis).len();
        let carries_too_much =
            self.has_too_many_steps::<T>(encoder) && self.quads() > most_carried_quads(encoder);
        if self.fits::<T>(encoder, tile) && !carries_too_much {
            return None;
        }
        // The shader takes the matrices of a batch to follow one another, so that goes first.
        let mut candidates = vec![Axis::Batch];
        for operand in [self.a, self.b, self.c] {
            if !self.fits_binding::<T>(encoder, operand) {
                let row_is_too_long =
                    len(operand.contiguous) + VIEW_STEP + QUAD > most_elements::<T>(encoder);
                candidates.push(operand.outer);
                candidates.extend(row_is_too_long.then_some(operand.contiguous));
            }
        }
        let most = most_workgroups(encoder);
        let grid = [Axis::Columns, Axis::Rows].into_iter().zip(self.tiles(tile));
        candidates.extend(grid.filter(|&(_, count)| count > most).map(|(axis, _)| axis));
        if carries_too_much {
            candidates
                .extend([Axis::Rows, Axis::Columns].into_iter().max_by_key(|&axis| len(axis)));
        }
        candidates.into_iter().find(|&axis| axis != Axis::Inner && len(axis) > 1)
    }
}
