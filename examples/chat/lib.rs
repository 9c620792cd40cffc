//! What the chat page's script calls. The model is the native example's, unchanged.

#![cfg(target_family = "wasm")]

use std::collections::VecDeque;

use anyhow::{Result, anyhow, ensure};
use gpt::language::{
    Architecture, BlobSource, Decoder, Generator, LanguageModel, Message, TEXT_FILES, Text, Texts,
};
use js_sys::Function;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::File;
use wgpu_barrier::{Context, Download, LocalStorage};
use wgpu_barrier_kernels::layers::Sampling;
use wgpu_barrier_kernels::{WeightFile, WeightFormat};

/// The longest conversation, in tokens.
const CAPACITY: usize = 4096;

/// The names of the files that a model may have beside its weights.
#[wasm_bindgen(js_name = textFiles)]
pub fn text_files() -> Vec<String> {
    TEXT_FILES.map(String::from).into()
}

/// The browser's GPU.
#[wasm_bindgen]
#[derive(Debug)]
pub struct Gpu {
    context: Context,
}

/// A conversation with a model.
#[wasm_bindgen]
#[derive(Debug)]
pub struct Chat {
    text: Text,
    generator: Generator,
    capacity: usize,
    messages: Vec<Message>,
    /// The tokens of the conversation so far. The generator has seen all but perhaps the last.
    tokens: Vec<u32>,
    /// Those of the reply that have been asked for.
    in_flight: VecDeque<Download<u32>>,
    decoder: Decoder,
}

#[wasm_bindgen]
impl Gpu {
    /// Fails, in plain words, where there is no WebGPU.
    pub async fn open() -> Result<Self, JsError> {
        let store = LocalStorage::new("wgpu-barrier blocklist");
        Ok(Self { context: Context::builder().blocklist_store(store).open().await? })
    }

    /// Loads a GGUF file, or a model's safetensors with its other files. `format` is `q8_0`, `q4_0` or
    /// empty. `on_read` is given the length of each part of the weights that has been read.
    pub async fn load(
        &self,
        files: Vec<File>,
        format: &str,
        temperature: f32,
        on_read: Function,
    ) -> Result<Chat, JsError> {
        let format = match format {
            "q8_0" => Some(WeightFormat::Q8_0),
            "q4_0" => Some(WeightFormat::Q4_0),
            _ => None,
        };
        let sampling = Sampling::temperature(temperature).top_k(40).top_p(0.95);
        let sampling = sampling.seed((js_sys::Math::random() * f64::from(u32::MAX)) as u32);
        Chat::load(&self.context, files, format, sampling, on_read).await.map_err(shown)
    }
}

impl Chat {
    async fn load(
        gpu: &Context,
        files: Vec<File>,
        format: Option<WeightFormat>,
        sampling: Sampling,
        on_read: Function,
    ) -> Result<Self> {
        let mut texts = Texts::new();
        let mut sources = Vec::new();
        for file in files {
            let name = file.name();
            if TEXT_FILES.contains(&&*name) {
                let text =
                    JsFuture::from(file.text()).await.map_err(|_| anyhow!("cannot read {name}"))?;
                texts.insert(name, text.as_string().unwrap_or_default());
            } else if name.ends_with(".gguf") || name.ends_with(".safetensors") {
                sources.push(BlobSource { blob: file.into(), on_read: on_read.clone() });
            }
        }
        ensure!(!sources.is_empty(), "none of those is a .gguf or a .safetensors file");
        let weights = WeightFile::from_sources(sources).await?;
        let architecture =
            Architecture::new(texts.get("config.json").map(String::as_str), weights.metadata())?;
        let text = Text::new(&texts, weights.metadata())?;
        // A model that cannot chat is refused before its weights are loaded.
        text.encode_chat(&[Message { role: "user", content: String::new() }])?;
        let capacity = architecture.context.min(CAPACITY);
        let model = LanguageModel::load(gpu, architecture, weights, format).await?;
        Ok(Self {
            text,
            generator: Generator::new(model, capacity, sampling)?,
            capacity,
            messages: Vec::new(),
            tokens: Vec::new(),
            in_flight: VecDeque::new(),
            decoder: Decoder::default(),
        })
    }

    fn start_reply(&mut self, content: String) -> Result<()> {
        let mut messages = self.messages.clone();
        messages.push(Message { role: "user", content });
        let tokens = self.text.encode_chat(&messages)?;
        let capacity = self.capacity;
        ensure!(
            tokens.len() < capacity,
            "the conversation would have {} tokens, and there is room for {capacity}",
            tokens.len()
        );
        // What the cache already has of the conversation need not go through the model again.
        let known = self.tokens.iter().zip(&tokens).take_while(|(old, new)| old == new).count();
        self.generator.cut_back(known.min(tokens.len().saturating_sub(1)));
        self.in_flight = [self.generator.prompt(&tokens[self.generator.position()..])?].into();
        messages.push(Message { role: "assistant", content: String::new() });
        self.messages = messages;
        self.tokens = tokens;
        self.decoder = Decoder::default();
        Ok(())
    }

    async fn next_piece(&mut self, ahead: usize) -> Result<Option<String>> {
        while (1..=ahead).contains(&self.in_flight.len())
            && self.generator.position() < self.capacity
        {
            self.in_flight.push_back(self.generator.next_token()?);
        }
        let Some(oldest) = self.in_flight.pop_front() else { return Ok(None) };
        let token = oldest.await?;
        self.tokens.push(token);
        if self.text.ends_turn(token) {
            self.in_flight.clear();
            return Ok(None);
        }
        let piece = self.text.decode(&mut self.decoder, token)?;
        self.messages.last_mut().expect("a reply was started").content.push_str(&piece);
        Ok(Some(piece))
    }
}

#[wasm_bindgen]
impl Chat {
    /// Adds the user's message, and starts the reply. Fails if the conversation is too long.
    pub fn send(&mut self, message: String) -> Result<(), JsError> {
        self.start_reply(message).map_err(shown)
    }

    /// The text of the reply's next token, unless that is over. `ahead` more, and at least one, are asked for.
    pub async fn next(&mut self, ahead: usize) -> Result<Option<String>, JsError> {
        self.next_piece(ahead.max(1)).await.map_err(shown)
    }

    /// Starts a new conversation.
    pub fn clear(&mut self) {
        self.messages.clear();
        self.in_flight.clear();
    }
}

fn shown(error: anyhow::Error) -> JsError {
    JsError::new(&format!("{error:#}"))
}
