//! Checks a dispatch against the conditions of its kernel's proof.
//!
//! Lengths and overrides are the same for each use of a [`Bound`](super::Bound), so whatever they
//! settle is settled once. The rest is checked for each dispatch, and again for each replay whose
//! variables it reads.

use std::sync::OnceLock;

use wgpu_barrier_shader::model::condition::{
    Input, MAX_BINDING_BYTES, MAX_TEXTURE_SIDE, MAX_WORKGROUPS, Parameter, Quick, Range,
    SUBGROUP_SIZES,
};

use super::groups::Slot;
use super::refusal::refusal;
use super::requirements::check_subgroups;
use super::unmet::Unmet;
use super::{Call, Pipeline};
use crate::device::Device;
use crate::error::{Limit, Result};
use crate::kernel::{Argument, BindingKind};

/// What is left to check of each dispatch with one call's resources.
#[derive(Default)]
pub(crate) struct DispatchConditions {
    /// Where each parameter gets its value.
    sources: Vec<Source>,
    open: Vec<Open>,
    /// Whether a binding is past what any proof covers.
    is_too_large: bool,
    /// Whether any of the sources is a `Variable`.
    reads_variable: bool,
    /// The first dispatch that met every condition. Most later ones are just like it.
    known_good: OnceLock<Inputs>,
}

/// All that the open conditions depend on.
struct Inputs {
    sides: [u32; 3],
    /// There are none if no source is a value.
    values: Option<Box<[u8]>>,
}

#[derive(Clone, Copy)]
enum Source {
    Fixed(Range),
    Grid {
        axis: usize,
    },
    /// At this offset in the dispatch's values.
    Value {
        offset: usize,
        is_signed: bool,
        /// Whether it is an `f32` that the shader converts.
        is_float: bool,
    },
}

/// A condition that some dispatches meet and others may not.
#[derive(Clone, Copy)]
struct Open {
    position: usize,
    is_demanded: bool,
}

/// How many workgroups a dispatch can have along each axis. It has at least one, or does nothing.
#[derive(Clone, Copy)]
pub(crate) enum GridSize {
    Exactly([u32; 3]),
    AtMost([u32; 3]),
    /// One row that is longer than the device allows.
    Folded,
}

impl DispatchConditions {
    pub(super) fn new(
        device: &Device,
        call: Call<'_>,
        pipeline: &Pipeline,
        slots: &[Slot],
    ) -> Result<Self> {
        let proof = &pipeline.kernel.proof;
        if let Err(too_large) = check_sizes(device, call) {
            return match proof.demanded {
                Some(_) => Err(too_large),
                None => Ok(Self { is_too_large: true, ..Self::default() }),
            };
        }
        let parameters = &proof.conditions.parameters;
        let mut conditions = Self::default();
        for parameter in parameters.iter() {
            let source = conditions.source(device, call, slots, parameter);
            conditions.sources.push(source.unwrap_or(Source::Fixed(parameter.range)));
        }
        let values = proof.conditions.evaluate(|position| match conditions.sources[position] {
            Source::Fixed(range) => range,
            Source::Grid { .. } | Source::Value { .. } => parameters[position].range,
        });
        for (position, condition) in proof.conditions.list.iter().enumerate() {
            let has_it = |needs: &Option<_>| {
                needs.as_deref().is_some_and(|needs: &[_]| needs.contains(&position))
            };
            let is_demanded = has_it(&proof.demanded);
            let matters = is_demanded
                || proof.doubts.iter().any(|doubt| has_it(&doubt.unless))
                || (has_it(&proof.loops) && pipeline.can_elide_loops);
            if matters && !condition.holds(&values) {
                conditions.open.push(Open { position, is_demanded });
            }
        }
        Ok(conditions)
    }

    /// Whether setting a `Variable` may change what [`Self::check`] says of the same grid.
    #[inline]
    pub(super) fn depend_on_variable(&self) -> bool {
        self.reads_variable && !self.open.is_empty()
    }

