//! Where the queries, keys and values are.

use wgpu_barrier::{Read, WgslType, Write};

use super::Attention;
use crate::error::Result;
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

#[derive(Clone, Copy, WgslType)]
pub(super) struct Place {
    pub(super) start: u32,
    pub(super) stride: u32,
}

impl<Token> Qkv<Token> {
    pub(super) fn place(&self, tensor: Tensor, attention: &Attention<'_>) -> Place {
        let width = attention.width() as u32;
        match self {
            Self::Fused(_) => Place { start: tensor as u32 * width, stride: 3 * width },
            Self::Separate { .. } => Place { start: 0, stride: width },
        }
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
            Self::Fused(fused) => {
                layer.check("qkv", len(fused), &[sequences, queries, 3, attention.width()])
            }
            Self::Separate { q, k, v } => {
                layer.check("q", len(q), &attention.query_shape())?;
                layer.check("k", len(k), &attention.key_shape())?;
                layer.check("v", len(v), &attention.key_shape())
            }
        }
    }
}

impl<'p, T> Qkv<Read<'p, [T]>> {
    pub(super) fn tokens(self) -> [Read<'p, [T]>; 3] {
        match self {
            Self::Fused(fused) => [fused; 3],
            Self::Separate { q, k, v } => [q, k, v],
        }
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
