//! Checkpoints and files of weights, with 16-bit arrays.

use std::io::Cursor;

use safetensors::{Dtype, SafeTensors};
use wgpu_barrier_kernels::{
    AdamW, AdamWBuilder, Error, LossScaling, Notes, Precision, Settings, WeightFile,
};

use super::optimiser::{Run, clipped};
use super::*;

fn everything() -> AdamWBuilder {
    clipped()
        .moments::<bf16>()
        .seed(5)
        .average(0.5)
        .loss_scaling(LossScaling::new().growth_interval(2))
}

fn load<W: Float, G: Float>(run: &mut Run<W, G>, checkpoint: &[u8]) -> Result<Notes, Error> {
    run.optimiser.load_from(Cursor::new(checkpoint), &mut run.weights)
}

fn check_resumes<W: Float, G: Float>(new: impl Fn() -> Run<W, G>) -> Test {
    let mut unbroken = new();
    let halfway = unbroken.train(0..3).checkpoint();
    let mut resumed = new();
    load(&mut resumed, &halfway)?;
    assert!(resumed.weights() == unbroken.weights());
    assert!(resumed.train(3..6).checkpoint() == unbroken.train(3..6).checkpoint());
    assert!(resumed.weights() == unbroken.weights());
    Ok(())
}

#[test]
fn a_resumed_run_equals_an_unbroken_one_to_the_bit() -> Test {
    check_resumes(|| Run::<bf16, bf16>::new(bare(), everything()))?;
    check_resumes(|| Run::<f16, f16>::with_master(cramped(), everything()))?;
    check_resumes(|| Run::<f32, f32>::new(bare(), clipped().average(0.9)))
}

#[test]
fn every_run_is_saved_in_the_newest_format_with_a_checksum_for_each_tensor() -> Test {
    let plain = Run::<f32, f32>::new(bare(), clipped()).checkpoint();
    let halves = Run::<bf16, bf16>::new(bare(), everything()).checkpoint();
    for checkpoint in [plain, halves] {
        let (_, header) = SafeTensors::read_metadata(&checkpoint)?;
        let metadata = header.metadata().as_ref().unwrap();
        assert_eq!(metadata["wgpu_barrier.version"], "3");
        assert!(
            header
                .tensors()
                .keys()
                .all(|key| metadata.contains_key(&format!("wgpu_barrier.checksum.{key}")))
        );
    }
    Ok(())
}

#[test]
fn what_is_written_to_the_copy_of_a_master_is_saved_and_stepped() -> Test {
    let new = || Run::<f16, f16>::with_master(cramped(), clipped().frozen(["long"]));
    let mut run = new();
    run.train(0..1);
    let stepped = contents(run.gpu, run.optimiser.master().unwrap());
    let mut encoder = run.gpu.encoder();
    encoder.upload_at(run.weights.write("odd")?, 1, &[f16::from_f32(5.0)])?;
    encoder.upload_at(run.weights.write("long")?, 0, &[f16::from_f32(7.0)])?;
    encoder.submit()?;

    let mut expected = stepped;
    expected[1] = 5.0;
    expected[1025] = 7.0;
    let mut resumed = new();
    load(&mut resumed, &run.checkpoint())?;
    assert!(contents(run.gpu, resumed.optimiser.master().unwrap()) == expected);

    assert!(run.train(1..2).checkpoint() == resumed.train(1..2).checkpoint());
    assert!((run.weights()[1] - 5.0).abs() < 0.03, "{}", run.weights()[1]);
    assert_eq!(contents(run.gpu, run.optimiser.master().unwrap())[1025], 7.0);
    Ok(())
}

