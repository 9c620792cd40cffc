//! Finds races with shadow memory.
//!
//! Two accesses *race* if different invocations make them to one place, one of them writes, they are
//! not both atomic, and no barrier lies between them. A barrier orders only its own workgroup and its
//! own kind of memory. See <https://www.w3.org/TR/WGSL/#memory-model>.
//!
//! Each *cell* of a variable that is written has a word of *shadow*, which sums up the accesses to it
//! so far. From the top, its bits are:
//!
//! - the *epoch*: how many barriers the workgroup had passed;
//! - the *state*: untouched, read, shared (read by two that are not ordered), set (to a constant),
//!   set by many, or written;
//! - *who* made one of those accesses, and on which *line*.
//!
//! An access raises the word to its own with `atomicMax`, and judges the word that was there. A later
//! epoch wipes out an earlier one, and within an epoch the state can only rise. A write races with
//! whatever another has left, and a read with another's write. A read that finds another's read
//! raises the word once more, to shared. Of two accesses that race, the later always finds the
//! earlier or something that races with it too. So a cell's race is found whichever runs first, and
//! there is no loop in which to wait for the word.
//!
//! Several invocations may store one constant, if none of them does anything else there. Such stores
//! share a line's number, and treat each other as reads do. One that meets another access of its own
//! invocation counts as a write. Where shared writes are allowed, every store counts as that constant.
//!
//! Workgroup memory needs only that word, with a local index for *who*. It is kept in workgroup
//! memory if there is room. A buffer or texture has a word with no epoch, where *who* is the
//! workgroup too. If the kernel has a barrier for that kind of memory, this word tells only
//! workgroups apart, and a second word with epochs does the rest.
//!
//! A *scatter* is a variable that is never read, and that no invocation stores to twice. Any second
//! write to a cell is then a race, so one bit for each cell is enough, and that stays in the cache.
//!
//! Atomics cannot race, but a store can lose an update. An update counts as a read, and a store as
//! that of a constant, so that either kind may meet its own. A store to a cell that the invocation has
//! loaded counts as a write, unless it is of a constant, as a flag's is. A store that frees a
//! lock counts as an update.

use naga::{
    AtomicFunction, Barrier, BinaryOperator, Expression, Scalar, Span, TypeInner, VectorSize,
};

use super::bounds::Place;
use super::cells::Grain;
use super::code::{Code, Value};
use super::places::Cells;
use super::survey::Shadowed;
use super::uses::Change;
use crate::model::Subject;
use crate::model::sanitizer::layout::{
    CLASS_GAP, CLASS_RACE, READ, SET, SPACE_STORAGE, SPACE_TEXTURE, SPACE_WORKGROUP, WRITTEN,
};
use crate::model::sanitizer::{Extent, Shadow, SiteKind};

/// How one access is marked.
struct Touch {
    /// `READ`, `SET` or `WRITTEN`.
    state: Value,
    /// Whether it may meet any other that is `SET`.
    are_all_alike: bool,
    /// What a finding says that it is.
    is_write: bool,
    is_atomic: bool,
}

pub(super) fn load(code: &mut Code<'_, '_>, place: &Place) {
    match is_atomic(code, place) {
        true => atomic(code, place, Change::None),
        false => plain(code, place, false),
    }
}

pub(super) fn uniform_load(code: &mut Code<'_, '_>, place: &Place) {
    if is_atomic(code, place) {
        atomic(code, place, Change::None);
    }
}

pub(super) fn store(code: &mut Code<'_, '_>, place: &Place) {
    match is_atomic(code, place) {
        true => atomic(code, place, Change::STORE),
        false => plain(code, place, true),
    }
}

pub(super) fn atomic(code: &mut Code<'_, '_>, place: &Place, change: Change) {
    let Some(Shadowed { index, atomics: Some(atomics), .. }) = shadowed(code, place.pointer) else {
        return;
    };
    let (variable, loads) = (*index, atomics.loads.clone());
    let number = loads.start + atomics.loads_seen;
    atomics.loads_seen += u32::from(change.loads());
    let cells = cells(code, place);
    if change.loads() {
        let arguments = [code.uint(number), cells.first];
        code.call("note_atomic_load", &arguments);
    }
    if change == Change::None {
        return;
    }
    let is_thorough = code.kernel.options.is_thorough;
    let replaces = matches!(change, Change::Replace { .. });
    let varies = replaces && !stores_a_constant(code, place.pointer, code.span);
    let mut state = code.uint(match change {
        Change::STORE if varies && is_thorough => WRITTEN,
        Change::STORE => SET,
        _ => READ,
    });
    let mut counts_as = |other_state: usize, test: &str, number: usize| {
        let arguments = [code.uint(number), cells.first];
        let condition = code.call_for_result(test, &arguments);
        let accept = code.uint(other_state);
        state = code.add(Expression::Select { condition, accept, reject: state });
    };
    if varies {
        loads.for_each(|number| counts_as(WRITTEN, "was_loaded", number as usize));
    }
    if replaces {
        counts_as(READ, "free_lock", variable);
    }
    let marked = Touch { state, are_all_alike: !is_thorough, is_write: true, is_atomic: true };
    touch(code, place.pointer, &cells, marked);
}

