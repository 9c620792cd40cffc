//! A decoder's weights, and its forward pass. A token takes five dispatches a block, and one more
//! once its context is long:
//!
//! ```text
//! middle = x + output(attention(qkv(norm(x))))
//! y = middle + down(silu(gate(norm(middle))) * up(norm(middle)))
//! ```

use anyhow::{Context as _, Result, ensure};
use wgpu_barrier::{Buffer, Context, Encoder, Read, Variable};
use wgpu_barrier_kernels::layers::{
    Activation, Attention, AttentionShape, KeyValueCache, Linear, Qkv, RowNorm, add_embedding,
    cached_attention, embed, linear,
};
use wgpu_barrier_kernels::{ByteSource, WeightFile, WeightFormat, Weights};

use super::Architecture;
use super::load::{Layer, Loader};

type Floats = Buffer<[f32]>;

/// A pretrained model on the GPU.
#[derive(Debug)]
pub struct LanguageModel {
    pub(super) gpu: Context,
    pub(super) architecture: Architecture,
    tokens: Layer<Weights>,
    positions: Option<Floats>,
    blocks: Vec<Block>,
    norm: Layer<Floats>,
    /// There is none if it is tied to the tokens' table.
    head: Option<Layer<Weights>>,
}

#[derive(Debug)]
struct Block {
    attention_norm: Layer<Floats>,
    qkv: Layer<Weights>,
    output: Layer<Weights>,
    feed_forward_norm: Layer<Floats>,
    gate: Option<Weights>,
    up: Layer<Weights>,
    down: Layer<Weights>,
}

impl LanguageModel {
    /// The weights keep the format that they have in the file, unless `format` is another.
    pub async fn load(
        gpu: &Context,
        mut architecture: Architecture,
        file: WeightFile<impl ByteSource>,
        format: Option<WeightFormat>,
    ) -> Result<Self> {
        let mut file = Loader::new(gpu, file, &architecture);
        if let Some(divisors) = file.values("rope_freqs.weight").await? {
            architecture.rotary = architecture.rotary.map(|rotary| rotary.slowed(divisors));
        }
        // The logits lose the most to rounding, so llama.cpp too keeps more bits of these.
        let finer =
            if format == Some(WeightFormat::Q4_0) { Some(WeightFormat::Q8_0) } else { format };
        let tokens =
            file.matrix(&["token_embd"], finer).await?.context("it has no table of tokens")?;
        let positions = file.values("position_embd.weight").await?;
        let positions = positions.map(|table| gpu.buffer_from(&table)).transpose()?;
        let is_llama = architecture.rotary.is_some();
        ensure!(is_llama || positions.is_some(), "it has no table of positions");
        let mut blocks = Vec::new();
        for number in 0..architecture.layers {
            blocks.push(Block::load(&mut file, number, is_llama, format).await?);
        }
        let norm = file.norm("output_norm").await?;
        let head = file.matrix(&["output"], finer).await?;
        ensure!(
            head.is_some() || architecture.may_tie,
            "its head is not tied, and it has no `lm_head.weight`"
        );
        file.finish()?;
        // The pool would keep the memory that the weights passed through.
        gpu.sync().await?;
        gpu.trim();
        Ok(Self { gpu: gpu.clone(), architecture, tokens, positions, blocks, norm, head })
    }

    /// Each layer's cache, for one sequence.
    pub(super) fn caches(&self, capacity: usize) -> Result<Vec<KeyValueCache<f32>>> {
        let Architecture { key_value_heads, head_width, rotary, .. } = &self.architecture;
        let table = rotary.as_ref().map(|rotary| rotary.table(&self.gpu, capacity)).transpose()?;
        let cache = |_| {
            let cache = KeyValueCache::new(
                &self.gpu,
                1,
                capacity,
                key_value_heads.saturating_mul(*head_width),
            )?;
            let Some(table) = &table else { return Ok(cache) };
            Ok(cache.with_rotary(table)?)
        };
        self.blocks.iter().map(cache).collect()
    }

