//! Loads and stores.

use std::rc::Rc;

use naga::{AddressSpace, Expression, GlobalVariable, Handle, Span, TypeInner};

use super::float::{from_uniform, with_origins_of};
use super::place::Place;
use super::value::{Int, Pointer, Root, Value, hash, highest_level, int};
use super::walker::{Mode, Walk};
use crate::analyse::solve::atoms::{Definition, Level};
use crate::analyse::solve::fact::{Fact, Needs};
use crate::analyse::solve::poly::Poly;
use crate::analyse::trace::{Access, AxisUse, Kind};
use crate::model::condition::Range;

impl<'a> Walk<'a> {
    /// The part of a value that some steps lead to, which has the type `ty`.
    pub(super) fn part(
        &mut self,
        whole: &Value,
        steps: &[Poly],
        checks: &[usize],
        ty: &TypeInner,
    ) -> Value {
        let [step, rest @ ..] = steps else { return whole.clone() };
        if let Value::Parts(parts) = whole
            && let Some(part) =
                step.number().and_then(|index| parts.get(usize::try_from(index).ok()?))
        {
            return self.part(part, rest, checks, ty);
        }
        let atoms = &self.solver.atoms;
        let level = steps.iter().map(|step| atoms.level(step)).fold(whole.level(atoms), Ord::max);
        self.note_axes(whole, AxisUse::Perhaps);
        let model = self.zero(ty);
        let part =
            self.computed(&model, level, |walk| hash((whole.identity(&walk.solver.atoms), steps)));
        self.bound_by_elements(&part, whole, steps, checks);
        match step.number().and_then(|axis| usize::try_from(axis).ok()) {
            Some(axis) => with_origins_of(part, whole, [axis].into_iter()),
            None => part,
        }
    }

    /// Notes that what is looked up in a table lies among its elements. That rests on the checks of
    /// the indices, since one out of bounds may give any value.
    fn bound_by_elements(
        &mut self,
        found: &Value,
        table: &Value,
        steps: &[Poly],
        checks: &[usize],
    ) {
        let outcomes = checks.iter().map(|&check| self.trace.checks[check].outcome.as_ref().ok());
        let (Mode::Proving, Some(needs)) = (self.mode, outcomes.collect::<Option<Vec<_>>>()) else {
            return;
        };
        let needs = Needs::all(needs);
        let candidates = Vec::from_iter(table.reached_by(steps).into_iter().map(Value::leaves));
        let atoms = &self.solver.atoms;
        for (position, leaf) in found.leaves().iter().enumerate() {
            let Value::Int(Int { poly, sign }) = leaf else { continue };
            let range_of = |leaves: &Vec<Value>| match leaves.get(position) {
                Some(element) if let Some(number) = element.number() => Range::exactly(number),
                _ => sign.range(),
            };
            if let Some(Range { least, most }) = candidates.iter().map(range_of).reduce(Range::hull)
                && Range::new(least, most) != sign.range()
            {
                let bounds = [poly - least, -poly + most]
                    .map(|side| Fact::at_least_zero(atoms, side, &needs));
                self.state.path.define(poly.atoms().collect(), Fact::all(bounds));
            }
        }
    }

    /// `whole`, with `value` where the steps lead.
    fn replaced(&mut self, whole: &Value, steps: &[Poly], value: &Value) -> Value {
        let [step, rest @ ..] = steps else { return value.clone() };
        if let Value::Parts(parts) = whole
            && let Some(index) =
                step.number().filter(|&index| (0..parts.len() as i128).contains(&index))
        {
            let mut parts = parts.to_vec();
            parts[index as usize] = self.replaced(&parts[index as usize], rest, value);
            return Value::Parts(parts.into());
        }
        [whole, value].into_iter().for_each(|hidden| self.note_axes(hidden, AxisUse::Perhaps));
        let atoms = &self.solver.atoms;
        let level = highest_level(&[whole.clone(), value.clone()], atoms);
        let level = steps.iter().map(|step| atoms.level(step)).fold(level, Ord::max);
        self.unknown_like(whole, level.max(self.state.path.control_since(0)))
    }

    pub(super) fn pointer(&mut self, handle: Handle<Expression>) -> Rc<Pointer> {
        match self.value(handle) {
            Value::Pointer(pointer) => pointer,
            _ => unreachable!("naga has checked that this is a pointer"),
        }
    }

