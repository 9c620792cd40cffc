//! Models shared memory, and writes the trace.
//!
//! No contents are kept. A load gives an unknown, whose fingerprint is that of the location and the
//! barrier interval, so invocations that read one location between the same barriers agree.
//!
//! An event is recorded only if it is sure: its location is predictable, and no condition that
//! leads to it is unknowable. Leaving one out can hide a race, but cannot invent one.

use std::collections::BTreeSet;

use naga::{AtomicFunction, Barrier, GlobalVariable, Handle, Span};

use crate::find::sizes::Sizes;
use crate::find::subject::Subject;
use crate::find::trace::{
    Action, AtomicAction, AtomicEvent, BarrierEvent, Conditions, FloatBitsAdd, Interval,
    Invocation, MemoryEvent, MemoryLocation, Stop, Trace, offset_of,
};
use crate::find::value::{Fingerprint, FingerprintMap, Ids, Meaning, Number, Provenance};

/// How many of the elements that it read a trace lists.
pub(crate) const MAX_ELEMENTS_READ: usize = 16;

/// What a load or store is aimed at, and how the invocation came to it.
pub(super) struct Request<'a> {
    pub(super) variable: Handle<GlobalVariable>,
    pub(super) path: &'a [Number],
    pub(super) is_atomic: bool,
    pub(super) conditions: Conditions,
    pub(super) span: Span,
}

impl Request<'_> {
    fn whole_variable(&self) -> Number {
        Number { fingerprint: Fingerprint::of_variable(self.variable), ..Number::ZERO }
    }

    fn enclosing(&self) -> Vec<Fingerprint> {
        let mut fingerprint = Fingerprint::of_variable(self.variable);
        let mut enclosing = vec![fingerprint];
        for index in self.path {
            fingerprint = fingerprint.mix(index.fingerprint);
            enclosing.push(fingerprint);
        }
        enclosing
    }
}

struct OwnWrite {
    /// The [`Interval::storage`] in which it was made.
    interval: Fingerprint,
    value: Fingerprint,
}

pub(super) struct Recorder<'a> {
    subject: Subject<'a>,
    sizes: &'a Sizes,
    /// The variables that pass on what an atomic decided, in this run or an earlier one.
    arbitrated: &'a mut BTreeSet<Handle<GlobalVariable>>,
    interval: Interval,
    /// This invocation's last write to each location.
    own_writes: FingerprintMap<OwnWrite>,
    trace: Trace,
}

impl<'a> Recorder<'a> {
    pub(super) fn new(
        subject: Subject<'a>,
        sizes: &'a Sizes,
        invocation: Invocation,
        arbitrated: &'a mut BTreeSet<Handle<GlobalVariable>>,
    ) -> Self {
        Self {
            subject,
            sizes,
            arbitrated,
            interval: Interval::default(),
            own_writes: FingerprintMap::default(),
            trace: Trace { invocation, ..Trace::default() },
        }
    }

    pub(super) fn finish(self) -> Trace {
        self.trace
    }

    /// Ends a run that the budget has stopped at `span`.
    pub(super) fn finish_early(mut self, span: Span) -> Trace {
        self.lose_track_of_barriers();
        Trace { stop: Some(Stop { span, interval: self.interval }), ..self.trace }
    }

    /// Gives a number that stands for what was loaded.
    pub(super) fn load(&mut self, request: &Request<'_>) -> Number {
        let location = self.locate(request);
        let address = location.address;
        self.note_used(address.ids);
        let in_workgroup_memory = self.subject.is_workgroup_memory(request.variable);
        if !self.subject.may_write(request.variable) {
            // What all invocations read from one location of a read-only buffer is like a uniform.
            let is_parameter = address.ids.is_empty() && !in_workgroup_memory;
            return address.at_best(if is_parameter {
                Provenance::Parameter
            } else {
                Provenance::Data
            });
        }

        if request.is_atomic {
            self.record_atomic(request, location, AtomicAction::Load);
        } else {
            let own_write = self.own_writes.get(&address.fingerprint);
            let own_write = own_write.filter(|write| write.interval == self.interval.storage);
            let own_write = own_write.map(|write| write.value);
            self.record(request, location, Action::Read { own_write });
        }

        let mut version = self.interval.storage;
        if in_workgroup_memory {
            version = version.in_workgroup(self.trace.invocation.workgroup);
            self.note_element_read(request.path);
        }
        let is_arbitrated = request.is_atomic || self.arbitrated.contains(&request.variable);
        let provenance = if is_arbitrated { Provenance::Arbitrated } else { Provenance::Data };
        let contents = Number::unknown(provenance, version).mixed_with(address);
        Number { loaded_from: Some(address.fingerprint), ..contents }
    }

