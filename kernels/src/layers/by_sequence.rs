//! What `by_sequence.wgsl` needs.

use std::ops::Range;

use wgpu_barrier::{Encoder, Grid, WgslType};

use super::shape::Window;
use crate::tiling::most_workgroups;

const LANES: usize = 64;

#[derive(Clone, Copy, WgslType)]
pub(super) struct Place {
    pub(super) start: u32,
    pub(super) stride: u32,
}

/// Where a tensor's rows lie, for some of the sequences.
pub(super) struct Placement {
    pub(super) window: Window,
    pub(super) place: Place,
}

impl Placement {
    /// Each sequence has so many `positions`, and the tensor is `offset` into each row of `stride`.
    pub(super) fn new(
        sequences: &Range<usize>,
        positions: usize,
        stride: usize,
        offset: usize,
    ) -> Self {
        let window = Window::of_items(sequences, positions * stride);
        Self { place: Place { start: window.start + offset as u32, stride: stride as u32 }, window }
    }
}

#[derive(Clone, Copy, WgslType)]
pub(super) struct Extent {
    positions: u32,
    width: u32,
}

impl Extent {
    pub(super) fn new(positions: usize, width: usize) -> Self {
        Self { positions: positions as u32, width: width as u32 }
    }

    pub(super) fn grid(self, encoder: &Encoder, sequences: usize) -> Grid<'static> {
        let sides = [(self.width as usize).div_ceil(LANES), self.positions as usize, sequences];
        Grid::workgroups(sides.map(|side| side.min(most_workgroups(encoder))))
    }
}
