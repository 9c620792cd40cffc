//! Decides whether a condition is one that an ordinary call meets.
//!
//! "The grid is one thread" would prove everything and be worth nothing. So a condition counts only
//! if a call with typical values meets it, or does once one value is changed, and the code in
//! question still runs then. Nothing here bears on soundness.

use super::atoms::{Atoms, Definition};
use super::fact::{Claim, Path};
use super::poly::{Atom, Poly};
use crate::model::condition::Input;

/// A size that a call could well have, and that dwarfs a typical one.
const LARGE: i128 = 1 << 26;
/// How often to go through a set of conditions, mending each, before giving them up as at odds.
const MOST_ROUNDS: usize = 12;

/// What a condition may ask of a call, beyond that some value is large enough.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Allowance {
    /// Whether it is to rule out a race. It may then not ask for a loop to run once.
    pub(crate) is_for_a_race: bool,
    /// Uniforms that an index only adds, which may be zero. A stride may not.
    pub(crate) offsets: Vec<Atom>,
    /// What an index is made of that the host does not know. None may be held to one value.
    pub(crate) digits: Vec<Atom>,
    /// Sides of the grid that the shader guards against, and which so may be of any size.
    pub(crate) free: Vec<Atom>,
    /// Uniforms that count the iterations of a loop, which may be as few as two.
    pub(crate) iteration_counts: Vec<Atom>,
}

impl Allowance {
    /// What is not negative in a call whose loops repeat, and in which each digit gets to 1.
    pub(super) fn signs_of_work(&self, atoms: &Atoms, known: &Path) -> Vec<Poly> {
        let counts = |atom: Atom| {
            atoms[atom].definition == Definition::Iteration || self.digits.contains(&atom)
        };
        let at_least_one = |claim: &Claim| {
            let limit = claim.poly.only(|term| atoms.is_host_term(term));
            let bounded = &limit - &claim.poly;
            let is_upper_bound =
                !claim.is_equation && bounded.terms().iter().all(|term| term.coefficient > 0);
            let others = || bounded.atoms().filter(|&atom| !atoms.is_host(atom));
            let least = others().fold(bounded.clone(), |rest, atom| {
                rest.substituted(atom, &i128::from(counts(atom)).into())
            });
            let is_a_side = limit.atoms().any(|atom| atoms.is_grid(atom));
            // A stride may have to grow, and the size that it is held against with it.
            let has_a_stride = bounded.atoms().any(|atom| {
                matches!(atoms[atom].definition, Definition::Input(Input::Scalar { .. }))
            });
            (is_upper_bound && !is_a_side && !has_a_stride && others().any(counts))
                .then(|| limit - least)
        };
        known.claims_since(0).filter(|_| self.is_for_a_race).filter_map(at_least_one).collect()
    }
}

/// A call with typical values, but for some that are changed.
pub(crate) struct Sample<'a> {
    atoms: &'a Atoms,
    changes: Vec<(Atom, i128)>,
    /// The guards that it passes, each of which is at least zero.
    passed: Vec<&'a Poly>,
}

impl<'a> Sample<'a> {
    /// A call that passes as many of these guards as a short search can.
    pub(crate) fn new(atoms: &'a Atoms, guards: impl Iterator<Item = &'a Poly>) -> Self {
        let mut sample = Self { atoms, changes: Vec::new(), passed: Vec::new() };
        for guard in guards {
            let passes = |sample: &Self| sample.value(guard) >= 0;
            let constant = guard.split_constant().0.abs();
            if passes(&sample)
                || sample.change_one(guard, |_| vec![1 << 12], passes)
                || sample.change_one(guard, |_| vec![constant, 2, 1, 0], passes)
            {
                sample.passed.push(guard);
            }
        }
        sample
    }

    pub(crate) fn value(&self, poly: &Poly) -> i128 {
        self.atoms.value(poly, &|atom| {
            let change = self.changes.iter().rfind(|(changed, _)| *changed == atom);
            change.map_or(self.atoms[atom].typical, |&(_, value)| value)
        })
    }

