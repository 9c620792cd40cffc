use std::fs;
use std::io::Cursor;

use safetensors::SafeTensors;
use wgpu_barrier_kernels::{
    AdamW, AdamWBuilder, Arena, Error, LossScaling, Norm, Notes, Settings, read_notes,
};

use crate::optimiser::Run;
use crate::support::*;

/// Has every kind of state.
fn full() -> AdamWBuilder {
    let scaling = LossScaling::new().init_scale(4.0).growth_interval(3);
    AdamW::builder(Settings::new().amsgrad(true)).clip(Norm::Two, 1.0).loss_scaling(scaling)
}

fn train(run: &mut Run, steps: std::ops::Range<usize>) {
    for step in steps {
        run.optimiser.set_without_gradient((step == 1).then_some("b")).unwrap();
        run.step(|tensor, index| ((step * 7 + tensor * 3 + index) % 5) as f32 - 1.5);
    }
}

fn replaced(bytes: &[u8], old: &str, new: &str) -> Vec<u8> {
    let at = bytes.windows(old.len()).position(|it| it == old.as_bytes()).unwrap();
    [&bytes[..at], new.as_bytes(), &bytes[at + old.len()..]].concat()
}

#[test]
fn a_resumed_run_equals_an_unbroken_one_to_the_bit() -> Test {
    let folder = tempfile::tempdir()?;
    let (path, notes) =
        (folder.path().join("run"), Notes::from([("épo\"ch".into(), "1\n".into())]));
    let (mut unbroken, mut resumed) = (Run::new(full()), Run::new(full()));
    train(&mut unbroken, 0..4);
    unbroken.optimiser.save(&path, &unbroken.weights, &notes)?;
    assert_eq!(read_notes(fs::File::open(&path)?)?, notes);
    assert_eq!(resumed.optimiser.load(&path, &mut resumed.weights)?, notes);
    train(&mut unbroken, 4..9);
    train(&mut resumed, 4..9);
    assert!(resumed.checkpoint() == unbroken.checkpoint());
    Ok(())
}

#[test]
fn separate_buffers_and_an_arena_share_one_format() -> Test {
    let mut run = Run::new(full());
    train(&mut run, 0..2);
    let mut separate = full().build_separate(gpu(), [("a", vec![2, 3]), ("b", vec![5])])?;
    let (mut a, mut b, mut bytes) = (gpu().zeros(6)?, gpu().zeros(5)?, Vec::new());
    separate.load_from(Cursor::new(run.checkpoint()), [a.write(), b.write()])?;
    pollster::block_on(separate.save_to(&mut bytes, [a.read(), b.read()], &Notes::new()))?;
    assert!(bytes == run.checkpoint());
    Ok(())
}

#[test]
fn a_checkpoint_of_version_1_opens_whole() -> Test {
    let (mut run, stored) = (Run::new(full()), fs::read(fixture("checkpoint-v1.safetensors"))?);
    let notes = run.optimiser.load(fixture("checkpoint-v1.safetensors"), &mut run.weights)?;
    assert_eq!(notes, Notes::from([("epoch".into(), "1".into())]));
    let saved = run.checkpoint();
    let (stored, saved) = (SafeTensors::deserialize(&stored)?, SafeTensors::deserialize(&saved)?);
    assert_eq!(stored.len(), 12);
    for (name, tensor) in stored.iter() {
        assert_eq!(saved.tensor(name)?, tensor, "{name}");
    }
    assert_eq!(saved.tensor("state.b.step")?.data(), 3f32.to_le_bytes());
    assert_eq!(fetch(gpu(), run.optimiser.loss_scale()), 8.0);
    Ok(())
}

#[test]
fn a_bad_file_is_a_clear_error_that_changes_nothing() -> Test {
    let (mut source, mut run) = (Run::new(full()), Run::new(full()));
    train(&mut source, 0..2);
    let (good, before) = (source.checkpoint(), run.checkpoint());
    let mut load = |bytes: &[u8]| run.optimiser.load_from(Cursor::new(bytes), &mut run.weights);

    for len in 0..good.len() {
        assert_refused!(load(&good[..len]), Error::BadCheckpoint { .. }, &format!("{len} bytes"));
    }
    assert_refused!(load(&[&good[..], &[0]].concat()), Error::BadCheckpoint { .. });
    assert_refused!(load(b"just some text, and not a checkpoint"), Error::BadCheckpoint { .. });
    assert_refused!(
        load(&replaced(&good, "version\":\"1", "version\":\"2")),
        Error::NewerCheckpoint { found: 2, newest: 1, .. }
    );
    assert_refused!(
        load(&replaced(&good, "version", "variant")),
        Error::BadCheckpoint { .. },
        "wgpu_barrier.version"
    );
    assert_refused!(
        load(&replaced(&good, "[2,3]", "[3,2]")),
        Error::DifferentTensors { .. },
        "model.a",
        "[2, 3]",
        "[3, 2]"
    );
    assert_refused!(load(&replaced(&good, "F32", "I32")), Error::DifferentTensors { .. }, "I32");
    assert_refused!(
        load(&replaced(&good, "state.b.step", "state.c.step")),
        Error::DifferentTensors { .. },
        "state.b.step"
    );
    let (mut negative, data) =
        (good.clone(), 8 + u64::from_le_bytes(good[..8].try_into()?) as usize);
    negative[data..][..4].copy_from_slice(&(-1f32).to_le_bytes());
    assert_refused!(load(&negative), Error::BadCheckpoint { .. }, "state.a.step", "-1");
    assert_refused!(
        run.optimiser.load("no/such/file", &mut run.weights),
        Error::Io { .. },
        "no/such/file"
    );
    assert!(run.checkpoint() == before);

    let mut plain = Run::new(AdamW::builder(Settings::new()));
    assert_refused!(
        plain.optimiser.load_from(Cursor::new(good), &mut plain.weights),
        Error::DifferentTensors { .. },
        "scaler"
    );
    Ok(())
}

#[test]
fn a_failed_save_leaves_the_old_file_and_nothing_else() -> Test {
    let (folder, run) = (tempfile::tempdir()?, Run::new(full()));
    let path = folder.path().join("run");
    fs::write(&path, "old")?;
    // The second tensor fails after the first has been written.
    let foreign = cramped().zeros(5)?;
    assert_refused!(
        run.optimiser.save(&path, [run.weights.read("a")?, foreign.read()], &Notes::new()),
        Error::Gpu(_)
    );
    assert_eq!((fs::read_to_string(&path)?, fs::read_dir(&folder)?.count()), ("old".into(), 1));
    Ok(())
}

#[test]
fn saving_streams() -> Test {
    let gpu = own_gpu();
    let weights = Arena::zeros(&gpu, [("a", [6 << 20]), ("b", [6 << 20]), ("empty", [0])])?;
    let optimiser = AdamW::builder(Settings::new()).build(&weights)?;
    let before = gpu.stats().peak_bytes;
    pollster::block_on(optimiser.save_to(std::io::sink(), &weights, &Notes::new()))?;
    assert!(gpu.stats().peak_bytes - before <= 25 << 20, "{:?}", gpu.stats());
    Ok(())
}
