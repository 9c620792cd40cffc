//! The optimiser's options and guards.

use checks::assert_close;
use wgpu_barrier::Context;
use wgpu_barrier_kernels::{
    AdamW, AdamWBuilder, Arena, Error, LossScaling, Norm, Notes, Settings, StepReport,
};

use crate::support::*;

/// An optimiser with its tensors, `a` and `b`.
pub(crate) struct Run {
    gpu: &'static Context,
    pub(crate) weights: Arena,
    pub(crate) gradients: Arena,
    pub(crate) optimiser: AdamW,
}

impl Run {
    pub(crate) fn new(builder: AdamWBuilder) -> Self {
        Self::on(gpu(), builder)
    }

    pub(crate) fn on(gpu: &'static Context, builder: AdamWBuilder) -> Self {
        let mut weights = Arena::<f32>::zeros(gpu, [("a", vec![2, 3]), ("b", vec![5])]).unwrap();
        let mut encoder = gpu.encoder();
        fill(&mut encoder, &mut weights, |tensor, index| 1.0 + (tensor + index) as f32);
        encoder.submit().unwrap();
        Self {
            gpu,
            gradients: weights.zeros_like().unwrap(),
            optimiser: builder.build(&weights).unwrap(),
            weights,
        }
    }

    pub(crate) fn step(&mut self, gradient: impl FnMut(usize, usize) -> f32) -> StepReport {
        let mut encoder = self.gpu.encoder();
        fill(&mut encoder, &mut self.gradients, gradient);
        self.optimiser.step(&mut encoder, &mut self.weights, &self.gradients).unwrap();
        let report = self.optimiser.report(&mut encoder).unwrap();
        encoder.submit().unwrap();
        report.wait().unwrap()
    }

    /// The weights and all the state.
    pub(crate) fn checkpoint(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        pollster::block_on(self.optimiser.save_to(&mut bytes, &self.weights, &Notes::new()))
            .unwrap();
        bytes
    }

    fn weights(&self) -> Vec<Vec<f32>> {
        fetch_all(gpu(), &self.weights)
    }
}

fn clipped() -> AdamWBuilder {
    AdamW::builder(Settings::new()).clip(Norm::Two, 1.0)
}

#[test]
fn a_gradient_that_is_not_finite_skips_the_step_and_harms_nothing() {
    let mut run = Run::new(AdamW::builder(Settings::new().amsgrad(true)));
    run.step(|_, _| 1.0);
    let before = run.checkpoint();
    for bad in [f32::NAN, f32::INFINITY] {
        let report = run.step(|tensor, index| if tensor == 1 && index == 4 { bad } else { 1.0 });
        assert!(report.skipped);
        assert!(run.checkpoint() == before);
    }
    assert!(!run.step(|_, _| 1.0).skipped);
    assert!(run.checkpoint() != before);
}

#[test]
fn huge_gradients_are_clipped_before_they_are_squared_and_never_rewritten() {
    let mut huge = Run::new(clipped());
    let mut plain = Run::new(clipped());
    assert_close("norm", &[huge.step(|_, _| 1e25).norm], &[1e25 * 11f64.sqrt()], 1e-6);
    plain.step(|_, _| 100.0);
    assert_close("weights", &huge.weights().concat(), &plain.weights().concat(), 1e-7);
    assert_eq!(fetch_all(gpu(), &huge.gradients).concat(), [1e25; 11]);
}

#[test]
fn a_frozen_tensor_stays_and_its_gradient_does_not_count() {
    let mut run = Run::new(clipped().frozen(["a"]));
    let before = run.weights();
    let report = run.step(|tensor, _| [f32::NAN, 2.0][tensor]);
    assert_close("norm", &[report.norm], &[20f64.sqrt()], 1e-6);
    assert!(run.weights()[0] == before[0] && run.weights()[1] != before[1]);
}

