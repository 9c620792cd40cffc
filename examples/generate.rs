//! Continues a prompt with a GPT-2, and prints the text as it comes.

#![forbid(unsafe_code)]

use std::io::Write as _;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use clap::Parser;
use gpt::{Generator, Picking, Pretrained, printable};
use wgpu_barrier::{Context, Download, DownloadStream, Lowering};

/// The host asks for this many tokens ahead, so that the GPU never waits for it.
const TOKENS_IN_FLIGHT: usize = 4;

/// Continues a prompt with a GPT-2.
#[derive(Parser)]
#[command(name = "generate")]
struct Options {
    /// The text to go on from
    prompt: String,
    /// A name on the Hugging Face hub, or a folder
    #[arg(long, value_name = "NAME", default_value = "distilbert/distilgpt2")]
    model: String,
    /// Always takes the likeliest token
    #[arg(long)]
    greedy: bool,
    /// How many tokens to add
    #[arg(long, default_value_t = 50)]
    tokens: usize,
    /// Fixes the draws
    #[arg(long, default_value_t = 0)]
    seed: u32,
}

fn main() -> ExitCode {
    let Err(error) = generate(&Options::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn generate(options: &Options) -> Result<()> {
    let pretrained = Pretrained::open(&options.model)?;
    let prompt = pretrained.encode(options.prompt.as_bytes())?;
    ensure!(!prompt.is_empty(), "the prompt is empty");
    let context = pretrained.config().context;
    ensure!(
        prompt.len().saturating_add(options.tokens) <= context,
        "the prompt has {} tokens and --tokens is {}, but the model's context is {context}",
        prompt.len(),
        options.tokens
    );

    let gpu = Context::builder().lowering(Lowering::Merged).blocking()?;
    let picking =
        Picking { temperature: if options.greedy { 0.0 } else { 0.8 }, seed: options.seed };
    let mut generator = Generator::new(&pretrained.model(&gpu)?, &prompt, picking)?;
    gpu.sync().wait()?;

    // One character may take several tokens, and this holds those back until it is whole.
    let mut decoder = pretrained.tokenizer().decode_stream(false);
    let mut out = std::io::stdout().lock();
    write!(out, "{}", options.prompt)?;
    let mut show = |token: Download<u32>| -> Result<()> {
        let text = decoder.step(token.wait()?).map_err(|error| anyhow!(error))?;
        write!(out, "{}", printable(text.unwrap_or_default().as_bytes()))?;
        Ok(out.flush()?)
    };

    let started = Instant::now();
    let mut stream = DownloadStream::new(TOKENS_IN_FLIGHT);
    for _ in 0..options.tokens {
        stream.push(generator.next_token()?).map_or(Ok(()), &mut show)?;
    }
    stream.into_iter().try_for_each(show)?;
    let rate = options.tokens as f64 / started.elapsed().as_secs_f64();
    writeln!(out)?;
    eprintln!("{rate:.1} tokens a second on {}", gpu.adapter_info().name);
    Ok(())
}
