//! Attention that never stores its scores.

mod cached;
mod qkv;
mod tensor_cores;
mod tiled;

use wgpu_barrier::Read;

pub use cached::{KeyValueCache, cached_attention};
pub use qkv::Qkv;
pub use tiled::{AttentionSaved, attention, attention_backward};

use super::shape::Layer;
use crate::error::{Result, Rule};

/// The shape of `softmax(scale * q kᵀ) v`, for each head of each sequence.
///
/// A position is one row, with its heads side by side, and the sequences follow one another.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Attention<'p> {
    sequences: usize,
    queries: usize,
    keys: usize,
    heads: usize,
    head_width: usize,
    scale: f32,
    causal: bool,
    mask: Option<Read<'p, [u32]>>,
}

impl<'p> Attention<'p> {
    /// Each sequence has `positions` queries and as many keys. The scale is one over the root of
    /// `head_width`.
    pub fn new(sequences: usize, positions: usize, heads: usize, head_width: usize) -> Self {
        let scale = (head_width as f32).sqrt().recip();
        Self {
            sequences,
            queries: positions,
            keys: positions,
            heads,
            head_width,
            scale,
            causal: false,
            mask: None,
        }
    }

    /// Each sequence has this many keys and values, whatever its queries.
    pub fn keys(self, keys: usize) -> Self {
        Self { keys, ..self }
    }

    /// No query sees a later key. The last query and the last key have the same position.
    pub fn causal(self) -> Self {
        Self { causal: true, ..self }
    }

    /// Hides each key whose element here is 0, such as padding. There is one element for each key
    /// of each sequence. A query that sees no key gives zeros.
    pub fn mask(self, mask: Read<'p, [u32]>) -> Self {
        Self { mask: Some(mask), ..self }
    }

    /// Multiplies the scores by this.
    pub fn scale(self, scale: f32) -> Self {
        Self { scale, ..self }
    }

    fn width(&self) -> usize {
        self.heads.saturating_mul(self.head_width)
    }

    fn query_shape(&self) -> [usize; 3] {
        [self.sequences, self.queries, self.width()]
    }

    fn key_shape(&self) -> [usize; 3] {
        [self.sequences, self.keys, self.width()]
    }

    fn check(&self, layer: Layer) -> Result<()> {
        layer.count("sequences", self.sequences)?;
        layer.side("positions", self.queries)?;
        layer.side("keys", self.keys)?;
        layer.side("heads", self.heads)?;
        layer.side("head_width", self.head_width)?;
        layer.side("three times the width", self.width().saturating_mul(3))?;
        Rule::FINITE.check("`scale`", self.scale.into())?;
        self.mask
            .map_or(Ok(()), |mask| layer.check("mask", mask.len(), &[self.sequences, self.keys]))
    }
}