#[test]
fn max_delta_clamps_the_update() {
    let mut run =
        Run::new(AdamW::builder(Settings::new().lr(1.0).weight_decay(0.0).max_delta(0.25)));
    run.step(|tensor, _| [1.0, -1.0][tensor]);
    assert_eq!([run.weights()[0][0], run.weights()[1][0]], [0.75, 2.25]);
}

#[test]
fn an_eps_of_zero_leaves_zero_gradients_and_the_padding_finite() {
    let settings = Settings::new().eps(0.0).betas(0.0, 0.0).lr(0.5).weight_decay(0.0);
    let mut run = Run::new(AdamW::builder(settings));
    for _ in 0..2 {
        assert!(!run.step(|tensor, _| tensor as f32).skipped);
    }
    assert_close("weights", &[run.weights()[0][0], run.weights()[1][0]], &[1.0, 1.0], 1e-6);
}

#[test]
fn the_loss_scale_halves_on_a_skip_and_doubles_after_a_run_of_good_steps() {
    let mut scaled = Run::new(clipped().loss_scaling(LossScaling::new().growth_interval(3)));
    let mut plain = Run::new(clipped());
    let mut scales = Vec::new();
    for step in 0..8 {
        let scale = fetch(gpu(), scaled.optimiser.loss_scale());
        let gradient = |_, index| if step == 2 { f32::INFINITY } else { (step + index) as f32 };
        let scaled_report = scaled.step(|tensor, index| scale * gradient(tensor, index));
        let plain_report = plain.step(gradient);
        assert_eq!(scaled_report.loss_scale, scale);
        assert_eq!(plain_report.loss_scale, 1.0);
        assert_eq!(scaled_report.skipped, plain_report.skipped);
        assert!(
            scaled_report.skipped || (scaled_report.norm / plain_report.norm - 1.0).abs() < 1e-6
        );
        scales.push(scale / 32768.0);
    }
    assert_eq!(scales, [2.0, 2.0, 2.0, 1.0, 1.0, 1.0, 2.0, 2.0]);
    assert_close("weights", &scaled.weights().concat(), &plain.weights().concat(), 1e-7);
}

#[test]
fn gradients_are_accumulated_and_zeroed() -> Test {
    let Run { weights, mut gradients, .. } = Run::new(clipped());
    let mut encoder = gpu().encoder();
    gradients.accumulate(&mut encoder, 100.0, &weights)?;
    gradients.clear(&mut encoder)?;
    for _ in 0..4 {
        gradients.accumulate(&mut encoder, 0.25, &weights)?;
    }
    encoder.submit()?;
    assert_eq!(fetch_all(gpu(), &gradients), fetch_all(gpu(), &weights));
    Ok(())
}

#[test]
fn disjoint_tokens_follow_their_names_across_buffers() -> Test {
    let lens = [("a", [3]), ("empty", [0]), ("b", [5]), ("fills a buffer", [1 << 17]), ("c", [2])];
    let mut arena = Arena::<f32>::zeros(cramped(), lens)?;
    let mut encoder = cramped().encoder();
    for (to, value) in arena.disjoint(["c", "b", "empty", "a"])?.into_iter().zip(1u8..) {
        let values = vec![f32::from(value); to.len()];
        encoder.upload(to, &values)?;
    }
    encoder.submit()?;
    let expected = [vec![4.0; 3], vec![], vec![2.0; 5], vec![0.0; 1 << 17], vec![1.0; 2]];
    assert!(fetch_all(cramped(), &arena) == expected);
    Ok(())
}

