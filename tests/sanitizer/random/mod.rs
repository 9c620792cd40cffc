//! Seeded random shaders. `SEEDS=500` runs the first 500, and `SEEDS=17..18` runs one.

mod arrays;
mod declarations;
mod writer;

use std::ops::Range;

use fastrand::Rng;

use crate::compare::{Agreement, gpu, same_faults, same_outputs};
use crate::device::Loaded;
use crate::model::{Call, Model, Program, Verdict};
use crate::proofs::Prover;

const DEFAULT_SEEDS: u64 = 100;
/// Compiling takes most of the time, so each shader is run with several grids and inputs.
const CALLS_A_SHADER: usize = 4;

/// A shader, and what the model says of some calls to it.
struct Case {
    seed: u64,
    program: Program,
    runs: Vec<(Call, Verdict)>,
}

impl Case {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let program = Program::new(writer::shader(&mut rng));
        let model = Model::new(&program);
        let lanes = model.workgroup_size().iter().product();
        let calls = (0..CALLS_A_SHADER).map(|_| declarations::call(&mut rng, lanes));
        let runs = calls.map(|call| {
            let verdict = model.run(&call).unwrap();
            (call, verdict)
        });
        Self { seed, runs: runs.collect(), program }
    }

    #[track_caller]
    fn assert(&self, call: &Call, agreement: Agreement) {
        let Err(problem) = agreement else { return };
        for (number, line) in (1..).zip(self.program.text.lines()) {
            println!("{number:3} {line}");
        }
        let params = &call.buffers["params"];
        panic!("seed {}, grid {:?}, params {params:?}: {problem}", self.seed, call.workgroups);
    }
}

/// The seeds that an environment variable names, as a count or as a range.
pub(crate) fn seeds(variable: &str, default: u64) -> Range<u64> {
    let Ok(seeds) = std::env::var(variable) else { return 0..default };
    let (start, end) = seeds.split_once("..").unwrap_or(("0", &seeds));
    start.parse().unwrap()..end.parse().unwrap()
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
        let prover = Prover::new(&case.program);
        let kernel = Loaded::new(&case.program);
        for (call, verdict) in &case.runs {
            case.assert(call, prover.claims(call).hold_in(Ok(verdict), false));
            let run = kernel.run(&gpu, call);
            case.assert(call, same_faults(&run, verdict));
            if verdict.is_clean() {
                case.assert(call, same_outputs(&run, verdict, is_equal));
            }
            clean += usize::from(verdict.is_clean());
            racy += usize::from(!verdict.races.is_empty());
            straying += usize::from(!verdict.strays.is_empty());
        }
    }
    println!("seeds {seeds:?}: {clean} clean runs, {racy} that race, {straying} that stray");
}

#[test]
fn the_model_computes_what_the_device_does() {
    let gpu = gpu(false);
    for case in (0..DEFAULT_SEEDS / 4).map(Case::new) {
        let kernel = Loaded::new(&case.program);
        for (call, verdict) in case.runs.iter().filter(|(_, verdict)| verdict.is_clean()) {
            case.assert(call, same_outputs(&kernel.run(&gpu, call), verdict, is_equal));
        }
    }
}

#[test]
fn the_default_seeds_give_each_verdict_often() {
    let runs: Vec<_> = (0..DEFAULT_SEEDS).flat_map(|seed| Case::new(seed).runs).collect();
    let percent = |races: bool, strays: bool| {
        let matching = runs.iter().filter(|(_, verdict)| {
            verdict.races.is_empty() != races && verdict.strays.is_empty() != strays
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
