//! Puts one mistake at a time into each of our own kernels.
//!
//! The model says which mutants really race or stray in the call at hand, and the sanitizer must
//! catch each of those, both with nothing proved and as it is by default. With `HARMLESS=1` it must
//! also be silent on each of the others. That is not the default because it is slow, and because a
//! few are harmless only in some schedules.
//!
//! Nor may the prover accept any of those.
//!
//! The counts are asserted so that the mutations cannot quietly stop applying. They change when a
//! kernel gains or loses a barrier, a guard or a store.

mod edits;
mod language;
mod layers;
mod parallel;
mod subjects;

use std::collections::BTreeMap;

use crate::compare::{gpu, same_faults, same_outputs};
use crate::device::Loaded;
use edits::Mistake::{self, HalvedIndex, NoBarrier, NoGuard, PlainAtomic};
use oracle::claims::Prover;
use oracle::model::{Model, Program};
use subjects::Subject;

/// What became of the mutants with one kind of mistake.
#[derive(Debug, Default)]
struct Tally {
    caught: usize,
    harmless: usize,
    /// These did not end in the model, so the device never gets them.
    stuck: usize,
}

/// Floats may differ in their last digits. Any other word, taken as a float, is too small to.
fn is_close(found: u32, expected: u32) -> bool {
    let [found_float, expected_float] = [found, expected].map(f32::from_bits);
    let tolerance = 1e-4 * expected_float.abs().max(0.1);
    found == expected
        || (expected_float.is_normal() && (found_float - expected_float).abs() < tolerance)
}

/// The lines of `mutant` that are not those of `original`.
fn changes<'a>(original: &str, mutant: &'a str) -> Vec<(usize, &'a str)> {
    let lines = (1..).zip(mutant.lines()).zip(original.lines());
    lines.filter(|((_, new), old)| new != old).map(|(new, _)| new).collect()
}

/// Checks the mutants, and gives the number caught for each kind of mistake.
fn check(subjects: Vec<Subject>) -> BTreeMap<Mistake, usize> {
    let [gpu, plain] = [true, false].map(gpu);
    let runs_harmless = std::env::var_os("HARMLESS").is_some();
    let mut tallies = BTreeMap::<_, Tally>::new();
    let mut problems = Vec::new();
    for Subject { name, program: original, call } in subjects {
        let model = Model::new(&original);
        for mutant in edits::mutants(&original.text) {
            let program = Program { text: mutant.text, ..original.clone() };
            let changes = changes(&original.text, &program.text);
            if !changes.iter().any(|&(line, _)| model.has_code_on(line as u32)) {
                continue;
            }
            let tally = tallies.entry(mutant.mistake).or_default();
            let model = Model::new(&program);
            let run = model.run(&call);
            let refuted = Prover::new(&program).claims(&call).hold_in(run.as_ref(), false).err();
            problems.extend(refuted.map(|problem| format!("{name}, with {changes:?}: {problem}")));
            let Ok(verdict) = run else {
                tally.stuck += 1;
                continue;
            };
            tally.harmless += usize::from(verdict.is_clean());
            if verdict.is_clean() && !runs_harmless {
                continue;
            }
            let unproved = same_faults(&Loaded::new(&program).run(&gpu, &call), &verdict);
            let analysed = Loaded::analysed(&program, &[]);
            let by_default = || same_faults(&analysed.run(&plain, &call), &verdict);
            match unproved.and_then(|()| by_default()).and_then(|()| by_default()) {
                Ok(()) => tally.caught += usize::from(!verdict.is_clean()),
                Err(problem) => problems.push(format!("{name}, with {changes:?}: {problem}")),
            }
        }
    }
    for (mistake, tally) in &tallies {
        println!("{mistake:?}: {tally:?}");
    }
    assert!(problems.is_empty(), "{}", problems.join("\n\n"));
    tallies.into_iter().map(|(mistake, tally)| (mistake, tally.caught)).collect()
}

/// CI runs this one, so that a call cannot fall behind its kernel unnoticed.
#[test]
#[ignore = "long; scripts/test-long runs it"]
fn each_original_is_clean_and_gives_the_models_values() {
    let gpu = gpu(true);
    let all = [
        subjects::kernels(),
        layers::layers(),
        language::kernels(),
        parallel::kernels(),
        vec![parallel::scatter()],
    ];
    for Subject { name, program, call } in all.into_iter().flatten() {
        let verdict = Model::new(&program).run(&call).unwrap();
        assert!(verdict.is_clean(), "{name}: {:?} {:?}", verdict.races, verdict.strays);
        let run = Loaded::new(&program).run(&gpu, &call);
        assert_eq!(same_outputs(&run, &verdict, is_close), Ok(()), "{name}");
    }
}

#[test]
#[ignore = "long; scripts/test-mutants runs it"]
fn each_faulty_mutant_of_a_kernel_is_caught() {
    let caught = check(subjects::kernels());
    let expected = [(NoBarrier, 2), (NoGuard, 22), (HalvedIndex, 20), (PlainAtomic, 11)];
    assert_eq!(caught, expected.into());
}

#[test]
#[ignore = "long; scripts/test-mutants runs it"]
fn each_faulty_mutant_of_a_layer_is_caught() {
    let caught = check(layers::layers());
    let expected = [(NoBarrier, 25), (NoGuard, 101), (HalvedIndex, 62), (PlainAtomic, 0)];
    assert_eq!(caught, expected.into());
}

#[test]
#[ignore = "long; scripts/test-mutants runs it"]
fn each_faulty_mutant_of_a_language_models_kernel_is_caught() {
    let caught = check(language::kernels());
    let expected = [(NoBarrier, 20), (NoGuard, 49), (HalvedIndex, 41), (PlainAtomic, 1)];
    assert_eq!(caught, expected.into());
}

#[test]
#[ignore = "long; scripts/test-mutants runs it"]
fn each_faulty_mutant_of_a_parallel_kernel_is_caught() {
    let caught = check(parallel::kernels());
    let expected = [(NoBarrier, 18), (NoGuard, 32), (HalvedIndex, 24), (PlainAtomic, 2)];
    assert_eq!(caught, expected.into());
}