#[test]
fn a_master_that_its_copy_cannot_hold_is_refused_by_name() -> Test {
    let master = || {
        let mut master = Arena::zeros(cramped(), [("small", [20_000]), ("large", [20_000])])?;
        set(
            cramped(),
            &mut master,
            |tensor, index| if index == 19_999 { [6e4, 1e5][tensor] } else { 0.0 },
        );
        Ok::<_, Error>(master)
    };
    let builder = AdamW::builder(Settings::new());
    let refused = builder.clone().build_with_master::<f16>(master()?);
    assert_refused!(refused, Error::Overflow { .. }, "`large`", "100000", "65504");
    builder.build_with_master::<bf16>(master()?)?;

    // Such a file would not load into the run that saved it.
    let settings = Settings::new().lr(1e5).weight_decay(0.0);
    let mut run = Run::<f16, f16>::with_master(bare(), AdamW::builder(settings));
    run.train(0..1);
    let refused =
        pollster::block_on(run.optimiser.save_to(Vec::new(), &run.weights, &Notes::new()));
    assert_refused!(refused, Error::Overflow { .. }, "`model.odd`");
    Ok(())
}

#[test]
fn a_run_can_go_on_in_another_precision() -> Test {
    let mut wide = Run::<f32, f32>::new(bare(), clipped());
    let mut narrow = Run::<bf16, bf16>::new(bare(), clipped().moments::<bf16>());
    load(&mut narrow, &wide.train(0..2).checkpoint())?;
    let rounded =
        Vec::from_iter(wide.weights().into_iter().map(|weight| f32::from(bf16::from_f32(weight))));
    assert!(narrow.weights() == rounded);

    let checkpoint = narrow.checkpoint();
    load(&mut wide, &checkpoint)?;
    assert!(wide.weights() == rounded);
    load(narrow.train(2..3), &wide.checkpoint())?;
    assert!(narrow.checkpoint() == checkpoint, "widening lost something");
    Ok(())
}

#[test]
fn a_checkpoint_with_or_without_an_average_says_so() {
    let mut plain = Run::<f32, f32>::new(bare(), clipped());
    let mut averaged = Run::<f32, f32>::new(bare(), clipped().average(0.9));
    let with = averaged.checkpoint();
    assert_refused!(
        load(&mut averaged, &plain.checkpoint()),
        Error::DifferentTensors { .. },
        "without `average`"
    );
    assert_refused!(load(&mut plain, &with), Error::DifferentTensors { .. }, "with `average`");
}

/// PyTorch wrote the file, through `scripts/torch_checkpoint.py`.
#[test]
fn a_checkpoint_of_version_2_opens_whole() -> Test {
    let stored = std::fs::read(fixture("checkpoint-v2.safetensors"))?;
    let mut weights = Arena::<bf16>::zeros(bare(), [("weight", vec![3, 5]), ("bias", vec![3])])?;
    let builder = AdamW::builder(Settings::new().amsgrad(true)).moments::<bf16>().average(0.5);
    let mut optimiser = builder.build(&weights)?;
    let notes = optimiser.load_from(Cursor::new(&stored), &mut weights)?;
    assert_eq!(notes["epoch"], "2");

    let mut saved = Vec::new();
    pollster::block_on(optimiser.save_to(&mut saved, &weights, &notes))?;
    let saved = SafeTensors::deserialize(&saved)?;
    let stored = SafeTensors::deserialize(&stored)?;
    assert_eq!(saved.len(), stored.len());
    assert_eq!(stored.tensor("state.bias.exp_avg")?.dtype(), Dtype::BF16);
    assert_eq!(saved.tensor("averager.n_averaged")?.data(), 3u32.to_le_bytes());
    for (key, tensor) in stored.iter().filter(|(key, _)| !key.starts_with("averager")) {
        assert_eq!(saved.tensor(key)?, tensor, "{key}");
    }
    Ok(())
}

#[test]
fn weights_alone_load_into_any_type() -> Test {
    let mut arena = Arena::<f16>::zeros(bare(), [("odd", [5]), ("even", [6])])?;
    set(bare(), &mut arena, value);
    for precision in [Precision::F32, Precision::F16, Precision::Bf16] {
        let mut bytes = Vec::new();
        pollster::block_on(arena.save_to(&mut bytes, precision))?;
        let (loaded, _) = WeightFile::from_reader(Cursor::new(bytes))?.load::<bf16>(bare())?;
        assert_eq!(contents(bare(), &loaded), contents(bare(), &arena));
    }
    Ok(())
}
