//! Picking tokens.

use checks::layers::sampling::{counts, filters};
use wgpu_barrier::Variable;
use wgpu_barrier_kernels::Error;
use wgpu_barrier_kernels::layers::{Sampling, sample};

use super::*;

#[test]
fn top_k_and_top_p_keep_just_the_likeliest() -> Test {
    Ok(block_on(filters(gpu()))?)
}

#[test]
fn each_token_is_drawn_as_often_as_its_probability_says() -> Test {
    const DRAWS: usize = 1500;
    let logits = [1.0, -0.5, 0.25, 0.5, -2.0, 0.0];
    for (sampling, least) in
        [(Sampling::temperature(0.7), -2.0), (Sampling::temperature(0.7).top_k(4), 0.0)]
    {
        let terms =
            logits.map(|logit| if logit >= least { f64::exp(f64::from(logit) / 0.7) } else { 0.0 });
        let counts = block_on(counts(gpu(), sampling.seed(3), &logits, DRAWS))?;
        for (count, term) in counts.iter().zip(terms) {
            let expected = DRAWS as f64 * term / terms.iter().sum::<f64>();
            assert!(
                (*count as f64 - expected).abs() <= 4.0 * expected.sqrt(),
                "{counts:?} by {sampling:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_large_vocabulary_is_cut_between_close_neighbours() -> Test {
    // Each is a ten-thousandth of a nat from the next, and they lie in no order.
    const VOCABULARY: usize = 50_021;
    let rank_of = |token: usize| token * 7919 % VOCABULARY;
    let logits = Vec::from_iter((0..VOCABULARY).map(|token| 3.0 - 1e-4 * rank_of(token) as f32));
    let total: f64 = logits.iter().map(|&logit| f64::from(logit - 3.0).exp()).sum();
    let plain = Sampling::temperature(1.0);
    for (sampling, kept) in
        [(Sampling::greedy(), 1), (plain.top_k(3), 3), (plain.top_p((1.5 / total) as f32), 2)]
    {
        let counts = block_on(counts(gpu(), sampling, &logits, 24))?;
        let mut ranks =
            Vec::from_iter((0..VOCABULARY).filter(|&token| counts[token] > 0).map(rank_of));
        ranks.sort_unstable();
        assert_eq!(ranks, Vec::from_iter(0..kept), "{sampling:?}");
    }
    Ok(())
}

#[test]
fn of_equals_greedy_takes_the_first_and_top_k_keeps_all() -> Test {
    let logits = [0.0, 2.0, 1.0, 2.0];
    assert_eq!(block_on(counts(gpu(), Sampling::greedy(), &logits, 2))?, [0, 2, 0, 0]);
    let counts = block_on(counts(gpu(), Sampling::temperature(1.0).top_k(1), &logits, 30))?;
    assert_eq!(Vec::from_iter(counts.iter().map(|&count| count > 0)), [false, true, false, true]);
    Ok(())
}

#[test]
fn a_draw_is_fixed_by_its_seed_and_its_step() -> Test {
    let logits = gpu().zeros(1000)?;
    let mut token = gpu().zeros(1)?;
    let step = Variable::new(0);
    let mut draws = |seed| -> Result<Vec<u32>> {
        let mut recorder = gpu().encoder();
        sample(
            &mut recorder,
            Sampling::temperature(1.0).seed(seed),
            logits.read(),
            &step,
            token.write(),
        )?;
        let plan = recorder.into_plan()?;
        let draw = |number| {
            step.set(number);
            let mut encoder = gpu().encoder();
            encoder.replay(&plan)?;
            encoder.submit()?;
            Ok(fetch(gpu(), token.read())[0])
        };
        [0, 1, 0].into_iter().map(draw).collect()
    };
    let first = draws(1)?;
    assert!(first[0] == first[2] && first[0] != first[1], "{first:?}");
    assert_eq!(draws(1)?, first);
    assert_ne!(draws(2)?, first);
    Ok(())
}

#[test]
fn logits_that_leave_no_right_token_are_a_fault_and_bad_settings_are_refused() -> Test {
    let gpu = &own_gpu();
    let pick = |sampling, logits: &[f32], rows| -> Result<Vec<u32>> {
        let mut tokens = gpu.zeros(rows)?;
        let mut encoder = gpu.encoder();
        sample(&mut encoder, sampling, gpu.buffer_from(logits)?.read(), 0, tokens.write())?;
        encoder.submit()?;
        Ok(gpu.read(tokens.read()).wait()?)
    };
    let plain = Sampling::temperature(1.0);
    for sampling in [Sampling::greedy(), plain.top_k(2)] {
        assert_refused!(
            pick(sampling, &[0.0, f32::NAN, f32::INFINITY], 1),
            Error::Gpu(_),
            "2 of the logits are NaN or infinite"
        );
        assert_refused!(
            pick(sampling, &[f32::NEG_INFINITY; 3], 1),
            Error::Gpu(_),
            "every logit is minus infinity"
        );
    }
    assert_refused!(pick(plain, &[0.0; 3], 2), Error::WrongLength { .. }, "`logits`");
    assert_refused!(pick(plain.top_k(0), &[0.0], 1), Error::BadLayer { .. }, "`top_k` is 0");
    assert_refused!(pick(plain.top_p(0.0), &[0.0], 1), Error::BadSetting { .. }, "`top_p` is 0.0");
    assert_refused!(
        pick(Sampling::temperature(f32::NAN), &[0.0], 1),
        Error::BadSetting { .. },
        "`temperature`"
    );
    assert_eq!(pick(plain, &[], 0)?, [0; 0]);
    Ok(())
}
