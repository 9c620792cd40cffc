//! What it takes for a run on the device to agree with the model.

use wgpu_barrier::sanitizer::{Fault, Finding, Line, Report};
use wgpu_barrier::{Context, Error, Result, wgpu};

use oracle::Agreement;
use oracle::model::{Buffers, Verdict};

/// A context of the caller's own, because a finding fails the context's next `sync`.
pub(crate) fn gpu(sanitize: bool) -> Context {
    let builder = Context::builder().probe(false).limits(wgpu::Limits::default());
    builder.sanitize(sanitize).on_notice(drop).blocking().unwrap()
}

/// The sanitizer must report a race if and only if the model has one that does harm, and likewise an
/// access out of bounds. It need not list every faulty line, but each that it lists must be one of the model's.
pub(crate) fn same_faults(run: &Result<Buffers>, verdict: &Verdict) -> Agreement {
    let findings = match run {
        Ok(_) => &[][..],
        Err(Error::Sanitizer(report)) => findings(report)?,
        Err(error) => return Err(format!("the run failed: {error}")),
    };
    let number = |line: &Option<Line>| line.as_ref().map(|line| line.number as u32);
    let mut reports_race = false;
    let mut reports_stray = false;
    for finding in findings {
        let line = number(&finding.line);
        let is_true = match &finding.fault {
            Fault::Race(race) => {
                reports_race = true;
                let other = number(&race.other_line);
                let is_this = |&[first, second]: &[u32; 2]| {
                    line == Some(first) && other.is_none_or(|other| other == second)
                };
                !verdict.harmful_races.is_empty() && verdict.races.iter().any(is_this)
            }
            Fault::OutOfBounds { .. } => {
                reports_stray = true;
                let is_excused = |line: &u32| {
                    verdict.dropped_strays.contains(line) && !verdict.used_strays.contains(line)
                };
                line.is_some_and(|line| verdict.strays.contains(&line) && !is_excused(&line))
            }
            Fault::LostUpdate(_) => {
                verdict.lost_updates.iter().any(|&[first, _]| line == Some(first))
            }
            Fault::Unwritten { variable, .. } => verdict.unfilled.contains(variable),
            // The model has run every loop to its end, with the workgroup together at each barrier.
            Fault::DivergentBarrier | Fault::LoopCutShort | Fault::NestedTooDeeply => false,
            // The model has no opinion on arithmetic.
            _ => true,
        };
        if !is_true {
            return Err(format!("a false alarm: {finding:?}\n{}", faults(verdict)));
        }
    }
    if !reports_race && !verdict.harmful_races.is_empty() {
        return Err(format!("a race was missed\n{}\nreported: {findings:?}", faults(verdict)));
    }
    if !reports_stray && !verdict.used_strays.is_empty() {
        return Err(format!("a stray was missed\n{}\nreported: {findings:?}", faults(verdict)));
    }
    Ok(())
}

/// An output must be reported if and only if the model leaves a part of it unwritten.
pub(crate) fn same_coverage(run: &Result<Buffers>, verdict: &Verdict, output: &str) -> Agreement {
    let is_unwritten = |finding: &Finding| matches!(finding.fault, Fault::Unwritten { .. });
    let is_reported =
        matches!(run, Err(Error::Sanitizer(report)) if report.findings.iter().any(is_unwritten));
    match is_reported == verdict.unfilled.contains(output) {
        true => Ok(()),
        false => Err(format!(
            "the model leaves {:?} unfilled, and the run gives {run:?}",
            verdict.unfilled
        )),
    }
}

fn findings(report: &Report) -> std::result::Result<&[Finding], String> {
    match &report.unwatched[..] {
        [] => Ok(&report.findings),
        unwatched => Err(format!("not all was watched: {unwatched:?}")),
    }
}

fn faults(verdict: &Verdict) -> String {
    let Verdict { harmful_races, strays, used_strays, .. } = verdict;
    format!(
        "the model has races on {harmful_races:?}, and strays on {strays:?} of which {used_strays:?} are used"
    )
}

/// The run must succeed, and `is_same` must hold for each word that it left and the model's.
pub(crate) fn same_outputs(
    run: &Result<Buffers>,
    verdict: &Verdict,
    is_same: fn(u32, u32) -> bool,
) -> Agreement {
    let outputs = run.as_ref().map_err(|error| format!("a clean run failed: {error}"))?;
    assert!(outputs.keys().eq(verdict.outputs.keys()));
    for (name, words) in outputs {
        assert_eq!(words.len(), verdict.outputs[name].len());
        for (index, (&found, &expected)) in words.iter().zip(&verdict.outputs[name]).enumerate() {
            if !is_same(found, expected) {
                return Err(format!("word {index} of `{name}` is {found:#x}, not {expected:#x}"));
            }
        }
    }
    Ok(())
}
