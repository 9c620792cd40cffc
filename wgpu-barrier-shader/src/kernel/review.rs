//! All three analyses of an entry point, and which of their results the author hears of.

use crate::find::{Findings, find};
use crate::lint::lint;
use crate::prove::{Options, Proof, prove};
use crate::reflect::EntryPoint;
use crate::report::{Diagnostic, Rule};

/// What the finder, the prover and the lints make of an entry point.
#[derive(Debug)]
pub struct Review {
    /// The finder's races are errors.
    pub findings: Findings,
    /// The prover's refutations are warnings.
    pub proof: Proof,
    /// So are these.
    pub lints: Vec<Diagnostic>,
}

impl Review {
    /// The host sets the overrides that are named in `set_overrides`. The others have their defaults.
    pub fn new(entry: &EntryPoint<'_>, one_workgroup: bool, set_overrides: &[&str]) -> Self {
        let findings = find(entry, one_workgroup);
        let flat_axes = findings.flat_axes.map(|is_flat| is_flat || one_workgroup);
        let proof = prove(entry, Options { set_overrides, flat_axes });
        Self { findings, proof, lints: lint(entry) }
    }

    /// The warnings, including those whose rule is among `allowed`.
    pub fn warnings(&self, allowed: &[Rule]) -> impl Iterator<Item = &Diagnostic> {
        let race_is_known =
            !self.findings.races.is_empty() || allowed.iter().any(|rule| rule.is_race());
        self.proof.refutations(race_is_known).chain(&self.lints)
    }
}
