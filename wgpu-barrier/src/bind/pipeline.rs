//! Builds each kernel's pipeline once.

use std::num::NonZeroU64;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use parking_lot::Mutex;
use wgpu::{BindingType, BufferBindingType};

use super::requirements;
use crate::device::{Counters, Pool};
use crate::error::{Error, Result, limit};
use crate::grid::Unit;
use crate::kernel::{Argument, Binding, BindingKind, Descriptor, Variant};
use crate::resource::{SampleKind, Shape};

/// Only an override that keeps changing can reach this.
const MAX_PIPELINES: usize = 1024;

/// A kernel, compiled for one set of overrides and one way of binding its arguments.
#[derive(Debug)]
pub(crate) struct Pipeline {
    pub(crate) name: &'static str,
    one_workgroup: bool,
    pub(crate) raw: wgpu::ComputePipeline,
    /// `None` for a group number that the shader skips.
    pub(crate) groups: Vec<Option<wgpu::BindGroupLayout>>,
    pub(crate) workgroup_size: [u32; 3],
    max_workgroups: [u32; 3],
}

type Key = (u64, Vec<u64>, Vec<Option<BindingType>>);

#[derive(Debug, Default)]
pub(crate) struct Pipelines(Mutex<HashMap<Key, Arc<Pipeline>>>);

impl Pipelines {
    /// `widened` says which read-only storage bindings must be bound writable.
    pub(crate) fn get(
        &self,
        (pool, counters): (&Pool, &Counters),
        kernel: &Descriptor,
        arguments: &[Argument<'_>],
        overrides: &[f64],
        widened: &[bool],
    ) -> Result<Arc<Pipeline>> {
        let features = pool.device.features();
        let types = std::iter::zip(kernel.bindings.iter(), arguments).zip(widened).map(
            |((binding, argument), &widened)| binding_type(binding, argument, widened, features),
        );
        let key = (kernel.id(), overrides.iter().map(|it| it.to_bits()).collect(), types.collect());

        let mut pipelines = self.0.lock();
        if let Some(pipeline) = pipelines.get(&key) {
            return Ok(pipeline.clone());
        }
        let pipeline =
            Arc::new(kernel.with_compiler_stack(|| {
                Pipeline::build(pool, kernel, &key.2, overrides, widened)
            })?);
        counters.pipelines.fetch_add(1, Relaxed);
        if pipelines.len() >= MAX_PIPELINES {
            pipelines.clear();
        }
        pipelines.insert(key, pipeline.clone());
        Ok(pipeline)
    }
}

impl Pipeline {
    fn build(
        pool: &Pool,
        kernel: &Descriptor,
        types: &[Option<BindingType>],
        overrides: &[f64],
        widened: &[bool],
    ) -> Result<Self> {
        let Pool { device, limits, faults, .. } = pool;
        requirements::check_features(kernel, device.features())?;
        let bound: Vec<_> = types.iter().flatten().copied().collect();
        requirements::check_bindings(kernel, &bound, limits)?;
        let workgroup_size = requirements::check_workgroup(kernel, overrides, limits)?;

        let label = Some(kernel.name);
        let widened = (0..widened.len()).filter(|&position| widened[position]).collect();
        let module = kernel.module(&Variant { widened, padded: Vec::new() }, overrides)?;
        let immediate_size = kernel.bindings.iter().find_map(|binding| match binding.kind {
            BindingKind::Immediate(layout) => Some(layout.size.next_multiple_of(4) as u32),
            _ => None,
        });
        let (raw, groups) = faults.capture(
            device,
            || format!("kernel `{}`", kernel.name),
            || {
                let groups = group_layouts(device, kernel, types);
                let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                    label,
                    bind_group_layouts: &groups.iter().map(Option::as_ref).collect::<Vec<_>>(),
                    immediate_size: immediate_size.unwrap_or(0),
                });
                let source = module.source;
                let raw = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                    label,
                    layout: Some(&layout),
                    module: &device
                        .create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
                    entry_point: Some(module.entry),
                    compilation_options: wgpu::PipelineCompilationOptions {
                        constants: &module.constants,
                        ..Default::default()
                    },
                    cache: None,
                });
                (raw, groups)
            },
        )?;
        let max_workgroups = kernel.flat_axes.map(|flat| match flat || kernel.one_workgroup {
            true => 1,
            false => limits.max_compute_workgroups_per_dimension,
        });
        Ok(Self {
            name: kernel.name,
            one_workgroup: kernel.one_workgroup,
            raw,
            groups,
            workgroup_size,
            max_workgroups,
        })
    }

    /// The workgroups that cover a grid, if this kernel may have so many.
    #[inline]
    pub(crate) fn workgroups(
        &self,
        unit: Unit,
        sides: [usize; 3],
        limits: &wgpu::Limits,
    ) -> Result<[u32; 3]> {
        if sides.contains(&0) {
            return Ok([0; 3]);
        }
        let counts: [usize; 3] = std::array::from_fn(|axis| match unit {
            Unit::Threads if sides[axis] > 1 => {
                sides[axis].div_ceil(self.workgroup_size[axis] as usize)
            }
            _ => sides[axis],
        });
        match (0..3).find(|&axis| counts[axis] > self.max_workgroups[axis] as usize) {
            None => Ok(counts.map(|count| count as u32)),
            Some(axis) => Err(self.too_many(counts[axis], ["x", "y", "z"][axis], limits)),
        }
    }

    #[cold]
    fn too_many(&self, count: usize, axis: &str, limits: &wgpu::Limits) -> Error {
        let kernel = self.name;
        let remedy =
            "use a larger workgroup, a grid of two dimensions, or one dispatch for each chunk";
        let what = || format!("the number of workgroups along {axis} of kernel `{kernel}`");
        let limit = limit!(limits, max_compute_workgroups_per_dimension, remedy);
        limit.check(count as u64, what).err().unwrap_or_else(|| {
            let why = match self.one_workgroup {
                true => "it is declared `one_workgroup`",
                false => "workgroups that differ only along that axis would write the same place",
            };
            let reason =
                format!("the grid has {count} workgroups along {axis} and may have 1: {why}");
            Error::BadGrid { kernel, reason }
        })
    }
}

