//! A GPT-2 to fine-tune, from the Hugging Face hub or from a folder.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, ensure};
use serde_json::{Value, json};
use tokenizers::Tokenizer;
use wgpu_barrier::Context;
use wgpu_barrier_kernels::WeightFile;

use crate::hub::fetch;
use crate::model::{Config, Gpt};

/// A model's files, with its size and tokenizer read from them.
#[derive(Debug)]
pub struct Pretrained {
    config: Config,
    tokenizer: Tokenizer,
    weights: PathBuf,
    /// All that it reads.
    pub files: [PathBuf; 3],
}

impl Pretrained {
    /// `name` is a folder, or `OWNER/MODEL` on the hub.
    pub fn open(name: &str) -> Result<Self> {
        let get = |file| anyhow::Ok(fetch(name, file)?.canonicalize()?);
        let config_file = get("config.json")?;
        let config = read_config(&config_file).with_context(|| format!("config.json of {name}"))?;
        let tokenizer_file = get("tokenizer.json")?;
        let tokenizer = read_tokenizer(&tokenizer_file)
            .map_err(|error| anyhow!("tokenizer.json of {name}: {error}"))?;
        let weights = get("model.safetensors")?;
        let files = [config_file, tokenizer_file, weights.clone()];
        Ok(Self { config, tokenizer, weights, files })
    }

    /// Loads the weights.
    pub fn model(&self, gpu: &Context) -> Result<Gpt> {
        let mut model = Gpt::zeros(gpu, self.config)?;
        // A model that was saved with its head has this prefix.
        let rename = |name: &str| Some(name.trim_start_matches("transformer.").into());
        WeightFile::open(&self.weights)
            .and_then(|file| file.rename(rename).load_into(&mut model.weights))
            .with_context(|| self.weights.display().to_string())?;
        Ok(model)
    }

    /// The tokens of a text.
    pub fn encode(&self, text: &[u8]) -> Result<Vec<u32>> {
        let text = str::from_utf8(text).context("a tokenizer needs UTF-8")?;
        let encoding = self.tokenizer.encode_fast(text, false).map_err(|error| anyhow!(error))?;
        Ok(encoding.get_ids().into())
    }

    /// The text of some tokens.
    pub fn decode(&self, tokens: &[u32]) -> Result<Vec<u8>> {
        Ok(self.tokenizer.decode(tokens, false).map_err(|error| anyhow!(error))?.into())
    }
}

fn read_tokenizer(path: &Path) -> tokenizers::Result<Tokenizer> {
    let mut tokenizer = Tokenizer::from_file(path)?;
    // The file may ask to cut or pad each input to one sequence. Here the input is the whole text.
    tokenizer.with_truncation(None)?.with_padding(None);
    Ok(tokenizer)
}

fn read_config(path: &Path) -> Result<Config> {
    let config: Value = serde_json::from_slice(&std::fs::read(path)?)?;
    let implemented = [
        ("model_type", json!("gpt2")),
        ("activation_function", json!("gelu_new")),
        ("layer_norm_epsilon", json!(1e-5)),
        ("scale_attn_weights", json!(true)),
        ("scale_attn_by_inverse_layer_idx", json!(false)),
        ("tie_word_embeddings", json!(true)),
    ];
    for (key, ours) in implemented {
        let theirs = config.get(key).unwrap_or(&ours);
        ensure!(*theirs == ours, "{key} is {theirs}, and only {ours} is implemented");
    }
    let size = |key: &str| {
        let size = config[key].as_u64().and_then(|size| size.try_into().ok());
        size.with_context(|| format!("{key} is {}, not a size", config[key]))
    };
    Ok(Config {
        vocabulary: size("vocab_size")?,
        context: size("n_positions")?,
        width: size("n_embd")?,
        heads: size("n_head")?,
        layers: size("n_layer")?,
    })
}
