//! Finds a write, and another invocation's read or write, that meet in one location.
//!
//! The writes are put in a table by location. Every event then looks up its own location, and each
//! that encloses it, and is paired with the writes found there. A pair is a race unless:
//!
//! 1. a barrier orders the two;
//! 2. the write changes nothing that the other invocation could notice;
//! 3. ordinary data is unlikely to lead to both; or
//! 4. they are in different workgroups, and the shader seems meant for a grid that has only one
//!    along that axis. The axis is then reported as *flat*, so that the grid can be held to that.
//!
//! A read of a whole struct is not paired with a write of one member, which it may not use.

use super::race::{Mistake, Race, Races, Verb, Witness};
use crate::find::subject::Subject;
use crate::find::trace::{Action, Invocation, MemoryEvent, Trace};
use crate::find::value::{Fingerprint, FingerprintMap, Ids};

/// How many of one invocation's writes to one location go in the table. This keeps the number of
/// pairs linear in the number of events.
const MAX_WRITES_PER_LOCATION: usize = 16;

/// An event, and the invocation whose it is.
#[derive(Clone, Copy)]
struct Occurrence<'a> {
    invocation: Invocation,
    event: &'a MemoryEvent,
    in_workgroup_memory: bool,
}

impl Occurrence<'_> {
    /// Workgroup memory can collide only within a workgroup and an interval, so those are part of
    /// its key in the table.
    fn key(&self, location: Fingerprint) -> Fingerprint {
        if self.in_workgroup_memory {
            location
                .mix(self.event.interval.workgroup_memory)
                .in_workgroup(self.invocation.workgroup)
        } else {
            location
        }
    }

    fn witness(&self) -> Witness {
        Witness { invocation: self.invocation, span: self.event.span }
    }
}

/// `used_ids` are those that any run so far has used. `flat_axes` is added to.
pub(crate) fn judge(
    subject: Subject<'_>,
    traces: &[Trace],
    used_ids: Ids,
    flat_axes: &mut [bool; 3],
    races: &mut Races,
) {
    let mut writes = Vec::new();
    let mut reads = Vec::new();
    for trace in traces {
        for event in &trace.memory {
            let in_workgroup_memory = subject.is_workgroup_memory(event.location.variable);
            let occurrence =
                Occurrence { invocation: trace.invocation, event, in_workgroup_memory };
            if event.action.is_read() { reads.push(occurrence) } else { writes.push(occurrence) }
        }
    }
    let table = table_of(&writes);

    // Writes go first, since `x += 1` is better explained as a shared write than by its read.
    for other in writes.iter().chain(&reads) {
        for &location in &other.event.enclosing {
            let Some(writers) = table.get(&other.key(location)) else { continue };
            for writer in writers {
                let pair = Pair { writer, other };
                if writer.invocation != other.invocation && pair.races(used_ids, flat_axes) {
                    races.add(pair.to_race());
                }
            }
        }
    }
}

/// `writes` has each invocation's together.
fn table_of<'a>(writes: &[Occurrence<'a>]) -> FingerprintMap<Vec<Occurrence<'a>>> {
    let mut table = FingerprintMap::<Vec<Occurrence<'a>>>::default();
    for &write in writes {
        let writers = table.entry(write.key(write.event.location.address.fingerprint)).or_default();
        let own = writers.iter().rev().take_while(|known| known.invocation == write.invocation);
        if own.count() < MAX_WRITES_PER_LOCATION {
            writers.push(write);
        }
    }
    table
}

/// A write, and an event of another invocation at or within the same location.
struct Pair<'a> {
    writer: &'a Occurrence<'a>,
    other: &'a Occurrence<'a>,
}