    /// Whether an ordinary call that passes the guards has `poly >= 0`.
    pub(crate) fn can_meet(&mut self, poly: &Poly, allowance: &Allowance) -> bool {
        if poly.atoms().any(|atom| allowance.free.contains(&atom)) {
            return false;
        }
        let atoms = self.atoms;
        let values = |atom| match atoms[atom].definition {
            _ if allowance.iteration_counts.contains(&atom)
                && poly.atoms().all(|other| other == atom) =>
            {
                vec![LARGE, 2]
            }
            Definition::Input(Input::Scalar { .. }) if allowance.offsets.contains(&atom) => {
                vec![LARGE, 1 << 12, 0]
            }
            // A small array that a global id indexes is meant for one workgroup.
            Definition::Input(Input::Workgroups { .. })
                if !allowance.is_for_a_race && poly.atoms().all(|other| other == atom) =>
            {
                vec![LARGE, 1]
            }
            Definition::Input(Input::Workgroups { .. }) => vec![LARGE],
            Definition::Input(Input::Length { .. }) if allowance.is_for_a_race => {
                vec![LARGE, 1 << 12]
            }
            _ => vec![LARGE, 1 << 12, 4],
        };
        let meets = |sample: &Self| sample.value(poly) >= 0;
        let changes = self.changes.len();
        let can_meet = meets(self) || self.change_one(poly, values, meets);
        self.changes.truncate(changes);
        can_meet
    }

    /// Whether small changes lead to a call that meets all these conditions. Each holds if one of its
    /// polynomials is not negative, and the first is the one to aim for.
    pub(crate) fn can_meet_all(&mut self, conditions: &[&[Poly]]) -> bool {
        for _ in 0..MOST_ROUNDS {
            let changes = self.changes.len();
            for any_of in conditions {
                if !any_of.iter().any(|poly| self.value(poly) >= 0) && !self.nudge(&any_of[0]) {
                    return false;
                }
            }
            if self.changes.len() == changes {
                return true;
            }
        }
        false
    }

    /// Makes a polynomial not negative by the change that is least likely to upset another: a
    /// longer buffer, a larger value or a smaller one. A side of the grid is made smaller only if
    /// it is all there is.
    fn nudge(&mut self, poly: &Poly) -> bool {
        let atoms = self.atoms;
        let inputs = atoms.sources(poly);
        let now: Vec<_> =
            inputs.into_iter().map(|input| (input, self.value(&input.into()))).collect();
        let value_of =
            |atom| now.iter().find(|(input, _)| *input == atom).map_or(1, |&(_, value)| value);
        let input_of = |atom: Atom| match &atoms[atom].definition {
            Definition::Input(input) => Some(input),
            _ => None,
        };
        let larger = |atom| Vec::from_iter((1..=24).map(|bits| value_of(atom).max(1) << bits));
        let longer = |atom| match input_of(atom) {
            Some(Input::Length { .. }) => larger(atom),
            _ => Vec::new(),
        };
        let smaller = |atom| match input_of(atom) {
            Some(Input::Workgroups { .. }) if now.len() > 1 => Vec::new(),
            _ => (1..=32).map(|bits| value_of(atom) >> bits).collect(),
        };
        let meets = |sample: &Self| sample.value(poly) >= 0;
        self.change_one(poly, longer, meets)
            || self.change_one(poly, larger, meets)
            || self.change_one(poly, smaller, meets)
    }

    /// Looks for one change to an input of `poly` that makes the call good, and keeps it.
    fn change_one(
        &mut self,
        poly: &Poly,
        values: impl Fn(Atom) -> Vec<i128>,
        is_good: impl Fn(&Self) -> bool,
    ) -> bool {
        let inputs = self.atoms.sources(poly);
        for input in inputs {
            let range = self.atoms[input].range;
            for value in values(input) {
                self.changes.push((input, value.clamp(range.least, range.most)));
                if is_good(self) && self.passed.iter().all(|guard| self.value(guard) >= 0) {
                    return true;
                }
                self.changes.pop();
            }
        }
        false
    }
}