#[test]
fn shards_that_share_a_sum_of_squares_step_as_one_model() -> Test {
    for scale in [3.0, 1e25, 1e-20, f32::NAN] {
        let gradient = |tensor, index| scale * (1 + tensor + index) as f32;
        let mut whole = Run::new(clipped());
        let expected = whole.step(gradient);

        // One shard is an arena, and the other has a buffer of its own.
        let mut first = Run::new(clipped().frozen(["b"]));
        let mut b = gpu().buffer_from(&first.weights()[1])?;
        let mut second = clipped().build_separate(gpu(), [("b", [5])])?;
        let mut encoder = gpu().encoder();
        fill(&mut encoder, &mut first.gradients, gradient);
        let b_gradient = [first.gradients.read("b")?];
        let first_sum = first.optimiser.sum_of_squares(&mut encoder, &first.gradients)?;
        let second_sum = second.sum_of_squares(&mut encoder, b_gradient)?;
        encoder.submit()?;

        let total = first_sum.wait()? + second_sum.wait()?;
        let mut encoder = gpu().encoder();
        first.optimiser.step_sharded(&mut encoder, &mut first.weights, &first.gradients, total)?;
        second.step_sharded(&mut encoder, [b.write()], b_gradient, total)?;
        let report = second.report(&mut encoder)?;
        encoder.submit()?;
        let report = report.wait()?;
        assert_eq!(report.skipped, scale.is_nan());
        assert!(report.skipped || (report.norm / expected.norm - 1.0).abs() < 1e-6);
        let sharded = [first.weights().remove(0), fetch(gpu(), b.read())];
        assert_close("weights", &sharded.concat(), &whole.weights().concat(), 1e-7);
    }
    Ok(())
}

#[test]
fn a_replayed_step_follows_the_setters() -> Test {
    let mut replayed = Run::new(clipped());
    let mut recorded = Run::new(clipped());
    let mut recorder = gpu().encoder();
    fill(&mut recorder, &mut replayed.gradients, |_, index| index as f32);
    replayed.optimiser.step(&mut recorder, &mut replayed.weights, &replayed.gradients)?;
    let plan = recorder.into_plan()?;
    let mut encoder = gpu().encoder();
    for (factor, without) in [(1.0, None), (5.0, Some("a")), (0.5, None)] {
        for run in [&mut replayed, &mut recorded] {
            run.optimiser.set_lr_factor(factor)?;
            run.optimiser.set_settings("default", Settings::new().weight_decay(factor))?;
            run.optimiser.set_without_gradient(without)?;
        }
        encoder.replay(&plan)?;
        recorded.step(|_, index| index as f32);
    }
    encoder.submit()?;
    assert!(replayed.checkpoint() == recorded.checkpoint());
    Ok(())
}

#[test]
fn a_step_is_three_dispatches_and_under_a_mebibyte_whatever_the_tensor_count() -> Test {
    let gpu: Context = own_gpu();
    let mut weights =
        Arena::<f32>::zeros(&gpu, (0..2000).map(|index| (index.to_string(), [4096])))?;
    let gradients = weights.zeros_like()?;
    let mut optimiser = clipped().build(&weights)?;
    let mut encoder = gpu.encoder();
    optimiser.step(&mut encoder, &mut weights, &gradients)?;
    encoder.submit()?;
    assert_eq!(gpu.stats().dispatches, 3);
    assert!(gpu.stats().peak_bytes <= 4 * 2000 * 4096 * 4 + (1 << 20), "{:?}", gpu.stats());
    Ok(())
}

