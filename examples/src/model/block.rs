//! One transformer block:
//!
//! ```text
//! middle = x + projection(attention(layer_norm(x)))
//! y = middle + projection(gelu(linear(layer_norm(middle))))
//! ```
//!
//! The backward pass takes the same layers in reverse. `d` is the gradient of the loss with respect
//! to the output of the layer that comes next in it.

use wgpu_barrier::{Read, Write};
use wgpu_barrier_kernels::Arena;

use crate::error::Result;
use crate::layers::attention::{self, Attention};
use crate::layers::{Recorder, Rows, gelu, layer_norm, linear};

pub(super) struct Block<'a> {
    pub(super) weights: &'a Arena,
    pub(super) index: usize,
    pub(super) attention: Attention,
}

/// The input of each layer, for the backward pass.
pub(super) struct Saved {
    x: Rows,
    normed_x: Rows,
    attention: attention::Saved,
    attended: Rows,
    middle: Rows,
    normed_middle: Rows,
    hidden: Rows,
    activated: Rows,
}

impl Block<'_> {
    pub(super) fn forward(&self, rec: &mut Recorder, x: Rows) -> Result<(Rows, Saved)> {
        let weights = |layer| parameters(self.weights, &self.name(layer));

        let normed_x = layer_norm::forward(rec, &x, weights("ln_1")?)?;
        let qkv = linear::forward(rec, &normed_x, weights("attn.c_attn")?)?;
        let (attended, attention) = self.attention.forward(rec, &qkv)?;
        let branch = linear::forward(rec, &attended, weights("attn.c_proj")?)?;
        let middle = rec.add(&x, branch)?;

        let normed_middle = layer_norm::forward(rec, &middle, weights("ln_2")?)?;
        let hidden = linear::forward(rec, &normed_middle, weights("mlp.c_fc")?)?;
        let activated = gelu::forward(rec, &hidden)?;
        let branch = linear::forward(rec, &activated, weights("mlp.c_proj")?)?;
        let y = rec.add(&middle, branch)?;

        let saved =
            Saved { x, normed_x, attention, attended, middle, normed_middle, hidden, activated };
        Ok((y, saved))
    }

    pub(super) fn backward(
        &self,
        rec: &mut Recorder,
        saved: &Saved,
        dy: &Rows,
        gradients: &mut Arena,
    ) -> Result<Rows> {
        let mut back = |rec: &mut _, backward: Backward, layer, x: &Rows, dy: &Rows| {
            let name = self.name(layer);
            let weights = parameters(self.weights, &name)?;
            backward(rec, (x, dy), weights, parameters_mut(gradients, &name)?)
        };

        let d = back(rec, linear::backward, "mlp.c_proj", &saved.activated, dy)?;
        let d = gelu::backward(rec, &saved.hidden, d)?;
        let d = back(rec, linear::backward, "mlp.c_fc", &saved.normed_middle, &d)?;
        let d = back(rec, layer_norm::backward, "ln_2", &saved.middle, &d)?;
        let d_middle = rec.add(dy, d)?;

        let d = back(rec, linear::backward, "attn.c_proj", &saved.attended, &d_middle)?;
        let d = self.attention.backward(rec, &saved.attention, &d)?;
        let d = back(rec, linear::backward, "attn.c_attn", &saved.normed_x, &d)?;
        let d = back(rec, layer_norm::backward, "ln_1", &saved.x, &d)?;
        rec.add(&d_middle, d)
    }

    fn name(&self, layer: &str) -> String {
        format!("h.{}.{layer}", self.index)
    }
}

/// The backward pass of a layer that has a weight and a bias.
type Backward =
    fn(&mut Recorder, (&Rows, &Rows), [Read<'_, [f32]>; 2], [Write<'_, [f32]>; 2]) -> Result<Rows>;

pub(super) fn parameters<'a>(arena: &'a Arena, layer: &str) -> Result<[Read<'a, [f32]>; 2]> {
    Ok([arena.read(&format!("{layer}.weight"))?, arena.read(&format!("{layer}.bias"))?])
}

pub(super) fn parameters_mut<'a>(
    arena: &'a mut Arena,
    layer: &str,
) -> Result<[Write<'a, [f32]>; 2]> {
    Ok(arena.disjoint([&format!("{layer}.weight"), &format!("{layer}.bias")])?)
}
