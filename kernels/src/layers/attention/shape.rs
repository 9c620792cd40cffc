//! What a caller asks of attention.

use std::ops::Range;

use wgpu_barrier::Read;

use crate::error::{Result, Rule};
use crate::layers::shape::{AttentionShape, Layer, Window};

/// `softmax(scale * q kᵀ) v`, for each head of each sequence.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Attention<'p> {
    pub(super) sequences: usize,
    pub(super) queries: usize,
    pub(super) keys: usize,
    pub(super) heads: usize,
    pub(super) key_value_heads: usize,
    pub(super) head_width: usize,
    pub(super) scale: f32,
    pub(super) causal: bool,
    pub(super) mask: Option<Read<'p, [u32]>>,
}

impl<'p> Attention<'p> {
    /// Each sequence has `positions` queries and as many keys. The scale is one over the root of
    /// `head_width`.
    pub fn new(shape: AttentionShape) -> Self {
        let AttentionShape { sequences, positions, heads, head_width } = shape;
        let scale = (head_width as f32).sqrt().recip();
        Self {
            sequences,
            queries: positions,
            keys: positions,
            heads,
            key_value_heads: heads,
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

    /// Grouped-query attention: the keys and values have only this many heads, and each serves a run
    /// of neighbouring query heads.
    pub fn key_value_heads(self, key_value_heads: usize) -> Self {
        Self { key_value_heads, ..self }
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

    pub(super) fn width(&self) -> usize {
        self.heads.saturating_mul(self.head_width)
    }

    pub(super) fn key_width(&self) -> usize {
        self.key_value_heads.saturating_mul(self.head_width)
    }

    /// The query heads that share a head of the keys.
    pub(super) fn group_size(&self) -> usize {
        self.heads / self.key_value_heads
    }

    /// The mask of some sequences, if there is one, and where the first starts in that.
    pub(super) fn mask_of(
        &self,
        sequences: &Range<usize>,
    ) -> Result<(Option<Read<'p, [u32]>>, u32)> {
        let window = Window::of_items(sequences, self.keys);
        Ok((self.mask.map(|mask| window.of(mask)).transpose()?, window.start))
    }

    pub(super) fn query_shape(&self) -> [usize; 3] {
        [self.sequences, self.queries, self.width()]
    }

    pub(super) fn key_shape(&self) -> [usize; 3] {
        [self.sequences, self.keys, self.key_width()]
    }

    pub(super) fn check(&self, layer: Layer) -> Result<()> {
        layer.count("sequences", self.sequences)?;
        layer.side("positions", self.queries)?;
        layer.side("keys", self.keys)?;
        layer.side("heads", self.heads)?;
        if !self.heads.is_multiple_of(self.key_value_heads) {
            let Self { heads, key_value_heads, .. } = self;
            return Err(layer.refuse(format!(
                "`key_value_heads` is {key_value_heads}, but must divide the {heads} heads"
            )));
        }
        layer.side("head_width", self.head_width)?;
        layer.side("three times the width", self.width().saturating_mul(3))?;
        Rule::FINITE.check("`scale`", self.scale.into())?;
        self.mask
            .map_or(Ok(()), |mask| layer.check("mask", mask.len(), &[self.sequences, self.keys]))
    }
}
