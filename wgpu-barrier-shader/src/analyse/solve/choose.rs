//! Makes a condition of what elimination has left.
//!
//! The fault can happen only if every row holds, so the opposite of any one row rules it out. A
//! condition keeps the few of those that real calls are likeliest to meet.

use std::collections::BTreeSet;

use super::atoms::{Atoms, Definition};
use super::eliminate::{Origin, Row};
use super::fact::{Needs, Path};
use super::ordinary::{Allowance, Sample};
use super::poly::{Poly, Term};
use crate::model::condition::Operator;

/// The most comparisons in one condition that an ordinary call meets.
const MOST_ORDINARY: usize = 6;
/// How many are compared to choose those.
const MOST_COMPARED: usize = 16;
/// The most with those that let through a call that is empty or has one row.
const MOST_ALTERNATIVES: usize = 10;
/// A comparison with a larger coefficient comes from the range of a type, and is hardly ever met.
const LARGEST_USEFUL_COEFFICIENT: i128 = 1 << 28;

/// One way to meet a condition: that this is not negative.
struct Alternative<'a> {
    poly: Poly,
    needs: &'a Needs,
    is_ordinary: bool,
    /// Its value in a typical call.
    slack: i128,
}

/// The comparisons of which one must hold, unless one always does, and what those rest on. There is
/// no condition if no ordinary call would meet it.
pub(super) fn condition(
    atoms: &Atoms,
    rows: &[Row],
    allowance: &Allowance,
    known: &Path,
) -> Option<(Option<Vec<Poly>>, Needs)> {
    let guards = rows.iter().filter(|row| row.origin == Origin::Guard).flat_map(halves);
    let guards = Vec::from_iter(guards.chain(allowance.signs_of_work(atoms, known)));
    let mut sample = Sample::new(atoms, guards.iter());

    let mut alternatives = Vec::new();
    for row in rows.iter().filter(|row| matches!(row.origin, Origin::Guard | Origin::Fault)) {
        for poly in halves(row).map(|half| -&half - 1).filter(is_useful) {
            let poly = simplified(atoms, poly);
            if atoms.is_natural(&poly) {
                return Some((None, row.claim.needs.clone()));
            }
            let is_ordinary = row.origin == Origin::Fault && sample.can_meet(&poly, allowance);
            let slack = sample.value(&poly);
            alternatives.push(Alternative { poly, needs: &row.claim.needs, is_ordinary, slack });
        }
    }
    alternatives.sort_by_cached_key(|alternative| alternative.rank(atoms));
    let first = alternatives.first().filter(|first| first.is_ordinary)?;

    // The condition needs all that its alternatives do. What the facts need is met by any ordinary
    // call, but a factor that was assumed for one alternative's sake may not be.
    let harmless = Needs::all(known.claims_since(0).map(|claim| &claim.needs)).and(first.needs);
    let (mut ordinary, others): (Vec<_>, Vec<_>) =
        alternatives.iter().partition(|one| one.is_ordinary);
    ordinary.retain(|one| one.needs.is_within(&harmless));
    ordinary.truncate(MOST_COMPARED);
    let tightest = tightest(atoms, &Vec::from_iter(ordinary.iter().map(|one| &one.poly)));
    ordinary.sort_by_key(|one| !tightest.contains(&&one.poly));

    let mut kept = Vec::<&Alternative<'_>>::new();
    let mut needs = Needs::NONE;
    for alternative in ordinary.into_iter().chain(others) {
        let adds_nothing =
            |one: &&Alternative<'_>| atoms.range(&(&one.poly - &alternative.poly)).least >= 0;
        let has_room = match alternative.is_ordinary {
            true => kept.len() < MOST_ORDINARY,
            false => kept.len() < MOST_ALTERNATIVES && alternative.needs.is_within(&needs),
        };
        if has_room && !kept.iter().any(adds_nothing) {
            needs = needs.and(alternative.needs);
            kept.push(alternative);
        }
    }
    Some((Some(kept.into_iter().map(|one| one.poly.clone()).collect()), needs))
}

