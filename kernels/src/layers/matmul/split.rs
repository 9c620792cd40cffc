//! A weight's gradient has few tiles and a long sum, and so would leave most of a large GPU idle.
//! Both of its operands are stored step by step, so stretches of that sum make a batch of products
//! as they lie. Their results are then added up.

use wgpu_barrier::{Encoder, WgslFloat};

use super::piece::Piece;
use super::product::{Matmul, Tiling};
use super::tiling::ENOUGH_TILES;
use crate::layers::Activation;
use crate::layers::shape::{is_f16, most_elements};

/// A shorter stretch would spend too much of its time on storing its sums.
const LEAST_STEPS: usize = 256;

/// How many stretches to make of a product's sum, if it is worth it.
pub(super) fn parts<T: WgslFloat>(encoder: &Encoder, product: &Matmul<'_, T>) -> Option<usize> {
    let is_plain = product.bias.is_none()
        && product.residual.is_none()
        && !product.accumulates
        && product.activation == Activation::Identity;
    let is_gradient = product.batch == 1 && product.a_is_transposed && !product.b_is_transposed;
    // The stretches' sums are stored as `T`, which must not round them.
    let is_wide = !is_f16::<T>();
    if !(is_plain && is_gradient && is_wide) || product.tiling.is_some() || encoder.is_on_cpu() {
        return None;
    }
    let tiles: usize = Tiling::Medium.workgroups(encoder, &Piece::whole(product)).iter().product();
    let wanted = (4 * ENOUGH_TILES).div_ceil(tiles).min(product.inner / LEAST_STEPS);
    let len = product.rows * product.columns;
    let room = most_elements::<T>(encoder) / len;
    (2..=wanted.min(room)).rev().find(|&parts| product.inner.is_multiple_of(parts))
}
