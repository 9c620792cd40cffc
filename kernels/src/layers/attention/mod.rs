//! Attention that never stores its scores.

mod cached;
mod kernels;
mod qkv;
mod stretch;
mod summaries;
mod tiled;

use std::ops::Range;

use wgpu_barrier::Read;

pub use cached::{KeyValueCache, cached_attention};
pub use qkv::Qkv;
use qkv::{Placement, Tensor};
pub use tiled::{AttentionSaved, attention, attention_backward};

use super::shape::{Layer, Window};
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
    /// of each sequence. A query that sees no key gives zeros. What is hidden, by this or by
    /// [`causal`](Self::causal), counts for nothing even if it is not finite.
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

    fn positions(&self, tensor: Tensor) -> usize {
        match tensor {
            Tensor::Q => self.queries,
            Tensor::K | Tensor::V => self.keys,
        }
    }

    /// Where some sequences lie in the output, or in its gradient.
    fn output_of(&self, sequences: &Range<usize>) -> Placement {
        Placement::new(sequences, self.queries, self.width(), 0)
    }

    /// The mask of some sequences, if there is one, and where the first starts in that.
    fn mask_of(&self, sequences: &Range<usize>) -> Result<(Option<Read<'p, [u32]>>, u32)> {
        let window = Window::of_items(sequences, self.keys);
        Ok((self.mask.map(|mask| window.of(mask)).transpose()?, window.start))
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