/// `None` for an immediate, which is in no bind group.
fn binding_type(
    binding: &Binding,
    argument: &Argument<'_>,
    widened: bool,
    features: wgpu::Features,
) -> Option<BindingType> {
    let buffer = |ty, size: usize| BindingType::Buffer {
        ty,
        has_dynamic_offset: argument.token().is_none(),
        min_binding_size: NonZeroU64::new(size as u64),
    };
    let format = || Some(argument.token()?.1.memory.texture().format());
    Some(match (binding.kind, argument) {
        (BindingKind::Uniform(layout), _) => buffer(BufferBindingType::Uniform, layout.size),
        (BindingKind::Storage { layout, .. }, _) => {
            let read_only = !binding.is_writable_buffer() && !widened;
            buffer(BufferBindingType::Storage { read_only }, layout.min_binding_size())
        }
        (BindingKind::Sampled { shape, kind }, _) => {
            let multisampled = shape == Shape::Multisampled;
            let sample_type = match (kind, format()?.sample_type(None, Some(features))?) {
                (SampleKind::Float, natural)
                    if multisampled || natural == wgpu::TextureSampleType::Depth =>
                {
                    wgpu::TextureSampleType::Float { filterable: false }
                }
                (_, natural) => natural,
            };
            BindingType::Texture { sample_type, view_dimension: shape.view(), multisampled }
        }
        (BindingKind::StorageTexture { shape, access, .. }, _) => {
            BindingType::StorageTexture { access, format: format()?, view_dimension: shape.view() }
        }
        (_, Argument::Sampler(sampler)) => BindingType::Sampler(sampler.kind),
        _ => return None,
    })
}

fn group_layouts(
    device: &wgpu::Device,
    kernel: &Descriptor,
    types: &[Option<BindingType>],
) -> Vec<Option<wgpu::BindGroupLayout>> {
    let mut groups: Vec<Vec<_>> = Vec::new();
    for (binding, &ty) in kernel.bindings.iter().zip(types) {
        let Some(ty) = ty else { continue };
        groups.resize_with(groups.len().max(binding.group as usize + 1), Vec::new);
        let visibility = wgpu::ShaderStages::COMPUTE;
        let entry =
            wgpu::BindGroupLayoutEntry { binding: binding.number, visibility, ty, count: None };
        groups[binding.group as usize].push(entry);
    }
    let label = Some(kernel.name);
    let layout = |entries| {
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries })
    };
    groups.iter().map(|entries| (!entries.is_empty()).then(|| layout(entries))).collect()
}
