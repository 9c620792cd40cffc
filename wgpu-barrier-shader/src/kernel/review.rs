//! The analysis and the lints of an entry point, and which of their results the author hears of.

use std::borrow::Cow;

use super::Problem;
use super::allowed::allows_every_race;
use crate::analyse::{Analysis, Options, analyse};
use crate::lint::lint;
use crate::model::{Doubt, Proved, Subject};
use crate::reflect::EntryPoint;
use crate::report::{Diagnostic, Rule, Severity};
use crate::source::Source;

/// What is known of an entry point.
#[derive(Debug)]
pub struct Review {
    /// Its verdicts.
    pub analysis: Analysis,
    /// The errors and warnings that are not allowed.
    pub diagnostics: Vec<Diagnostic>,
    /// How many others there were.
    pub allowed: usize,
}

impl Review {
    /// `allowed` are the rules that the author accepts a breach of.
    pub fn new(entry: &EntryPoint<'_>, options: Options<'_>, allowed: &[Rule]) -> Self {
        let mut analysis = analyse(entry, options);
        // To hold a grid flat is to keep workgroups from writing one place.
        if allowed.contains(&Rule::SharedWrite) {
            analysis.flat_axes = [options.one_workgroup; 3];
        }
        // No check is left for such a variable, so a build that has none can run the kernel.
        analysis.doubts.retain(|doubt| match &doubt.subject {
            Subject::Variable(name) => !allows_every_race(entry, name, allowed),
            _ => true,
        });
        if entry.asserts() {
            analysis.doubts.push(Doubt { subject: Subject::Assertions, unless: None });
        }
        let mut diagnostics =
            [analysis.races.witnesses(), analysis.bounds.witnesses(), &lint(entry)].concat();
        let allowed = diagnostics.extract_if(.., |found| allowed.contains(&found.rule)).count();
        Self { analysis, diagnostics, allowed }
    }

    pub(super) fn flat_axes(&self) -> [bool; 3] {
        self.analysis.flat_axes
    }

    pub(super) fn errors(&self, source: &Source) -> Vec<Problem> {
        self.problems(Severity::Error, source)
    }

    pub(super) fn warnings(&self, source: &Source) -> Vec<Problem> {
        self.problems(Severity::Warning, source)
    }

    fn problems(&self, severity: Severity, source: &Source) -> Vec<Problem> {
        let found = self.diagnostics.iter().filter(|found| found.severity == severity);
        found.map(|found| Problem::in_shader(found, source)).collect()
    }

    /// Why a kernel cannot be declared `proved`. `allow` can silence a lint, but it is no proof.
    pub(super) fn missing_proofs(&self, source: &Source) -> Vec<Problem> {
        let Analysis { races, bounds, .. } = &self.analysis;
        let mut problems =
            Vec::from_iter(self.diagnostics.iter().map(|found| Problem::in_shader(found, source)));
        let witnesses = races.witnesses().iter().chain(bounds.witnesses());
        let allowed = witnesses.filter(|witness| !self.diagnostics.contains(witness));
        for reason in allowed.chain(bounds.reasons()).chain(races.reasons()) {
            let problem =
                Problem { rule: reason.rule, field: None, text: reason.to_final_text(source) };
            if !problems.contains(&problem) {
                problems.push(problem);
            }
        }
        problems
    }

    /// What the library needs of the analysis to run the kernel.
    pub fn proved(&self, override_names: &[&str], is_demanded: bool) -> Proved {
        let proof = &self.analysis;
        let each_once = |mut positions: Vec<usize>| {
            positions.sort_unstable();
            positions.dedup();
            Cow::Owned(positions)
        };
        let demanded =
            [&proof.races, &proof.bounds].map(|verdict| verdict.conditions().unwrap_or_default());
        let is_open = |doubt: &&Doubt| {
            !is_demanded || matches!(doubt.subject, Subject::Output(_) | Subject::Assertions)
        };
        let sites = &proof.loop_sites;
        let ending = Vec::from_iter(sites.iter().filter_map(|site| site.proved_under.clone()));
        let other_loops = sites.iter().filter(|site| site.proved_under.is_none());
        Proved {
            conditions: proof.conditions.clone(),
            overrides: override_names.iter().map(|&name| name.to_owned().into()).collect(),
            demanded: is_demanded.then(|| each_once(demanded.concat())),
            doubts: proof.doubts.iter().filter(is_open).cloned().collect(),
            indices_may_wrap: proof.indices_may_wrap,
            loops: (!ending.is_empty()).then(|| each_once(ending.concat())),
            other_loops: other_loops
                .map(|site| site.span.to_range().expect("a loop is in the text").start)
                .collect(),
        }
    }
}
