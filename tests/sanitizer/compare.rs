//! What it takes for a run on the device to agree with the model.

use wgpu_barrier::sanitizer::{Fault, Line, Report};
use wgpu_barrier::{Context, Error, Result, wgpu};

use crate::model::{Buffers, Verdict};

/// How a disagreement is described.
pub(crate) type Agreement = std::result::Result<(), String>;

/// A context of the caller's own, because a finding fails the context's next `sync`.
pub(crate) fn gpu(sanitize: bool) -> Context {
    let builder = Context::builder().probe(false).limits(wgpu::Limits::default());
    builder.sanitize(sanitize).on_notice(drop).blocking().unwrap()
}

/// The sanitizer must report a race if and only if the model has one, and likewise an access out of
/// bounds. It need not list every faulty line, but each that it lists must be one of the model's.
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
                verdict.races.iter().any(|&[first, second]| {
                    line == Some(first) && other.is_none_or(|other| other == second)
                })
            }
            Fault::OutOfBounds { .. } => {
                reports_stray = true;
                line.is_some_and(|line| verdict.strays.contains(&line))
            }
            // No shader here stores to an atomic what it has loaded from it.
            Fault::LostUpdate(_) => false,
            // The model has no opinion on arithmetic.
            _ => true,
        };
        if !is_true {
            return Err(format!("a false alarm: {finding:?}\n{}", faults(verdict)));
        }
    }
    if !reports_race && !verdict.races.is_empty() {
        return Err(format!("a race was missed\n{}\nreported: {findings:?}", faults(verdict)));
    }
    if !reports_stray && !verdict.strays.is_empty() {
        return Err(format!("a stray was missed\n{}\nreported: {findings:?}", faults(verdict)));
    }
    Ok(())
}

fn findings(report: &Report) -> std::result::Result<&[wgpu_barrier::sanitizer::Finding], String> {
    match &report.unwatched[..] {
        [] => Ok(&report.findings),
        unwatched => Err(format!("not all was watched: {unwatched:?}")),
    }
}

fn faults(verdict: &Verdict) -> String {
    format!("the model has races on {:?} and strays on {:?}", verdict.races, verdict.strays)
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