    /// The value of the expression `handle`, which loads through `pointer`.
    pub(super) fn load(
        &mut self,
        pointer: Handle<Expression>,
        handle: Handle<Expression>,
    ) -> Value {
        let ty = self.type_of(handle);
        let is_atomic = self.is_atomic(pointer);
        let is_fixed = self.is_fixed(pointer);
        let pointer = self.pointer(pointer);
        let global = match pointer.root {
            Root::Own(slot) => {
                return self.part(
                    &self.state.variables[slot].clone(),
                    &pointer.steps,
                    &pointer.checks,
                    ty,
                );
            }
            Root::Shared(global) => global,
        };
        let model = self.zero(ty);
        if !self.is_written(global) {
            let space = self.entry.module.global_variables[global].space;
            let is_input = match self.is_running() {
                true => is_fixed,
                false => {
                    self.options.knows_stored_sizes
                        || !matches!(space, AddressSpace::Storage { .. })
                }
            };
            let value = self.constant(global, &mut pointer.steps.clone(), &model, is_input);
            return if is_input { from_uniform(value, ty, global, &pointer.steps) } else { value };
        }
        if is_atomic {
            self.trace.loaded_atomics.insert(global);
        }
        let kind = if is_atomic { Kind::AtomicLoad } else { Kind::Read };
        self.touch(&pointer, kind, None, self.frame.expressions.get_span(handle));
        match self.mode {
            Mode::Running { invocation, .. } if !is_atomic => {
                // Invocations of one workgroup that read one place between the same barriers agree.
                let level = Value::Pointer(pointer.clone()).level(&self.solver.atoms);
                let place = (global, &pointer.steps, invocation.workgroup, self.barriers);
                self.computed(&model, level, |walk| {
                    hash((place, walk.own_writes(global, &pointer.steps)))
                })
            }
            Mode::Running { .. } if let Value::Int(Int { sign, .. }) = model => {
                let scope = self.scope();
                int(
                    self.solver.atoms.fresh(
                        Definition::Loaded(0),
                        sign.range(),
                        Level::Invocation,
                        scope,
                    ),
                    sign,
                )
            }
            _ => self.unknown_like(&model, Level::Invocation),
        }
    }

    /// How often a run has written to a place since the last barrier.
    fn own_writes(&self, global: Handle<GlobalVariable>, steps: &[Poly]) -> usize {
        let recent =
            self.trace.accesses.iter().rev().take_while(|access| access.barriers == self.barriers);
        recent
            .filter(|access| {
                access.kind.writes() && access.global == global && access.steps == steps
            })
            .count()
    }

    /// Whether the text itself says where a pointer leads, so that all invocations read one place.
    fn is_fixed(&self, mut pointer: Handle<Expression>) -> bool {
        while let Expression::AccessIndex { base, .. } = self.frame.expressions[pointer] {
            pointer = base;
        }
        matches!(self.frame.expressions[pointer], Expression::GlobalVariable(_))
    }

    /// What a variable that nothing writes holds where the steps lead. `model` has that type.
    fn constant(
        &mut self,
        global: Handle<GlobalVariable>,
        steps: &mut Vec<Poly>,
        model: &Value,
        is_input: bool,
    ) -> Value {
        match model {
            Value::Parts(parts) => {
                let part = |(index, part)| {
                    steps.push(Poly::from(index));
                    let value = self.constant(global, steps, part, is_input);
                    steps.pop();
                    value
                };
                Value::Parts((0..).zip(&**parts).map(part).collect())
            }
            &Value::Int(Int { sign, .. }) => {
                if is_input
                    && let Place { offset: Some(offset), name, .. } = self.place(global, steps)
                {
                    return int(self.scalar(global, offset, sign, name), sign);
                }
                let definition = Definition::Constant(global, steps.clone());
                int(self.solver.atoms.defined(definition, sign.range()), sign)
            }
            _ => {
                let level = steps.iter().map(|step| self.solver.atoms.level(step)).max();
                self.computed(model, level.unwrap_or_default(), |_| hash((global, steps)))
            }
        }
    }

    pub(super) fn is_atomic(&self, pointer: Handle<Expression>) -> bool {
        self.type_of(pointer).is_atomic_pointer(&self.entry.module.types)
    }

    pub(super) fn store(
        &mut self,
        pointer: Handle<Expression>,
        value: Handle<Expression>,
        span: Span,
    ) {
        let is_atomic = self.is_atomic(pointer);
        let pointer = self.pointer(pointer);
        let value = self.value(value);
        match pointer.root {
            Root::Own(slot) => {
                let value = value.under(self.state.path.control_since(0));
                let whole = self.state.variables[slot].clone();
                self.state.variables[slot] = self.replaced(&whole, &pointer.steps, &value);
            }
            Root::Shared(_) if is_atomic => {
                self.note_axes(&value, AxisUse::Used);
                self.touch(&pointer, Kind::AtomicStore, self.constant_for_all(&value), span);
            }
            Root::Shared(global) => {
                self.note_axes(&value, AxisUse::Used);
                self.fill(global, &pointer.steps);
                self.touch(&pointer, Kind::Write, self.stored(&value), span);
            }
        }
    }

    /// What a run notes of a value that it writes.
    pub(super) fn stored(&self, value: &Value) -> Option<Poly> {
        self.is_running().then(|| i128::from(value.identity(&self.solver.atoms)).into())
    }

    /// Records an access to a binding or to workgroup memory.
    pub(super) fn touch(&mut self, pointer: &Pointer, kind: Kind, value: Option<Poly>, span: Span) {
        let Root::Shared(global) = pointer.root else { return };
        if !self.is_written(global) {
            self.give_up(span, "a write that naga does not report");
        }
        let (cell, component) =
            pointer.steps.split_at(self.place(global, &pointer.steps).steps_to_cell);
        let access = self.access(global, cell.to_vec(), pointer.checks.clone(), kind, span);
        self.record(Access { component: component.first().cloned(), value, ..access });
    }
}
