//! Holds the sanitizer to the model on random shaders: with nothing proved, and as it is by default.
//!
//! `SEEDS=500` runs the first 500, and `SEEDS=17..18` runs one.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::compare::{gpu, same_coverage, same_faults, same_outputs};
use crate::device::Loaded;
use crate::seeds::{failing_seeds, seeds};
use oracle::Agreement;
use oracle::claims::Prover;
use oracle::generator::{Family, Generated, Mix, Options, generate};
use oracle::model::{Call, Model, Verdict};

const OPTIONS: Options = Options {
    mixes: &[
        Mix::PLANNED,
        Mix::PLANNED,
        Mix::PLANNED,
        Mix::PLANNED,
        Mix::PLANNED,
        Mix::PLANNED,
        Mix::PLANNED,
        Mix::PLANNED,
        Mix::IDIOM,
        Mix::ALL,
    ],
    is_for_device: true,
};
const DEFAULT_SEEDS: u64 = 100;
/// Compiling takes most of the time, so each shader is run with several grids and inputs.
const CALLS_A_SHADER: usize = 4;

/// A shader, and what the model says of some calls to it.
struct Case {
    shader: Generated,
    runs: Vec<(Call, Verdict)>,
}

impl Case {
    fn new(seed: u64) -> Self {
        let mut shader = generate(seed, OPTIONS);
        let model = Model::new(&shader.program);
        let calls = (0..CALLS_A_SHADER).map(|_| shader.call(model.workgroup_size()));
        // Only what is seen to end may go to a device.
        let runs = calls.filter_map(|call| model.run(&call).ok().map(|verdict| (call, verdict)));
        let runs = Vec::from_iter(runs);
        assert!(runs.len() == CALLS_A_SHADER || shader.families != [Family::Planned]);
        Self { shader, runs }
    }

    #[track_caller]
    fn assert(&self, call: &Call, agreement: Agreement) {
        if let Err(problem) = agreement {
            self.shader.fail(call, &problem);
        }
    }
}

fn is_equal(found: u32, expected: u32) -> bool {
    found == expected
}

#[test]
#[ignore = "long; scripts/test-long runs it"]
fn the_sanitizer_and_the_model_agree() {
    let gpu = gpu(true);
    let mut clean = 0;
    let mut racy = 0;
    let mut straying = 0;
    let seeds = seeds("SEEDS", DEFAULT_SEEDS);
    for case in seeds.clone().map(Case::new) {
        let prover = Prover::new(&case.shader.program);
        let kernel = Loaded::new(&case.shader.program);
        for (call, verdict) in &case.runs {
            case.assert(call, prover.claims(call).hold_in(Ok(verdict), false));
            let run = kernel.run(&gpu, call);
            case.assert(call, same_faults(&run, verdict));
            // The other families may wrap or divide by zero, and a run with such a finding has no outputs.
            let must_succeed = case.shader.families == [Family::Planned];
            if verdict.is_clean() && (must_succeed || run.is_ok()) {
                case.assert(call, same_outputs(&run, verdict, is_equal));
            }
            clean += usize::from(verdict.is_clean());
            racy += usize::from(!verdict.races.is_empty());
            straying += usize::from(!verdict.strays.is_empty());
        }
    }
    println!("seeds {seeds:?}: {clean} clean runs, {racy} that race, {straying} that stray");
}

/// What comes of each call, and then of two with its shape and other data.
#[test]
#[ignore = "long; scripts/test-long runs it"]
fn the_default_checks_and_the_model_agree() {
    const MIXES: &[Mix] =
        &[Mix::PLANNED, Mix::PLANNED, Mix::CARELESS, Mix::IDIOM, Mix::IDIOM, Mix::ALL];
    let seeds = seeds("SEEDS", DEFAULT_SEEDS);
    let tally = Mutex::new(BTreeMap::<_, usize>::new());
    let check = |seed: u64| {
        let gpu = gpu(false);
        let mut shader = generate(seed, Options { mixes: MIXES, ..OPTIONS });
        let model = Model::new(&shader.program);
        let outputs = if seed.is_multiple_of(4) { &["o"][..] } else { &[] };
        let kernel = Loaded::analysed(&shader.program, outputs);
        for _ in 0..CALLS_A_SHADER {
            let mut call = shader.call(model.workgroup_size());
            let mut was_faulty = None;
            for _ in 0..3 {
                // Only what is seen to end may go to a device.
                let Ok(verdict) = model.run(&call) else { break };
                let run = kernel.run(&gpu, &call);
                let coverage =
                    outputs.iter().try_for_each(|output| same_coverage(&run, &verdict, output));
                let mut agreement = same_faults(&run, &verdict).and(coverage);
                if run.is_ok()
                    && verdict.races == verdict.harmful_races
                    && verdict.lost_updates.is_empty()
                {
                    agreement = agreement.and(same_outputs(&run, &verdict, is_equal));
                }
                agreement.unwrap_or_else(|problem| shader.fail(&call, &problem));
                let kind = match (was_faulty.replace(run.is_err()), run.is_err()) {
                    (Some(false), true) => "faulty after a clean run of its shape",
                    (_, true) => "faulty otherwise",
                    (_, false) if verdict.is_clean() => "clean",
                    (_, false) => "harmless",
                };
                *tally.lock().unwrap().entry(kind).or_default() += 1;
                shader.change_data(&mut call, model.workgroup_size());
            }
        }
    };
    let failures = failing_seeds(seeds.clone(), check);
    let tally = tally.into_inner().unwrap();
    println!("seeds {seeds:?}: {tally:?}");
    assert!(failures.is_empty(), "the seeds {failures:?} fail");
    assert!(seeds.count() < 100 || tally.len() == 4);
}

#[test]
fn the_model_computes_what_the_device_does() {
    let gpu = gpu(false);
    for case in (0..DEFAULT_SEEDS / 4).map(Case::new) {
        let kernel = Loaded::new(&case.shader.program);
        for (call, verdict) in case.runs.iter().filter(|(_, verdict)| verdict.is_clean()) {
            case.assert(call, same_outputs(&kernel.run(&gpu, call), verdict, is_equal));
        }
    }
}

#[test]
fn the_default_seeds_give_each_verdict_often() {
    let runs: Vec<_> = (0..DEFAULT_SEEDS).flat_map(|seed| Case::new(seed).runs).collect();
    assert!(runs.iter().all(|(_, verdict)| verdict.lost_updates.is_empty()));
    let percent = |races: bool, strays: bool| {
        let matching = runs.iter().filter(|(_, verdict)| {
            verdict.harmful_races.is_empty() != races && verdict.used_strays.is_empty() != strays
        });
        100 * matching.count() / runs.len()
    };
    let clean = percent(false, false);
    let only_races = percent(true, false);
    let only_strays = percent(false, true);
    let shares = format!("{clean}% are clean, {only_races}% only race, {only_strays}% only stray");
    println!("{shares}");
    assert!((40..=60).contains(&clean) && only_races >= 15 && only_strays >= 15, "{shares}");
}
