//! Where the queries, keys and values are.

use std::ops::Range;

use wgpu_barrier::{Read, WgslType, Write};

use super::shape::Attention;
use crate::error::Result;
use crate::layers::by_sequence::{Place, Placement};
use crate::layers::shape::Layer;

/// Tokens for the queries, keys and values, or for their gradients.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Qkv<Token> {
    /// Each row has a position's query, then its key, then its value, as one product makes them.
    Fused(Token),
    /// Each has a buffer of its own.
    Separate {
        /// The queries.
        q: Token,
        /// The keys.
        k: Token,
        /// The values.
        v: Token,
    },
}

/// The order of a fused row, and the shaders' numbers.
#[derive(Clone, Copy)]
pub(super) enum Tensor {
    Q,
    K,
    V,
}

impl Tensor {
    pub(super) const ALL: [Self; 3] = [Self::Q, Self::K, Self::V];
}

impl Attention<'_> {
    pub(super) fn positions(&self, tensor: Tensor) -> usize {
        match tensor {
            Tensor::Q => self.queries,
            Tensor::K | Tensor::V => self.keys,
        }
    }

    fn width_of(&self, tensor: Tensor) -> usize {
        match tensor {
            Tensor::Q => self.width(),
            Tensor::K | Tensor::V => self.key_width(),
        }
    }

    /// Where some sequences lie in the output, or in its gradient.
    pub(super) fn output_of(&self, sequences: &Range<usize>) -> Placement {
        Placement::new(sequences, self.queries, self.width(), 0)
    }
}

impl<Token> Qkv<Token> {
    pub(super) fn stride(&self, tensor: Tensor, attention: &Attention<'_>) -> usize {
        match self {
            Self::Fused(_) => attention.width() + 2 * attention.key_width(),
            Self::Separate { .. } => attention.width_of(tensor),
        }
    }

    /// The most elements that a sequence has in one buffer.
    pub(super) fn sequence_len(&self, attention: &Attention<'_>) -> usize {
        let len = |tensor| attention.positions(tensor) * self.stride(tensor, attention);
        len(Tensor::Q).max(len(Tensor::K))
    }

    pub(super) fn placement(
        &self,
        tensor: Tensor,
        attention: &Attention<'_>,
        sequences: &Range<usize>,
    ) -> Placement {
        let offset = match (self, tensor) {
            (Self::Fused(_), Tensor::K) => attention.width(),
            (Self::Fused(_), Tensor::V) => attention.width() + attention.key_width(),
            _ => 0,
        };
        Placement::new(
            sequences,
            attention.positions(tensor),
            self.stride(tensor, attention),
            offset,
        )
    }

    pub(super) fn check(
        &self,
        layer: Layer,
        attention: &Attention<'_>,
        len: impl Fn(&Token) -> usize,
    ) -> Result<()> {
        let Attention { sequences, queries, keys, .. } = *attention;
        match self {
            Self::Fused(_) if queries != keys => {
                Err(layer.refuse(format!("{queries} queries and {keys} keys cannot be fused")))
            }
            Self::Fused(fused) => layer.check(
                "qkv",
                len(fused),
                &[sequences, queries, self.stride(Tensor::Q, attention)],
            ),
            Self::Separate { q, k, v } => {
                layer.check("q", len(q), &attention.query_shape())?;
                layer.check("k", len(k), &attention.key_shape())?;
                layer.check("v", len(v), &attention.key_shape())
            }
        }
    }
}

/// The queries, keys and values of some sequences, each with its place.
pub(super) struct Placed<'p, T> {
    pub(super) tokens: [Read<'p, [T]>; 3],
    pub(super) places: [Place; 3],
}

impl<'p, T: WgslType> Qkv<Read<'p, [T]>> {
    pub(super) fn queries(self) -> Read<'p, [T]> {
        let (Self::Fused(q) | Self::Separate { q, .. }) = self;
        q
    }

    pub(super) fn of(
        self,
        attention: &Attention<'_>,
        sequences: &Range<usize>,
    ) -> Result<Placed<'p, T>> {
        let mut tokens = match self {
            Self::Fused(fused) => [fused; 3],
            Self::Separate { q, k, v } => [q, k, v],
        };
        let placements = Tensor::ALL.map(|tensor| self.placement(tensor, attention, sequences));
        for (token, placement) in tokens.iter_mut().zip(&placements) {
            *token = placement.window.of(*token)?;
        }
        Ok(Placed { tokens, places: placements.map(|placement| placement.place) })
    }
}

impl<T> Qkv<Write<'_, [T]>> {
    pub(super) fn token(&mut self, tensor: Tensor) -> Write<'_, [T]> {
        match (self, tensor) {
            (Self::Fused(token), _)
            | (Self::Separate { q: token, .. }, Tensor::Q)
            | (Self::Separate { k: token, .. }, Tensor::K)
            | (Self::Separate { v: token, .. }, Tensor::V) => token.reborrow(),
        }
    }
}
