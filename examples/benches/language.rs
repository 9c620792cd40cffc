//! The speed and the memory of language models, from the files that `scripts/bench_llama.py` makes in
//! the folder `BENCH_MODELS`.

#[path = "../../wgpu-barrier/benches/runtime/timing.rs"]
mod timing;

use std::collections::VecDeque;
use std::path::Path;
use std::time::Duration;

use gpt::language::{Architecture, Generator, LanguageModel};
use timing::{Outcome, race, report, time};
use wgpu_barrier::{Context, Lowering};
use wgpu_barrier_kernels::WeightFile;
use wgpu_barrier_kernels::layers::Sampling;

/// As `llama-bench` has them.
const TOKENS: usize = 128;
const PROMPT: usize = 512;
const DEEP: usize = 4096;
const TOKENS_IN_FLIGHT: usize = 4;
const ROUNDS: usize = 7;
/// A prompt is soon over, and a GPU takes a while to raise its clock.
const PROMPT_ROUNDS: usize = 61;

fn main() -> Outcome {
    let folder = std::env::var("BENCH_MODELS").map_err(|_| "BENCH_MODELS must name a folder")?;
    let file = |model: &str| Path::new(&folder).join(format!("{model}.gguf"));
    let gpu = timing::open(Lowering::Merged)?;
    for model in ["135M F16", "1B F16", "1B Q8_0", "1B Q4_0", "8B Q4_0"] {
        let mut generator = open(&gpu, &file(model), DEEP + TOKENS, Sampling::greedy())?;
        tokens(model, &mut generator, 0, TOKENS)?;
        if model == "1B Q4_0" {
            prompt(&mut generator, DEEP)?;
            tokens(&format!("{model}, deep"), &mut generator, DEEP - 1, TOKENS)?;
        }
        if model == "1B F16" {
            race(
                "1B F16, prompt",
                PROMPT_ROUNDS,
                PROMPT,
                &mut [("portable", &mut || prompt(&mut generator, PROMPT))],
            )?;
        }
    }
    tokens(
        "GPT-2 F32",
        &mut open(&gpu, &file("GPT-2 F32"), 1024, Sampling::greedy())?,
        0,
        2 * TOKENS,
    )?;
    let sampling = Sampling::temperature(0.8).top_k(40).top_p(0.95);
    tokens("1B Q4_0, sampled", &mut open(&gpu, &file("1B Q4_0"), DEEP, sampling)?, 0, TOKENS)?;

    // SAFETY: only the crate's own proved kernels run on this device.
    let on_cores = unsafe { Context::builder().probe(false).cooperative_matrices() }.blocking()?;
    let mut generator = open(&on_cores, &file("1B F16"), PROMPT, Sampling::greedy())?;
    race(
        "1B F16, prompt",
        PROMPT_ROUNDS,
        PROMPT,
        &mut [("tensor cores", &mut || prompt(&mut generator, PROMPT))],
    )?;

    generator.cut_back(0);
    profile(&mut generator, PROMPT)?;

    for model in ["135M F16", "1B Q4_0", "8B Q4_0"] {
        // A context of its own has a peak of its own.
        let gpu = Context::builder().probe(false).wrap(gpu.device(), gpu.queue())?;
        let mut generator = open(&gpu, &file(model), DEEP, Sampling::greedy())?;
        prompt(&mut generator, DEEP / 2)?;
        generator.next_token()?.wait()?;
        report(
            &format!("{model}, memory/ours"),
            gpu.stats().peak_bytes as f64 / f64::from(1 << 20),
            "MiB",
        );
    }
    Ok(())
}

fn open(gpu: &Context, path: &Path, capacity: usize, sampling: Sampling) -> Outcome<Generator> {
    let file = WeightFile::open(path)?;
    let architecture = Architecture::new(None, file.metadata())?;
    let model = pollster::block_on(LanguageModel::load(gpu, architecture, file, None))?;
    Ok(Generator::new(model, capacity, sampling)?)
}

/// Starts over with a prompt of this length.
fn prompt(generator: &mut Generator, len: usize) -> Outcome<Duration> {
    generator.cut_back(0);
    let tokens = Vec::from_iter(0..len as u32);
    time(|| Ok(generator.prompt(&tokens)?.wait().map(drop)?))
}

/// Times `count` tokens from a position on. Each reaches the host.
fn tokens(row: &str, generator: &mut Generator, position: usize, count: usize) -> Outcome {
    for (how, most_in_flight) in [("streamed", TOKENS_IN_FLIGHT), ("a wait each", 1)] {
        let mut run = || {
            generator.cut_back(position);
            let mut in_flight = VecDeque::new();
            time(|| {
                for _ in 0..count {
                    in_flight.push_back(generator.next_token()?);
                    if in_flight.len() == most_in_flight {
                        in_flight.pop_front().expect("it is full").wait()?;
                    }
                }
                Ok(in_flight.into_iter().try_for_each(|token| token.wait().map(drop))?)
            })
        };
        race(row, ROUNDS, count, &mut [(how, &mut run)])?;
    }
    generator.cut_back(position + count / 2);
    profile(generator, 1)
}

fn profile(generator: &mut Generator, len: usize) -> Outcome {
    if std::env::args().any(|argument| argument == "--profile") {
        eprintln!("{}", generator.profile(len)?.wait()?);
    }
    Ok(())
}