impl Pair<'_> {
    fn races(&self, used_ids: Ids, flat_axes: &mut [bool; 3]) -> bool {
        if self.is_harmless() || !self.both_can_happen() {
            return false;
        }
        let ours = self.writer.invocation.workgroup;
        let theirs = self.other.invocation.workgroup;
        let mut differing_axes = (0..3).filter(|&axis| ours[axis] != theirs[axis]);
        match (differing_axes.next(), differing_axes.next()) {
            (None, _) => !self.is_ordered_by_a_barrier(),
            (Some(axis), None) => {
                let is_ignored = self.shader_ignores(axis, used_ids);
                let is_folded = self.index_folds_axes();
                let both_write = matches!(self.other.event.action, Action::Write { .. });
                flat_axes[axis] |= is_ignored || (is_folded && both_write);
                !is_folded && !flat_axes[axis]
            }
            // Either axis could be the flat one. Each is judged against the first workgroup.
            (Some(_), Some(_)) => false,
        }
    }

    /// For two invocations of one workgroup.
    fn is_ordered_by_a_barrier(&self) -> bool {
        let ours = self.writer.event.interval;
        let theirs = self.other.event.interval;
        let share_a_subgroup =
            self.writer.invocation.subgroup() == self.other.invocation.subgroup();
        if share_a_subgroup && ours.subgroup != theirs.subgroup {
            return true;
        }
        // Events in workgroup memory are paired only if they are in one interval.
        !self.writer.in_workgroup_memory && ours.storage != theirs.storage
    }

    /// Writing what the other invocation writes too changes nothing, and many shaders rely on that.
    /// It is reported only where all write one location in storage, whatever the data.
    fn is_harmless(&self) -> bool {
        let write = self.writer.event;
        let other = self.other.event;
        let Action::Write { value, is_update: false } = write.action else { return false };
        let all_write_it = !self.writer.in_workgroup_memory
            && self.location_is_fixed()
            && !write.conditions.involve_data()
            && !other.action.is_read();
        other.action.own_value() == Some(value) && !all_write_it
    }

    /// Whether ordinary data leads to both events. An update of a fixed location counts or sums
    /// over many invocations, so it is expected to be reached by several however rare they are.
    fn both_can_happen(&self) -> bool {
        let write = self.writer.event;
        let other = self.other.event;
        let need_same_data = write.conditions.data_fingerprint == other.conditions.data_fingerprint;
        let both_are_common = write.conditions.are_common() && other.conditions.are_common();
        let both_update = write.action.is_update() && other.action.is_update();
        need_same_data || both_are_common || (both_update && self.location_is_fixed())
    }

    /// Whether nothing depends on the workgroup's position along `axis`. The exception is a shader
    /// that uses no axis and writes a fixed location: that is `total += x` from every workgroup,
    /// so along x it is a race and not a wish for a grid of one.
    fn shader_ignores(&self, axis: usize, used_ids: Ids) -> bool {
        let is_lone_total = self.location_is_fixed() && used_ids.count_grid_axes() == 0;
        let is_exception = axis == 0 && is_lone_total;
        !used_ids.has_grid_axis(axis) && !is_exception
    }

    /// Whether one statement collides with itself through an index such as `x + 64 * y`, which
    /// is right only for a grid of a certain width.
    fn index_folds_axes(&self) -> bool {
        let write = self.writer.event;
        write.location.address.ids.count_grid_axes() > 1 && write.span == self.other.event.span
    }

    /// Whether the written location is the same for every invocation.
    fn location_is_fixed(&self) -> bool {
        self.writer.event.location.address.ids.is_empty()
    }

    fn to_race(&self) -> Race {
        let in_workgroup_memory = self.writer.in_workgroup_memory;
        let mistake = match self.other.event.action {
            Action::SplitAtomic => Mistake::SplitAtomic,
            Action::Read { .. } if in_workgroup_memory => Mistake::MissingBarrier(Verb::Reads),
            Action::Write { .. } if in_workgroup_memory => Mistake::MissingBarrier(Verb::Writes),
            Action::Read { .. } => Mistake::InPlaceRace,
            Action::Write { .. } => Mistake::SharedWrite,
        };
        Race {
            mistake,
            variable: Some(self.writer.event.location.variable),
            first: self.writer.witness(),
            second: self.other.witness(),
        }
    }
}
