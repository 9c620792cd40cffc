//! What an optimiser has beside its arithmetic: groups by a predicate, the average and the culprit.

use wgpu_barrier_kernels::{AdamW, Arena, Error, Settings};

use crate::optimiser::Run;
use crate::support::*;

#[test]
fn a_name_comes_before_a_predicate_and_an_earlier_predicate_before_a_later() {
    let rate = |lr| Settings::new().lr(lr).weight_decay(0.0);
    let moves = |builder| {
        let mut run = Run::new(builder);
        run.step(|_, _| 1.0);
        let weights = fetch_all(gpu(), &run.weights);
        [1.0 - weights[0][0], 2.0 - weights[1][0]].map(|distance| (100.0 * distance).round())
    };
    let vectors = || {
        AdamW::builder(rate(0.01))
            .group_where("vectors", rate(0.02), |tensor| tensor.shape().len() == 1)
    };
    assert_eq!(moves(vectors()), [1.0, 2.0]);
    assert_eq!(moves(vectors().frozen_where(|_| true)), [0.0, 2.0]);
    assert_eq!(moves(vectors().group("named", rate(0.03), ["b"])), [1.0, 3.0]);
}

#[test]
fn the_average_starts_as_a_copy_and_ignores_skipped_steps() {
    let mut run = Run::new(AdamW::builder(Settings::new().lr(0.5)).frozen(["b"]).average(0.75));
    let mut expected: Option<Vec<f32>> = None;
    for gradient in [f32::NAN, 1.0, -3.0, f32::INFINITY, 2.0] {
        if !run.step(|_, _| gradient).skipped {
            let weights = fetch_all(gpu(), &run.weights).concat();
            let pairs = expected.as_ref().unwrap_or(&weights).iter().zip(&weights);
            expected =
                Some(pairs.map(|(average, weight)| average + 0.25 * (weight - average)).collect());
        }
        let average = fetch_all(gpu(), run.optimiser.average().unwrap()).concat();
        assert_eq!(average, expected.clone().unwrap_or(vec![0.0; 11]));
    }

    assert!(Run::new(AdamW::builder(Settings::new())).optimiser.average().is_none());
    let refused = AdamW::builder(Settings::new()).average(1.5).build(&run.weights);
    assert_refused!(refused, Error::BadSetting { .. }, "decay", "1.5", "from 0 to 1");
}

#[test]
fn the_tensor_that_made_a_step_skip_is_named() -> Test {
    let shapes = [("frozen", [5]), ("first", [40_000]), ("second", [3]), ("third", [2000])];
    let cases = [
        ([f32::NAN, 0.0, 0.0, 0.0], None),
        ([f32::NAN, 0.0, 1e30, f32::NAN], Some("third")),
        ([0.0, 0.0, f32::INFINITY, f32::NAN], Some("second")),
        ([0.0, 1e30, 1e25, 1e20], Some("first")),
        ([0.0, 1e18, 0.0, 0.0], None),
    ];
    let gpu = cramped();
    let builder = || AdamW::builder(Settings::new()).frozen(["frozen"]);
    let mut weights = Arena::<f32>::zeros(gpu, shapes)?;
    let mut gradients = weights.zeros_like()?;
    let mut flat = builder().build(&weights)?;
    let mut separate = builder().build_separate(gpu, shapes)?;
    for (last_gradients, expected) in cases {
        let mut encoder = gpu.encoder();
        fill(&mut encoder, &mut gradients, |tensor, index| {
            if [index + 1] == shapes[tensor].1 { last_gradients[tensor] } else { 1.0 }
        });
        flat.step(&mut encoder, &mut weights, &gradients)?;
        separate.step(&mut encoder, &mut weights, &gradients)?;
        let reports = flat.report(&mut encoder)?.zip(separate.report(&mut encoder)?);
        let sum = flat.sum_of_squares(&mut encoder, &gradients)?;
        encoder.submit()?;
        let (of_flat, of_separate) = reports.wait()?;
        assert_eq!(flat.culprit(&of_flat), expected);
        assert_eq!(separate.culprit(&of_separate), expected);

        let mut encoder = gpu.encoder();
        flat.step_sharded(&mut encoder, &mut weights, &gradients, sum.wait()?)?;
        let sharded = flat.report(&mut encoder)?;
        encoder.submit()?;
        assert_eq!(flat.culprit(&sharded.wait()?), expected);
    }
    Ok(())
}
