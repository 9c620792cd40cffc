//! One transformer block:
//!
//! ```text
//! middle = x + projection(attention(layer_norm(x)))
//! y = middle + projection(gelu(linear(layer_norm(middle))))
//! ```
//!
//! The backward pass takes the same layers in reverse. `d` is the gradient of the loss with respect
//! to the output of the layer that comes next in it.

use wgpu_barrier::WgslFloat;
use wgpu_barrier_kernels::Arena;
use wgpu_barrier_kernels::layers::{
    Activation, Attention, AttentionSaved, Qkv, activate, activate_backward, attention,
    attention_backward,
};

use super::recorder::{Floats, Recorder};
use crate::error::Result;

const GELU: Activation = Activation::GeluTanh;

/// The input of each layer, for the backward pass.
pub(super) struct Saved<T> {
    x: Floats<T>,
    normed_x: Floats<T>,
    qkv: Floats<T>,
    log_sums: Floats<f32>,
    attended: Floats<T>,
    middle: Floats<T>,
    normed_middle: Floats<T>,
    hidden: Floats<T>,
    activated: Floats<T>,
}

fn names(block: usize) -> impl Fn(&str) -> String {
    move |layer| format!("h.{block}.{layer}")
}

impl<T: WgslFloat> Recorder<'_, T> {
    /// The forward pass alone.
    pub(super) fn infer_block(
        &mut self,
        block: usize,
        shape: Attention<'_>,
        x: &Floats<T>,
    ) -> Result<Floats<T>> {
        let name = names(block);
        let normed = self.norm(&name("ln_1"), x)?;
        let qkv = self.linear(&name("attn.c_attn"), &normed, |product| product)?;
        let mut attended = self.output(x.len())?;
        attention(&mut self.encoder, shape, Qkv::Fused(qkv.read()), attended.write(), None)?;
        let middle =
            self.linear(&name("attn.c_proj"), &attended, |product| product.residual(x.read()))?;
        let normed = self.norm(&name("ln_2"), &middle)?;
        let activated =
            self.linear(&name("mlp.c_fc"), &normed, |product| product.activation(GELU))?;
        self.linear(&name("mlp.c_proj"), &activated, |product| product.residual(middle.read()))
    }

    pub(super) fn forward_block(
        &mut self,
        block: usize,
        shape: Attention<'_>,
        x: Floats<T>,
    ) -> Result<(Floats<T>, Saved<T>)> {
        let name = names(block);
        let normed_x = self.norm(&name("ln_1"), &x)?;
        let qkv = self.linear(&name("attn.c_attn"), &normed_x, |product| product)?;
        let mut attended = self.output(x.len())?;
        let mut log_sums = self.output(self.rows * self.model.config.heads)?;
        attention(
            &mut self.encoder,
            shape,
            Qkv::Fused(qkv.read()),
            attended.write(),
            Some(log_sums.write()),
        )?;
        let middle =
            self.linear(&name("attn.c_proj"), &attended, |product| product.residual(x.read()))?;

        let normed_middle = self.norm(&name("ln_2"), &middle)?;
        let hidden = self.linear(&name("mlp.c_fc"), &normed_middle, |product| product)?;
        let mut activated = self.output(hidden.len())?;
        activate(&mut self.encoder, GELU, hidden.read(), activated.write())?;
        let y = self
            .linear(&name("mlp.c_proj"), &activated, |product| product.residual(middle.read()))?;
        Ok((
            y,
            Saved {
                x,
                normed_x,
                qkv,
                log_sums,
                attended,
                middle,
                normed_middle,
                hidden,
                activated,
            },
        ))
    }

    pub(super) fn backward_block(
        &mut self,
        block: usize,
        shape: Attention<'_>,
        saved: Saved<T>,
        dy: &Floats<T>,
        gradients: &mut Arena<T>,
    ) -> Result<Floats<T>> {
        let name = names(block);
        let mut d = self.linear_backward(&name("mlp.c_proj"), &saved.activated, dy, gradients)?;
        activate_backward(&mut self.encoder, GELU, saved.hidden.read(), d.write())?;
        d = self.linear_backward(&name("mlp.c_fc"), &saved.normed_middle, &d, gradients)?;
        let d_middle = self.norm_backward(&name("ln_2"), &saved.middle, &d, Some(dy), gradients)?;

        d = self.linear_backward(&name("attn.c_proj"), &saved.attended, &d_middle, gradients)?;
        let mut d_qkv = self.output(saved.qkv.len())?;
        let qkv = Qkv::Fused(saved.qkv.read());
        let forward = AttentionSaved::new(qkv, saved.attended.read(), saved.log_sums.read());
        attention_backward(&mut self.encoder, shape, forward, d.read(), Qkv::Fused(d_qkv.write()))?;
        d = self.linear_backward(&name("attn.c_attn"), &saved.normed_x, &d_qkv, gradients)?;
        self.norm_backward(&name("ln_1"), &saved.x, &d, Some(&d_middle), gradients)
    }
}