    /// There is none for what the host cannot know.
    fn source(
        &mut self,
        device: &Device,
        call: Call<'_>,
        slots: &[Slot],
        parameter: &Parameter,
    ) -> Option<Source> {
        let field =
            |name: &str| call.fields().enumerate().find(|(_, (binding, _))| binding.name == name);
        let exactly = |number: u64| Source::Fixed(Range::exactly(number.into()));
        Some(match &parameter.input {
            &Input::Workgroups { axis } => Source::Grid { axis },
            &Input::Scalar { ref binding, offset, is_signed }
            | &Input::Converted { ref binding, offset, is_signed } => {
                let is_float = matches!(parameter.input, Input::Converted { .. });
                let (position, (_, argument)) = field(binding)?;
                let slot = slots.iter().find(|slot| slot.argument == position)?;
                self.reads_variable |= matches!(argument, Argument::Variable(_));
                Source::Value { offset: slot.bytes.start + offset as usize, is_signed, is_float }
            }
            Input::Override { name } => {
                let position =
                    call.kernel.proof.overrides.iter().position(|given| given == name)?;
                Source::Fixed(Range::exactly(call.overrides[position] as i128))
            }
            Input::Length { binding } => {
                let (_, (binding, argument)) = field(binding)?;
                let BindingKind::Storage { layout, .. } = binding.kind else { return None };
                let bytes = argument.token()?.1.size().checked_sub(layout.size as u64)?;
                exactly(bytes / layout.tail_stride()? as u64)
            }
            Input::TextureSize { binding, axis } => {
                let (_, (_, argument)) = field(binding)?;
                let size = argument.token()?.1.extent();
                exactly([size.width, size.height, size.depth_or_array_layers][*axis].into())
            }
            Input::SubgroupSize => {
                let (least, most) = device.subgroup_sizes.clone().into_inner();
                let sizes = Range::new(least.into(), most.into());
                Source::Fixed(
                    Some(sizes)
                        .filter(|&sizes| least <= most && parameter.range.contains(sizes))?,
                )
            }
        })
    }

    /// How a dispatch with these values falls short of the proof, unless it is to be refused.
    #[inline]
    pub(super) fn check(
        &self,
        pipeline: &Pipeline,
        values: &[u8],
        grid_size: GridSize,
        room: &mut Vec<Option<i64>>,
    ) -> Result<Unmet> {
        let GridSize::Exactly(sides) = grid_size else {
            return self.evaluate(pipeline, values, grid_size, room);
        };
        if let Some(good) = self.known_good.get()
            && good.sides == sides
            && good.values.as_deref().is_none_or(|good| good == values)
        {
            return Ok(Unmet::default());
        }
        let unmet = self.evaluate(pipeline, values, grid_size, room)?;
        if unmet == Unmet::default() {
            let is_value = |source: &Source| matches!(source, Source::Value { .. });
            self.known_good.get_or_init(|| {
                let reads_values = !self.open.is_empty() && self.sources.iter().any(is_value);
                Inputs { sides, values: reads_values.then(|| values.into()) }
            });
        }
        Ok(unmet)
    }