/// Call this after an atomic operation that gives `result`, in case it has taken a lock.
pub(super) fn take_lock(
    code: &mut Code<'_, '_>,
    place: &Place,
    fun: AtomicFunction,
    operand: Value,
    result: Value,
) {
    const EXCHANGED: u32 = 1;
    let Some(Shadowed { index, atomics: Some(atomics), .. }) = shadowed(code, place.pointer) else {
        return;
    };
    let (variable, stores_only_constants) = (*index, atomics.stores_only_constants);
    let is_used = code.info()[result].ref_count > 0;
    let is_taken = match fun {
        // A loop that adds floats expects what it has loaded, and takes no lock.
        AtomicFunction::Exchange { compare: Some(expected) } if code.is_constant(expected) => {
            code.component(result, EXCHANGED)
        }
        AtomicFunction::Exchange { compare: None } if stores_only_constants && is_used => {
            code.binary(BinaryOperator::NotEqual, result, operand)
        }
        _ => return,
    };
    let arguments = [code.uint(variable), cells(code, place).first, is_taken];
    code.call("take_lock", &arguments);
}

pub(super) fn barrier(code: &mut Code<'_, '_>, kind: Barrier) {
    let spaces = [
        (Barrier::WORK_GROUP, SPACE_WORKGROUP),
        (Barrier::STORAGE, SPACE_STORAGE),
        (Barrier::TEXTURE, SPACE_TEXTURE),
    ];
    for (flag, space) in spaces {
        let is_shadowed =
            code.kernel.survey.shadowed.values().any(|variable| variable.space == space);
        if kind.contains(flag) && is_shadowed {
            let arguments = [code.site(CLASS_GAP, SiteKind::TooManyBarriers), code.uint(space)];
            code.call("pass_barrier", &arguments);
        }
    }
}

/// Whether the access at `span` stores a constant to a variable that has a shadow.
pub(super) fn stores_a_constant(code: &mut Code<'_, '_>, target: Value, span: Span) -> bool {
    let Some(shadowed) = shadowed(code, target) else { return false };
    let (variable, line) = (shadowed.index, shadowed.line_number(span));
    code.kernel.survey.plan.variables[variable]
        .lines
        .get(line)
        .is_some_and(|line| line.stores_a_constant)
}

/// Marks an access that is not atomic. `target` is a pointer or a texture.
pub(super) fn touch_plain(code: &mut Code<'_, '_>, target: Value, cells: &Cells, is_write: bool) {
    let Some(shadowed) = shadowed(code, target) else { return };
    let are_all_alike = shadowed.allows_shared_writes;
    let state = match (is_write, shadowed.checks_loads, shadowed.checks_stores) {
        (false, true, _) => READ,
        (true, _, true) if are_all_alike || stores_a_constant(code, target, code.span) => SET,
        (true, _, true) => WRITTEN,
        _ => return,
    };
    let state = code.uint(state);
    touch(code, target, cells, Touch { state, are_all_alike, is_write, is_atomic: false });
}

fn plain(code: &mut Code<'_, '_>, place: &Place, is_write: bool) {
    if shadowed(code, place.pointer).is_some() {
        let cells = cells(code, place);
        touch_plain(code, place.pointer, &cells, is_write);
    }
}

fn is_atomic(code: &Code<'_, '_>, place: &Place) -> bool {
    matches!(code.pointee_of(place.pointer), TypeInner::Atomic(_))
}

fn shadowed<'c>(code: &'c mut Code<'_, '_>, target: Value) -> Option<&'c mut Shadowed> {
    let global = code.global_of(target)?;
    code.kernel.survey.shadowed.get_mut(&global)
}

/// The cells of a place in a variable that has a shadow.
fn cells(code: &mut Code<'_, '_>, place: &Place) -> Cells {
    let index = shadowed(code, place.pointer).map_or(0, |shadowed| shadowed.index);
    let start = match code.kernel.survey.plan.variables[index].extent {
        Extent::Workgroup { first } => first,
        Extent::Buffer { .. } | Extent::Texture => 0,
    };
    Cells::of(code, place, Grain::Vector, start)
}

fn touch(code: &mut Code<'_, '_>, target: Value, cells: &Cells, touch: Touch) {
    let span = code.span;
    let Some(shadowed) = shadowed(code, target) else { return };
    let variable = shadowed.index;
    let space = shadowed.space;
    let line = shadowed.line_number(span);
    let variables = &code.kernel.survey.plan.variables;
    let kind = variables[variable].shadow;
    let subject = Subject::Variable(variables[variable].name.clone().into());
    // All of workgroup memory has one shadow, which comes after those of the variables.
    let shadow = if space == SPACE_WORKGROUP { variables.len() } else { variable };

    let Touch { state, are_all_alike, is_write, is_atomic } = touch;
    let rank = cells.position.len();
    let race = |knows_other| SiteKind::Race { variable, rank, is_write, is_atomic, knows_other };
    let site = code.site(CLASS_RACE, race(true));
    // A race with an unknown invocation has the next site, so that it hides none that is known.
    code.site(CLASS_RACE, race(false));
    let components = vec![
        site,
        code.uint(space),
        code.uint(shadow),
        code.uint(line),
        state,
        code.flag(kind == Shadow::Words(2)),
        code.flag(are_all_alike),
        code.flag(code.kernel.dependences.needs_sole_readers(&subject)),
        code.vector(VectorSize::Tri, Scalar::U32, &cells.position),
    ];
    let ty = code.kernel.library.structure("Touch");
    let touch = code.add(Expression::Compose { ty, components });
    cells.visit(code, if kind == Shadow::Writes { "scatter_cell" } else { "touch_cell" }, touch);
}
