//! Attention over whole sequences, forward and backward.

use std::ops::Range;

use wgpu_barrier::{Encoder, Read, Vec2, WgslFloat, Write};

use super::groups::add_up_groups;
use super::kernels::{Attend, AttendBackward, Method, Sizes, Tile};
use super::qkv::{Placed, Qkv, Tensor};
use super::shape::Attention;
use super::stretch::Run;
use super::summaries::summarise;
use crate::error::Result;
use crate::layers::by_sequence::{Place, Placement};
use crate::layers::shape::{Layer, Rows, Window, stretches};

/// What [`attention_backward`] needs of the forward pass.
#[derive(Clone, Copy, Debug)]
pub struct AttentionSaved<'p, T> {
    qkv: Qkv<Read<'p, [T]>>,
    y: Read<'p, [T]>,
    log_sums: Read<'p, [f32]>,
}

impl<'p, T> AttentionSaved<'p, T> {
    /// The arguments of [`attention`] that have these names.
    pub fn new(qkv: Qkv<Read<'p, [T]>>, y: Read<'p, [T]>, log_sums: Read<'p, [f32]>) -> Self {
        Self { qkv, y, log_sums }
    }
}

/// What both passes read of some sequences.
struct Inputs<'p, T> {
    sizes: Sizes,
    qkv: [Read<'p, [T]>; 3],
    mask: Option<Read<'p, [u32]>>,
    /// Where their log sums lie.
    rows: Window,
}

impl<'p> Attention<'p> {
    fn inputs<T: WgslFloat>(
        &self,
        placed: Placed<'p, T>,
        sequences: &Range<usize>,
        out: Place,
    ) -> Result<Inputs<'p, T>> {
        let Placed { tokens: qkv, places: [q, k, v] } = placed;
        let (mask, mask_start) = self.mask_of(sequences)?;
        let rows = Window::of_items(sequences, self.queries * self.heads);
        let sizes = Sizes {
            queries: self.queries as u32,
            keys: self.keys as u32,
            heads: self.heads as u32,
            scale: self.scale,
            mask_start,
            first_row: rows.start,
            dy_start: self.output_of(sequences).place.start,
            group_size: self.group_size() as u32,
            q,
            k,
            v,
            out,
        };
        Ok(Inputs { sizes, qkv, mask, rows })
    }

    fn head_shape(&self) -> [usize; 3] {
        [self.sequences, self.queries, self.heads]
    }
}

/// `y = softmax(scale * q kᵀ) v`, with a row of `y` for each query.
///
/// To train, give it `log_sums`, with an element for each head of each query.
///
/// # Errors
///
/// If a length does not suit the shape, or one sequence is larger than a binding.
pub fn attention<T: WgslFloat>(
    encoder: &mut Encoder,
    shape: Attention<'_>,
    qkv: Qkv<Read<'_, [T]>>,
    mut y: Write<'_, [T]>,
    mut log_sums: Option<Write<'_, [f32]>>,
) -> Result<()> {
    let layer = Layer("attention");
    shape.check(layer)?;
    qkv.check(layer, &shape, Read::len)?;
    layer.check("y", y.len(), &shape.query_shape())?;
    if let Some(log_sums) = &log_sums {
        layer.check("log_sums", log_sums.len(), &shape.head_shape())?;
    }
    let most = shape.sequences_a_dispatch::<T>(encoder, layer, qkv.sequence_len(&shape))?;
    encoder.all_or_nothing(|encoder| {
        for sequences in stretches(0..shape.sequences, most) {
            let placed = qkv.of(&shape, &sequences)?;
            attend_in_tiles(encoder, &shape, &sequences, placed, None, &mut y, log_sums.as_mut())?;
        }
        Ok(())
    })
}

/// For sequences that one dispatch can bind. With `key_counts`, each has only that many of its keys.
pub(super) fn attend_in_tiles<T: WgslFloat>(
    encoder: &mut Encoder,
    shape: &Attention<'_>,
    sequences: &Range<usize>,
    placed: Placed<'_, T>,
    key_counts: Option<Read<'_, [u32]>>,
    y: &mut Write<'_, [T]>,
    mut log_sums: Option<&mut Write<'_, [f32]>>,
) -> Result<()> {
    let method = Method::best::<T>(encoder, shape);
    let division = method.division(shape.queries, shape.keys);
    let out = shape.output_of(sequences);
    let Inputs { sizes, qkv: [q, k, v], mask, rows } =
        shape.inputs(placed, sequences, out.place)?;
    shape.in_stretches(
        encoder,
        sequences.len(),
        division,
        |encoder, Run { stretch, carried, grid }| {
            let call = Attend {
                tile: Tile::default(),
                head_width: shape.head_width as u32,
                causal: shape.causal,
                sizes,
                stretch,
                q,
                k,
                v,
                mask,
                out: out.window.of_mut(y)?,
                carried,
                key_counts,
                log_sums: log_sums.as_mut().map(|log_sums| rows.of_mut(log_sums)).transpose()?,
            };
            method.forward(encoder, call, grid)
        },
    )
}

