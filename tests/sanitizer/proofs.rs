//! Whatever is proved, in a call that meets its conditions, must be true in the model.
//!
//! `SHADERS=25000` runs a million calls, and `SHADERS=17..18` those of one shader.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::compare::{gpu, same_faults};
use crate::device::Loaded;
use crate::seeds::{failing_seeds, seeds};
use oracle::case::Case;
use oracle::claims::Claims;
use oracle::generator::{Mix, Options};
use oracle::model::Call;

const DEFAULT_SHADERS: u64 = 400;
const CALLS_A_SHADER: usize = 40;
/// A loop to a huge bound would take most of the time and show nothing, so it is soon given up.
const FEW_TURNS: u32 = 400;
const MIXES: &[Mix] = &[
    Mix::CARELESS,
    Mix::CARELESS,
    Mix::CARELESS,
    Mix::CARELESS,
    Mix::CARELESS,
    Mix::IDIOM,
    Mix::IDIOM,
    Mix::IDIOM,
    Mix::IDIOM,
    Mix::IDIOM,
    Mix::IDIOM,
    Mix::IDIOMS,
    Mix::ALL,
];

/// How many calls the model has run with each claim, and how many it gave up.
#[derive(Debug, Default)]
struct Tally {
    no_race: AtomicUsize,
    in_bounds: AtomicUsize,
    ends: AtomicUsize,
    fills: AtomicUsize,
    unfinished: AtomicUsize,
}

fn hold_to_model(mut case: Case, tally: &Tally) {
    let has_short_loops = case.shader.has_short_loops;
    for number in 0..CALLS_A_SHADER {
        let (call, claims) = case.call(number);
        let claims = Claims { ends: claims.ends && has_short_loops, ..claims };
        if claims == Claims::default() {
            continue;
        }
        let most_turns = if claims.ends { call.most_turns } else { FEW_TURNS };
        let call = Call { most_turns, ..call };
        let run = case.model.run(&call);
        if let Err(problem) = claims.hold_in(run.as_ref(), has_short_loops) {
            case.shader.fail(&call, &problem);
        }
        tally.unfinished.fetch_add(run.is_err().into(), Relaxed);
        tally.no_race.fetch_add((claims.no_race && run.is_ok()).into(), Relaxed);
        tally.in_bounds.fetch_add((claims.in_bounds && run.is_ok()).into(), Relaxed);
        tally.fills.fetch_add((claims.fills && run.is_ok()).into(), Relaxed);
        tally.ends.fetch_add((claims.ends && run.is_ok()).into(), Relaxed);
    }
}

#[test]
#[ignore = "long; scripts/test-long runs it"]
fn what_is_proved_and_accepted_is_clean_in_the_model() {
    let seeds = seeds("SHADERS", DEFAULT_SHADERS);
    let options = Options { mixes: MIXES, is_for_device: false };
    let tally = Tally::default();
    let failures =
        failing_seeds(seeds.clone(), |seed| hold_to_model(Case::new(seed, options), &tally));
    assert!(failures.is_empty(), "the seeds {failures:?} fail");

    let calls = seeds.clone().count() * CALLS_A_SHADER;
    println!("shaders {seeds:?}, {calls} calls: {tally:?}");
    // A prover that proves nothing would pass too.
    let counts = [tally.no_race, tally.in_bounds, tally.ends].map(AtomicUsize::into_inner);
    assert!(seeds.count() < 100 || counts.iter().all(|&count| count > calls / 20));
}

#[test]
#[ignore = "long; scripts/test-long runs it"]
fn what_is_proved_and_accepted_is_clean_under_the_sanitizer() {
    let gpu = gpu(true);
    let mut runs = 0;
    for seed in 0..DEFAULT_SHADERS / 4 {
        let mut case = Case::new(seed, Options { mixes: MIXES, is_for_device: true });
        let kernel = Loaded::new(&case.shader.program);
        for number in 0..CALLS_A_SHADER / 4 {
            let (call, claims) = case.call(number);
            // Only what is seen to end may go to a device.
            if let Claims { no_race: true, in_bounds: true, ends: true, .. } = claims
                && let Ok(verdict) = case.model.run(&call)
            {
                assert!(verdict.is_clean());
                if let Err(problem) = same_faults(&kernel.run(&gpu, &call), &verdict) {
                    case.shader.fail(&call, &problem);
                }
                runs += 1;
            }
        }
    }
    assert!(runs > 50, "only {runs} calls were proved and accepted");
}