    /// What the blocks make of some tokens that follow the `filled` in the caches.
    pub(super) fn forward(
        &self,
        encoder: &mut Encoder,
        tokens: Read<'_, [u32]>,
        caches: &mut [KeyValueCache<f32>],
        filled: &Variable<u32>,
    ) -> Result<Floats> {
        let Architecture { heads, key_value_heads, head_width, .. } = self.architecture;
        let rows = tokens.len();
        let sides = AttentionShape { sequences: 1, positions: rows, heads, head_width };
        let shape = Attention::new(sides).key_value_heads(key_value_heads).causal();
        let activation = if self.architecture.rotary.is_some() {
            Activation::Silu
        } else {
            Activation::GeluTanh
        };

        let mut x = self.embed(encoder, tokens, filled)?;
        for (block, cache) in self.blocks.iter().zip(caches) {
            let norm = self.norm(&block.attention_norm);
            let qkv = block.qkv.apply(encoder, &x, |product| product.norm(norm))?;
            let mut attended = encoder.uncleared_scratch(rows * block.output.weights.shape()[1])?;
            cached_attention(
                encoder,
                shape,
                Qkv::Fused(qkv.read()),
                cache,
                filled,
                attended.write(),
            )?;
            let middle =
                block.output.apply(encoder, &attended, |product| product.residual(x.read()))?;

            let norm = self.norm(&block.feed_forward_norm);
            let hidden = block.up.apply(encoder, &middle, |product| {
                product.norm(norm).gate(block.gate.as_ref()).activation(activation)
            })?;
            x = block.down.apply(encoder, &hidden, |product| product.residual(middle.read()))?;
        }
        Ok(x)
    }

    /// For each row of `x`, those of the token after it.
    pub(super) fn logits(&self, encoder: &mut Encoder, x: &Floats) -> Result<Floats> {
        let head = self.head.as_ref().unwrap_or(&self.tokens);
        head.apply(encoder, x, |product| product.norm(self.norm(&self.norm)))
    }

    fn embed(
        &self,
        encoder: &mut Encoder,
        tokens: Read<'_, [u32]>,
        filled: &Variable<u32>,
    ) -> Result<Floats> {
        let [_, width] = self.tokens.weights.shape();
        let mut x = encoder.uncleared_scratch(tokens.len() * width)?;
        embed(encoder, &self.tokens.weights, tokens, x.write())?;
        let Some(table) = &self.positions else { return Ok(x) };
        let mut positions = encoder.uncleared_scratch(tokens.len())?;
        match tokens.len() as u32 {
            1 => encoder.upload_variable(positions.write().element(0)?, filled)?,
            rows => encoder
                .upload(positions.write(), &Vec::from_iter(filled.get()..filled.get() + rows))?,
        }
        add_embedding(encoder, width, table.read(), positions.read(), x.write())?;
        Ok(x)
    }

    fn norm<'p>(&self, layer: &'p Layer<Floats>) -> RowNorm<'p, f32> {
        let kind = if self.architecture.rotary.is_some() { RowNorm::rms } else { RowNorm::layer };
        let norm = kind(layer.weights.read()).epsilon(self.architecture.epsilon);
        layer.bias.as_ref().map_or(norm, |bias| norm.bias(bias.read()))
    }
}

impl Block {
    async fn load(
        file: &mut Loader<'_, impl ByteSource>,
        number: usize,
        is_llama: bool,
        format: Option<WeightFormat>,
    ) -> Result<Self> {
        let name = |layer: &str| format!("blk.{number}.{layer}");
        let attention_norm = file.norm(&name("attn_norm")).await?;
        let feed_forward_norm = file.norm(&name("ffn_norm")).await?;
        let mut matrix = async |layers: &[&str]| {
            let names = Vec::from_iter(layers.iter().map(|layer| name(layer)));
            file.matrix(&names, format)
                .await?
                .with_context(|| format!("it lacks the weights of {names:?}"))
        };
        let qkv =
            matrix(if is_llama { &["attn_q", "attn_k", "attn_v"] } else { &["attn_qkv"] }).await?;
        let output = matrix(&["attn_output"]).await?;
        let gate = if is_llama { Some(matrix(&["ffn_gate"]).await?) } else { None };
        ensure!(
            gate.as_ref().is_none_or(|gate| gate.bias.is_none()),
            "a gate with a bias is not implemented"
        );
        let gate = gate.map(|gate| gate.weights);
        let up = matrix(&["ffn_up"]).await?;
        let down = matrix(&["ffn_down"]).await?;
        Ok(Self { attention_norm, qkv, output, feed_forward_norm, gate, up, down })
    }
}

impl Layer<Weights> {
    /// `x weightsᵀ + bias`, with whatever `fuse` adds.
    fn apply<'p>(
        &'p self,
        encoder: &mut Encoder,
        x: &Floats,
        fuse: impl FnOnce(Linear<'p>) -> Linear<'p>,
    ) -> Result<Floats> {
        let [outputs, inputs] = self.weights.shape();
        let mut y = encoder.uncleared_scratch(x.len() / inputs * outputs)?;
        let product = Linear::new(&self.weights).bias(self.bias.as_ref().map(Buffer::read));
        linear(encoder, fuse(product), x.read(), y.write())?;
        Ok(y)
    }
}
