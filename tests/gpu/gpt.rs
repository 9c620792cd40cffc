//! The example model.

use std::io::Cursor;

use checks::assert_close;
use gpt::language::{Architecture, Generator, LanguageModel};
use gpt::{Batch, Config, Corpus, DEFAULT_TEXT, Error, Gpt, Progress, Trainer, Training};
use pollster::block_on;
use wgpu_barrier::{Context, Lowering, WgslFloat, wgpu};
use wgpu_barrier_kernels::layers::Sampling;
use wgpu_barrier_kernels::{Precision, WeightFile};

use crate::pytorch::expected;
use crate::support::*;
use checks::value;

const SMALL: Config = Config { vocabulary: 256, context: 16, width: 16, heads: 2, layers: 1 };

fn step(
    gpu: &Context,
    trainer: &mut Trainer<impl WgslFloat>,
    step: u64,
    batch: &Batch,
) -> Progress {
    let mut encoder = gpu.encoder();
    let progress = trainer.step(&mut encoder, step, batch).unwrap();
    encoder.submit().unwrap();
    progress.wait().unwrap()
}

/// A model and batch that the fixture's script also builds.
fn gradients_match(
    gpu: &Context,
    case: &str,
    config: Config,
    sequences: usize,
    length: usize,
) -> Test {
    let mut tensors = 0..;
    let model = Gpt::from_fn(gpu, config, |tensor| {
        let number = tensors.next().unwrap();
        let is_gain = tensor.name().contains("ln_") && tensor.name().ends_with("weight");
        let element = |index| f32::from(is_gain) + value(0, number, index) / 8.0;
        Ok::<_, Error>((0..tensor.len()).map(element).collect())
    })?;
    let token =
        |step, index| ((value(step, 0, index) + 1.0) * 32768.0) as u32 % config.vocabulary as u32;
    let tokens = |step| Vec::from_iter((0..sequences * length).map(|index| token(step, index)));
    let batch = Batch { starts: Vec::new(), inputs: tokens(1), targets: tokens(2) };
    let logits = model.predict(&batch.inputs[..length])?.wait()?;
    assert_close("logits", &logits, &expected(&format!("{case}.logits")), 2e-5);

    let mut trainer = Trainer::new(model, Training { sequences, length, lr: 1e-3 })?;
    let Progress { loss, norm, .. } = step(gpu, &mut trainer, 1, &batch);
    assert_close("loss", &[loss as f32], &expected(&format!("{case}.loss")), 1e-5);
    assert_close("norm", &[norm], &expected(&format!("{case}.norm")), 2e-5);
    for (tensor, gradient) in
        trainer.gradients.tensors().iter().zip(fetch_all(gpu, &trainer.gradients))
    {
        // The fixture has about a hundred values of each.
        let sampled: Vec<_> = gradient.into_iter().step_by((tensor.len() / 100) | 1).collect();
        let key = format!("{case}.{}", tensor.name());
        assert_close(&key, &sampled, &expected(&key), 1e-4);
    }
    Ok(())
}

#[test]
fn gradients_match_pytorchs_at_odd_sizes() -> Test {
    gradients_match(
        gpu(),
        "odd",
        Config { vocabulary: 37, context: 70, width: 15, heads: 3, layers: 2 },
        2,
        67,
    )
}

#[test]
fn gradients_match_pytorchs_with_wide_tiles() -> Test {
    gradients_match(
        gpu(),
        "wide",
        Config { vocabulary: 70, context: 65, width: 68, heads: 1, layers: 1 },
        100,
        65,
    )
}

#[test]
fn gradients_match_pytorchs_when_the_embedding_exceeds_a_binding() -> Test {
    let gpu = builder()
        .limits(wgpu::Limits { max_storage_buffer_binding_size: 32 << 10, ..Default::default() })
        .blocking()?;
    gradients_match(
        &gpu,
        "chunked",
        Config { vocabulary: 600, context: 6, width: 32, heads: 4, layers: 1 },
        2,
        6,
    )
}

struct Trained {
    trainer: Trainer,
    progress: Vec<Progress>,
}

fn train(gpu: &Context, seed: u64, steps: u64) -> Trained {
    let corpus = Corpus::new(DEFAULT_TEXT.bytes(), 16).unwrap();
    let model = Gpt::random(gpu, SMALL, seed).unwrap();
    let mut trainer = Trainer::new(model, Training { sequences: 4, length: 16, lr: 0.01 }).unwrap();
    let progress =
        (1..=steps).map(|n| step(gpu, &mut trainer, n, &corpus.batch(4, seed, n))).collect();
    Trained { trainer, progress }
}

