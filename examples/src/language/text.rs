//! Turns texts and conversations into tokens, and tokens into text.

use std::collections::HashMap;

use anyhow::{Context as _, Result, anyhow};
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, ErrorKind, context};
use serde_json::{Map, Value};
use tokenizers::Tokenizer;

use super::vocabulary;

/// What a model on the hub may have beside its weights. A GGUF file has all of that within it.
pub const TEXT_FILES: [&str; 5] = [
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "generation_config.json",
    "chat_template.jinja",
];
/// A template is a program that came with the model, and may take this many steps.
const TEMPLATE_STEPS: u64 = 10_000_000;

/// The contents of those of [`TEXT_FILES`] that a model has, by name.
pub type Texts = HashMap<String, String>;

/// A model's tokenizer and its chat template.
#[derive(Debug)]
pub struct Text {
    tokenizer: Tokenizer,
    /// What to put before a plain text, where the tokenizer does not see to that.
    first_token: Option<u32>,
    template: Option<String>,
    /// The texts of the tokens that begin and end a sequence, which a template may use.
    marks: [Option<String>; 2],
    ends_of_turn: Vec<u32>,
}

/// One turn of a conversation.
#[derive(Clone, Debug)]
pub struct Message {
    /// `"user"` or `"assistant"`.
    pub role: &'static str,
    /// What was said.
    pub content: String,
}

/// Holds back the tokens of a character until it is whole.
#[derive(Debug, Default)]
pub struct Decoder {
    ids: Vec<u32>,
    prefix: String,
    prefix_index: usize,
}

impl Text {
    /// Reads a GGUF file's metadata, or else the files that came with the weights.
    pub fn new(texts: &Texts, metadata: &Map<String, Value>) -> Result<Self> {
        let is_gguf = metadata.contains_key("general.architecture");
        let mut text = if is_gguf { Self::from_gguf(metadata) } else { Self::from_files(texts) }?;
        // The file may ask to cut or pad each input to one length.
        text.tokenizer.with_truncation(None).map_err(|error| anyhow!(error))?.with_padding(None);
        Ok(text)
    }

    fn from_gguf(metadata: &Map<String, Value>) -> Result<Self> {
        let tokenizer: Tokenizer = serde_json::from_value(vocabulary::tokenizer_json(metadata)?)
            .context("its tokenizer")?;
        let id = |name: &str| as_id(metadata.get(&format!("tokenizer.ggml.{name}_token_id"))?);
        Ok(Self {
            first_token: id("bos").filter(|_| vocabulary::adds_first_token(metadata)),
            template: metadata
                .get("tokenizer.chat_template")
                .and_then(Value::as_str)
                .map(String::from),
            marks: ["bos", "eos"].map(|name| tokenizer.id_to_token(id(name)?)),
            ends_of_turn: ["eos", "eot", "eom"].into_iter().filter_map(id).collect(),
            tokenizer,
        })
    }

    fn from_files(texts: &Texts) -> Result<Self> {
        let read = |name: &str| texts.get(name).map(|text| text.trim_start_matches('\u{feff}'));
        let json = |name: &'static str| {
            read(name).map_or(Ok(Value::Null), serde_json::from_str).context(name)
        };
        let tokenizer = read("tokenizer.json").context("the model has no tokenizer.json")?;
        let tokenizer: Tokenizer = serde_json::from_str(tokenizer).context("tokenizer.json")?;
        let settings = json("tokenizer_config.json")?;
        let marks = ["bos_token", "eos_token"].map(|name| {
            settings[name].as_str().or(settings[name]["content"].as_str()).map(String::from)
        });
        let named = settings["chat_template"]
            .as_array()
            .into_iter()
            .flatten()
            .find(|own| own["name"] == "default");
        let template = named.map_or(&settings["chat_template"], |named| &named["template"]);
        let template = read("chat_template.jinja").or(template.as_str()).map(String::from);

        let mut ends_of_turn =
            Vec::from_iter(marks[1].as_ref().and_then(|end| tokenizer.token_to_id(end)));
        for file in ["config.json", "generation_config.json"] {
            match &json(file)?["eos_token_id"] {
                Value::Array(ids) => ends_of_turn.extend(ids.iter().filter_map(as_id)),
                id => ends_of_turn.extend(as_id(id)),
            }
        }
        Ok(Self { tokenizer, first_token: None, template, marks, ends_of_turn })
    }

    /// The tokens of a text that starts a sequence.
    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        Ok(self.first_token.into_iter().chain(self.tokens_of(text, true)?).collect())
    }

    /// The tokens of a conversation, up to where the model's reply starts.
    pub fn encode_chat(&self, messages: &[Message]) -> Result<Vec<u32>> {
        let template = self.template.as_ref().context("the model has no chat template")?;
        let mut jinja = Environment::new();
        jinja.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        jinja.set_fuel(Some(TEMPLATE_STEPS));
        jinja.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        jinja.add_function("raise_exception", |reason: String| {
            Err::<(), _>(minijinja::Error::new(ErrorKind::InvalidOperation, reason))
        });
        let messages =
            messages.iter().map(|own| context!(role => own.role, content => own.content.as_str()));
        let [bos_token, eos_token] = self.marks.clone().map(Option::unwrap_or_default);
        let given = context!(messages => Vec::from_iter(messages), add_generation_prompt => true, bos_token, eos_token);
        self.tokens_of(
            &jinja.render_str(template, given).context("the model's chat template")?,
            false,
        )
    }

    fn tokens_of(&self, text: &str, adds_marks: bool) -> Result<Vec<u32>> {
        let encoding =
            self.tokenizer.encode_fast(text, adds_marks).map_err(|error| anyhow!(error))?;
        Ok(encoding.get_ids().into())
    }

    /// Whether the model's reply is over with this token.
    pub fn ends_turn(&self, token: u32) -> bool {
        self.ends_of_turn.contains(&token)
    }

    /// The text that one more token adds.
    pub fn decode(&self, decoder: &mut Decoder, token: u32) -> Result<String> {
        let Decoder { ids, prefix, prefix_index } = decoder;
        let text = tokenizers::step_decode_stream(
            &self.tokenizer,
            vec![token],
            false,
            ids,
            prefix,
            prefix_index,
        );
        Ok(text.map_err(|error| anyhow!(error))?.unwrap_or_default())
    }
}

fn as_id(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}
