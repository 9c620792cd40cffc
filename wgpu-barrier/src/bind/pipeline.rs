//! A kernel, compiled for one set of overrides and one way of binding its arguments.

use std::sync::atomic::Ordering::Relaxed;

use super::specialisation::Specialisation;
use super::watch::Watch;
use super::{opengl, requirements};
use crate::device::{Device, WORD};
use crate::error::{Error, Limit, Result, limit};
use crate::grid::Unit;
use crate::kernel::{BindingKind, Descriptor, Module};

/// This holds all that it needs of its kernel, which may be dropped before it.
pub(crate) struct Pipeline {
    pub(super) id: u64,
    pub(crate) kernel: &'static str,
    pub(crate) raw: wgpu::ComputePipeline,
    /// A group number that the shader skips has `None`.
    group_layouts: Vec<Option<wgpu::BindGroupLayout>>,
    pub(crate) workgroup_size: [u32; 3],
    /// The most workgroups along each axis, which may be fewer than the device allows.
    max_workgroups: [u64; 3],
    device_limit: Limit,
    one_workgroup: bool,
    /// What the sanitizer has put into it, if that is on.
    pub(crate) watch: Option<Watch>,
}

impl Pipeline {
    pub(super) fn compile(
        id: u64,
        device: &Device,
        kernel: &Descriptor,
        specialisation: &Specialisation,
    ) -> Result<Self> {
        let overrides = &specialisation.overrides();
        requirements::check_features(kernel, device.features)?;
        requirements::check_bindings(kernel, &specialisation.types, &device.limits)?;
        let workgroup_size = requirements::check_workgroup(kernel, overrides, &device.limits)?;
        if device.backend == wgpu::Backend::Gl {
            opengl::check_layouts(kernel)?;
        }

        let module = kernel.module(&specialisation.variant, overrides, device.features)?;
        let groups = layout_entries(kernel, &specialisation.types);
        let (raw, group_layouts) = create(device, kernel, module, &groups)?;
        device.counters.pipelines.fetch_add(1, Relaxed);

        let remedy =
            "use a larger workgroup, a grid of two dimensions, or one dispatch for each chunk";
        let device_limit = limit!(device.limits, max_compute_workgroups_per_dimension, remedy);
        let most_along = |flat| if flat || kernel.one_workgroup { 1 } else { device_limit.limit };
        Ok(Self {
            id,
            kernel: kernel.name,
            raw,
            group_layouts,
            workgroup_size,
            max_workgroups: kernel.flat_axes.map(most_along),
            device_limit,
            one_workgroup: kernel.one_workgroup,
            watch: None,
        })
    }

    /// The layout of each bind group, with its number.
    pub(super) fn group_layouts(&self) -> impl Iterator<Item = (u32, &wgpu::BindGroupLayout)> {
        (0..).zip(&self.group_layouts).filter_map(|(index, layout)| Some((index, layout.as_ref()?)))
    }

    /// The workgroups that cover a grid, if this kernel may have so many.
    #[inline]
    pub(super) fn workgroups(&self, unit: Unit, sides: [usize; 3]) -> Result<[u32; 3]> {
        if sides.contains(&0) {
            return Ok([0; 3]);
        }
        let counts: [u64; 3] = std::array::from_fn(|axis| match (unit, sides[axis] as u64) {
            // Most sides are 1, and a division is slow.
            (Unit::Threads, threads @ 2..) => threads.div_ceil(self.workgroup_size[axis].into()),
            (_, workgroups) => workgroups,
        });
        match (0..3).find(|&axis| counts[axis] > self.max_workgroups[axis]) {
            None => Ok(counts.map(|count| count as u32)),
            Some(axis) => Err(self.too_many(counts[axis], ["x", "y", "z"][axis])),
        }
    }