fn halves(row: &Row) -> impl Iterator<Item = Poly> + use<> {
    let opposite = row.claim.is_equation.then(|| -&row.claim.poly);
    [Some(row.claim.poly.clone()), opposite].into_iter().flatten()
}

/// `a < b` for `a / b * b <= 0`, which is how elimination says that a quotient is zero.
fn simplified(atoms: &Atoms, poly: Poly) -> Poly {
    let undivided = |atom| match (&atoms[atom].definition, poly.terms()) {
        (Definition::Apply(Operator::Divide, top, bottom), [_])
            if atoms.range(&poly.coefficient_of(atom)).most <= 0 =>
        {
            Some((bottom - 1 - top).tightened())
        }
        _ => None,
    };
    poly.atoms()
        .find_map(undivided)
        .filter(|simpler| !simpler.is_lost())
        .unwrap_or_else(|| poly.clone())
}

fn is_useful(poly: &Poly) -> bool {
    let (constant, terms) = poly.split_constant();
    let is_small = |term: &Term| term.coefficient.abs() <= LARGEST_USEFUL_COEFFICIENT;
    !poly.is_lost() && constant >= -LARGEST_USEFUL_COEFFICIENT && terms.iter().all(is_small)
}

/// Leaves out each that leaves no more room than another, in any of the calls in which one input is
/// large and the rest are small, or the other way around.
pub(crate) fn tightest<'a>(atoms: &Atoms, alternatives: &[&'a Poly]) -> Vec<&'a Poly> {
    let inputs = BTreeSet::from_iter(alternatives.iter().flat_map(|poly| atoms.sources(poly)));
    let calls =
        Vec::from_iter(inputs.into_iter().flat_map(|odd| [(odd, 10_000, 6), (odd, 2, 300)]));
    let mut kept = Vec::<(&Poly, Poly, Vec<i128>)>::new();
    for &poly in alternatives {
        let has_length = atoms.has_length(poly);
        // Two can be compared if they bound the same length, or else the same stride.
        let room = poly.only(|term| {
            term.coefficient > 0 && { term.monomial }
                .any(|atom| !has_length || atoms.is_length(atom))
        });
        let slack =
            |&(odd, its, others)| atoms.value(poly, &|atom| if atom == odd { its } else { others });
        let slacks = Vec::from_iter(calls.iter().map(slack));
        let is_no_worse =
            |one: &[i128], other: &[i128]| one.iter().zip(other).all(|(one, other)| one >= other);
        if !kept
            .iter()
            .any(|(_, other_room, others)| *other_room == room && is_no_worse(others, &slacks))
        {
            kept.retain(|(_, other_room, others)| {
                *other_room != room || !is_no_worse(&slacks, others)
            });
            kept.push((poly, room, slacks));
        }
    }
    kept.into_iter().map(|(poly, ..)| poly).collect()
}

impl Alternative<'_> {
    /// The likeliest to be met comes first. A grid often reaches past the data, so one that goes by
    /// the shader's own guards is likelier than one that goes by the grid. A plain one is likelier
    /// than one that elimination has multiplied out.
    fn rank(&self, atoms: &Atoms) -> impl Ord + use<> {
        let degree = self.poly.terms().iter().map(|term| term.monomial.count()).max();
        let grid_sides =
            atoms.sources(&self.poly).into_iter().filter(|&atom| atoms.is_grid(atom)).count();
        let clutter = if self.is_ordinary { 0 } else { self.poly.terms().len() };
        (
            !self.is_ordinary,
            clutter,
            atoms.scales_a_length(&self.poly),
            self.poly.is_a_cap(),
            grid_sides,
            degree,
            -self.slack,
            self.needs.0.len(),
        )
    }
}
