//! The built-in kernels, the optimiser and its checkpoints.

use std::io::Cursor;

use wgpu_barrier::{Read, Write};
use wgpu_barrier_kernels::{
    AdamW, AdamWBuilder, Arena, Columns, Flat, GradNorm, LossScaling, Norm, NormReport, Notes,
    Separate, Settings, StepReport, accumulate, read_notes,
};

use crate::{Test, fetch, gpu};

fn assert_close(found: &[f32], expected: &[f32]) {
    assert_eq!(found.len(), expected.len());
    let is_close = |(a, b): (&f32, &f32)| (a - b).abs() <= 1e-5 * b.abs().max(1.0);
    assert!(found.iter().zip(expected).all(is_close), "{found:?} is not {expected:?}");
}

fn filled(tensors: &[(&str, &[f32])]) -> Arena {
    let shapes = tensors.iter().map(|(name, values)| (*name, [values.len()]));
    let mut arena = Arena::zeros(gpu(), shapes).unwrap();
    let mut encoder = gpu().encoder();
    for (to, (_, values)) in (&mut arena).into_iter().zip(tensors) {
        encoder.upload(to, values).unwrap();
    }
    encoder.submit().unwrap();
    arena
}

fn values(arena: &Arena) -> Vec<f32> {
    arena.into_iter().flat_map(fetch).collect()
}

