//! Works out which samples are worth a try, from the guards that the proof found on the way to a doubt.

use std::rc::Rc;

use crate::analyse::scenario::{LARGE, Scenario};
use crate::analyse::solve::atoms::{Atoms, Level};
use crate::analyse::solve::fact::{Fact, Known};
use crate::analyse::solve::poly::{Atom, Poly};
use crate::analyse::trace::{Access, Trace};

const MOST_SCENARIOS: usize = 4;
/// A size that lets the first few invocations of a workgroup past a guard, and not the last.
const PARTING_SIZE: i128 = 3;

/// The uniforms, overrides and lengths that these atoms are, or are computed from alone.
fn inputs(atoms: &Atoms, among: impl IntoIterator<Item = Atom>) -> Vec<Atom> {
    let hosts = among.into_iter().filter(|&atom| atoms.is_host(atom));
    let mut inputs = Vec::from_iter(hosts.flat_map(|atom| atoms.sources(&atom.into())));
    inputs.retain(|&input| !atoms.is_grid(input));
    inputs.sort_unstable();
    inputs.dedup();
    inputs
}

/// Scenarios with large sizes, in which each pair of accesses is reached.
pub(super) fn that_reach(atoms: &Atoms, pairs: &[[&Access; 2]]) -> Vec<Scenario> {
    let mut scenarios = Vec::from_iter(pairs.is_empty().then(|| Scenario::of_size(LARGE)));
    for [first, second] in pairs {
        if scenarios.len() == MOST_SCENARIOS {
            break;
        }
        let scenario = passing(atoms, first.path.guards().chain(second.path.guards()));
        if !scenarios.contains(&scenario) {
            scenarios.push(scenario);
        }
    }
    scenarios
}

/// Changes one input for each guard on inputs alone that large sizes fail, such as `mode == 2`.
fn passing<'a>(atoms: &Atoms, guards: impl Iterator<Item = &'a Rc<Known>>) -> Scenario {
    let mut scenario = Scenario::of_size(LARGE);
    for guard in guards.filter(|guard| guard.atoms.iter().all(|&atom| atoms.is_host(atom))) {
        let constants =
            guard.fact.claims().into_iter().map(|claim| claim.poly.split_constant().0.abs());
        let values = Vec::from_iter(constants.chain([0, 1, 2 * LARGE]));
        for input in inputs(atoms, guard.atoms.iter().copied()) {
            for &value in &values {
                if !holds(atoms, &guard.fact, &scenario) {
                    scenario.changes.push((input, value));
                    if !holds(atoms, &guard.fact, &scenario) {
                        scenario.changes.pop();
                    }
                }
            }
        }
    }
    scenario
}

fn holds(atoms: &Atoms, fact: &Fact, scenario: &Scenario) -> bool {
    match fact {
        Fact::True => true,
        Fact::False => false,
        Fact::Claim(claim) => match scenario.value(atoms, &claim.poly) {
            value if claim.is_equation => value == 0,
            value => value >= 0,
        },
        Fact::All(parts) => parts.iter().all(|part| holds(atoms, part, scenario)),
        Fact::Any(parts) => parts.iter().any(|part| holds(atoms, part, scenario)),
    }
}

/// Two values for the one input that decides whether these accesses meet, if there is such an input.
///
/// That is the override that sizes the workgroup, or else the `n` of `if i >= n { x[i] += x[i - n]; }`.
/// An `n` that no guard ties to the invocation may be an offset past all that is written. And if a
/// guard has another input, that one may be what keeps the two apart.
pub(super) fn that_pin(atoms: &Atoms, proof: &Trace, pair: &[&Access; 2]) -> Option<[Scenario; 2]> {
    let all_guards = || pair[0].path.guards().chain(pair[1].path.guards());
    let in_sizes = inputs(atoms, proof.ids.size.iter().flat_map(Poly::atoms));
    let on_ids = all_guards().filter(|guard| guard.control > Level::Dispatch);
    let in_guards = inputs(atoms, on_ids.flat_map(|guard| guard.atoms.clone()));
    let in_indices =
        Vec::from_iter(pair.iter().flat_map(|access| &access.steps).flat_map(Poly::atoms));
    // Small values stand for large ones only where nothing divides them.
    let is_plain_in_an_index = |input| {
        let mut uses =
            in_indices.iter().copied().filter(|&atom| atoms.sources(&atom.into()).contains(&input));
        uses.clone().next().is_some() && uses.all(|atom| atom == input)
    };
    let (input, values) = match (&in_sizes[..], &in_guards[..]) {
        (&[side], _) => (side, [16, 64]),
        ([], &[size]) if is_plain_in_an_index(size) => (size, [2, 3]),
        _ => return None,
    };
    Some(values.map(|value| {
        let mut scenario = passing(atoms, all_guards());
        scenario.changes.push((input, value));
        Scenario { pinned: Some(input), ..scenario }
    }))
}

/// For the barriers that may diverge, a scenario and a workgroup along x in which they would.
pub(super) fn that_part(atoms: &Atoms, proof: &Trace) -> Vec<(Scenario, i128)> {
    let mut found = Vec::new();
    for barrier in &proof.barriers {
        if found.len() == MOST_SCENARIOS {
            break;
        }
        let mut scenario = passing(atoms, barrier.path.guards());
        let mut workgroup = 0;
        for guard in barrier.path.guards().filter(|guard| guard.control == Level::Invocation) {
            let sizes = inputs(atoms, guard.atoms.iter().copied());
            let is_size = |input: &Atom| !proof.ids.size.iter().any(|side| side.has(*input));
            scenario
                .changes
                .extend(sizes.into_iter().filter(is_size).map(|size| (size, PARTING_SIZE)));
            // After `if id.x >= 1000 { return; }` only the workgroup around 1000 parts.
            if let (Fact::Claim(claim), Some(id)) =
                (&guard.fact, proof.ids.workgroup[0].atoms().next())
                && let Some(stride @ ..0) = claim.poly.coefficient_of(id).number()
            {
                workgroup = claim.poly.split_constant().0.max(0) / -stride;
            }
        }
        if !found.contains(&(scenario.clone(), workgroup)) {
            found.push((scenario, workgroup));
        }
    }
    found
}
