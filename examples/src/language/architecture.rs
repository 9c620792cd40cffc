//! What a model's weights do not tell, from its `config.json` or from GGUF's metadata.

use anyhow::{Context as _, Result, bail, ensure};
use serde_json::{Map, Value, json};
use wgpu_barrier_kernels::layers::{Llama3Scaling, Rotary};

/// The kind and the size of a model.
#[derive(Clone, Debug)]
pub struct Architecture {
    /// The longest sequence that it was made for.
    pub context: usize,
    pub(super) layers: usize,
    pub(super) heads: usize,
    pub(super) key_value_heads: usize,
    pub(super) head_width: usize,
    pub(super) epsilon: f32,
    /// GPT-2 has none. It adds a learnt row for each position, and has LayerNorm and GELU.
    pub(super) rotary: Option<Rotary>,
    /// Whether the tokens' table serves as the head, if the file has none.
    pub(super) may_tie: bool,
    pub(super) is_gguf: bool,
}

/// Settings whose keys start alike.
struct Settings<'a> {
    all: &'a Map<String, Value>,
    prefix: String,
}

impl Architecture {
    /// Reads the text of a `config.json`.
    pub fn from_config(text: &str) -> Result<Self> {
        let all: Map<_, _> = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
        let config = Settings { all: &all, prefix: String::new() };
        config.expect("quantization_config", Value::Null)?;
        match config.get("model_type").map_or(Some("gpt2"), Value::as_str) {
            Some("gpt2") => Self::gpt2(&config),
            Some("llama" | "qwen2") => Self::llama(&config),
            _ => bail!(unknown(&all["model_type"])),
        }
    }

    fn gpt2(config: &Settings<'_>) -> Result<Self> {
        config.expect("activation_function", json!("gelu_new"))?;
        config.expect("scale_attn_weights", json!(true))?;
        config.expect("scale_attn_by_inverse_layer_idx", json!(false))?;
        let heads = config.size("n_head", None)?;
        Ok(Self {
            context: config.size("n_positions", None)?,
            layers: config.size("n_layer", None)?,
            heads,
            key_value_heads: heads,
            head_width: config.size("n_embd", None)? / heads,
            epsilon: config.number("layer_norm_epsilon", Some(1e-5))?,
            rotary: None,
            may_tie: config.get("tie_word_embeddings") != Some(&json!(false)),
            is_gguf: false,
        })
    }

    fn llama(config: &Settings<'_>) -> Result<Self> {
        config.expect("hidden_act", json!("silu"))?;
        config.expect("use_sliding_window", json!(false))?;
        let heads = config.size("num_attention_heads", None)?;
        let head_width =
            config.size("head_dim", Some(config.size("hidden_size", None)? / heads))?;

        // Transformers 5 has moved all of these into `rope_parameters`.
        let mut all = config.all.clone();
        for key in ["rope_scaling", "rope_parameters"] {
            all.extend(config.get(key).and_then(Value::as_object).cloned().unwrap_or_default());
        }
        let rope = Settings { all: &all, prefix: String::new() };
        ensure!(
            rope.number("partial_rotary_factor", Some(1.0))? == 1.0,
            "a partial rotary embedding is not implemented"
        );
        let plain = Rotary::halves(head_width, rope.number("rope_theta", Some(1e4))?);
        let rotary = match rope.get("rope_type").or(rope.get("type")).and_then(Value::as_str) {
            None | Some("default") => plain,
            Some("linear") => plain.slowed(vec![rope.number("factor", None)?; head_width / 2]),
            Some("llama3") => plain.llama3(Llama3Scaling {
                factor: rope.number("factor", None)?,
                low_freq_factor: rope.number("low_freq_factor", None)?,
                high_freq_factor: rope.number("high_freq_factor", None)?,
                original_max_position_embeddings: rope
                    .size("original_max_position_embeddings", None)?,
            }),
            Some(other) => bail!("the rotary scaling {other:?} is not implemented"),
        };
        Ok(Self {
            context: config.size("max_position_embeddings", None)?,
            layers: config.size("num_hidden_layers", None)?,
            heads,
            key_value_heads: config.size("num_key_value_heads", Some(heads))?,
            head_width,
            epsilon: config.number("rms_norm_eps", Some(1e-6))?,
            rotary: Some(rotary),
            may_tie: config.get("tie_word_embeddings") == Some(&json!(true)),
            is_gguf: false,
        })
    }

