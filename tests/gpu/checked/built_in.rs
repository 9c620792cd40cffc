//! The faults of the built-in kernels.

use wgpu_barrier::sanitizer::Fault;
use wgpu_barrier::{Context, Result};
use wgpu_barrier_kernels::layers::{self, CrossEntropy, PADDING};
use wgpu_barrier_kernels::{AdamW, Arena, Error, LossScaling, Precision, Settings, WeightFile};

use super::plain;
use crate::support::{Test, fetch_all, fill};

#[test]
fn an_id_or_a_target_past_the_table_is_named_with_the_limit() -> Test {
    let gpu = plain();
    for layer in 0..4 {
        for (id, expected) in
            [(4, None), (PADDING, None), (5, Some("an assertion failed: `5 < 5` is false"))]
        {
            let ids = gpu.buffer_from(&[0, id])?;
            let [mut table, mut losses] = [gpu.zeros::<f32>(10)?, gpu.zeros(2)?];
            let mut rows = gpu.zeros(4)?;
            let mut encoder = gpu.encoder();
            let loss = CrossEntropy::new(5);
            match layer {
                0 => layers::embedding(&mut encoder, 2, table.read(), ids.read(), rows.write())?,
                1 => layers::embedding_backward(
                    &mut encoder,
                    2,
                    ids.read(),
                    rows.read(),
                    table.write(),
                )?,
                2 => layers::cross_entropy(
                    &mut encoder,
                    loss,
                    table.read(),
                    ids.read(),
                    losses.write(),
                )?,
                _ => layers::cross_entropy_backward(
                    &mut encoder,
                    loss,
                    table.write(),
                    ids.read(),
                    losses.write(),
                )?,
            }
            encoder.submit()?;
            let message = gpu.sync().wait().err().map(|error| error.to_string());
            assert_eq!(
                message.as_deref().and_then(|text| text.lines().next()),
                expected,
                "{layer}"
            );
        }
    }
    Ok(())
}

struct Training {
    gpu: Context,
    weights: Arena,
    gradients: Arena,
    optimiser: AdamW,
}

impl Training {
    fn new(scaling: Option<LossScaling>) -> Self {
        let gpu = plain();
        let weights = Arena::zeros(&gpu, [("w", vec![4])]).unwrap();
        let gradients = weights.zeros_like().unwrap();
        let builder = AdamW::builder(Settings::new());
        let builder =
            scaling.into_iter().fold(builder, |builder, scaling| builder.loss_scaling(scaling));
        let optimiser = builder.build(&weights).unwrap();
        Self { gpu, weights, gradients, optimiser }
    }

    fn step(&mut self, gradient: f32) -> Result<()> {
        let mut encoder = self.gpu.encoder();
        fill(&mut encoder, &mut self.gradients, |_, _| gradient);
        self.optimiser.step(&mut encoder, &mut self.weights, &self.gradients).unwrap();
        encoder.submit()
    }
}

#[test]
fn a_run_whose_every_step_is_skipped_is_told_so() {
    let near_the_floor = LossScaling::new().init_scale(2f64.powi(-117));
    for (scaling, harmless) in
        [(None, 99), (Some(LossScaling::new()), 99), (Some(near_the_floor), 2)]
    {
        let mut training = Training::new(scaling);
        (0..harmless).for_each(|_| training.step(f32::NAN).unwrap());
        training.gpu.sync().wait().unwrap();
        training.step(f32::NAN).unwrap();
        let finding = super::finding(&training.gpu, training.weights.read("w").unwrap());
        assert!(matches!(finding.fault, Fault::Assertion { .. }));
        assert!(finding.to_string().contains("Every step is skipped"), "{finding}");
        training.step(1e-30).unwrap();
        assert!(fetch_all(&training.gpu, &training.weights)[0][0] < 0.0);
    }
}

#[test]
fn a_checkpoint_of_what_a_fault_has_reached_is_not_written() -> Test {
    let Training { gpu, mut weights, mut gradients, mut optimiser } = Training::new(None);
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("checkpoint.safetensors");
    let ids = gpu.buffer_from(&[9])?;
    let mut encoder = gpu.encoder();
    let table = gradients.write("w")?;
    layers::embedding_backward(&mut encoder, 1, ids.read(), gpu.zeros(1)?.read(), table)?;
    optimiser.step(&mut encoder, &mut weights, &gradients)?;
    encoder.submit()?;
    let refusal = optimiser.save(&path, &weights, &Default::default());
    assert!(matches!(refusal, Err(Error::Gpu(wgpu_barrier::Error::Sanitizer(_)))), "{refusal:?}");
    assert!(!path.exists());
    Ok(())
}

#[test]
fn a_fault_in_other_work_stops_no_save_and_no_load() -> Test {
    let Training { gpu, .. } = Training::new(None);
    let names = Vec::from_iter((0..40).map(|number| format!("tensor {number}")));
    let mut weights = Arena::<f32>::zeros(&gpu, names.iter().map(|name| (name, [2])))?;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("weights.safetensors");
    let mut encoder = gpu.encoder();
    let mut table = gpu.zeros::<f32>(1)?;
    let ids = gpu.buffer_from(&[9])?;
    layers::embedding_backward(&mut encoder, 1, ids.read(), gpu.zeros(1)?.read(), table.write())?;
    encoder.submit()?;
    weights.save(&path, Precision::F32)?;
    WeightFile::open(&path)?.load_into(&mut weights)?;
    assert!(matches!(gpu.sync().wait(), Err(wgpu_barrier::Error::Sanitizer(_))));
    Ok(())
}