    #[cold]
    fn too_many(&self, count: u64, axis: &str) -> Error {
        let kernel = self.kernel;
        let what = || format!("the number of workgroups along {axis} of kernel `{kernel}`");
        if let Err(past_the_limit) = self.device_limit.check(count, what) {
            return past_the_limit;
        }
        let why = if self.one_workgroup {
            "it is declared `one_workgroup`"
        } else {
            "workgroups that differ only along that axis would write the same place"
        };
        let reason = format!("the grid has {count} workgroups along {axis} and may have 1: {why}");
        Error::BadGrid { kernel, reason }
    }
}

fn describe(kernel: &str) -> String {
    format!("kernel `{kernel}`")
}

/// wgpu's pipeline, and the layout of each of `groups` that is not empty.
pub(super) fn create(
    device: &Device,
    kernel: &Descriptor,
    module: Module<'_>,
    groups: &[Vec<wgpu::BindGroupLayoutEntry>],
) -> Result<(wgpu::ComputePipeline, Vec<Option<wgpu::BindGroupLayout>>)> {
    let label = Some(kernel.name);
    let shader = compile_shader(device, kernel.name, module.source)?;
    let group_layout = |entries: &Vec<_>| {
        let descriptor = wgpu::BindGroupLayoutDescriptor { label, entries };
        (!entries.is_empty()).then(|| device.raw.create_bind_group_layout(&descriptor))
    };
    let create = || {
        let group_layouts: Vec<_> = groups.iter().map(group_layout).collect();
        let layout = device.raw.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &Vec::from_iter(group_layouts.iter().map(Option::as_ref)),
            immediate_size: immediate_size(kernel),
        });
        let raw = device.raw.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&layout),
            module: &shader,
            entry_point: Some(module.entry),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &module.constants,
                ..Default::default()
            },
            cache: None,
        });
        (raw, group_layouts)
    };
    device.capture(|| describe(kernel.name), create)
}

fn compile_shader(
    device: &Device,
    kernel: &str,
    source: wgpu::ShaderSource<'_>,
) -> Result<wgpu::ShaderModule> {
    let descriptor = wgpu::ShaderModuleDescriptor { label: Some(kernel), source };
    let mut created = None;
    let create = || created.insert(device.raw.create_shader_module(descriptor)).clone();
    let result = device.capture(|| describe(kernel), create);
    // A browser puts the compiler's messages in its error. wgpu only says where to find them.
    #[cfg(not(target_family = "wasm"))]
    if let (Err(Error::Validation { .. }), Some(shader)) = (&result, created) {
        let messages = pollster::block_on(shader.get_compilation_info()).messages;
        if let Some(cause) = messages.first() {
            return Err(Error::validation(describe(kernel), &cause.message));
        }
    }
    result
}

fn immediate_size(kernel: &Descriptor) -> u32 {
    let size = kernel.bindings.iter().find_map(|binding| match binding.kind {
        BindingKind::Immediate(layout) => Some(layout.size as u32),
        _ => None,
    });
    size.unwrap_or(0).next_multiple_of(WORD as u32)
}

/// The entries of each bind group's layout, by the group's number.
pub(super) fn layout_entries(
    kernel: &Descriptor,
    types: &[Option<wgpu::BindingType>],
) -> Vec<Vec<wgpu::BindGroupLayoutEntry>> {
    let mut groups: Vec<Vec<_>> = Vec::new();
    for (binding, &ty) in kernel.bindings.iter().zip(types) {
        let Some(ty) = ty else { continue };
        let group = binding.group as usize;
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(wgpu::BindGroupLayoutEntry {
            binding: binding.number,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty,
            count: None,
        });
    }
    groups
}

#[test]
fn a_shader_that_the_device_refuses_gives_the_compilers_reason() {
    let gpu = crate::Context::builder().probe(false).blocking().unwrap();
    for (source, reason) in [
        ("const A = missing;", "no definition in scope for identifier: `missing`"),
        ("@compute @workgroup_size(1) fn main(x: u32) {}", "must all have bindings"),
    ] {
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let message = compile_shader(&gpu.runtime.device, "K", source).unwrap_err().to_string();
        assert!(message.contains("kernel `K`") && message.contains(reason), "{message}");
    }
}
