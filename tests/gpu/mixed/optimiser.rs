//! AdamW with 16-bit weights, gradients and moments.

use safetensors::{Dtype, SafeTensors};
use wgpu_barrier_kernels::{
    AdamW, AdamWBuilder, Error, Flat, LossScaling, Norm, Notes, Settings, StepReport,
};

use super::*;

const SHAPES: [(&str, [usize; 1]); 3] = [("odd", [1025]), ("empty", [0]), ("long", [16_001])];

pub(super) struct Run<W, G> {
    pub(super) gpu: &'static Context,
    pub(super) weights: Arena<W>,
    gradients: Arena<G>,
    pub(super) optimiser: AdamW<Flat, W>,
}

fn start<T: Float>(gpu: &Context) -> Arena<T> {
    let mut weights = Arena::zeros(gpu, SHAPES).unwrap();
    set(gpu, &mut weights, value);
    weights
}

impl<W: Float, G: Float> Run<W, G> {
    pub(super) fn new(gpu: &'static Context, builder: AdamWBuilder) -> Self {
        let weights = start(gpu);
        Self {
            gpu,
            gradients: weights.zeros_as().unwrap(),
            optimiser: builder.build(&weights).unwrap(),
            weights,
        }
    }

    pub(super) fn with_master(gpu: &'static Context, builder: AdamWBuilder) -> Self {
        let (optimiser, weights) = builder.build_with_master(start(gpu)).unwrap();
        Self { gpu, gradients: weights.zeros_as().unwrap(), optimiser, weights }
    }

    /// Takes `count` steps with one gradient, and reports on the last.
    fn repeat(&mut self, count: usize, gradient: impl Fn(usize, usize) -> f32) -> StepReport {
        set(self.gpu, &mut self.gradients, gradient);
        let mut encoder = self.gpu.encoder();
        for _ in 0..count {
            self.optimiser.step(&mut encoder, &mut self.weights, &self.gradients).unwrap();
        }
        let report = self.optimiser.report(&mut encoder).unwrap();
        encoder.submit().unwrap();
        report.wait().unwrap()
    }

    pub(super) fn train(&mut self, steps: std::ops::Range<usize>) -> &mut Self {
        for step in steps {
            assert!(!self.repeat(1, |tensor, index| value(3 + tensor + 5 * step, index)).skipped);
        }
        self
    }

    pub(super) fn weights(&self) -> Vec<f32> {
        contents(self.gpu, &self.weights)
    }

    pub(super) fn checkpoint(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        pollster::block_on(self.optimiser.save_to(&mut bytes, &self.weights, &Notes::new()))
            .unwrap();
        bytes
    }

    fn bf16_state(&self, key: &str) -> Vec<f32> {
        let bytes = self.checkpoint();
        let file = SafeTensors::deserialize(&bytes).unwrap();
        let tensor = file.tensor(key).unwrap();
        assert_eq!(tensor.dtype(), Dtype::BF16);
        tensor.data().as_chunks().0.iter().map(|&pair| bf16::from_le_bytes(pair).into()).collect()
    }
}

pub(super) fn clipped() -> AdamWBuilder {
    let settings = Settings::new().lr(0.02);
    AdamW::builder(settings).group("own", settings.amsgrad(true), ["odd"]).clip(Norm::Two, 1.0)
}

fn mean(values: impl ExactSizeIterator<Item = f32>) -> f64 {
    let len = values.len() as f64;
    values.map(f64::from).sum::<f64>() / len
}

fn largest_gap(first: &[f32], second: &[f32]) -> f32 {
    assert_eq!(first.len(), second.len());
    first
        .iter()
        .zip(second)
        .map(|(first, second)| (first - second).abs())
        .max_by(f32::total_cmp)
        .unwrap()
}

#[test]
fn a_master_follows_the_f32_run_and_its_copy_is_the_nearest() {
    for gpu in [bare(), cramped()] {
        let expected = Run::<f32, f32>::new(gpu, clipped()).train(0..5).weights();
        let narrow_gradients = Run::<f32, bf16>::new(gpu, clipped()).train(0..5).weights();
        assert!(largest_gap(&narrow_gradients, &expected) < 1e-6);

        fn check<W: Float, G: Float>(gpu: &'static Context, expected: &[f32]) {
            let mut run = Run::<W, G>::with_master(gpu, clipped());
            assert!(run.weights() == contents(gpu, run.optimiser.master().unwrap()));
            run.train(0..5);
            let master = contents(gpu, run.optimiser.master().unwrap());
            assert!(largest_gap(&master, expected) < 1e-6);
            let nearest = master.into_iter().map(|weight| W::from_f32(weight).into());
            assert!(run.weights() == Vec::from_iter(nearest));
        }
        check::<f16, f16>(gpu, &expected);
        check::<bf16, f32>(gpu, &expected);
    }
}

