//! The values that a dispatch starts from: built-ins, overrides, uniforms and sizes.

use std::borrow::Cow;
use std::collections::BTreeSet;

use naga::{
    AddressSpace, ArraySize, BuiltIn, Expression, GlobalVariable, Handle, Override, Type, TypeInner,
};

use super::value::{Int, Value, hash, int};
use super::walker::{Frame, Mode, Walk};
use crate::analyse::solve::atoms::{Definition, Level, Scope, Sign};
use crate::analyse::solve::fact::{Claim, Fact, Needs};
use crate::analyse::solve::poly::Poly;
use crate::analyse::trace::AxisUse;
use crate::model::condition::{
    Input, MAX_BINDING_BYTES, MAX_TEXTURE_SIDE, MAX_WORKGROUPS, Range, SUBGROUP_SIZES,
};
use crate::walk::operands;

const AXES: [&str; 3] = ["x", "y", "z"];
const TYPICAL_SCALAR: i128 = 4;
const TYPICAL_OVERRIDE: i128 = 8;
const TYPICAL_LEN: i128 = 1 << 14;
const TYPICAL_SUBGROUP_SIZE: i128 = 32;

impl Walk<'_> {
    fn input(&mut self, input: Input, range: Range, name: String, typical: i128) -> Poly {
        let atom = self.solver.atoms.input(input, range, name, typical);
        match self.mode {
            Mode::Running { scenario, .. } if scenario.pinned == Some(atom) => {
                scenario.value(&self.solver.atoms, &atom.into()).into()
            }
            _ => atom.into(),
        }
    }

    pub(super) fn declare_globals(&mut self) {
        let module = self.entry.module;
        for (handle, global) in self.entry.used_globals() {
            if matches!(module.types[global.ty].inner, TypeInner::BindingArray { .. }) {
                self.give_up(module.global_variables.get_span(handle), "arrays of bindings");
            }
        }
        // naga does not count a variable as used if only its address is taken.
        for (handle, global) in module.global_variables.iter() {
            if global.space == AddressSpace::Private {
                let value = match global.init {
                    Some(init) => self.global_value(init),
                    None => self.zero_of(global.ty),
                };
                self.privates.insert(handle, self.state.variables.len());
                self.state.variables.push(value);
            }
        }
    }

    fn binding_name(&self, global: Handle<GlobalVariable>) -> Cow<'static, str> {
        self.entry.module.global_variables[global].name.clone().unwrap_or_default().into()
    }

    pub(super) fn scalar(
        &mut self,
        global: Handle<GlobalVariable>,
        offset: u32,
        sign: Sign,
        name: String,
    ) -> Poly {
        let binding = self.binding_name(global);
        let input = Input::Scalar { binding, offset, is_signed: sign == Sign::Signed };
        self.input(input, sign.range(), name, TYPICAL_SCALAR)
    }

    pub(super) fn converted_scalar(
        &mut self,
        global: Handle<GlobalVariable>,
        offset: u32,
        sign: Sign,
        name: &str,
    ) -> Poly {
        let is_signed = sign == Sign::Signed;
        let input = Input::Converted { binding: self.binding_name(global), offset, is_signed };
        let name = format!("{}({name})", if is_signed { "i32" } else { "u32" });
        self.input(input, sign.range(), name, TYPICAL_SCALAR)
    }

    pub(super) fn array_length(&mut self, global: Handle<GlobalVariable>) -> Poly {
        let module = self.entry.module;
        let binding = self.binding_name(global);
        let mut name = binding.to_string();
        let mut ty = &module.types[module.global_variables[global].ty].inner;
        if let TypeInner::Struct { members, .. } = ty
            && let Some(last) = members.last()
        {
            name += &format!(".{}", last.name.as_deref().unwrap_or_default());
            ty = &module.types[last.ty].inner;
        }
        let &TypeInner::Array { stride, .. } = ty else { return 0.into() };
        let range = Range::new(0, (MAX_BINDING_BYTES / stride).into());
        self.input(Input::Length { binding }, range, format!("arrayLength(&{name})"), TYPICAL_LEN)
    }

    pub(super) fn texture_side(&mut self, global: Handle<GlobalVariable>, axis: usize) -> Poly {
        let binding = self.binding_name(global);
        let name = format!("textureDimensions({binding}).{}", AXES[axis]);
        let range = Range::new(1, MAX_TEXTURE_SIDE.into());
        self.input(Input::TextureSize { binding, axis }, range, name, TYPICAL_LEN)
    }

    /// The value of one of the module's own expressions.
    pub(super) fn global_value(&mut self, handle: Handle<Expression>) -> Value {
        if let Some(value) = self.global_values.get(&handle) {
            return value.clone();
        }
        let frame = Frame::of_module(self.entry);
        let caller = std::mem::replace(&mut self.frame, frame);
        let value = self.evaluate(handle);
        self.frame = caller;
        self.global_values.insert(handle, value.clone());
        value
    }

    pub(super) fn override_value(&mut self, handle: Handle<Override>) -> Value {
        let constant = &self.entry.module.overrides[handle];
        let name = constant.name.clone().unwrap_or_default();
        let default = constant.init.map(|init| self.global_value(init));
        let keeps_default = match self.is_running() {
            // A witness must not rest on a default that only holds a place. But a formula is no
            // setting, and a workgroup must have some size.
            true => {
                let is_literal = |init| {
                    matches!(self.entry.module.global_expressions[init], Expression::Literal(_))
                };
                let is_size = default.as_ref().and_then(Value::number) > Some(1)
                    && self.sizes_the_workgroup(handle);
                is_size || !constant.init.is_some_and(is_literal)
            }
            false => !self.options.set_overrides.contains(&&*name),
        };
        if let Some(default) = default.as_ref().filter(|_| keeps_default) {
            return default.clone();
        }
        let input = Input::Override { name: name.clone().into() };
        match self.zero_of(constant.ty) {
            Value::Int(Int { sign, .. }) => {
                let typical =
                    default.and_then(|value| value.number()).filter(|&number| number != 0);
                let typical = typical.unwrap_or(TYPICAL_OVERRIDE);
                int(self.input(input, sign.range(), name, typical), sign)
            }
            Value::Bool(_) => {
                let is_off = match default {
                    Some(Value::Bool(truth)) => matches!(truth.if_true, Fact::False),
                    _ => false,
                };
                let value = self.input(input, Range::new(0, 1), name, (!is_off).into());
                let [zero, value] =
                    [0.into(), value].map(|poly| Int { poly, sign: Sign::Unsigned });
                Value::Bool(self.less(&zero, &value))
            }
            float => self.computed(&float, Level::Dispatch, |_| hash(handle)),
        }
    }

    /// Whether a side of the workgroup or the length of an array is computed from this override.
    fn sizes_the_workgroup(&self, handle: Handle<Override>) -> bool {
        let module = self.entry.module;
        let mut pending = Vec::from_iter(
            self.entry.ir().workgroup_size_overrides.into_iter().flatten().flatten(),
        );
        for (_, ty) in module.types.iter() {
            match ty.inner {
                TypeInner::Array { size: ArraySize::Pending(len), .. } if len == handle => {
                    return true;
                }
                TypeInner::Array { size: ArraySize::Pending(len), .. } => {
                    pending.extend(module.overrides[len].init)
                }
                _ => {}
            }
        }
        let mut seen = BTreeSet::new();
        while let Some(next) = pending.pop() {
            match module.global_expressions[next] {
                _ if !seen.insert(next) => {}
                Expression::Override(other) if other == handle => return true,
                Expression::Override(other) => pending.extend(module.overrides[other].init),
                ref expression => pending.extend(operands(expression)),
            }
        }
        false
    }

    /// Gives the invocation its place in the grid.
    pub(super) fn place_invocation(&mut self, flat_axes: [bool; 3]) {
        self.trace.ids.is_flat = flat_axes;
        let entry = self.entry.ir();
        self.trace.ids.are_global = self.ignores_workgroups();
        for axis in 0..3 {
            let size = entry.workgroup_size_overrides.and_then(|sizes| sizes[axis]);
            let size = match size.map(|size| self.global_value(size)) {
                Some(Value::Int(size)) => self.value_of(&size),
                _ => i128::from(entry.workgroup_size[axis]).into(),
            };
            let range = Range::new(1, MAX_WORKGROUPS.into());
            let name = format!("num_workgroups.{}", AXES[axis]);
            let typical = if self.trace.ids.is_flat[axis] { 1 } else { 2 };
            let count = self.input(Input::Workgroups { axis }, range, name, typical);
            let [local, workgroup] = match self.mode {
                Mode::Running { invocation, .. } => {
                    [invocation.local[axis], invocation.workgroup[axis]].map(Poly::from)
                }
                _ if self.trace.ids.are_global => {
                    [0.into(), self.id_below(&(&count * &size), Level::Invocation)]
                }
                _ => [
                    self.id_below(&size, Level::Invocation),
                    self.id_below(&count, Level::Workgroup),
                ],
            };
            let ids = &mut self.trace.ids;
            ids.local[axis] = local;
            ids.workgroup[axis] = workgroup;
            ids.size[axis] = size;
            ids.count[axis] = count;
        }
    }

    /// Whether a proof can do with one atom for each axis in place of two.
    fn ignores_workgroups(&mut self) -> bool {
        let entry = self.entry.ir();
        let is_global = |argument: &naga::FunctionArgument| {
            use BuiltIn::{GlobalInvocationId, NumWorkGroups};
            matches!(
                argument.binding,
                Some(naga::Binding::BuiltIn(GlobalInvocationId | NumWorkGroups))
            )
        };
        !self.is_running()
            && !self.trace.ids.is_flat.contains(&true)
            && entry.function.arguments.iter().all(is_global)
            && self.entry.used_globals().all(|(_, global)| global.space != AddressSpace::WorkGroup)
            && !self.effects_of(&entry.function, &entry.function.body).has_barrier
    }

    /// A number from 0 up to `count`.
    pub(super) fn id_below(&mut self, count: &Poly, level: Level) -> Poly {
        let atoms = &mut self.solver.atoms;
        let most = atoms.range(count).most.min(Sign::Unsigned.range().most) - 1;
        if most <= 0 {
            return 0.into();
        }
        let id = atoms.fresh(Definition::Id, Range::new(0, most), level, Scope::default());
        let claim = Claim { poly: count - 1 - id, is_equation: false, needs: Needs::NONE };
        self.state.path.define(vec![id], Fact::Claim(claim.into()));
        id.into()
    }

    /// An argument of the entry point.
    pub(super) fn argument(&mut self, ty: Handle<Type>, binding: Option<&naga::Binding>) -> Value {
        let inner = &self.entry.module.types[ty].inner;
        let built_in = match (inner, binding) {
            (TypeInner::Struct { members, .. }, _) => {
                let member =
                    |member: &naga::StructMember| self.argument(member.ty, member.binding.as_ref());
                return Value::Parts(members.iter().map(member).collect());
            }
            (_, Some(&naga::Binding::BuiltIn(built_in))) => built_in,
            _ => return self.unknown(inner, Level::Invocation),
        };
        let ids = self.trace.ids.clone();
        let scalar = |poly: Poly| int(poly.reduced(), Sign::Unsigned);
        let vector =
            |side: &dyn Fn(usize) -> Poly| Value::Parts((0..3).map(side).map(scalar).collect());
        match built_in {
            BuiltIn::LocalInvocationId => vector(&|axis| ids.local[axis].clone()),
            BuiltIn::WorkGroupId => vector(&|axis| ids.workgroup[axis].clone()),
            BuiltIn::NumWorkGroups => vector(&|axis| ids.count[axis].clone()),
            BuiltIn::WorkGroupSize => vector(&|axis| ids.size[axis].clone()),
            BuiltIn::GlobalInvocationId => vector(&|axis| ids.global(axis)),
            BuiltIn::LocalInvocationIndex => {
                let [x, y, z] = &ids.local;
                scalar(x + &ids.size[0] * (y + &ids.size[1] * z))
            }
            // A run would have to guess how invocations make up subgroups.
            _ if self.is_running() => self.unknown(inner, Level::Invocation),
            BuiltIn::SubgroupSize => scalar(self.subgroup_size()),
            BuiltIn::SubgroupInvocationId => {
                let size = self.subgroup_size();
                let lane = self.id_below(&size, Level::Invocation);
                self.trace.ids.subgroup_lane = Some(lane.clone());
                scalar(lane)
            }
            BuiltIn::NumSubgroups => scalar(self.subgroup_count()),
            BuiltIn::SubgroupId => {
                let count = self.subgroup_count();
                let subgroup = self.id_below(&count, Level::Invocation);
                self.trace.ids.subgroup = Some(subgroup.clone());
                scalar(subgroup)
            }
            // No other is an input of a compute shader.
            _ => self.unknown(inner, Level::Invocation),
        }
    }

    fn subgroup_size(&mut self) -> Poly {
        let [least, .., most] = SUBGROUP_SIZES;
        self.input(
            Input::SubgroupSize,
            Range::new(least.into(), most.into()),
            "subgroup_size".into(),
            TYPICAL_SUBGROUP_SIZE,
        )
    }

    /// WGSL does not promise that subgroups are full, so there may be one for each invocation.
    fn subgroup_count(&mut self) -> Poly {
        if let Some(count) = &self.trace.ids.subgroup_count {
            return count.clone();
        }
        let [width, height, depth] = &self.trace.ids.size;
        let count = self.id_below(&(width * height * depth), Level::Dispatch) + 1;
        self.trace.ids.subgroup_count.insert(count).clone()
    }

    /// Notes the axes of the grid that a value depends on, which the shader then does not ignore.
    pub(super) fn note_axes(&mut self, value: &Value, how: AxisUse) {
        match value {
            Value::Int(int) => self.note_axes_of(&int.poly, how),
            Value::Parts(parts) => parts.iter().for_each(|part| self.note_axes(part, how)),
            Value::Bool(_) | Value::Pointer(_) | Value::Other(_) => {}
        }
    }

    pub(super) fn note_axes_of(&mut self, poly: &Poly, how: AxisUse) {
        if self.is_running() || poly.number().is_some() {
            return;
        }
        let ids = &mut self.trace.ids;
        for (so_far, id) in ids.axis_uses.iter_mut().zip(&ids.workgroup) {
            if *so_far < how && id.atoms().any(|id| poly.has(id)) {
                *so_far = how;
            }
        }
    }
}
