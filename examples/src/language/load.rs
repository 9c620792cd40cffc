//! Takes a model's layers out of its file, by the names that GGUF has for them.

use std::collections::BTreeSet;

use anyhow::{Context as _, Result, bail};
use wgpu_barrier::{Buffer, Context};
use wgpu_barrier_kernels::{ByteSource, Error, WeightFile, WeightFormat, Weights};

use super::Architecture;

/// Hugging Face's name for a part of a tensor's, and GGUF's. `^` stands for the start.
const NAMES: [(&str, &str); 23] = [
    ("model.embed_tokens", "token_embd"),
    ("model.norm", "output_norm"),
    ("lm_head", "output"),
    ("model.layers.", "blk."),
    ("post_attention_layernorm", "ffn_norm"),
    ("input_layernorm", "attn_norm"),
    ("self_attn.q_proj", "attn_q"),
    ("self_attn.k_proj", "attn_k"),
    ("self_attn.v_proj", "attn_v"),
    ("self_attn.o_proj", "attn_output"),
    ("mlp.gate_proj", "ffn_gate"),
    ("mlp.up_proj", "ffn_up"),
    ("mlp.down_proj", "ffn_down"),
    ("wte", "token_embd"),
    ("wpe", "position_embd"),
    ("ln_f", "output_norm"),
    ("^h.", "^blk."),
    ("ln_1", "attn_norm"),
    ("ln_2", "ffn_norm"),
    ("attn.c_attn", "attn_qkv"),
    ("attn.c_proj", "attn_output"),
    ("mlp.c_fc", "ffn_up"),
    ("mlp.c_proj", "ffn_down"),
];
/// What older checkpoints have beside their weights.
const NO_WEIGHTS: [&str; 3] = [".attn.bias", ".attn.masked_bias", ".rotary_emb.inv_freq"];

/// A layer's weights, which are a matrix or a norm's.
#[derive(Debug)]
pub(super) struct Layer<W> {
    pub(super) weights: W,
    pub(super) bias: Option<Buffer<[f32]>>,
}

pub(super) struct Loader<'a, R> {
    gpu: &'a Context,
    file: WeightFile<R>,
    /// Hugging Face's GPT-2 has a row for each input in its blocks.
    is_input_major: bool,
    unread: BTreeSet<String>,
}

impl<'a, R: ByteSource> Loader<'a, R> {
    pub(super) fn new(gpu: &'a Context, file: WeightFile<R>, architecture: &Architecture) -> Self {
        let file = file.rename(|name| {
            let own = format!("^{}", name.trim_start_matches("transformer."));
            let own = NAMES.iter().fold(own, |own, (theirs, ours)| own.replace(theirs, ours));
            NO_WEIGHTS.iter().all(|end| !name.ends_with(end)).then(|| own[1..].into())
        });
        let unread = file.tensors().map(|(name, _)| name.into()).collect();
        let is_input_major = !architecture.is_gguf && architecture.rotary.is_none();
        Self { gpu, file, is_input_major, unread }
    }

    /// The numbers of a tensor, if the file has it.
    pub(super) async fn values(&mut self, name: &str) -> Result<Option<Vec<f32>>> {
        self.unread.remove(name);
        if_present(self.file.values(name).await)
    }

    pub(super) async fn norm(&mut self, layer: &str) -> Result<Layer<Buffer<[f32]>>> {
        let name = format!("{layer}.weight");
        let weights = self
            .values(&name)
            .await?
            .with_context(|| format!("there is no tensor named `{name}`"))?;
        Ok(Layer { weights: self.gpu.buffer_from(&weights)?, bias: self.bias(&[layer]).await? })
    }

    /// Some layers that have one input, as one, if the file has them.
    pub(super) async fn matrix(
        &mut self,
        layers: &[impl AsRef<str>],
        format: Option<WeightFormat>,
    ) -> Result<Option<Layer<Weights>>> {
        let names = Vec::from_iter(layers.iter().map(|layer| format!("{}.weight", layer.as_ref())));
        let weights = match &names[..] {
            [name] if self.is_input_major && name.starts_with("blk.") => {
                self.transposed(name, format).await?
            }
            _ => if_present(self.file.weights(self.gpu, &names, format).await)?,
        };
        let Some(weights) = weights else { return Ok(None) };
        self.unread.retain(|name| !names.contains(name));
        Ok(Some(Layer { weights, bias: self.bias(layers).await? }))
    }

    async fn transposed(
        &mut self,
        name: &str,
        format: Option<WeightFormat>,
    ) -> Result<Option<Weights>> {
        let Some(values) = self.values(name).await? else { return Ok(None) };
        let Some((_, &[inputs, outputs])) = self.file.tensors().find(|(own, _)| *own == name)
        else {
            bail!("`{name}` is no matrix")
        };
        let rows =
            Vec::from_iter((0..values.len()).map(|i| values[i % inputs * outputs + i / inputs]));
        let weights = Weights::from_values(
            self.gpu,
            [outputs, inputs],
            format.unwrap_or(WeightFormat::F32),
            &rows,
        );
        Ok(Some(weights.context(name.to_owned())?))
    }

    async fn bias(&mut self, layers: &[impl AsRef<str>]) -> Result<Option<Buffer<[f32]>>> {
        let mut all = Vec::new();
        for layer in layers {
            all.extend(self.values(&format!("{}.bias", layer.as_ref())).await?.unwrap_or_default());
        }
        Ok((!all.is_empty()).then(|| self.gpu.buffer_from(&all)).transpose()?)
    }

    /// A model that has more than was taken would run, and be wrong.
    pub(super) fn finish(self) -> Result<()> {
        let Some(name) = self.unread.first() else { return Ok(()) };
        bail!("this architecture has no use for the tensor {name:?}")
    }
}

fn if_present<T>(loaded: Result<T, Error>) -> Result<Option<T>> {
    match loaded {
        Err(Error::UnknownName { .. }) => Ok(None),
        loaded => Ok(Some(loaded?)),
    }
}