#[test]
fn a_run_in_bf16_strays_from_the_f32_run_by_rounding_and_has_no_bias() {
    let expected = Run::<f32, f32>::new(bare(), clipped()).train(0..5).weights();
    let in_bf16 = |gpu, seed| {
        Run::<bf16, bf16>::new(gpu, clipped().moments::<bf16>().seed(seed)).train(0..5).weights()
    };
    let found = in_bf16(bare(), 0);
    // Each of five roundings is less than 2^-7.
    assert!(largest_gap(&found, &expected) < 5.0 / 128.0);
    let growth = found.iter().zip(&expected).map(|(found, expected)| found.abs() - expected.abs());
    assert!(mean(growth).abs() < 1e-4);

    assert!(in_bf16(cramped(), 0) == found, "the pieces of a dispatch changed the rounding");
    assert!(in_bf16(bare(), 1) != found);
    assert!(in_bf16(bare(), 1 << 32) != found);
}

#[test]
fn updates_below_half_a_unit_in_the_last_place_add_up() {
    // Between 1 and 2, a unit is 2^-7. Each step moves a weight by `lr`, a fortieth of that.
    let settings = Settings::new().lr(2e-4).weight_decay(0.0);
    let mut run = Run::<bf16, bf16>::new(bare(), AdamW::builder(settings).moments::<bf16>());
    set(bare(), &mut run.weights, |_, _| 1.5);
    assert_eq!(bf16::from_f32(1.5 - 2e-4), bf16::from_f32(1.5));
    run.repeat(200, |_, _| 1.0);
    let moved = 1.5 - mean(run.weights().into_iter());
    assert!((moved / (200.0 * 2e-4) - 1.0).abs() < 0.02, "they moved by {moved}");
}

#[test]
fn a_second_moment_in_bf16_still_decays_at_a_beta2_of_0_999() {
    let mut run = Run::<bf16, bf16>::new(bare(), AdamW::builder(Settings::new()).moments::<bf16>());
    run.repeat(1, |_, _| 1.0);
    let start = run.bf16_state("state.long.exp_avg_sq");
    // Rounded to the nearest, none of them would ever change.
    assert!(start.iter().all(|&v| f32::from(bf16::from_f32(0.999 * v)) == v));
    run.repeat(300, |_, _| 0.0);
    let ratio = mean(run.bf16_state("state.long.exp_avg_sq").into_iter()) / mean(start.into_iter());
    assert!((ratio / 0.999f64.powi(300) - 1.0).abs() < 0.002, "they fell to {ratio}");
}

#[test]
fn an_overflow_in_f16_skips_the_step_and_lowers_the_scale() {
    let builder = clipped().moments::<bf16>().loss_scaling(LossScaling::new());
    let mut run = Run::<f16, f16>::with_master(bare(), builder);
    let before = run.train(0..1).weights();
    let report =
        run.repeat(2, |tensor, index| if (tensor, index) == (2, 16_000) { 1e5 } else { 1.0 });
    assert_eq!((report.skipped, report.loss_scale), (true, 32_768.0));
    assert_eq!(run.optimiser.culprit(&report), Some("long"));
    assert!(run.weights() == before);
}

#[test]
fn rounding_makes_no_infinity_and_hides_no_nan() {
    let settings = Settings::new().weight_decay(0.0);
    let mut run = Run::<bf16, bf16>::new(bare(), AdamW::builder(settings).moments::<bf16>());
    set(bare(), &mut run.weights, |_, index| if index == 0 { f32::NAN } else { bf16::MAX.into() });
    assert!(!run.repeat(3, |_, _| -1.8e19).skipped);
    let weights = widened(bare(), run.weights.read("long").unwrap());
    assert!(weights[0].is_nan());
    assert!(weights[1..].iter().all(|&weight| weight == f32::from(bf16::MAX)));
    set(bare(), &mut run.weights, value);
    assert!(run.bf16_state("state.long.exp_avg_sq").iter().all(|v| v.is_finite()));
    assert!(run.repeat(1, |_, _| 2e19).skipped);
}

#[test]
fn what_needs_an_arena_is_refused_for_separate_buffers() {
    let build = |builder: AdamWBuilder| builder.build_separate(bare(), SHAPES);
    assert_refused!(
        build(clipped().moments::<bf16>()),
        Error::NotBuiltFor { .. },
        "16-bit",
        "an arena"
    );
    assert_refused!(
        build(clipped().average(0.9)),
        Error::NotBuiltFor { .. },
        "average",
        "an arena"
    );
}