#[test]
fn bad_settings_and_names_are_refused_by_name() -> Test {
    let Run { mut weights, gradients, mut optimiser, .. } = Run::new(clipped());
    let good = Settings::new();
    for (settings, name) in [
        (good.lr(-1.0), "`lr`"),
        (good.lr(f64::NAN), "`lr`"),
        (good.betas(1.0, 0.9), "`beta1`"),
        (good.betas(0.9, -0.1), "`beta2`"),
        (good.eps(-1e-8), "`eps`"),
        (good.weight_decay(f64::INFINITY), "`weight_decay`"),
        (good.max_delta(-1.0), "`max_delta`"),
    ] {
        assert_refused!(
            clipped().group("head", settings, ["a"]).build(&weights),
            Error::BadSetting { .. },
            name,
            "`head`"
        );
        assert_refused!(
            optimiser.set_settings("default", settings),
            Error::BadSetting { .. },
            name
        );
    }
    assert_refused!(
        clipped().clip(Norm::Two, -1.0).build(&weights),
        Error::BadSetting { .. },
        "max_norm"
    );
    assert_refused!(
        clipped().loss_scaling(LossScaling::new().init_scale(0.0)).build(&weights),
        Error::BadSetting { .. },
        "init_scale"
    );
    assert_refused!(clipped().frozen(["c"]).build(&weights), Error::UnknownName { .. }, "`c`");
    assert_refused!(
        clipped().frozen(["a"]).group("g", good, ["a"]).build(&weights),
        Error::DuplicateName { .. },
        "`a`"
    );
    assert_refused!(
        clipped().group("default", good, ["a"]).build(&weights),
        Error::DuplicateName { .. }
    );
    assert_refused!(optimiser.set_lr_factor(-1.0), Error::BadSetting { .. });
    assert_refused!(optimiser.set_settings("head", good), Error::UnknownName { .. }, "`head`");
    assert_refused!(
        optimiser.set_settings("default", good.amsgrad(true)),
        Error::NotBuiltFor { .. },
        "amsgrad"
    );
    assert_refused!(weights.disjoint(["a", "a"]), Error::DuplicateName { .. });
    assert_refused!(
        Arena::<f32>::zeros(gpu(), [("huge", [usize::MAX, 2])]),
        Error::TooLarge { .. },
        "huge",
        "max_buffer_size"
    );

    let mut encoder = gpu().encoder();
    let other = Arena::<f32>::zeros(gpu(), [("a", [3, 2])])?;
    assert_refused!(
        optimiser.step(&mut encoder, &mut weights, &other),
        Error::DifferentTensors { .. },
        "[2, 3]",
        "[3, 2]"
    );
    assert_refused!(
        optimiser.step_sharded(&mut encoder, &mut weights, &gradients, -1.0),
        Error::BadSetting { .. }
    );
    let mut separate = clipped().build_separate(gpu(), [("a", [6]), ("b", [4])])?;
    assert_refused!(
        separate.step(&mut encoder, &mut weights, &gradients),
        Error::WrongLength { expected: 4, found: 5, .. },
        "`b`"
    );
    assert_refused!(
        separate.step(&mut encoder, &mut weights, &other),
        Error::WrongLength { expected: 2, found: 1, .. }
    );
    Ok(())
}

#[test]
fn a_bound_of_zero_under_which_nothing_is_learnt_is_refused() -> Test {
    let Run { mut weights, .. } = Run::new(clipped());
    for bound in [0.0, 1e-60] {
        let refused = clipped().clip(Norm::Two, bound).build(&weights);
        assert_refused!(refused, Error::BadSetting { .. }, "`max_norm`", "above 0");
        let refused = AdamW::builder(Settings::new().max_delta(bound)).build(&weights);
        assert_refused!(refused, Error::BadSetting { .. }, "`max_delta`");
        let mut norm = wgpu_barrier_kernels::GradNorm::new(gpu(), Norm::Two)?;
        let refused = norm.clip(&mut gpu().encoder(), &mut weights, bound);
        assert_refused!(refused, Error::BadSetting { .. }, "`max_norm`");
    }
    Ok(())
}

#[test]
fn a_predicate_that_has_no_effect_is_refused() -> Test {
    let Run { weights, .. } = Run::new(clipped());
    let named = |name| move |tensor: &wgpu_barrier_kernels::Tensor| tensor.name() == name;
    let refused = clipped().frozen_where(named("c")).build(&weights);
    assert_refused!(refused, Error::NoTensors { .. }, "`frozen_where`", "`a`");
    let refused = clipped().group_where("own", Settings::new(), named("c")).build(&weights);
    assert_refused!(refused, Error::NoTensors { .. }, "`own`");
    let grouped = clipped().group_where("own", Settings::new(), named("a"));
    let refused = grouped.frozen_where(named("a")).build(&weights);
    assert_refused!(refused, Error::NoTensors { .. }, "`frozen_where`", "group");

    // A group's tensors may all be frozen, and a tensor may be frozen twice.
    let frozen = clipped().frozen(["a"]).frozen_where(named("a"));
    frozen.group_where("own", Settings::new(), named("a")).build(&weights)?;
    Ok(())
}
