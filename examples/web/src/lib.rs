//! What the page's script calls. The model and its training are the native example's, unchanged.

#![cfg(target_family = "wasm")]

use std::collections::VecDeque;

use gpt::{Config, Corpus, DEFAULT_TEXT, Gpt, Progress, Sampler, Trainer, Training, printable};
use wasm_bindgen::prelude::*;
use wgpu_barrier::{Context, Download, LocalStorage, Lowering};

const TRAINING: Training = Training::TINY;
const PROMPT_BYTES: usize = 8;

/// The text that the page starts with.
#[wasm_bindgen(js_name = defaultText)]
pub fn default_text() -> String {
    DEFAULT_TEXT.into()
}

/// The browser's GPU.
#[wasm_bindgen]
#[derive(Debug)]
pub struct Gpu {
    context: Context,
}

#[wasm_bindgen]
impl Gpu {
    /// Fails, in plain words, where there is no WebGPU.
    pub async fn open() -> Result<Self, JsError> {
        let store = LocalStorage::new("wgpu-barrier blocklist");
        let builder = Context::builder().lowering(Lowering::Merged).blocklist_store(store);
        Ok(Self { context: builder.open().await? })
    }

    /// As much of its name as the browser tells.
    pub fn name(&self) -> String {
        let info = self.context.adapter_info();
        let name = if info.name.is_empty() { "WebGPU" } else { &info.name };
        format!("{name} ({:?})", info.device_type)
    }
}

/// What one step measured.
#[wasm_bindgen]
#[derive(Clone, Copy, Debug)]
pub struct Point {
    /// The step, from 1.
    pub step: u32,
    /// The batch's mean loss.
    pub loss: f64,
    /// The gradient's norm.
    pub norm: f32,
}

/// A model that is learning one text.
#[wasm_bindgen]
#[derive(Debug)]
pub struct Run {
    gpu: Context,
    corpus: Corpus,
    trainer: Trainer,
    in_flight: VecDeque<Download<Progress>>,
    submitted: u64,
    sampler: Option<Sampler>,
}

#[wasm_bindgen]
impl Run {
    /// Fails if the text is too short.
    #[wasm_bindgen(constructor)]
    pub fn new(gpu: &Gpu, text: &str) -> Result<Self, JsError> {
        let corpus = Corpus::new(text.bytes(), TRAINING.length)?;
        let trainer = Trainer::new(Gpt::random(&gpu.context, Config::TINY, 0)?, TRAINING)?;
        Ok(Self {
            gpu: gpu.context.clone(),
            corpus,
            trainer,
            in_flight: VecDeque::new(),
            submitted: 0,
            sampler: None,
        })
    }

    /// The next step's result. At least `ahead` steps after it are already on their way.
    pub async fn step(&mut self, ahead: usize) -> Result<Point, JsError> {
        self.sampler = None;
        while self.in_flight.len() <= ahead {
            self.submitted += 1;
            let batch = self.corpus.batch(TRAINING.sequences, 0, self.submitted);
            let mut encoder = self.gpu.encoder();
            let progress = self.trainer.step(&mut encoder, self.submitted, &batch)?;
            encoder.submit()?;
            self.in_flight.push_back(progress);
        }
        let oldest = self.in_flight.pop_front().expect("one was submitted if there was none");
        let Progress { step, loss, norm } = oldest.await?;
        Ok(Point { step: step as u32, loss, norm })
    }

    /// How the model goes on from the start of the text. Each call adds `bytes` to it, until the
    /// next step.
    pub async fn sample(&mut self, bytes: usize) -> Result<String, JsError> {
        let prompt = &self.corpus.tokens()[..PROMPT_BYTES];
        let sampler = self
            .sampler
            .get_or_insert_with(|| Sampler::new(prompt, TRAINING.length, self.submitted));
        let tokens = sampler.extend(&self.trainer.model, bytes).await?;
        Ok(printable(&Vec::from_iter(tokens.iter().map(|&token| token as u8))))
    }
}
