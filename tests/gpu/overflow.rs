//! Gradients that are finite, but too large for the optimiser's arithmetic.

use std::io::Cursor;

use checks::assert_close;
use checks::reference::Weight;
use safetensors::SafeTensors;
use wgpu_barrier_kernels::{AdamW, AdamWBuilder, Error, LossScaling, Norm, Settings};

use crate::checkpoint::with_first_value;
use crate::optimiser::Run;
use crate::support::*;

fn plain() -> AdamWBuilder {
    AdamW::builder(Settings::new())
}

fn values(run: &Run, key: &str) -> Vec<f32> {
    let bytes = run.checkpoint();
    let file = SafeTensors::deserialize(&bytes).unwrap();
    bytemuck::pod_collect_to_vec(file.tensor(key).unwrap().data())
}

fn assert_skips(run: &mut Run, gradient: f32) {
    let state = |run: &Run| {
        ["model.b", "state.b.exp_avg", "state.b.exp_avg_sq", "state.b.step"].map(|x| values(run, x))
    };
    let before = state(run);
    let report = run.step(|tensor, index| if tensor == 1 && index == 4 { gradient } else { 1.0 });
    assert!(report.skipped, "{gradient}: {report:?}");
    assert_eq!(state(run), before);
}

#[test]
fn a_gradient_that_would_overflow_the_second_moment_skips_the_step() {
    let mut run = Run::new(plain());
    for gradient in [1e21, -1e30, f32::MAX] {
        assert_skips(&mut run, gradient);
    }
    assert!(!run.step(|_, _| 1.0).skipped);
    assert_skips(&mut Run::new(plain().clip(Norm::Two, 1e25)), 1e30);
    assert_skips(&mut Run::new(plain().group("b", Settings::new().betas(0.9, 0.0), ["b"])), 2e19);
}

#[test]
fn a_gradient_that_overflows_when_it_is_unscaled_skips_the_step() {
    let scaled = plain().loss_scaling(LossScaling::new().init_scale(0.125));
    assert_skips(&mut Run::new(scaled.clone()), 1e38);
    assert_skips(&mut Run::new(scaled.clone()), 1e20);
    assert_skips(&mut Run::new(scaled.clip(Norm::Two, 1.0)), 1e38);
    let mut enlarged = Run::new(plain().loss_scaling(LossScaling::new()));
    assert!(!enlarged.step(|_, _| 1e23).skipped);
}

#[test]
fn huge_gradients_are_taken_for_as_long_as_the_second_moment_holds_them() -> Test {
    let mut run = Run::new(plain());
    let mut expected = Weight::new(1.0);
    // The moment is 1e40 * (1 - 0.999^steps), which is past the largest f32 after 35 steps.
    for _ in 0..34 {
        assert!(!run.step(|_, _| 1e20).skipped);
        expected.step(1e20, 1e-3, false);
    }
    assert_close("weight", &values(&run, "model.a")[..1], &[expected.value], 1e-5);
    assert_skips(&mut run, 1e20);

    let mut resumed = Run::new(plain());
    resumed.optimiser.load_from(Cursor::new(run.checkpoint()), &mut resumed.weights)?;
    assert_skips(&mut resumed, 1e20);
    for _ in 0..40 {
        assert!(!resumed.step(|_, _| 1.0).skipped);
    }
    assert!(!resumed.step(|_, _| 1e20).skipped);
    Ok(())
}

#[test]
fn shards_with_different_settings_skip_the_same_steps() -> Test {
    for beta2 in [0.0, 0.999] {
        for (norm, skipped) in [(1e19, false), (1e20, true)] {
            let Run { mut weights, gradients, mut optimiser, .. } =
                Run::new(AdamW::builder(Settings::new().betas(0.9, beta2)));
            let mut encoder = gpu().encoder();
            optimiser.step_sharded(&mut encoder, &mut weights, &gradients, norm * norm)?;
            let report = optimiser.report(&mut encoder)?;
            encoder.submit()?;
            assert_eq!(report.wait()?.skipped, skipped, "{beta2} {norm}");
        }
    }
    Ok(())
}

#[test]
fn a_nan_in_a_moment_reaches_its_weight_whatever_is_clamped() -> Test {
    let defaults = Settings::new().amsgrad(true);
    for settings in [defaults, defaults.max_delta(0.5)] {
        for moment in ["exp_avg", "exp_avg_sq", "max_exp_avg_sq"] {
            let mut run = Run::new(AdamW::builder(settings));
            let file = with_first_value(&run.checkpoint(), &format!("state.a.{moment}"), f32::NAN);
            run.optimiser.load_from(Cursor::new(file), &mut run.weights)?;
            run.step(|_, _| 1.0);
            let weights = values(&run, "model.a");
            assert!(weights[0].is_nan() && weights[1].is_finite(), "{moment}: {weights:?}");
        }
    }
    Ok(())
}

#[test]
fn a_rate_whose_first_step_would_overflow_is_refused() {
    let weights = Run::new(plain()).weights;
    let refused = AdamW::builder(Settings::new().lr(1e38)).build(&weights);
    assert_refused!(refused, Error::BadSetting { .. }, "lr / (1 - beta1)");
}
