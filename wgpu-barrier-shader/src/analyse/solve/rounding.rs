//! What follows from a claim by integer division, which elimination would not find.

use std::rc::Rc;

use super::atoms::{Atoms, Definition, Level};
use super::fact::{Claim, Known, Path};
use super::poly::{Atom, Poly, Term};
use crate::model::condition::Operator;

/// From `16 * iteration <= limit`, `iteration <= limit / 16`. Elimination would forget the
/// rounding, and so take a last tile to reach past a limit that is a multiple of it.
pub(super) fn rounded(atoms: &mut Atoms, claim: &Claim) -> Option<Claim> {
    let limit = claim.poly.only(|term| atoms.is_host_term(term));
    let others = Vec::from_iter(claim.poly.terms().iter().filter(|term| !atoms.is_host_term(term)));
    let only_take_away = || {
        others
            .iter()
            .all(|term| atoms.range(&Poly::term(term.monomial, term.coefficient)).most <= 0)
    };
    let counts = |term: &&Term| {
        Poly::term(term.monomial, 1)
            .atom()
            .is_some_and(|atom| atoms[atom].definition == Definition::Iteration)
    };
    let term = match others[..] {
        [term] if limit.number().is_none() => *term,
        // In `lane + 64 * iteration < 256`, the first lane has the most iterations.
        [_, _, ..] if limit.number().is_some() && only_take_away() => {
            *others.iter().copied().rfind(counts)?
        }
        _ => return None,
    };
    if claim.is_equation || term.coefficient >= -1 {
        return None;
    }
    let most = atoms.apply(Operator::Divide, &limit, &(-term.coefficient).into());
    Some(Claim { poly: most - Poly::term(term.monomial, 1), ..claim.clone() })
}

/// From `i <= limit`, `i / n <= limit / n`, for a guard that came after the division.
pub(super) fn bounds_on_quotient(
    atoms: &mut Atoms,
    quotient: Atom,
    known: &[Rc<Known>],
) -> Vec<Claim> {
    let Definition::Apply(Operator::Divide, top, bottom) = atoms[quotient].definition.clone()
    else {
        return Vec::new();
    };
    // A twin's definition is in terms of the first invocation.
    if quotient == quotient.twin() || atoms.is_host(quotient) || atoms.level(&bottom) != Level::Host
    {
        return Vec::new();
    }
    let limits = Path(known.to_vec()).host_bounds(atoms, &top);
    let bound = |(limit, needs)| {
        let poly = atoms.apply(Operator::Divide, &limit, &bottom) - quotient;
        Claim { poly, is_equation: false, needs }
    };
    limits.into_iter().map(bound).collect()
}