    /// `value` is the summary of what is stored.
    pub(super) fn store(&mut self, request: &Request<'_>, value: Number) {
        let location = self.locate(request);
        let here = location.address.fingerprint;
        self.note_used(location.address.ids.union(value.ids));
        if value.provenance == Provenance::Arbitrated || request.conditions.arbitrated {
            self.arbitrated.insert(request.variable);
        }
        let is_update = value.loaded_from == Some(here);
        if !request.is_atomic {
            let value = value.fingerprint;
            self.own_writes.insert(here, OwnWrite { interval: self.interval.storage, value });
            self.record(request, location, Action::Write { value, is_update });
        } else if is_update || request.conditions.compared == Some(here) {
            self.record(request, location, Action::SplitAtomic);
        } else {
            self.record_atomic(request, location, AtomicAction::Store);
        }
    }

    /// An atomic read-modify-write.
    pub(super) fn modify(&mut self, request: &Request<'_>, function: AtomicFunction) {
        let action = match function {
            AtomicFunction::Exchange { .. } => AtomicAction::Exchange,
            _ => AtomicAction::Update,
        };
        let location = self.locate(request);
        self.record_atomic(request, location, action);
    }

    /// Notes what an `atomicAdd` or `atomicSub` was given.
    pub(super) fn note_addend(&mut self, request: &Request<'_>, addend: Number) {
        if addend.meaning == Meaning::FloatBits {
            let add = FloatBitsAdd { variable: request.variable, span: request.span };
            self.trace.float_bits_adds.push(add);
        }
    }

    pub(super) fn barrier(&mut self, kind: Barrier, conditions: Conditions, span: Span) {
        if !kind.contains(Barrier::SUB_GROUP) {
            self.trace.barriers.push(BarrierEvent { span, conditions: conditions.fingerprint });
        }
        self.interval.advance(kind, offset_of(span));
    }

    /// Starts a new interval, in place of barriers that were not run.
    pub(super) fn skip_barriers(&mut self) {
        self.interval.advance(Barrier::all(), 0);
    }

    /// From here on, the barriers that this run reaches may not be those that a GPU would.
    pub(super) fn lose_track_of_barriers(&mut self) {
        self.trace.sure_barriers.get_or_insert(self.trace.barriers.len());
    }

    pub(super) fn note_wait(&mut self) {
        self.trace.has_waited = true;
    }

    pub(super) fn note_used(&mut self, ids: Ids) {
        self.trace.used_ids = self.trace.used_ids.union(ids);
    }

    fn locate(&mut self, request: &Request<'_>) -> MemoryLocation {
        if self.subject.is_workgroup_memory(request.variable)
            && let [index, ..] = request.path
            && index.provenance.is_exact()
            && let Some(&length) = self.sizes.lengths.get(&request.variable)
        {
            self.trace.left_bounds |= index.sample < 0.0 || index.sample >= f64::from(length);
        }
        let mut address = request.whole_variable();
        for &index in request.path {
            address = address.mixed_with(index);
        }
        MemoryLocation { variable: request.variable, address }
    }

    fn note_element_read(&mut self, path: &[Number]) {
        let element = match path {
            [index] => index.sample,
            // An array of rows is taken to be as wide as the workgroup.
            [row, column] => row.sample * f64::from(self.sizes.workgroup[0]) + column.sample,
            _ => return,
        };
        let element = element as u32;
        let read = &mut self.trace.elements_read;
        let is_exact = path.iter().all(|index| index.provenance.is_exact());
        if is_exact && read.len() < MAX_ELEMENTS_READ && !read.contains(&element) {
            read.push(element);
        }
    }

    fn record(&mut self, request: &Request<'_>, location: MemoryLocation, action: Action) {
        let address = location.address;
        let conditions = request.conditions;
        let is_sure = match action {
            Action::Read { .. } | Action::Write { .. } => {
                address.provenance.is_predictable() && conditions.unknowable == 0
            }
            // Comparing the loaded value is part of this mistake, and no sign of a lock.
            Action::SplitAtomic => {
                let excused = u32::from(conditions.compared == Some(address.fingerprint));
                !address.provenance.is_unknowable() && conditions.unknowable <= excused
            }
        };
        let may_hold_lock =
            self.trace.has_waited && !self.subject.is_workgroup_memory(request.variable);
        if is_sure && !may_hold_lock {
            self.trace.memory.push(MemoryEvent {
                location,
                enclosing: request.enclosing(),
                action,
                conditions,
                interval: self.interval,
                span: request.span,
            });
        }
    }

    /// Atomics in storage are left out, since no barrier could order them between workgroups.
    fn record_atomic(
        &mut self,
        request: &Request<'_>,
        location: MemoryLocation,
        action: AtomicAction,
    ) {
        if !self.subject.is_workgroup_memory(request.variable) {
            return;
        }
        let conditions = request.conditions;
        // An update that happens only for some data must still be waited for.
        let is_reached = conditions.unknowable == 0
            || (action == AtomicAction::Update && !conditions.arbitrated);
        let is_sure = is_reached && location.address.provenance.is_predictable();
        self.trace.atomics.push(AtomicEvent {
            variable: request.variable,
            location: is_sure.then_some(location.address.fingerprint),
            action,
            interval: self.interval,
            span: request.span,
        });
    }
}
