//! Runs the library's layers on the model's weights, by name, and finds room for their outputs.

use wgpu_barrier::{Buffer, Encoder, Read, WgslFloat, WgslType, Write};
use wgpu_barrier_kernels::Arena;
use wgpu_barrier_kernels::layers::{
    Matmul, MatmulGradients, NormGradients, RowNorm, add_embedding, embedding, matmul,
    matmul_backward, normalise, normalise_backward,
};

use super::Gpt;
use crate::error::Result;

/// A matrix of activations or of their gradients, with a row for each position.
pub(super) type Floats<T> = Buffer<[T]>;

pub(super) const TOKEN_TABLE: &str = "wte.weight";
pub(super) const POSITION_TABLE: &str = "wpe.weight";

pub(super) struct Recorder<'a, T> {
    pub(super) model: &'a Gpt<T>,
    pub(super) encoder: Encoder,
    /// The positions of all the sequences together.
    pub(super) rows: usize,
}

impl<'a, T: WgslFloat> Recorder<'a, T> {
    pub(super) fn new(model: &'a Gpt<T>, rows: usize) -> Self {
        Self { model, encoder: model.gpu.encoder(), rows }
    }

    /// Each layer overwrites its output, so that needs no clearing.
    #[track_caller]
    pub(super) fn output<Element: WgslType>(&mut self, len: usize) -> Result<Floats<Element>> {
        Ok(self.encoder.uncleared_scratch(len)?)
    }

    pub(super) fn embed(
        &mut self,
        tokens: Read<'_, [u32]>,
        positions: Read<'_, [u32]>,
    ) -> Result<Floats<T>> {
        let Gpt { weights, config, .. } = self.model;
        let mut x = self.output(self.rows * config.width)?;
        embedding(&mut self.encoder, config.width, weights.read(TOKEN_TABLE)?, tokens, x.write())?;
        add_embedding(
            &mut self.encoder,
            config.width,
            weights.read(POSITION_TABLE)?,
            positions,
            x.write(),
        )?;
        Ok(x)
    }

    /// The product that gives the logits. It shares the token table.
    pub(super) fn head_product(&self) -> Matmul<'static, T> {
        Matmul::new(self.rows, self.model.config.width, self.model.config.vocabulary).transpose_b()
    }

    pub(super) fn head(&mut self, x: &Floats<T>) -> Result<Floats<T>> {
        let mut logits = self.output(self.rows * self.model.config.vocabulary)?;
        let product = self.head_product();
        matmul(
            &mut self.encoder,
            product,
            x.read(),
            self.model.weights.read(TOKEN_TABLE)?,
            logits.write(),
        )?;
        Ok(logits)
    }

    pub(super) fn norm(&mut self, layer: &str, x: &Floats<T>) -> Result<Floats<T>> {
        let [weight, bias] = self.parameters(layer)?;
        let mut y = self.output(x.len())?;
        normalise(&mut self.encoder, RowNorm::layer(weight).bias(bias), x.read(), y.write())?;
        Ok(y)
    }

    pub(super) fn norm_backward(
        &mut self,
        layer: &str,
        x: &Floats<T>,
        dy: &Floats<T>,
        residual: Option<&Floats<T>>,
        gradients: &mut Arena<T>,
    ) -> Result<Floats<T>> {
        let [weight, _] = self.parameters(layer)?;
        let [d_weight, d_bias] = parameter_gradients(gradients, layer)?;
        let mut dx = self.output(x.len())?;
        let residual = residual.map(Buffer::read);
        let wanted =
            NormGradients::new(dx.write()).weight(d_weight).bias(d_bias).residual(residual);
        normalise_backward(&mut self.encoder, RowNorm::layer(weight), x.read(), dy.read(), wanted)?;
        Ok(dx)
    }

    /// `x w + b`, with `w` stored input-major as in GPT-2, and whatever `fuse` adds.
    pub(super) fn linear<'p>(
        &mut self,
        layer: &str,
        x: &Floats<T>,
        fuse: impl FnOnce(Matmul<'p, T>) -> Matmul<'p, T>,
    ) -> Result<Floats<T>>
    where
        'a: 'p,
    {
        let [weight, bias] = self.parameters(layer)?;
        let product = Matmul::new(self.rows, x.len() / self.rows, bias.len()).bias(bias);
        let mut y = self.output(self.rows * bias.len())?;
        matmul(&mut self.encoder, fuse(product), x.read(), weight, y.write())?;
        Ok(y)
    }

    pub(super) fn linear_backward(
        &mut self,
        layer: &str,
        x: &Floats<T>,
        dy: &Floats<T>,
        gradients: &mut Arena<T>,
    ) -> Result<Floats<T>> {
        let [weight, bias] = self.parameters(layer)?;
        let [d_weight, d_bias] = parameter_gradients(gradients, layer)?;
        let product = Matmul::new(self.rows, x.len() / self.rows, bias.len());
        let mut dx = self.output(x.len())?;
        let wanted = MatmulGradients::new().a(dx.write()).b(d_weight).bias(d_bias);
        matmul_backward(&mut self.encoder, product, x.read(), weight, dy.read(), wanted)?;
        Ok(dx)
    }

    fn parameters(&self, layer: &str) -> Result<[Read<'a, [T]>; 2]> {
        let weights = &self.model.weights;
        Ok([weights.read(&format!("{layer}.weight"))?, weights.read(&format!("{layer}.bias"))?])
    }
}

fn parameter_gradients<'g, T: WgslFloat>(
    gradients: &'g mut Arena<T>,
    layer: &str,
) -> Result<[Option<Write<'g, [T]>>; 2]> {
    Ok(gradients.disjoint([&format!("{layer}.weight"), &format!("{layer}.bias")])?.map(Some))
}
