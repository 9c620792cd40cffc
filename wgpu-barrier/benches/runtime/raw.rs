//! The waves of `dispatch.rs` in raw wgpu, with prebuilt bind groups.

use wgpu_barrier::Context;
use wgpu_barrier::wgpu::{self, BufferBindingType, BufferUsages};

use crate::dispatch::ELEMENTS;
use crate::timing::Outcome;

pub(crate) struct Raw<'a> {
    gpu: &'a Context,
    pipeline: wgpu::ComputePipeline,
    factor: wgpu::Buffer,
    offsets: &'static [u32],
    groups: Vec<[wgpu::BindGroup; 2]>,
}

impl<'a> Raw<'a> {
    /// With a dynamic offset, each dispatch could have a uniform of its own, as typed ones do.
    pub(crate) fn new(gpu: &'a Context, pairs: usize, dynamic_offset: bool) -> Self {
        let device = gpu.device();
        let entry = |binding, ty, has_dynamic_offset| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty,
                has_dynamic_offset,
                min_binding_size: 4.try_into().ok(),
            },
            count: None,
        };
        let entries = &[
            entry(0, BufferBindingType::Uniform, dynamic_offset),
            entry(1, BufferBindingType::Storage { read_only: true }, false),
            entry(2, BufferBindingType::Storage { read_only: false }, false),
        ];
        let layout = &device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
        let layouts = wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(layout)],
            ..Default::default()
        };
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&device.create_pipeline_layout(&layouts)),
            module: &device.create_shader_module(wgpu::include_wgsl!("scale.wgsl")),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });

        let buffer = |size, usage| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            })
        };
        let factor = buffer(4, BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        let group = |[src, dst]: [&wgpu::Buffer; 2]| {
            let entries = (0..).zip([&factor, src, dst]);
            let entries = entries.map(|(binding, buffer)| wgpu::BindGroupEntry {
                binding,
                resource: buffer.as_entire_binding(),
            });
            let entries = &Vec::from_iter(entries);
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
        };
        let pair = |_| {
            let [a, b] = [(); 2].map(|()| buffer(4 * ELEMENTS as u64, BufferUsages::STORAGE));
            [group([&a, &b]), group([&b, &a])]
        };
        let groups = (0..pairs).map(pair).collect();
        let offsets = if dynamic_offset { &[0][..] } else { &[] };
        Self { gpu, pipeline, factor, offsets, groups }
    }

    /// One submission, with a uniform that is never uploaded.
    pub(crate) fn submit(&self, waves: &[usize], waves_a_pass: usize) -> Outcome {
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        let mut sides = [0, 1].iter().cycle();
        for waves in waves.chunks(waves_a_pass) {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&self.pipeline);
            for (&width, &side) in waves.iter().zip(&mut sides) {
                for pair in &self.groups[..width] {
                    pass.set_bind_group(0, &pair[side], self.offsets);
                    pass.dispatch_workgroups(ELEMENTS as u32 / 256, 1, 1);
                }
            }
        }
        self.gpu.queue().submit([encoder.finish()]).ok_or("the queue refused")?;
        Ok(())
    }

    /// As many submissions as an encoder makes of equal waves, each after an upload of the uniform.
    pub(crate) fn submit_as_typed(&self, waves: &[usize]) -> Outcome {
        waves.chunks((1024 / waves[0]).min(256)).try_for_each(|waves| {
            self.gpu.queue().write_buffer(&self.factor, 0, &1f32.to_le_bytes());
            self.submit(waves, 1)
        })
    }
}