    fn evaluate(
        &self,
        pipeline: &Pipeline,
        values: &[u8],
        grid_size: GridSize,
        room: &mut Vec<Option<i64>>,
    ) -> Result<Unmet> {
        let mut unmet = Unmet::default();
        unmet.is_too_large = self.is_too_large;
        let (GridSize::Exactly(sides) | GridSize::AtMost(sides)) = grid_size else {
            (unmet.is_too_large, unmet.is_folded) = (true, true);
            return Ok(unmet);
        };
        if sides.contains(&0) {
            return pipeline.admit_an_empty_grid().map(|()| unmet);
        }
        if sides.iter().any(|&side| side > MAX_WORKGROUPS) {
            admit_many_workgroups(pipeline, sides)?;
            unmet.is_too_large = true;
        }
        unmet.may_skip_outputs = matches!(grid_size, GridSize::AtMost(_)) && pipeline.has_outputs();
        if self.open.is_empty() || unmet.is_too_large {
            return Ok(unmet);
        }
        let conditions = &pipeline.kernel.proof.conditions;
        let input = |position: usize| self.sources[position].range(values, grid_size);
        let mut quick = Quick::new(conditions, room, |position| {
            let range = input(position);
            (range.least == range.most).then_some(range.least as i64)
        });
        let mut ranges = None;
        for open in &self.open {
            let condition = &conditions.list[open.position];
            let slowly =
                || condition.holds(ranges.get_or_insert_with(|| conditions.evaluate(input)));
            if !quick.holds(condition).unwrap_or_else(slowly) {
                if open.is_demanded {
                    return Err(refusal(pipeline, condition, input));
                }
                unmet.add(open.position);
            }
        }
        Ok(unmet)
    }
}

impl Source {
    #[inline]
    fn range(self, values: &[u8], grid_size: GridSize) -> Range {
        match (self, grid_size) {
            (Self::Fixed(range), _) => range,
            (Self::Grid { axis }, GridSize::Exactly(sides)) => Range::exactly(sides[axis].into()),
            (Self::Grid { axis }, GridSize::AtMost(sides)) => Range::new(1, sides[axis].into()),
            (Self::Grid { .. }, GridSize::Folded) => Range::new(1, u32::MAX.into()),
            (Self::Value { offset, is_signed, is_float: true }, _) => {
                let float: f32 = bytemuck::pod_read_unaligned(&values[offset..offset + 4]);
                let least = if is_signed { i32::MIN.into() } else { 0 };
                let whole_type = Range::new(least, least + i128::from(u32::MAX));
                let converted = Range::exactly(float as i128);
                // Back ends differ in what they make of any other.
                if float.is_finite() && whole_type.contains(converted) {
                    converted
                } else {
                    whole_type
                }
            }
            (Self::Value { offset, is_signed, is_float: false }, _) => {
                let bits: u32 = bytemuck::pod_read_unaligned(&values[offset..offset + 4]);
                Range::exactly(if is_signed { bits.cast_signed().into() } else { bits.into() })
            }
        }
    }
}

fn covered(limit: u32) -> Limit {
    Limit {
        name: "the most that a proof covers",
        limit: limit.into(),
        remedy: "use one dispatch for each part",
    }
}

/// Every proof takes it that sizes are within these limits, whether or not a condition says so.
fn check_sizes(device: &Device, call: Call<'_>) -> Result<()> {
    let kernel = call.kernel.name;
    for (binding, argument) in call.fields() {
        let what = |measure| format!("the {measure} of `{kernel}::{}`", binding.field);
        match argument {
            Argument::Buffer(_, region) => {
                covered(MAX_BINDING_BYTES)
                    .check(region.words().size(), || what("size in bytes"))?;
            }
            Argument::Texture(_, region) => {
                let size = region.extent();
                let side = size.width.max(size.height).max(size.depth_or_array_layers);
                covered(MAX_TEXTURE_SIDE).check(side.into(), || what("longest side"))?;
            }
            Argument::Value(_)
            | Argument::Variable(_)
            | Argument::Sampler(_)
            | Argument::Absent(_) => {}
        }
    }
    if call.kernel.features.contains(&"SUBGROUP") {
        check_subgroups(kernel, &SUBGROUP_SIZES, device)?;
    }
    Ok(())
}

#[cold]
fn admit_many_workgroups(pipeline: &Pipeline, sides: [u32; 3]) -> Result<()> {
    let kernel = pipeline.kernel.name;
    let what = || format!("the number of workgroups along an axis of kernel `{kernel}`");
    match pipeline.kernel.proof.demanded {
        Some(_) => covered(MAX_WORKGROUPS).check(sides.into_iter().fold(0, u32::max).into(), what),
        None => Ok(()),
    }
}