#[test]
fn columns_are_sliced_joined_and_accumulated() -> Test {
    let matrix = gpu().buffer_from(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
    let mut part = gpu().zeros(2)?;
    let mut joined = gpu().zeros(6)?;
    let columns = Columns { rows: 2, stride: 3, offset: 1, width: 1 };
    let mut encoder = gpu().encoder();
    columns.slice(&mut encoder, matrix.read(), part.write())?;
    columns.join(&mut encoder, part.read(), joined.write())?;
    accumulate(&mut encoder, 2.0, matrix.read(), joined.write())?;
    encoder.submit()?;
    assert_eq!(fetch(joined.read()), [2.0, 6.0, 6.0, 8.0, 15.0, 12.0]);
    Ok(())
}

#[test]
fn an_arena_names_clears_and_accumulates_its_tensors() -> Test {
    let part = filled(&[("a", &[1.0, 2.0]), ("b", &[3.0])]);
    let mut total = part.zeros_like()?;
    let mut encoder = gpu().encoder();
    total.accumulate(&mut encoder, 9.0, &part)?;
    total.clear(&mut encoder)?;
    let [b, a] = total.disjoint(["b", "a"])?;
    encoder.upload(a, &[10.0, 20.0])?;
    encoder.upload(b, &[30.0])?;
    total.accumulate(&mut encoder, 0.5, &part)?;
    encoder.submit()?;
    assert_eq!(values(&total), [10.5, 21.0, 31.5]);
    let tensor = &total.tensors()[0];
    assert_eq!((tensor.name(), tensor.shape(), tensor.len()), ("a", &[2][..], 2));
    Ok(())
}

#[test]
fn gradients_are_measured_and_clipped() -> Test {
    let mut gradients = filled(&[("a", &[3.0]), ("b", &[0.0, -4.0])]);
    let mut largest = GradNorm::new(gpu(), Norm::Infinity)?;
    let mut length = GradNorm::new(gpu(), Norm::Two)?;
    let mut encoder = gpu().encoder();
    largest.measure(&mut encoder, &gradients)?;
    length.clip(&mut encoder, &mut gradients, 1.0)?;
    let report = length.report(&mut encoder)?;
    encoder.submit()?;
    let NormReport { norm, clip_factor, finite, .. } = report.wait()?;
    assert!(finite);
    assert_close(&[fetch(largest.value()), norm, clip_factor], &[4.0, 5.0, 0.2]);
    assert_close(&values(&gradients), &[0.6, 0.0, -0.8]);
    Ok(())
}

#[test]
fn a_step_follows_groups_clipping_loss_scaling_and_the_setters() -> Test {
    let names = ["plain", "climbing", "frozen", "unused"];
    let mut weights = filled(&names.map(|name| (name, &[1.0][..])));
    let gradients = filled(&[
        ("plain", &[24.0]),
        ("climbing", &[32.0]),
        ("frozen", &[9.0]),
        ("unused", &[9.0]),
    ]);
    let settings = Settings::default().lr(0.2).betas(0.8, 0.9).eps(1e-9).weight_decay(0.5);
    let scaling = LossScaling::new()
        .init_scale(8.0)
        .growth_factor(4.0)
        .backoff_factor(0.25)
        .growth_interval(1);
    let builder: AdamWBuilder = AdamW::builder(settings.amsgrad(true))
        .group("other", settings, ["climbing"])
        .frozen(["frozen"])
        .clip(Norm::Two, 1.0)
        .loss_scaling(scaling);
    let mut optimiser: AdamW<Flat> = builder.build(&weights)?;
    optimiser.set_lr_factor(0.5)?;
    optimiser.set_settings("other", settings.weight_decay(0.0).maximize(true).max_delta(0.05))?;
    optimiser.set_without_gradient(["unused"])?;

    let mut encoder = gpu().encoder();
    optimiser.step(&mut encoder, &mut weights, &gradients)?;
    let report = optimiser.report(&mut encoder)?;
    encoder.submit()?;
    let StepReport { norm, clip_factor, skipped, loss_scale, .. } = report.wait()?;
    assert!(!skipped);
    assert_close(&[norm, clip_factor, loss_scale], &[5.0, 0.2, 8.0]);
    assert_close(&values(&weights), &[0.85, 1.05, 1.0, 1.0]);
    assert_eq!(fetch(optimiser.loss_scale()), 32.0);
    assert_eq!(optimiser.tensors(), weights.tensors());
    Ok(())
}

#[test]
fn an_arena_and_separate_buffers_step_as_shards_of_one_model() -> Test {
    let builder = AdamW::builder(Settings::new().lr(0.5).weight_decay(0.0)).clip(Norm::Two, 1.0);
    let mut arena = filled(&[("a", &[0.0])]);
    let arena_gradients = filled(&[("a", &[3.0])]);
    let mut flat = builder.clone().build(&arena)?;
    let mut b = gpu().zeros(1)?;
    let b_gradient = gpu().buffer_from(&[-4.0])?;
    let mut separate: AdamW<Separate> = builder.build_separate(gpu(), [("b", [1])])?;

    let mut encoder = gpu().encoder();
    let first = flat.sum_of_squares(&mut encoder, &arena_gradients)?;
    let second = separate.sum_of_squares(&mut encoder, [b_gradient.read()])?;
    encoder.submit()?;
    let total = first.wait()? + second.wait()?;
    assert_eq!(total, 25.0);

    let mut encoder = gpu().encoder();
    flat.step_sharded(&mut encoder, &mut arena, &arena_gradients, total)?;
    separate.step_sharded(&mut encoder, [b.write()], [Some(b_gradient.read())], total)?;
    separate.step(&mut encoder, vec![b.write()], [None])?;
    encoder.submit()?;
    assert_close(&[values(&arena)[0], fetch(b.read())[0]], &[-0.5, 0.5]);
    Ok(())
}

/// Code that is generic over the storage, and takes any list of tokens.
fn copy_run<'a, 'b, From, To>(
    from: &AdamW<From>,
    from_weights: impl IntoIterator<Item = Read<'a, [f32]>>,
    to: &mut AdamW<To>,
    to_weights: impl IntoIterator<Item = Write<'b, [f32]>>,
) -> wgpu_barrier_kernels::Result<Notes> {
    let mut bytes = Vec::new();
    pollster::block_on(from.save_to(&mut bytes, from_weights, &Notes::new()))?;
    to.load_from(Cursor::new(bytes), to_weights)
}

fn assert_send<T: Send>(value: T) -> T {
    value
}

#[test]
fn a_run_is_saved_and_loaded_through_every_kind_of_list() -> Test {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("run.safetensors");
    let notes = Notes::from([("epoch".into(), "3".into())]);
    let builder = AdamW::builder(Settings::new());
    let weights = filled(&[("q", &[1.0]), ("k", &[2.0])]);
    let optimiser = builder.clone().build(&weights)?;
    optimiser.save(&path, &weights, &notes)?;
    assert_eq!(read_notes(std::fs::File::open(&path)?)?, notes);
    let mut bytes = Vec::new();
    pollster::block_on(assert_send(optimiser.save_to(&mut bytes, &weights, &notes)))?;
    assert!(bytes == std::fs::read(&path)?);

    let mut resumed = Arena::zeros(gpu(), [("q", [1]), ("k", [1])])?;
    assert_eq!(builder.clone().build(&resumed)?.load(&path, &mut resumed)?, notes);
    assert_eq!(values(&resumed), [1.0, 2.0]);

    // A file is matched by name, so the optimiser that loads it may have another order.
    let mut reordered = Arena::zeros(gpu(), [("k", [1]), ("q", [1])])?;
    builder.clone().build(&reordered)?.load(&path, &mut reordered)?;
    assert_eq!(values(&reordered), [2.0, 1.0]);

    // Tokens that the program has put in the optimiser's order.
    let mut other = Arena::zeros(gpu(), [("extra", [1]), ("k", [1]), ("q", [1])])?;
    let mut separate = builder.build_separate(gpu(), [("q", [1]), ("k", [1])])?;
    let by_name = [weights.read("q")?, weights.read("k")?];
    copy_run(&optimiser, by_name, &mut separate, other.disjoint(["q", "k"])?)?;
    assert_eq!(values(&other), [0.0, 2.0, 1.0]);

    let mut buffers = [gpu().zeros(1)?, gpu().zeros(1)?];
    separate.load(&path, buffers.iter_mut().map(|buffer| buffer.write()))?;
    assert_eq!(fetch(buffers[1].read()), [2.0]);
    Ok(())
}

/// Loads a stored checkpoint, and checks that saving it gives the same tensors and notes.
fn assert_opens_whole(path: &str, builder: AdamWBuilder) -> Test {
    let mut weights = Arena::zeros(gpu(), [("a", vec![2, 3]), ("b", vec![5])])?;
    let mut optimiser = builder.build(&weights)?;
    let notes = optimiser.load(path, &mut weights)?;
    let mut saved = Vec::new();
    pollster::block_on(optimiser.save_to(&mut saved, &weights, &notes))?;
    assert_eq!(read_notes(Cursor::new(&saved))?, notes);

    let stored = std::fs::read(path)?;
    let saved = safetensors::SafeTensors::deserialize(&saved)?;
    for (name, tensor) in safetensors::SafeTensors::deserialize(&stored)?.iter() {
        assert_eq!(saved.tensor(name)?, tensor, "{name}");
    }
    Ok(())
}

#[test]
fn a_stored_checkpoint_opens_whole() -> Test {
    let builder = AdamW::builder(Settings::new().amsgrad(true)).loss_scaling(LossScaling::new());
    assert_opens_whole("fixtures/checkpoint-v1.safetensors", builder)
}

/// Version 0.1.0 took steps that overflowed. This file has moments that are infinite and NaN.
#[test]
fn a_stored_checkpoint_of_a_run_that_overflowed_opens_whole() -> Test {
    let builder = AdamW::builder(Settings::new().amsgrad(true)).loss_scaling(LossScaling::new());
    assert_opens_whole("fixtures/overflowed-v1.safetensors", builder)
}
