//! Continues a prompt with a language model, and prints the text as it comes.

#![forbid(unsafe_code)]

use std::collections::VecDeque;
use std::fs::File;
use std::io::Write as _;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use clap::{Parser, ValueEnum};
use gpt::language::{Architecture, Decoder, Files, Generator, LanguageModel, Message};
use gpt::printable;
use wgpu_barrier::Context;
use wgpu_barrier_kernels::layers::Sampling;
use wgpu_barrier_kernels::{WeightFile, WeightFormat};

/// The host asks for this many tokens ahead, so that the GPU never waits for it.
const TOKENS_IN_FLIGHT: usize = 4;
/// llama.cpp's perplexity takes a text this many tokens at a time.
const WINDOW: usize = 512;

/// Continues a prompt with a Llama, a SmolLM, a Qwen 2 or a GPT-2.
#[derive(Parser)]
#[command(name = "generate")]
struct Options {
    /// The text to go on from
    prompt: String,
    /// A name on the Hugging Face hub, a folder, or a GGUF file
    #[arg(long, value_name = "NAME", default_value = "distilbert/distilgpt2")]
    model: String,
    /// Quantises the weights as they load
    #[arg(long, value_name = "FORMAT")]
    quantise: Option<Format>,
    /// Sends the prompt as a user's message, and stops at the end of the reply
    #[arg(long)]
    chat: bool,
    /// Always takes the likeliest token
    #[arg(long, conflicts_with_all = ["temperature", "top_k", "top_p"])]
    greedy: bool,
    /// Below 1, unlikely tokens are rarer still
    #[arg(long, default_value_t = 0.8)]
    temperature: f32,
    /// Draws only from this many of the likeliest tokens
    #[arg(long, value_name = "K")]
    top_k: Option<usize>,
    /// Draws only from the likeliest tokens whose probabilities come to this
    #[arg(long, value_name = "P", default_value_t = 1.0)]
    top_p: f32,
    /// How many tokens to add [default: 50, or with --chat at most 1000]
    #[arg(long)]
    tokens: Option<usize>,
    /// Fixes the draws
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// Takes the prompt as the name of a text file, and gives the model's perplexity on that
    #[arg(long, conflicts_with_all = ["chat", "tokens"])]
    perplexity: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    #[value(name = "q8_0")]
    Q8,
    #[value(name = "q4_0")]
    Q4,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let run = if options.perplexity { perplexity } else { generate };
    let Err(error) = Files::open(&options.model).and_then(|files| run(&options, files)) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {}", printable(format!("{error:#}").as_bytes()));
    ExitCode::FAILURE
}

impl Options {
    fn generator(
        &self,
        gpu: &Context,
        architecture: Architecture,
        weights: WeightFile<File>,
        capacity: usize,
    ) -> Result<Generator> {
        let format = self.quantise.map(|format| match format {
            Format::Q8 => WeightFormat::Q8_0,
            Format::Q4 => WeightFormat::Q4_0,
        });
        let sampling = Sampling::temperature(if self.greedy { 0.0 } else { self.temperature });
        let sampling =
            sampling.top_k(self.top_k.unwrap_or(usize::MAX)).top_p(self.top_p).seed(self.seed);
        let model = pollster::block_on(LanguageModel::load(gpu, architecture, weights, format));
        Generator::new(model.context(self.model.clone())?, capacity, sampling)
    }
}

fn generate(options: &Options, Files { architecture, text, weights }: Files) -> Result<()> {
    let prompt = match options.chat {
        true => text.encode_chat(&[Message { role: "user", content: options.prompt.clone() }])?,
        false => text.encode(&options.prompt)?,
    };
    ensure!(!prompt.is_empty(), "the prompt is empty");
    let context = architecture.context;
    let usual = if options.chat { context.saturating_sub(prompt.len()).clamp(1, 1000) } else { 50 };
    let most = options.tokens.unwrap_or(usual);
    let capacity = prompt.len().saturating_add(most);
    ensure!(
        capacity <= context,
        "the prompt has {} tokens and --tokens is {most}, but the model's context is {context}",
        prompt.len()
    );
    let gpu = Context::blocking()?;
    let mut generator = options.generator(&gpu, architecture, weights, capacity)?;

    let mut decoder = Decoder::default();
    let mut out = std::io::stdout().lock();
    if !options.chat {
        // A tokenizer may drop the space before its first token, which must not be the reply's.
        prompt.iter().try_for_each(|&token| text.decode(&mut decoder, token).map(drop))?;
        write!(out, "{}", options.prompt)?;
    }
    let first = generator.prompt(&prompt)?;
    gpu.sync().wait()?;

    let started = Instant::now();
    let mut in_flight = VecDeque::from([first]);
    let mut count = 0;
    while count < most {
        while count + in_flight.len() < most && in_flight.len() < TOKENS_IN_FLIGHT {
            in_flight.push_back(generator.next_token()?);
        }
        let token = in_flight.pop_front().expect("one has been asked for").wait()?;
        count += 1;
        if options.chat && text.ends_turn(token) {
            break;
        }
        write!(out, "{}", printable(text.decode(&mut decoder, token)?.as_bytes()))?;
        out.flush()?;
    }
    writeln!(out)?;
    if count > 1 {
        let rate = (count - 1) as f64 / started.elapsed().as_secs_f64();
        eprintln!("{rate:.1} tokens a second on {}", gpu.adapter_info().name);
    }
    Ok(())
}

/// As `llama-perplexity` does, it scores the second half of each whole window of the text.
fn perplexity(options: &Options, Files { architecture, text, weights }: Files) -> Result<()> {
    let path = &options.prompt;
    let whole = std::fs::read_to_string(path).with_context(|| format!("cannot read {path}"))?;
    let tokens = text.encode(whole.trim_start_matches('\u{feff}'))?;
    ensure!(
        tokens.len() >= WINDOW,
        "{path} has {} tokens, and a window takes {WINDOW}",
        tokens.len()
    );
    let start = text.encode("")?;
    let mut generator = options.generator(&Context::blocking()?, architecture, weights, WINDOW)?;

    let mut losses = Vec::new();
    for window in tokens.chunks_exact(WINDOW) {
        generator.cut_back(0);
        drop(generator.prompt(&[&start, &window[start.len()..WINDOW / 2]].concat())?);
        losses.extend(
            generator.losses(&window[WINDOW / 2..WINDOW - 1], &window[WINDOW / 2 + 1..])?.wait()?,
        );
    }
    let mean = losses.iter().copied().map(f64::from).sum::<f64>() / losses.len() as f64;
    println!("{:.4} is the perplexity of {} tokens", mean.exp(), losses.len());
    Ok(())
}
