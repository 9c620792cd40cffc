//! Gathers findings, and counts those that repeat an earlier one.

use std::mem::discriminant;

use super::{Fault, Finding, Report, Unwatched};

impl Report {
    pub(crate) fn merge(&mut self, other: &Self) {
        for finding in &other.findings {
            self.add(finding.clone());
        }
        for gap in &other.unwatched {
            self.add_gap(gap.clone());
        }
    }

    /// Says whether the finding is new.
    pub(crate) fn add(&mut self, finding: Finding) -> bool {
        let Some(earlier) = self.findings.iter_mut().find(|earlier| repeats(&finding, earlier))
        else {
            self.findings.push(finding);
            return true;
        };
        let count = earlier.count.saturating_add(finding.count);
        if lacks_other(earlier) && !lacks_other(&finding) {
            *earlier = finding;
        }
        earlier.count = count;
        false
    }

    /// Says whether the gap is new.
    pub(crate) fn add_gap(&mut self, gap: Unwatched) -> bool {
        let is_new = !self.unwatched.contains(&gap);
        if is_new {
            self.unwatched.push(gap);
        }
        is_new
    }
}

fn lacks_other(finding: &Finding) -> bool {
    matches!(&finding.fault, Fault::Race(race) | Fault::LostUpdate(race) if race.other.is_none())
}

fn repeats(one: &Finding, other: &Finding) -> bool {
    if one.kernel != other.kernel || discriminant(&one.fault) != discriminant(&other.fault) {
        return false;
    }
    match (&one.fault, &other.fault) {
        // Either of two accesses can be the one that comes second and notices.
        (Fault::Race(a) | Fault::LostUpdate(a), Fault::Race(b) | Fault::LostUpdate(b)) => {
            let could_be =
                |partner: &Option<_>, line: &Option<_>| partner.is_none() || partner == line;
            let is_same = one.line == other.line
                && (could_be(&a.other_line, &b.other_line) || b.other_line.is_none());
            let is_swapped = could_be(&a.other_line, &other.line)
                && could_be(&b.other_line, &one.line)
                && (a.other_line.is_some() || b.other_line.is_some());
            a.variable == b.variable && (is_same || is_swapped)
        }
        (Fault::OutOfBounds { variable: a, .. }, Fault::OutOfBounds { variable: b, .. }) => {
            a == b && one.line == other.line
        }
        (Fault::Unwritten { variable: a, .. }, Fault::Unwritten { variable: b, .. }) => a == b,
        _ => one.line == other.line,
    }
}
