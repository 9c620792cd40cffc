//! Attention over whole sequences, forward and backward.

use wgpu_barrier::{Encoder, Grid, Kernel, Read, WgslFloat, WgslType, Write};

use super::qkv::{Place, Tensor};
use super::{Attention, Qkv, tensor_cores};
use crate::error::Result;
use crate::layers::same_fields::same_fields;
use crate::layers::shape::Layer;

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

#[derive(WgslType)]
pub(super) struct Sizes {
    queries: u32,
    keys: u32,
    heads: u32,
    scale: f32,
    #[wgsl(align = 16)]
    q: Place,
    #[wgsl(align = 16)]
    k: Place,
    #[wgsl(align = 16)]
    v: Place,
    #[wgsl(align = 16)]
    out: Place,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]))]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/attention/drifts.wgsl"])]
struct AttentionDrifts<'p, T> {
    head_width: u32,
    y: Read<'p, [T]>,
    dy: Read<'p, [T]>,
    drifts: Write<'p, [f32]>,
}

same_fields! {
    Forward {
        head_width: u32,
        causal: bool,
        sizes: Sizes,
        q: Read<'p, [T]>,
        k: Read<'p, [T]>,
        v: Read<'p, [T]>,
        mask: Option<Read<'p, [u32]>>,
        out: Write<'p, [T]>,
        log_sums: Option<Write<'p, [f32]>>,
    }
    #[kernel(wgsl = ["src/layers/attention/tiles.wgsl", "src/layers/attention/forward.wgsl", "src/layers/attention/portable.wgsl"])]
    Attend(source = "const SIDE = 16u;", constants(TILE)),
    AttendShort(source = "const SIDE = 4u;", constants(TILE)),
}

same_fields! {
    Backward {
        wanted: u32,
        head_width: u32,
        causal: bool,
        sizes: Sizes,
        q: Read<'p, [T]>,
        k: Read<'p, [T]>,
        v: Read<'p, [T]>,
        mask: Option<Read<'p, [u32]>>,
        out: Write<'p, [T]>,
        dy: Read<'p, [T]>,
        log_sums: Read<'p, [f32]>,
        drifts: Read<'p, [f32]>,
    }
    #[kernel(wgsl = ["src/layers/attention/tiles.wgsl", "src/layers/attention/backward.wgsl", "src/layers/attention/portable.wgsl"])]
    AttendBackward(source = "const SIDE = 16u;"),
    AttendShortBackward(source = "const SIDE = 4u;"),
}

impl Attention<'_> {
    fn sizes<Token>(&self, qkv: &Qkv<Token>, out: Place) -> Sizes {
        Sizes {
            queries: self.queries as u32,
            keys: self.keys as u32,
            heads: self.heads as u32,
            scale: self.scale,
            q: qkv.place(Tensor::Q, self),
            k: qkv.place(Tensor::K, self),
            v: qkv.place(Tensor::V, self),
            out,
        }
    }

    /// Whether a large tile would be mostly empty.
    pub(super) fn is_short(&self) -> bool {
        self.queries.max(self.keys) <= 2 * AttendShort::<f32>::TILE as usize
    }

    pub(super) fn grid(&self, positions: usize, tile: u32) -> Grid<'static> {
        Grid::workgroups([self.heads, self.sequences, positions.div_ceil(tile as usize)])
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
/// If a length does not suit the shape, or a buffer is larger than one binding.
pub fn attention<T: WgslFloat>(
    encoder: &mut Encoder,
    shape: Attention<'_>,
    qkv: Qkv<Read<'_, [T]>>,
    y: Write<'_, [T]>,
    log_sums: Option<Write<'_, [f32]>>,
) -> Result<()> {
    let layer = Layer("attention");
    shape.check(layer)?;
    qkv.check(layer, &shape, Read::len)?;
    layer.check("y", y.len(), &shape.query_shape())?;
    if let Some(log_sums) = &log_sums {
        layer.check("log_sums", log_sums.len(), &shape.head_shape())?;
    }
    let [q, k, v] = qkv.tokens();
    let call = Forward {
        head_width: shape.head_width as u32,
        causal: shape.causal,
        sizes: shape.sizes(&qkv, Place { start: 0, stride: shape.width() as u32 }),
        q,
        k,
        v,
        mask: shape.mask,
        out: y,
        log_sums,
    };
    let grid = |tile| shape.grid(shape.queries, tile);
    match shape.cores::<T>(encoder) {
        Some(cores) => tensor_cores::forward(encoder, cores, &shape, call),
        None if shape.is_short() => {
            Ok(encoder.run(AttendShort::from(call), grid(AttendShort::<T>::TILE))?)
        }
        None => Ok(encoder.run(Attend::from(call), grid(Attend::<T>::TILE))?),
    }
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

    let head_width = shape.head_width as u32;
    let [q, k, v] = qkv.tokens();
    encoder.all_or_nothing(|encoder| {
        let mut drifts = encoder.scratch(log_sums.len())?;
        let kernel = AttentionDrifts { head_width, y, dy, drifts: drifts.write() };
        encoder.run(kernel, Grid::threads(log_sums.len()))?;
        for (wanted, positions) in
            [(Tensor::Q, shape.queries), (Tensor::K, shape.keys), (Tensor::V, shape.keys)]
        {
            let call = Backward {
                wanted: wanted as u32,
                head_width,
                causal: shape.causal,
                sizes: shape.sizes(&qkv, gradients.place(wanted, &shape)),
                q,
                k,
                v,
                mask: shape.mask,
                out: gradients.token(wanted),
                dy,
                log_sums,
                drifts: drifts.read(),
            };
            let grid = |tile| shape.grid(positions, tile);
            match shape.cores::<T>(encoder) {
                Some(cores) => tensor_cores::backward(encoder, cores, &shape, positions, call)?,
                None if shape.is_short() => {
                    encoder.run(AttendShortBackward::from(call), grid(AttendShort::<T>::TILE))?
                }
                None => encoder.run(AttendBackward::from(call), grid(Attend::<T>::TILE))?,
            }
        }
        Ok(())
    })
}