/// Overwrites `gradients` with those of [`attention`]'s inputs, from its output's gradient `dy`.
/// Fails as that does.
pub fn attention_backward<T: WgslFloat>(
    encoder: &mut Encoder,
    shape: Attention<'_>,
    saved: AttentionSaved<'_, T>,
    dy: Read<'_, [T]>,
    mut gradients: Qkv<Write<'_, [T]>>,
) -> Result<()> {
    let layer = Layer("attention_backward");
    let AttentionSaved { qkv, y, log_sums } = saved;
    shape.check(layer)?;
    qkv.check(layer, &shape, Read::len)?;
    gradients.check(layer, &shape, Write::len)?;
    layer.check("y", y.len(), &shape.query_shape())?;
    layer.check("dy", dy.len(), &shape.query_shape())?;
    layer.check("log_sums", log_sums.len(), &shape.head_shape())?;

    let shares_len = shape.keys * shape.width();
    let len = qkv.sequence_len(&shape).max(gradients.sequence_len(&shape)).max(shares_len);
    let most = shape.sequences_a_dispatch::<T>(encoder, layer, len)?;
    encoder.all_or_nothing(|encoder| {
        let heads = Rows { layer, range: 0..log_sums.len(), width: shape.head_width };
        let summaries = summarise(encoder, &heads, [y, dy], log_sums)?;
        for sequences in stretches(0..shape.sequences, most) {
            let pass = BackwardPass { shape, sequences, qkv, dy, summaries: summaries.read() };
            for wanted in Tensor::ALL {
                let Placement { window, place } =
                    gradients.placement(wanted, &shape, &pass.sequences);
                let gradient = gradients.token(wanted).slice(window.elements)?;
                if matches!(wanted, Tensor::Q) || shape.group_size() == 1 {
                    pass.run(encoder, wanted, gradient, place)?;
                    continue;
                }
                let mut shares = encoder.uncleared_scratch(pass.sequences.len() * shares_len)?;
                pass.run(
                    encoder,
                    wanted,
                    shares.write(),
                    Place { start: 0, stride: shape.width() as u32 },
                )?;
                add_up_groups(encoder, &shape, shares.read(), gradient, place)?;
            }
        }
        Ok(())
    })
}

/// The backward pass of sequences that one dispatch can bind.
struct BackwardPass<'p, T> {
    shape: Attention<'p>,
    sequences: Range<usize>,
    qkv: Qkv<Read<'p, [T]>>,
    dy: Read<'p, [T]>,
    summaries: Read<'p, [Vec2]>,
}

impl<T: WgslFloat> BackwardPass<'_, T> {
    fn run(
        &self,
        encoder: &mut Encoder,
        wanted: Tensor,
        mut out: Write<'_, [T]>,
        place: Place,
    ) -> Result<()> {
        let Self { shape, sequences, .. } = self;
        let others = if matches!(wanted, Tensor::Q) { shape.keys } else { shape.queries };
        let method = Method::best::<T>(encoder, shape);
        let division = method.division(shape.positions(wanted), others);
        let Inputs { sizes, qkv: [q, k, v], mask, rows } =
            shape.inputs(self.qkv.of(shape, sequences)?, sequences, place)?;
        shape.in_stretches(
            encoder,
            sequences.len(),
            division,
            |encoder, Run { stretch, carried, grid }| {
                let call = AttendBackward {
                    tile: Tile::default(),
                    wanted: wanted as u32,
                    head_width: shape.head_width as u32,
                    causal: shape.causal,
                    sizes,
                    stretch,
                    q,
                    k,
                    v,
                    mask,
                    out: out.reborrow(),
                    carried,
                    dy: shape.output_of(sequences).window.of(self.dy)?,
                    summaries: rows.of(self.summaries)?,
                };
                method.backward(encoder, call, grid)
            },
        )
    }
}
