//! Compares the traces of invocations.

use std::collections::HashMap;

use naga::AddressSpace;

use super::finding::{Finding, Report, Witness};
use super::trace::{Access, Action, Invocation, SUBGROUP, Trace};
use super::value::{AXES, mix};
use crate::reflect::EntryPoint;
use crate::report::Rule;

/// How many writes to one place, by one invocation, are compared with everything else there.
const WRITES_A_PLACE: usize = 16;

type Seen<'t> = (Invocation, &'t Access);

pub(super) struct Judge<'a> {
    shader: &'a EntryPoint<'a>,
    pub(super) report: Report,
}

impl<'a> Judge<'a> {
    pub(super) fn new(shader: &'a EntryPoint<'a>) -> Self {
        Self { shader, report: Report::default() }
    }

    pub(super) fn accesses(&mut self, traces: &[Trace], used_axes: u8) {
        // Workgroup memory can collide only within a workgroup and an epoch, so only those meet.
        let globals = &self.shader.module.global_variables;
        let key = |(invocation, access): Seen<'_>, place: u64| match globals[access.global].space {
            AddressSpace::WorkGroup => {
                let scope = mix(place, access.epoch.workgroup_memory);
                invocation.workgroup.iter().fold(scope, |all, &side| mix(all, side.into()))
            }
            _ => place,
        };
        let mut writes = HashMap::<u64, Vec<Seen<'_>>>::new();
        let all = || {
            traces
                .iter()
                .flat_map(|trace| trace.accesses.iter().map(|access| (trace.invocation, access)))
        };
        for seen in all().filter(|(_, access)| access.action != Action::Read) {
            let known = writes.entry(key(seen, seen.1.place())).or_default();
            if known.iter().rev().take_while(|(invocation, _)| *invocation == seen.0).count()
                < WRITES_A_PLACE
            {
                known.push(seen);
            }
        }
        // Writes first: `x += 1` is better explained as a shared write than by its read. A read of
        // a whole struct is not held against a write of one member, which it may not use.
        for reads in [false, true] {
            for other in all().filter(|(_, access)| (access.action == Action::Read) == reads) {
                for &write in
                    other.1.prefixes.iter().filter_map(|&it| writes.get(&key(other, it))).flatten()
                {
                    if write.0 != other.0 {
                        self.pair(write, other, used_axes);
                    }
                }
            }
        }
        for trace in traces {
            for &(global, span) in &trace.float_adds {
                let witness = Witness { invocation: trace.invocation, span, verb: "adds" };
                self.report.add(Finding {
                    rule: Rule::FloatBitsAdd,
                    global: Some(global),
                    first: witness,
                    second: witness,
                });
            }
        }
    }

    fn pair(&mut self, (writer, write): Seen<'_>, (other, access): Seen<'_>, used_axes: u8) {
        let local =
            self.shader.module.global_variables[write.global].space == AddressSpace::WorkGroup;
        let apart: Vec<_> =
            (0..3).filter(|&axis| writer.workgroup[axis] != other.workgroup[axis]).collect();
        let (ours, theirs) = (write.epoch, access.epoch);
        let unordered = match apart[..] {
            [] if writer.lane / SUBGROUP == other.lane / SUBGROUP
                && ours.subgroup != theirs.subgroup =>
            {
                false
            }
            [] => local || ours.storage == theirs.storage,
            [_] => true,
            _ => false,
        };
        let fixed = write.address.varies == 0;
        // Writing what is there already changes nothing, and many shaders lean on that. It is
        // only reported where every invocation does it to one place, whatever the data.
        let same_value = write.value.is_some() && write.value == access.value && !write.updates;
        let harmless = same_value
            && (local || !fixed || write.conditions.demands > 0 || access.action == Action::Read);
        if !unordered || harmless || !both_can_happen(write, access) {
            return;
        }
        if let [axis] = apart[..] {
            // The shader may be meant for a grid that is flat along this axis: it ignores the axis,
            // or folds it with another into one index. `dispatch` then holds it to that.
            let ignored =
                used_axes & (1 << axis) == 0 && (axis > 0 || !fixed || used_axes & AXES != 0);
            let folded =
                (write.address.varies & AXES).count_ones() > 1 && write.span == access.span;
            if ignored || folded && access.action == Action::Write {
                self.report.flat_axes[axis] = true;
            }
            if ignored || folded || self.report.flat_axes[axis] {
                return;
            }
        }
        let (rule, verb) = match access.action {
            Action::SplitAtomic => (Rule::SplitAtomic, "writes"),
            Action::Read if local => (Rule::MissingBarrier, "reads"),
            Action::Write if local => (Rule::MissingBarrier, "writes"),
            Action::Read => (Rule::InPlaceRace, "reads"),
            Action::Write => (Rule::SharedWrite, "writes"),
        };
        self.report.add(Finding {
            rule,
            global: Some(write.global),
            first: Witness { invocation: writer, span: write.span, verb: "writes" },
            second: Witness { invocation: other, span: access.span, verb },
        });
    }

    pub(super) fn barriers(&mut self, traces: &[Trace]) {
        let [first, others @ ..] = traces else { return };
        for other in
            others.iter().filter(|it| it.invocation.workgroup == first.invocation.workgroup)
        {
            let longest = first.barriers.len().max(other.barriers.len());
            let sure = [first, other]
                .iter()
                .filter_map(|trace| trace.sure_barriers)
                .fold(longest, usize::min);
            let Some(index) =
                (0..sure).find(|&it| first.barriers.get(it) != other.barriers.get(it))
            else {
                continue;
            };
            // The barrier that comes first in the source is the one that was passed over.
            let position = |trace: &Trace| {
                trace
                    .barriers
                    .get(index)
                    .map_or(usize::MAX, |it| it.0.to_range().unwrap_or_default().start)
            };
            let (waiting, absent) =
                if position(first) <= position(other) { (first, other) } else { (other, first) };
            let span = waiting.barriers[index].0;
            let witness = |trace: &Trace| Witness { invocation: trace.invocation, span, verb: "" };
            self.report.add(Finding {
                rule: Rule::DivergentBarrier,
                global: None,
                first: witness(waiting),
                second: witness(absent),
            });
        }
    }
}

/// Whether ordinary data leads to both accesses. A test such as `key == wanted` may well be
/// passed by only one invocation, so it is left alone, unless the write is an update.
fn both_can_happen(write: &Access, other: &Access) -> bool {
    let ordinary = |access: &Access| access.conditions.demands <= 1;
    let both_update = write.updates && other.updates && write.address.varies == 0;
    write.conditions.data_print == other.conditions.data_print
        || both_update
        || ordinary(write) && ordinary(other)
}
