//! Shaders on raw wgpu, with buffers of their own and prebuilt bind groups.

use wgpu_barrier::Context;
use wgpu_barrier::wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu_barrier::wgpu::{self, BufferBindingType, BufferUsages};

use crate::timing::Outcome;

/// What a shader binds: a uniform, then its inputs, and then its output.
pub(crate) struct RawArrays<'a> {
    gpu: &'a Context,
    layout: wgpu::PipelineLayout,
    /// One for each value of the uniform.
    groups: Vec<wgpu::BindGroup>,
    out: wgpu::Buffer,
    is_cleared: bool,
}

/// What the output holds when a submission starts.
pub(crate) enum Start<'a> {
    /// So many zeros.
    Cleared(usize),
    /// These values, or what earlier submissions made of them.
    Kept(&'a [u32]),
}

pub(crate) struct RawShader {
    pipeline: wgpu::ComputePipeline,
    workgroups: [u32; 2],
}

impl<'a> RawArrays<'a> {
    pub(crate) fn new(
        gpu: &'a Context,
        uniforms: &[Vec<u32>],
        inputs: &[Vec<u32>],
        start: Start<'_>,
    ) -> Self {
        let device = gpu.device();
        let buffer = |words: &[u32], usage| {
            let contents = bytemuck::cast_slice(words);
            device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
        };
        let storage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let inputs = Vec::from_iter(inputs.iter().map(|words| buffer(words, storage)));
        let out = match start {
            Start::Cleared(len) => buffer(&vec![0; len], storage),
            Start::Kept(words) => buffer(words, storage),
        };

        let layout_entry = |binding: usize| wgpu::BindGroupLayoutEntry {
            binding: binding as u32,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: match binding {
                    0 => BufferBindingType::Uniform,
                    _ => BufferBindingType::Storage { read_only: binding <= inputs.len() },
                },
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        };
        let group_layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &Vec::from_iter((0..inputs.len() + 2).map(layout_entry)),
        });
        let group = |words: &Vec<u32>| {
            let uniform = buffer(words, BufferUsages::UNIFORM);
            let buffers = [&uniform].into_iter().chain(&inputs).chain([&out]);
            let entries = (0..).zip(buffers).map(|(binding, buffer)| wgpu::BindGroupEntry {
                binding,
                resource: buffer.as_entire_binding(),
            });
            device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &group_layout,
                entries: &Vec::from_iter(entries),
            })
        };
        let groups = uniforms.iter().map(group).collect();
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&group_layout)],
            ..Default::default()
        });
        Self { gpu, layout, groups, out, is_cleared: matches!(start, Start::Cleared(_)) }
    }

    pub(crate) fn compile(&self, module: &wgpu::ShaderModule, workgroups: [usize; 2]) -> RawShader {
        let descriptor = wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&self.layout),
            module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        };
        RawShader {
            pipeline: self.gpu.device().create_compute_pipeline(&descriptor),
            workgroups: workgroups.map(|count| count as u32),
        }
    }

    /// Runs the shader so many times with each uniform, in one pass of one submission.
    pub(crate) fn submit(&self, shader: &RawShader, times: usize) -> Outcome {
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        if self.is_cleared {
            encoder.clear_buffer(&self.out, 0, None);
        }
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&shader.pipeline);
        let [x, y] = shader.workgroups;
        for group in self.groups.iter().cycle().take(times * self.groups.len()) {
            pass.set_bind_group(0, group, &[]);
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
