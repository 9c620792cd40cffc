//! Finds a write, and another invocation's access, that meet in one place.
//!
//! Such a pair is a witness unless a barrier orders the two, the write changes nothing that the
//! other could notice, or ordinary data is unlikely to lead to both.

use std::collections::BTreeMap;

use naga::{GlobalVariable, Handle};

use super::finding::{Fault, Finding, keep_unexplained};
use super::intent::Intents;
use super::odds::Odds;
use super::runs::Run;
use crate::analyse::conflict::conflict;
use crate::analyse::solve::atoms::Atoms;
use crate::analyse::solve::poly::Poly;
use crate::analyse::trace::{Access, Kind, Space, Trace};

/// Each two touches of one place make a pair, so a few thousand writes would make millions.
const MOST_PAIRS: usize = 100_000;

/// An access, with what its run had done to the same place before.
#[derive(Clone, Copy)]
struct Touch<'a> {
    run: &'a Run,
    access: &'a Access,
    /// Whether it had read the place, so that a write updates it.
    is_update: bool,
    /// What it writes there, or has last written.
    own_value: Option<&'a Poly>,
}

pub(super) struct Judge<'a> {
    pub(super) atoms: &'a Atoms,
    pub(super) proof: &'a Trace,
    pub(super) intents: &'a Intents,
    pub(super) is_pinned: bool,
}

