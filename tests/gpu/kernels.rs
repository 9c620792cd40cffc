//! The built-in kernels against the reference.

use checks::{assert_close, kernels as check, noise};
use fastrand::Rng;
use pollster::block_on;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wgpu_barrier::{Buffer, Context};
use wgpu_barrier_kernels::{Columns, Error, GradNorm, Norm, NormReport, accumulate};

use crate::support::*;

fn lens() -> impl Strategy<Value = Vec<usize>> {
    let edges = prop::sample::select(vec![0, 1, 3, 4, 255, 257, 1024, 4096, 16385]);
    vec(prop_oneof![edges, 0..3000usize, 0..60_000usize], 0..10)
}

fn context(is_cramped: bool) -> &'static Context {
    if is_cramped { cramped() } else { gpu() }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..Default::default()
    })]

    #[test]
    fn any_columns_are_sliced_and_joined(
        (rows, most) in prop_oneof![(0..400usize, Just(25)), (0..3usize, Just(5000))],
        parts in prop::array::uniform3(0.0..1.0f64),
        unit in prop_oneof![Just(1), Just(4)],
        is_cramped: bool,
    ) {
        let [offset, width, rest] = parts.map(|part| (part * f64::from(most)) as usize * unit);
        let columns = Columns { rows, stride: offset + width + rest, offset, width };
        block_on(check::columns(context(is_cramped), columns));
    }

    #[test]
    fn the_norm_of_any_tensors_at_any_scale_matches(
        lens in lens(),
        exponent in -33..33,
        seed: u64,
        by_peak: bool,
        is_cramped: bool,
    ) {
        let mut rng = Rng::with_seed(seed);
        let mut tensor = |&len| {
            let scale = 10f32.powi(exponent + rng.i32(-2..=2));
            noise(&mut rng, len, scale)
        };
        let kind = if by_peak { Norm::Infinity } else { Norm::Two };
        let tensors = Vec::from_iter(lens.iter().map(&mut tensor));
        block_on(check::norm_and_clip(context(is_cramped), kind, &tensors));
    }

    #[test]
    fn steps_over_any_tensors_match(lens in lens(), seed: u64, amsgrad: bool, is_cramped: bool) {
        block_on(check::adamw(context(is_cramped), &lens, amsgrad, 3, seed));
    }

    #[test]
    fn any_length_accumulates(len in prop_oneof![0..5usize, 0..100_000usize], is_cramped: bool) {
        block_on(check::accumulation(context(is_cramped), len));
    }
}

#[test]
fn large_tensors_pass_the_default_grid_and_binding_limits() {
    let len = (32 << 20) + 1025;
    block_on(check::columns(gpu(), Columns { rows: len / 5, stride: 5, offset: 1, width: 3 }));
    block_on(check::accumulation(gpu(), len));
    block_on(check::norm_and_clip(gpu(), Norm::Two, &[noise(&mut Rng::with_seed(1), len, 1.0)]));
    // Enough tiles for a coarse index, with tensors that share its entries.
    block_on(check::adamw(gpu(), &[5, 1, 0, 1025, (16 << 20) + 1, 3, 7], false, 2, 1));
}

fn measure(tensors: &[Vec<f32>]) -> NormReport {
    let buffers: Vec<_> = tensors.iter().map(|values| gpu().buffer_from(values).unwrap()).collect();
    let mut norm = GradNorm::new(gpu(), Norm::Two).unwrap();
    let mut encoder = gpu().encoder();
    norm.measure(&mut encoder, buffers.iter().map(Buffer::read)).unwrap();
    let report = norm.report(&mut encoder).unwrap();
    encoder.submit().unwrap();
    report.wait().unwrap()
}

#[test]
fn the_norm_is_the_same_to_the_bit_on_every_run_and_in_any_order() {
    let mut rng = Rng::with_seed(2);
    let mut tensors: Vec<_> = (1..20).map(|n| noise(&mut rng, n * 30_001, n as f32)).collect();
    let first = measure(&tensors);
    for _ in 0..10 {
        rng.shuffle(&mut tensors);
        assert_eq!(measure(&tensors), first);
    }
}

#[test]
fn the_norm_is_right_where_its_squares_are_not_floats() {
    let subnormal = f32::from_bits(0x0040_1234);
    for (value, len) in
        [(1e20, 1000), (1e-25, 1000), (1e38, 9), (subnormal, 10_000), (0.1, 1 << 20), (0.0, 10)]
    {
        let expected = f64::from(value) * (len as f64).sqrt();
        assert_close("norm", &[measure(&[vec![value; len]]).norm], &[expected], 1e-6);
    }
    let beyond = measure(&[vec![f32::MAX; 4]]);
    assert_eq!(beyond.norm, f32::INFINITY);
    assert!(beyond.finite);
}

#[test]
fn a_value_that_is_not_finite_is_reported_and_nothing_is_clipped() -> Test {
    let mut norm = GradNorm::new(gpu(), Norm::Two)?;
    for bad in [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        let mut gradient = gpu().buffer_from(&[5.0, bad, 5.0])?;
        let mut encoder = gpu().encoder();
        norm.clip(&mut encoder, [gradient.write()], 1.0)?;
        let report = norm.report(&mut encoder)?;
        norm.measure(&mut encoder, [gradient.read().slice(..1)?])?;
        encoder.submit()?;
        let report = report.wait()?;
        assert!(!report.finite);
        assert_eq!(report.norm.is_nan(), bad.is_nan());
        assert_eq!(fetch(gpu(), gradient.read())[0], 5.0);
        assert_close("the next norm", &[fetch(gpu(), norm.value())], &[5.0], 1e-6);
    }
    Ok(())
}

#[test]
fn wrong_shapes_and_settings_are_refused_by_name() -> Test {
    let matrix = gpu().labelled("qkv").zeros::<f32>(12)?;
    let mut part = gpu().labelled("q").zeros(4)?;
    let mut encoder = gpu().encoder();
    let mut slice = |rows, stride, offset, width| {
        Columns { rows, stride, offset, width }.slice(&mut encoder, matrix.read(), part.write())
    };
    assert_refused!(slice(2, 6, 5, 2), Error::TooLarge { value: 7, limit: 6, .. }, "stride");
    assert_refused!(slice(2, 6, usize::MAX, 2), Error::TooLarge { .. });
    assert_refused!(slice(2, 5, 0, 2), Error::WrongLength { expected: 10, found: 12, .. }, "qkv");
    assert_refused!(slice(2, 6, 0, 3), Error::WrongLength { expected: 6, found: 4, .. }, "`q`");
    assert_refused!(slice(usize::MAX, 6, 0, 2), Error::WrongLength { .. });
    assert_refused!(
        accumulate(&mut encoder, 1.0, matrix.read(), part.write()),
        Error::WrongLength { .. }
    );
    let refused = GradNorm::new(gpu(), Norm::Two)?.clip(&mut encoder, [part.write()], f64::NAN);
    assert_refused!(refused, Error::BadSetting { .. }, "max_norm");
    Ok(())
}