#[test]
fn the_loss_falls_and_a_seed_gives_the_same_run_under_both_lowerings() -> Test {
    let [separate, merged] = [Lowering::Separate, Lowering::Merged]
        .map(|lowering| builder().lowering(lowering).blocking().unwrap());
    let first = train(&separate, 1, 30);
    let second = train(&merged, 1, 30);
    assert!(first.progress[29].loss < first.progress[0].loss - 2.0, "{:?}", first.progress);
    assert_eq!(first.progress, second.progress);
    assert!(
        fetch_all(&separate, &first.trainer.model.weights)
            == fetch_all(&merged, &second.trainer.model.weights)
    );
    assert_ne!(train(&merged, 2, 1).progress[0], first.progress[0]);
    Ok(())
}

#[test]
fn with_f16_a_run_in_mixed_precision_follows_the_f32_run() -> Test {
    let gpu = gpu();
    let wide = train(gpu, 1, 12).progress;
    let corpus = Corpus::new(DEFAULT_TEXT.bytes(), 16)?;
    let training = Training { sequences: 4, length: 16, lr: 0.01 };
    let mut trainer = Trainer::mixed(Gpt::random(gpu, SMALL, 1)?, training, 0)?;
    for expected in wide {
        let found = step(gpu, &mut trainer, expected.step, &corpus.batch(4, 1, expected.step));
        let is_close = (found.loss - expected.loss).abs() < 0.01
            && (found.norm / expected.norm - 1.0).abs() < 0.02;
        assert!(is_close, "{found:?}, not {expected:?}");
    }
    Ok(())
}

#[test]
fn a_steady_replay_allocates_nothing_and_creates_no_bind_group() -> Test {
    let gpu = own_gpu();
    let mut trainer = train(&gpu, 1, 5).trainer;
    let before = gpu.stats();
    let batch = Corpus::new(DEFAULT_TEXT.bytes(), 16)?.batch(4, 0, 0);
    for number in 6..26 {
        step(&gpu, &mut trainer, number, &batch);
    }
    let after = gpu.stats();
    assert_eq!(after.allocations, before.allocations);
    assert_eq!(after.bind_groups, before.bind_groups);
    assert_eq!(after.pipelines, before.pipelines);
    assert!(after.dispatches > before.dispatches);
    Ok(())
}

#[test]
fn bad_sizes_are_refused() {
    assert_refused!(Corpus::new([0u8; 16], 16), Error::TextTooShort { tokens: 16, context: 16 });
    assert_refused!(
        Gpt::random(gpu(), Config { heads: 3, ..SMALL }, 0),
        Error::BadSize { .. },
        "multiple"
    );
    assert_refused!(
        Gpt::random(gpu(), Config { heads: 0, ..SMALL }, 0),
        Error::BadSize { .. },
        "heads"
    );
    let model = || Gpt::random(gpu(), SMALL, 0).unwrap();
    assert_refused!(model().predict(&[256]), Error::BadSize { .. }, "vocabulary");
    assert_refused!(model().predict(&[]), Error::BadSize { .. }, "length");
    assert_refused!(
        Trainer::new(model(), Training { sequences: 1, length: 17, lr: 0.1 }),
        Error::BadSize { .. },
        "17"
    );
}

#[test]
fn a_trained_model_generates_the_tokens_that_it_predicts() -> Test {
    let model = train(gpu(), 1, 30).trainer.model;
    let mut saved = Vec::new();
    block_on(model.weights.save_to(&mut saved, Precision::F32))?;
    let config =
        r#"{"model_type": "gpt2", "n_positions": 16, "n_embd": 16, "n_head": 2, "n_layer": 1}"#;
    let file = WeightFile::from_reader(Cursor::new(saved))?;
    let loaded =
        block_on(LanguageModel::load(gpu(), Architecture::from_config(config)?, file, None))?;
    let mut generator = Generator::new(loaded, SMALL.context, Sampling::greedy())?;

    let mut tokens = Vec::from_iter("The ".bytes().map(u32::from));
    let mut next = generator.prompt(&tokens);
    while tokens.len() <= SMALL.context {
        let logits = model.predict(&tokens)?.wait()?;
        let token = next?.wait()?;
        assert!(logits.iter().all(|&logit| logit <= logits[token as usize] + 1e-5), "{tokens:?}");
        tokens.push(token);
        next = generator.next_token();
    }
    assert!(next.unwrap_err().to_string().ends_with("the cache is full: 16 of 16"));
    Ok(())
}
