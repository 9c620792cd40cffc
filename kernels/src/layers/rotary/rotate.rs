//! Rotary embedding as a layer of its own.

use wgpu_barrier::{Encoder, Kernel, Read, Variable, Vec2, WgslFloat, Write};

use super::RotaryTable;
use crate::error::Result;
use crate::layers::by_sequence::{Extent, Place, Placement};
use crate::layers::lengths::{LengthBindings, Lengths};
use crate::layers::shape::{AttentionShape, Layer, stretches};
use crate::tiling::most_workgroups;

/// How queries or keys are to be turned.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Rotation<'p> {
    table: &'p RotaryTable,
    shape: AttentionShape,
    earlier: Lengths<'p>,
}

/// What some rows are turned for.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::layers) enum Turning {
    Forward,
    Backward,
    /// A position past the table is then left for the cache to report.
    BeforeAppending,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]))]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/ids.wgsl", "src/layers/lengths.wgsl"])]
#[kernel(wgsl = ["src/layers/by_sequence.wgsl", "src/layers/rotary/turns.wgsl", "src/layers/rotary/rotate.wgsl"])]
struct Rotate<'p, T> {
    head_width: u32,
    is_interleaved: bool,
    is_backward: bool,
    asserts: bool,
    extent: Extent,
    from_x: Place,
    to_y: Place,
    length_or_start: &'p Variable<u32>,
    lengths: Option<Read<'p, [u32]>>,
    turns: Option<Read<'p, [Vec2]>>,
    x: Read<'p, [T]>,
    y: Write<'p, [T]>,
}

impl<'p> Rotation<'p> {
    /// Each sequence starts at position 0.
    pub fn new(table: &'p RotaryTable, shape: AttentionShape) -> Self {
        Self { table, shape, earlier: 0.into() }
    }

    /// Each sequence has had this many positions before these.
    pub fn after(self, earlier: impl Into<Lengths<'p>>) -> Self {
        Self { earlier: earlier.into(), ..self }
    }

    fn width(&self) -> usize {
        self.shape.heads.saturating_mul(self.shape.head_width)
    }

    fn run<T: WgslFloat>(
        &self,
        encoder: &mut Encoder,
        layer: Layer,
        turning: Turning,
        x: Read<'_, [T]>,
        y: Write<'_, [T]>,
    ) -> Result<()> {
        let AttentionShape { sequences, positions, head_width, .. } = self.shape;
        let turned = self.table.head_width;
        if head_width != turned {
            let reason =
                format!("`head_width` is {head_width}, but the rotary table's is {turned}");
            return Err(layer.refuse(reason));
        }
        layer.side("positions", positions)?;
        layer.side("the width", self.width())?;
        layer.check("x", x.len(), &[sequences, positions, self.width()])?;
        layer.check("y", y.len(), &[sequences, positions, self.width()])?;
        self.earlier.check(layer, sequences)?;
        let known = self.table.positions;
        encoder.all_or_nothing(|encoder| {
            self.earlier.require_room(encoder, layer, [positions, known], move |earlier| {
                let last = u64::from(earlier) + positions as u64 - 1;
                format!("position {last} is past the rotary table, which has {known}")
            })?;
            rotate_rows(encoder, layer, self, turning, (x, self.width()), y)
        })
    }
}

/// Turns each pair of channels of `x` by its position's angle.
///
/// # Errors
///
/// If a length does not suit the shape, or one sequence is larger than a binding. A position past
/// the table is [`ConditionFailed`](wgpu_barrier::Error::ConditionFailed), or a
/// [fault](wgpu_barrier::sanitizer) if the lengths lie on the GPU.
pub fn rotate<T: WgslFloat>(
    encoder: &mut Encoder,
    rotation: Rotation<'_>,
    x: Read<'_, [T]>,
    y: Write<'_, [T]>,
) -> Result<()> {
    rotation.run(encoder, Layer("rotate"), Turning::Forward, x, y)
}

/// Overwrites `dx` with the gradient of [`rotate`]'s input. Fails as that does.
pub fn rotate_backward<T: WgslFloat>(
    encoder: &mut Encoder,
    rotation: Rotation<'_>,
    dy: Read<'_, [T]>,
    dx: Write<'_, [T]>,
) -> Result<()> {
    rotation.run(encoder, Layer("rotate_backward"), Turning::Backward, dy, dx)
}

/// `x` comes with the length of its rows, which start with what is to be turned.
pub(in crate::layers) fn rotate_rows<T: WgslFloat>(
    encoder: &mut Encoder,
    layer: Layer,
    rotation: &Rotation<'_>,
    turning: Turning,
    (x, stride): (Read<'_, [T]>, usize),
    mut y: Write<'_, [T]>,
) -> Result<()> {
    let table = rotation.table;
    let AttentionShape { sequences, positions, .. } = rotation.shape;
    let extent = Extent::new(positions, rotation.width());
    let most = layer.items_a_binding::<T>(encoder, "a sequence", sequences, positions * stride)?;
    for own in stretches(0..sequences, most.min(most_workgroups(encoder))) {
        let from = Placement::new(&own, positions, stride, 0);
        let to = Placement::new(&own, positions, rotation.width(), 0);
        let LengthBindings { length_or_start, lengths } = rotation.earlier.of(&own)?;
        let kernel = Rotate {
            head_width: table.head_width as u32,
            is_interleaved: table.is_interleaved,
            is_backward: turning == Turning::Backward,
            asserts: turning != Turning::BeforeAppending,
            extent,
            from_x: from.place,
            to_y: to.place,
            length_or_start: &length_or_start,
            lengths,
            turns: Some(table.read()),
            x: from.window.of(x)?,
            y: to.window.of_mut(&mut y)?,
        };
        encoder.run(kernel, extent.grid(encoder, own.len()))?;
    }
    Ok(())
}