    /// Reads the metadata of a GGUF file.
    fn from_gguf(name: &Value, all: &Map<String, Value>) -> Result<Self> {
        let Some(family @ ("llama" | "qwen2" | "gpt2")) = name.as_str() else {
            bail!(unknown(name))
        };
        let own = Settings { all, prefix: format!("{family}.") };
        let heads = own.size("attention.head_count", None)?;
        let head_width =
            own.size("attention.key_length", Some(own.size("embedding_length", None)? / heads))?;
        own.expect("expert_count", json!(0))?;
        own.expect("rope.dimension_count", json!(head_width))?;

        let base = own.number("rope.freq_base", Some(1e4))?;
        let (mut rotary, epsilon) = match family {
            // llama.cpp reorders Llama's queries and keys as it converts them.
            "llama" => {
                (Some(Rotary::interleaved(head_width, base)), "attention.layer_norm_rms_epsilon")
            }
            "qwen2" => (Some(Rotary::halves(head_width, base)), "attention.layer_norm_rms_epsilon"),
            _ => (None, "attention.layer_norm_epsilon"),
        };
        // As in llama.cpp, a factor is linear unless the file says otherwise, and may have an older name.
        if own.get("rope.scaling.type") != Some(&json!("none")) {
            own.expect("rope.scaling.type", json!("linear"))?;
            let older = own.number("rope.scale_linear", Some(1.0))?;
            let factor = own.number("rope.scaling.factor", Some(older))?;
            rotary = rotary.map(|rotary| rotary.slowed(vec![factor; head_width / 2]));
        }
        // A window that slides makes no difference until it is full.
        let context = own.size("context_length", None)?;
        let window = own.size("attention.sliding_window", Some(context))?;
        Ok(Self {
            context: context.min(window),
            layers: own.size("block_count", None)?,
            heads,
            key_value_heads: own.size("attention.head_count_kv", Some(heads))?,
            head_width,
            epsilon: own.number(epsilon, None)?,
            rotary,
            may_tie: true,
            is_gguf: true,
        })
    }

    /// Reads a GGUF file's metadata, or else the `config.json` that came with the weights.
    pub fn new(config: Option<&str>, metadata: &Map<String, Value>) -> Result<Self> {
        match (metadata.get("general.architecture"), config) {
            (Some(name), _) => Self::from_gguf(name, metadata),
            (None, Some(config)) => Self::from_config(config).context("config.json"),
            (None, None) => bail!(
                "the model has no config.json, and is no GGUF file that names its architecture"
            ),
        }
    }
}

fn unknown(name: &Value) -> String {
    format!("the architecture {name} is not implemented; llama, qwen2 and gpt2 are")
}

impl Settings<'_> {
    fn get(&self, key: &str) -> Option<&Value> {
        self.all.get(&format!("{}{key}", self.prefix)).filter(|value| !value.is_null())
    }

    /// Refuses any other value of a setting.
    fn expect(&self, key: &str, ours: Value) -> Result<()> {
        let theirs = self.get(key).unwrap_or(&ours);
        ensure!(
            *theirs == ours,
            "{}{key} is {theirs}, and only {ours} is implemented",
            self.prefix
        );
        Ok(())
    }

    fn size(&self, key: &str, default: Option<usize>) -> Result<usize> {
        const MOST: u64 = 1 << 24;
        let read = |value: &Value| {
            value.as_u64().filter(|size| (1..=MOST).contains(size)).map(|size| size as usize)
        };
        self.get(key)
            .map_or(default, read)
            .with_context(|| self.refusal(key, &format!("a whole number from 1 to {MOST}")))
    }

    fn number(&self, key: &str, default: Option<f32>) -> Result<f32> {
        let read = |value: &Value| value.as_f64().map(|number| number as f32);
        self.get(key).map_or(default, read).with_context(|| self.refusal(key, "a number"))
    }

    fn refusal(&self, key: &str, rule: &str) -> String {
        let value = self.get(key).map_or("missing".into(), Value::to_string);
        format!("{}{key} is {value}, but must be {rule}", self.prefix)
    }
}
