//! The built-in values that an invocation starts with.

use naga::{Binding, BuiltIn, Handle, Type, TypeInner};

use crate::find::compute::{Calculator, ValueKind};
use crate::find::sizes::Sizes;
use crate::find::subject::Subject;
use crate::find::trace::{Invocation, SUBGROUP_SIZE};
use crate::find::value::{Fingerprint, Ids, Number, Provenance, Value};

/// The sample of `num_workgroups`: the invocations that are run lie in two workgroups each way.
const GRID_SIDE: f64 = 2.0;

pub(super) struct Inputs<'a> {
    pub(super) subject: Subject<'a>,
    pub(super) sizes: &'a Sizes,
    pub(super) calculator: Calculator<'a>,
    pub(super) invocation: Invocation,
}

impl Inputs<'_> {
    /// The arguments of the entry point.
    pub(super) fn arguments(&self) -> Vec<Value> {
        let arguments = self.subject.entry.function.arguments.iter();
        arguments.map(|argument| self.input(argument.binding.as_ref(), argument.ty)).collect()
    }

    fn input(&self, binding: Option<&Binding>, ty: Handle<Type>) -> Value {
        let ty = &self.subject.module.types[ty].inner;
        let known = match (binding, ty) {
            (Some(&Binding::BuiltIn(built_in)), _) => self.built_in(built_in),
            (_, TypeInner::Struct { members, .. }) => {
                let inputs =
                    members.iter().map(|member| self.input(member.binding.as_ref(), member.ty));
                Some(Value::composite(inputs.collect()))
            }
            _ => None,
        };
        known.unwrap_or_else(|| self.calculator.make_up(Number::LOST, ValueKind::of(ty)))
    }

    fn built_in(&self, built_in: BuiltIn) -> Option<Value> {
        let Invocation { workgroup, local_index } = self.invocation;
        let size = self.sizes.workgroup;
        let row = local_index / size[0];
        let local_id = [local_index % size[0], row % size[1], row / size[1]];
        let position = |value, ids| Number { ids, ..Number::from_u32(value) };
        let local = |value| Value::Number(position(value, Ids::LOCAL));
        let constant = |value| Value::Number(Number::from_u32(value));

        Some(match built_in {
            BuiltIn::LocalInvocationIndex => local(local_index),
            BuiltIn::LocalInvocationId => {
                Value::vector(3, |axis| position(local_id[axis], Ids::LOCAL))
            }
            BuiltIn::WorkGroupId => {
                Value::vector(3, |axis| position(workgroup[axis], Ids::workgroup(axis)))
            }
            BuiltIn::GlobalInvocationId => Value::vector(3, |axis| {
                let start = workgroup[axis].wrapping_mul(size[axis]);
                position(start.wrapping_add(local_id[axis]), Ids::global(axis))
            }),
            BuiltIn::NumWorkGroups if self.subject.one_workgroup => {
                Value::vector(3, |_| Number::from_u32(1))
            }
            BuiltIn::NumWorkGroups => Value::vector(3, |axis| Number {
                sample: GRID_SIDE,
                ..Number::unknown(Provenance::Parameter, Fingerprint::of_grid_side(axis))
            }),
            BuiltIn::SubgroupSize => constant(SUBGROUP_SIZE),
            BuiltIn::NumSubgroups => constant(self.sizes.invocations().div_ceil(SUBGROUP_SIZE)),
            BuiltIn::SubgroupId => local(self.invocation.subgroup()),
            BuiltIn::SubgroupInvocationId => local(local_index % SUBGROUP_SIZE),
            _ => return None,
        })
    }
}
