//! Which axes of the grid are flat because the shader ignores them.

use super::conflict::conflict;
use super::solve::atoms::{Atoms, Definition, Level, Scope};
use super::solve::fact::Known;
use super::solve::poly::{Atom, Poly};
use super::trace::{Access, AxisUse, Kind, Space, Trace};

/// The axes along which a second workgroup would write the very places that the first does.
pub(super) fn flat(atoms: &Atoms, trace: &Trace) -> [bool; 3] {
    let shared = || trace.accesses.iter().filter(|access| access.space != Space::Workgroup);
    let meets_another =
        |one: &Access| shared().any(|other| one.may_meet(other) && conflict(trace, [one, other]));
    let may_wait = |access: &Access| {
        access.scope != Scope::default()
            && access.kind.is_atomic()
            && trace.loops.iter().any(|ending| ending.needs.is_none())
    };
    // Atomics can deal out work to workgroups that have no other way to tell which they are, or make
    // them wait for a lock.
    let can_elect = trace.reads_atomics()
        && shared().any(|access| matches!(access.kind, Kind::AtomicUpdate | Kind::AtomicExchange));
    let repeats = match can_elect {
        true => shared().take_while(|access| !may_wait(access)).any(|access| {
            matches!(access.kind, Kind::Write | Kind::AtomicStore)
                && goes_by_ids(atoms, access)
                && meets_another(access)
        }),
        false => shared().any(meets_another),
    };
    trace.ids.axis_uses.map(|how| how == AxisUse::Ignored && repeats && trace.obstacle.is_none())
}

/// The axes along which a proof may ask for one workgroup. Even where atomics deal out the work, a
/// grid seldom has a y or z that its shader ignores.
pub(super) fn assumed_flat(trace: &Trace, flat: [bool; 3]) -> [bool; 3] {
    [0, 1, 2].map(|axis| flat[axis] || (axis > 0 && trace.ids.axis_uses[axis] == AxisUse::Ignored))
}

/// Whether nothing that an atomic may have given decides on an access or its place.
fn goes_by_ids(atoms: &Atoms, access: &Access) -> bool {
    let is_free = |guard: &Known| {
        !guard.atoms.is_empty() && guard.atoms.iter().all(|&atom| is_repeatable(atoms, atom))
    };
    access.steps.iter().flat_map(Poly::atoms).all(|atom| is_repeatable(atoms, atom))
        && access.path.0.iter().all(|known| known.control <= Level::Dispatch || is_free(known))
}

/// Whether this follows from the ids and from what the dispatch does not change.
fn is_repeatable(atoms: &Atoms, atom: Atom) -> bool {
    let definition = &atoms[atom].definition;
    match definition {
        Definition::Input(_) | Definition::Id | Definition::Iteration => true,
        Definition::Wrapped(..) | Definition::Apply(..) | Definition::Constant(..) => {
            let mut operands = definition.operands().into_iter().flat_map(Poly::atoms);
            operands.all(|operand| is_repeatable(atoms, operand))
        }
        Definition::Function(..)
        | Definition::Loaded(_)
        | Definition::FloatBits
        | Definition::Choice
        | Definition::Unknown => false,
    }
}