impl Judge<'_> {
    pub(super) fn collisions(
        &self,
        runs: &[Run],
        variables: &[Handle<GlobalVariable>],
        flat_axes: &mut [bool; 3],
    ) -> Vec<Finding> {
        let mut touches = Vec::from_iter(runs.iter().flat_map(|run| touches(run, variables)));
        // `x += 1` is better explained as two writes than by its read.
        touches.sort_by_key(|touch| !touch.access.kind.writes());
        let mut writes = BTreeMap::<_, Vec<_>>::new();
        for touch in touches.iter().filter(|touch| touch.access.kind.writes()) {
            writes.entry((touch.access.global, &touch.access.steps[..])).or_default().push(touch);
        }
        let scattered = Vec::from_iter(touches.iter().filter(|touch| self.is_scattered(touch)));

        let pairs = touches.iter().flat_map(|other| {
            let Access { global, steps, .. } = other.access;
            // A read of a whole struct does not meet a write of one member, which it may not use.
            let enclosing =
                (0..=steps.len()).filter_map(|len| writes.get(&(*global, &steps[..len])));
            let at_place = enclosing.flatten().map(move |&write| [write, other]);
            at_place.chain(scattered.iter().filter_map(|update| self.may_land_on(update, other)))
        });
        let all = pairs.take(MOST_PAIRS).filter_map(|pair| self.judge(pair, flat_axes));
        let mut findings = Vec::new();
        keep_unexplained(&mut findings, all);
        findings
    }

    /// Whether this updates an atomic that data picks, as a histogram does.
    fn is_scattered(&self, touch: &Touch<'_>) -> bool {
        touch.access.kind == Kind::AtomicUpdate
            && matches!(&touch.access.steps[..], [index] if index.content() == 1
                && index.atoms().all(|atom| !self.atoms.is_host(atom)))
    }

    /// Where each invocation clears or reads its own bin, some data sends an update to another's.
    fn may_land_on<'t, 'a>(
        &self,
        update: &'t Touch<'a>,
        other: &'t Touch<'a>,
    ) -> Option<[&'t Touch<'a>; 2]> {
        let range = self.atoms.range(&update.access.steps[0]);
        let own = other.run.invocation.index;
        let lands = update.access.global == other.access.global
            && other.access.steps == [own.into()]
            && (range.least.max(1)..=range.most).contains(&own);
        lands.then_some(if other.access.kind.writes() { [other, update] } else { [update, other] })
    }

    fn judge(&self, [write, other]: [&Touch<'_>; 2], flat_axes: &mut [bool; 3]) -> Option<Finding> {
        let [one, another] = [write, other].map(|touch| touch.run.invocation);
        let is_across = one.workgroup != another.workgroup;
        let is_unordered = match is_across {
            true => write.access.space != Space::Workgroup,
            false => one != another && write.access.interval() == other.access.interval(),
        };
        if !is_unordered || !conflict(self.proof, [write.access, other.access]) {
            return None;
        }
        let intent = self.intents.of(write.access);
        if is_across && intent.may_be_a_last_pass {
            return None;
        }
        let fault = self.fault(write, other);
        if write.access.span == other.access.span && !self.is_pinned {
            // `dst[x + 64 * y]` meets itself only if the image is wider than 64, and that is a guess.
            let apart = |one: [i128; 3], other: [i128; 3]| {
                Vec::from_iter((0..3).filter(|&axis| one[axis] != other[axis]))
            };
            let are_neighbours =
                (0..3).all(|axis| one.local[axis].abs_diff(another.local[axis]) <= 1);
            match apart(one.workgroup, another.workgroup)[..] {
                [] if write.access.is_sampled
                    && apart(one.local, another.local).len() > 1
                    && !are_neighbours =>
                {
                    return None;
                }
                [axis] if intent.is_flat(&self.proof.ids, axis, fault.is_some()) => {
                    flat_axes[axis] = true;
                    return None;
                }
                [_, _, ..] => return None,
                _ => {}
            }
        }
        Some(Finding {
            fault: fault?,
            variable: Some(write.access.global),
            first: write.run.at(write.access.span),
            second: other.run.at(other.access.span),
        })
    }

    /// The fault of two accesses that conflict, if it is one that ordinary data shows.
    fn fault(&self, write: &Touch<'_>, other: &Touch<'_>) -> Option<Fault> {
        let Access { space, kind, .. } = *write.access;
        let kinds = [kind, other.access.kind];
        let odds = [
            Odds::of(self.atoms, &write.access.path, &other.access.path),
            Odds::of(self.atoms, &other.access.path, &write.access.path),
        ];
        let both_update = write.is_update && other.is_update && other.access.kind.writes();
        // Two tests on data may exclude each other, but what is updated is meant to be reached often.
        let both_happen = match odds {
            // However few update a total, it must wait for them.
            [_, load]
                if (space, kinds) == (Space::Workgroup, [Kind::AtomicUpdate, Kind::Total]) =>
            {
                load <= Odds::Even
            }
            [Odds::Certain, one] | [one, Odds::Certain] => one <= Odds::Even,
            _ => both_update && odds == [Odds::Even; 2],
        };
        let has_waited = write.run.trace.has_waited || other.run.trace.has_waited;
        let is_real = match kinds {
            [Kind::Write, _] | [_, Kind::Read] => {
                // Atomics can elect an invocation or make a lock, and data can pass that on.
                let is_arbitrated = self.proof.reads_atomics()
                    && space != Space::Workgroup
                    && (odds != [Odds::Certain; 2] || has_waited);
                let is_harmless = match &write.access.component {
                    // A write to one component may undo another's, but leaves what others read as
                    // it is.
                    part @ Some(_) if *part != other.access.component => {
                        !other.access.kind.writes()
                    }
                    _ => !write.is_update && write.own_value == other.own_value,
                };
                !is_arbitrated && !is_harmless
            }
            _ if has_waited => false,
            [Kind::AtomicStore | Kind::AtomicExchange, _] if write.is_update => {
                return (both_happen && other.access.kind.writes()).then_some(Fault::SplitAtomic);
            }
            // A store under a test is often a clamp, and to add 0 is to load.
            [Kind::AtomicStore, Kind::AtomicUpdate] => {
                odds[0] == Odds::Certain && other.access.value != Some(0.into())
            }
            [_, Kind::Total] => true,
            _ => false,
        };
        let has_wrong_barrier = write.run.invocation.workgroup == other.run.invocation.workgroup
            && write.access.barriers != other.access.barriers;
        (both_happen && is_real).then_some(Fault::Race { space, kinds, has_wrong_barrier })
    }
}

fn touches<'a>(run: &'a Run, variables: &[Handle<GlobalVariable>]) -> Vec<Touch<'a>> {
    let mut earlier = BTreeMap::<_, (bool, Option<&Poly>)>::new();
    let accesses = run.trace.accesses.iter().filter(|access| variables.contains(&access.global));
    let touch = |access: &'a Access| {
        let place = (access.global, &access.steps, access.interval());
        let (has_read, own_value) = earlier.entry(place).or_default();
        match access.kind.writes() {
            true => *own_value = access.value.as_ref(),
            false => *has_read = true,
        }
        Touch { run, access, is_update: *has_read, own_value: *own_value }
    };
    accesses.map(touch).collect()
}
