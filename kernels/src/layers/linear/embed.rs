//! Rows of some weights, picked by id.

use wgpu_barrier::{Encoder, Grid, Kernel, Read, Vec4, WgslType, Write};

use crate::error::Result;
use crate::layers::shape::{Layer, Rows};
use crate::weights::{Band, Weights};

#[derive(WgslType)]
struct Picking {
    first: u32,
    rows: u32,
    vocabulary: u32,
    width: u32,
    ids_start: u32,
    y_start: u32,
}

#[derive(Kernel)]
#[kernel(proved, wgsl = ["src/layers/ids.wgsl", "src/layers/linear/patch.wgsl", "src/layers/linear/embed.wgsl"])]
struct EmbedWeights<'p> {
    format: u32,
    planes: u32,
    patches: u32,
    high_start: u32,
    scales_start: u32,
    factors_start: u32,
    stride: u32,
    picking: Picking,
    ids: Read<'p, [u32]>,
    weights: Read<'p, [Vec4<u32>]>,
    y: Write<'p, [f32]>,
}

/// As [`embedding`](crate::layers::embedding), from a table that has a format of its own. The same
/// table can be a [`linear`](super::linear) layer's weights, as in a model with a tied head.
///
/// # Errors
///
/// Unless `y` has a row of the table's width for each id.
pub fn embed(
    encoder: &mut Encoder,
    table: &Weights,
    ids: Read<'_, [u32]>,
    mut y: Write<'_, [f32]>,
) -> Result<()> {
    let layer = Layer("embed");
    let [vocabulary, width] = table.shape();
    layer.side("the table's rows", vocabulary)?;
    let positions = Rows { layer, range: 0..ids.len(), width };
    layer.check("y", y.len(), &positions.shape())?;
    encoder.all_or_nothing(|encoder| {
        for piece in positions.pieces::<f32>(encoder)? {
            for Band { rows, layout, words } in &table.bands {
                let kernel = EmbedWeights {
                    format: layout.format as u32,
                    planes: layout.planes as u32,
                    patches: layout.patches as u32,
                    high_start: layout.high_start as u32,
                    scales_start: layout.scales_start as u32,
                    factors_start: layout.factors_start as u32,
                    stride: layout.stride as u32,
                    picking: Picking {
                        first: rows.start as u32,
                        rows: rows.len() as u32,
                        vocabulary: vocabulary as u32,
                        width: width as u32,
                        ids_start: piece.column().start,
                        y_start: piece.matrix().start,
                    },
                    ids: piece.column().of(ids)?,
                    weights: words.read().cast()?,
                    y: piece.matrix().of_mut(&mut y)?,
                };
                encoder.run(kernel, Grid::workgroups(piece.count()))?;
            }
        }
        Ok(())
    })
}
