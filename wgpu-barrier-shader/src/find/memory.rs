//! Loads and stores, and the record of those that other invocations can see.

use naga::valid::GlobalUse;
use naga::{AddressSpace, AtomicFunction, Expression, GlobalVariable, Handle, Span, TypeInner};

use super::atomics::{AtomicUse, Phase};
use super::machine::{Frame, Machine};
use super::trace::{Access, Action};
use super::value::{Mark, Number, Origin, Pointer, Root, Value, mix};

/// Where in a global a pointer leads.
struct Place {
    global: Handle<GlobalVariable>,
    prefixes: Vec<u64>,
    address: Number,
}

impl Place {
    fn of(pointer: &Pointer) -> Option<Self> {
        let Root::Global(global) = pointer.root else { return None };
        let mut address = Number { print: mix(global.index() as u64, 0), ..Number::index(0) };
        let mut prefixes = vec![address.print];
        for &index in &pointer.path {
            address = address.mixed(index);
            prefixes.push(address.print);
        }
        Some(Self { global, prefixes, address })
    }
}

impl<'a> Machine<'a, '_> {
    pub(super) fn load(
        &mut self,
        frame: &mut Frame<'a>,
        from: Handle<Expression>,
        result: Handle<Expression>,
    ) -> Value {
        let ty = frame.info[result].ty.inner_with(&self.study.shader.module.types);
        let Value::Pointer(pointer) = self.value(frame, from) else {
            return self.spread(Number::unknown(Origin::Lost, 0), ty);
        };
        let Root::Slot(slot) = pointer.root else {
            let span = frame.function.expressions.get_span(result);
            return self.load_shared(&pointer, self.is_atomic(frame, from), ty, span);
        };
        let Some((&last, leading)) = pointer.path.split_last() else {
            return self.slots[slot].clone();
        };
        // The types on the way do not matter, as long as they are not taken for scalars.
        let composite = &TypeInner::Sampler { comparison: false };
        let parent = leading
            .iter()
            .fold(self.slots[slot].clone(), |value, &it| self.part(&value, it, composite));
        self.part(&parent, last, ty)
    }

    pub(super) fn load_shared(
        &mut self,
        pointer: &Pointer,
        atomic: bool,
        ty: &TypeInner,
        span: Span,
    ) -> Value {
        let Some(place) = Place::of(pointer) else {
            return self.spread(Number::unknown(Origin::Lost, 0), ty);
        };
        let (shader, address) = (self.study.shader, place.address);
        self.study.hints.used_axes |= address.varies;
        let space = shader.module.global_variables[place.global].space;
        if !shader.function_info()[place.global].intersects(GlobalUse::WRITE | GlobalUse::ATOMIC) {
            // A fixed place in a buffer that is only read is a parameter, like a uniform.
            let origin = if address.varies == 0 && space != AddressSpace::WorkGroup {
                Origin::Uniform
            } else {
                Origin::Data
            };
            return self.spread(address.with(Number::unknown(origin, 0)), ty);
        }
        let arbitrated = atomic || self.study.hints.arbitrated.contains(&place.global);
        let mut seed = Number::unknown(
            if arbitrated { Origin::Arbitrated } else { Origin::Data },
            self.epoch.storage,
        );
        if space == AddressSpace::WorkGroup {
            seed.print = self
                .trace
                .invocation
                .workgroup
                .iter()
                .fold(seed.print, |all, &it| mix(all, it.into()));
            self.study.hints.note_shared_index(pointer, self.study.workgroup_size[0]);
        }
        if atomic {
            self.record_atomic(&place, Phase::Load, span);
        } else {
            let own =
                self.written.get(&address.print).filter(|(epoch, _)| *epoch == self.epoch.storage);
            self.record(place, Action::Read, own.map(|&(_, value)| value), false, span);
        }
        self.spread(Number { loaded_from: address.print, ..seed.mixed(address) }, ty)
    }

    pub(super) fn store(
        &mut self,
        frame: &mut Frame<'a>,
        to: Handle<Expression>,
        value: Handle<Expression>,
        span: Span,
    ) {
        let (Value::Pointer(pointer), value) = (self.value(frame, to), self.value(frame, value))
        else {
            return;
        };
        match pointer.root {
            Root::Slot(slot) => self.slots[slot].replace(&pointer.path, value),
            Root::Global(_) => self.store_shared(&pointer, &value, self.is_atomic(frame, to), span),
        }
    }

    pub(super) fn store_shared(
        &mut self,
        pointer: &Pointer,
        value: &Value,
        atomic: bool,
        span: Span,
    ) {
        let Some(place) = Place::of(pointer) else { return };
        let (whole, conditions, print) =
            (value.summary(), self.guards.conditions(), place.address.print);
        self.study.hints.used_axes |= place.address.varies | whole.varies;
        if whole.origin == Origin::Arbitrated || conditions.arbitrated {
            self.study.hints.arbitrated.insert(place.global);
        }
        let updates = whole.loaded_from == print;
        if !atomic {
            self.written.insert(print, (self.epoch.storage, whole.print));
            self.record(place, Action::Write, Some(whole.print), updates, span);
        } else if updates || conditions.compared == print {
            self.record(place, Action::SplitAtomic, None, true, span);
        } else {
            self.record_atomic(&place, Phase::Store, span);
        }
    }

    /// An atomic read-modify-write.
    pub(super) fn update(
        &mut self,
        frame: &mut Frame<'a>,
        to: Handle<Expression>,
        function: AtomicFunction,
        value: Handle<Expression>,
        span: Span,
    ) {
        let Value::Pointer(pointer) = self.value(frame, to) else { return };
        let Some(place) = Place::of(&pointer) else { return };
        if matches!(function, AtomicFunction::Add | AtomicFunction::Subtract)
            && self.value(frame, value).summary().mark == Mark::FloatBits
        {
            self.trace.float_adds.push((place.global, span));
        }
        let exchanges = matches!(function, AtomicFunction::Exchange { .. });
        self.record_atomic(&place, if exchanges { Phase::Exchange } else { Phase::Update }, span);
    }

    fn record_atomic(&mut self, &Place { global, address, .. }: &Place, phase: Phase, span: Span) {
        if self.study.shader.module.global_variables[global].space == AddressSpace::WorkGroup {
            // An update that some data calls for is one that must be waited for.
            let conditions = self.guards.conditions();
            let reached =
                conditions.unknown == 0 || phase == Phase::Update && !conditions.arbitrated;
            let place = (reached && address.origin <= Origin::Uniform).then_some(address.print);
            let epoch = (self.epoch.workgroup_memory, self.epoch.subgroup);
            self.trace.atomics.push(AtomicUse { global, place, phase, epoch, span });
        }
    }

    fn record(
        &mut self,
        place: Place,
        action: Action,
        value: Option<u64>,
        updates: bool,
        span: Span,
    ) {
        let (Place { global, prefixes, address }, conditions) = (place, self.guards.conditions());
        let split = action == Action::SplitAtomic;
        // Comparing the loaded value is part of the mistake, and no reason to think it guarded.
        let excused = u32::from(split && conditions.compared == address.print);
        let known = address.origin <= if split { Origin::Data } else { Origin::Uniform };
        let local =
            self.study.shader.module.global_variables[global].space == AddressSpace::WorkGroup;
        if known && conditions.unknown <= excused && (local || !self.trace.waited) {
            let epoch = self.epoch;
            self.trace.accesses.push(Access {
                global,
                prefixes,
                address,
                action,
                value,
                updates,
                conditions,
                epoch,
                span,
            });
        }
    }

    /// A pointer to a texel, as if the texture were an array.
    pub(super) fn texel(
        &mut self,
        frame: &mut Frame<'a>,
        image: Handle<Expression>,
        coordinate: Handle<Expression>,
        layer: Option<Handle<Expression>>,
    ) -> Pointer {
        let root = match self.value(frame, image) {
            Value::Pointer(pointer) => pointer.root,
            _ => Root::Slot(0),
        };
        let path = [Some(coordinate), layer]
            .into_iter()
            .flatten()
            .map(|it| self.value(frame, it).summary());
        Pointer { root, path: path.collect() }
    }

    fn is_atomic(&self, frame: &Frame<'a>, pointer: Handle<Expression>) -> bool {
        let types = &self.study.shader.module.types;
        frame.info[pointer].ty.inner_with(types).is_atomic_pointer(types)
    }
}
