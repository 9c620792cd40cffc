//! The everyday shaders on raw wgpu, with buffers of their own and one prebuilt bind group.

use wgpu_barrier::Context;
use wgpu_barrier::wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu_barrier::wgpu::{self, BufferBindingType, BufferUsages, ShaderRuntimeChecks};

use crate::everyday::{Everyday, noise};
use crate::timing::Outcome;

/// The counterpart of [`Squares`](crate::everyday::Squares), with the same values.
pub(crate) struct RawSquares<'a> {
    gpu: &'a Context,
    side: usize,
    layout: wgpu::PipelineLayout,
    group: wgpu::BindGroup,
    out: wgpu::Buffer,
}

pub(crate) struct RawShader {
    pipeline: wgpu::ComputePipeline,
    workgroups: [u32; 2],
}

impl<'a> RawSquares<'a> {
    pub(crate) fn new(gpu: &'a Context, side: usize) -> Self {
        let device = gpu.device();
        let buffer = |contents: &[u8], usage| {
            device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
        };
        let storage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let uniform = buffer(&(side as u32).to_le_bytes(), BufferUsages::UNIFORM);
        let [a, b] = noise(side).map(|values| buffer(bytemuck::cast_slice(&values), storage));
        let out = buffer(&vec![0; 4 * side * side], storage);

        let bindings = [
            (&uniform, BufferBindingType::Uniform),
            (&a, BufferBindingType::Storage { read_only: true }),
            (&b, BufferBindingType::Storage { read_only: true }),
            (&out, BufferBindingType::Storage { read_only: false }),
        ];
        let mut layout_entries = Vec::new();
        let mut entries = Vec::new();
        for (binding, (buffer, ty)) in (0..).zip(bindings) {
            layout_entries.push(wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer {
                    ty,
                    has_dynamic_offset: false,
                    min_binding_size: None,
                },
                count: None,
            });
            entries.push(wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() });
        }
        let group_layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &layout_entries,
        });
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &group_layout,
            entries: &entries,
        });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&group_layout)],
            ..Default::default()
        });
        Self { gpu, side, layout, group, out }
    }

    pub(crate) fn compile(&self, shader: &Everyday, checks: ShaderRuntimeChecks) -> RawShader {
        let device = self.gpu.device();
        let source = wgpu::ShaderSource::Wgsl(shader.source.into());
        let descriptor = wgpu::ShaderModuleDescriptor { label: Some(shader.name), source };
        // SAFETY: On a square whose side is a multiple of 64, each of these shaders stays in
        // bounds, divides by no zero and ends.
        let module = unsafe { device.create_shader_module_trusted(descriptor, checks) };
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(shader.name),
            layout: Some(&self.layout),
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let workgroups = (shader.workgroups)(self.side).map(|count| count as u32);
        RawShader { pipeline, workgroups }
    }

    /// Clears the output and runs the shader so many times, in one pass of one submission.
    pub(crate) fn submit(&self, shader: &RawShader, dispatches: usize) -> Outcome {
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        encoder.clear_buffer(&self.out, 0, None);
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&shader.pipeline);
        pass.set_bind_group(0, &self.group, &[]);
        let [x, y] = shader.workgroups;
        for _ in 0..dispatches {
            pass.dispatch_workgroups(x, y, 1);
        }
        drop(pass);
        self.gpu.queue().submit([encoder.finish()]).ok_or("the queue refused")?;
        Ok(())
    }

    /// The bits of the output.
    pub(crate) fn output(&self) -> Outcome<Vec<u32>> {
        let device = self.gpu.device();
        let staging = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: self.out.size(),
            usage: BufferUsages::MAP_READ | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(&self.out, 0, &staging, 0, None);
        self.gpu.queue().submit([encoder.finish()]).ok_or("the queue refused")?;
        staging.map_async(wgpu::MapMode::Read, .., |_| {});
        device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(bytemuck::pod_collect_to_vec(&staging.get_mapped_range(..)?))
    }
}
