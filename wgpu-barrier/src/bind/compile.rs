//! Has wgpu compile a kernel.

use super::unchecked::Shader;
use crate::device::{Device, WORD};
use crate::error::Result;
use crate::kernel::{BindingKind, Descriptor};

/// wgpu's layouts for one way of binding a kernel.
pub(super) struct Layouts {
    pipeline: wgpu::PipelineLayout,
    /// A group number that the shader skips has `None`.
    pub(super) groups: Vec<Option<wgpu::BindGroupLayout>>,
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

impl Layouts {
    pub(super) fn new(
        device: &Device,
        kernel: &Descriptor,
        groups: &[Vec<wgpu::BindGroupLayoutEntry>],
    ) -> Result<Self> {
        let label = Some(kernel.name);
        let group = |entries: &Vec<_>| {
            let descriptor = wgpu::BindGroupLayoutDescriptor { label, entries };
            (!entries.is_empty()).then(|| device.raw.create_bind_group_layout(&descriptor))
        };
        let create = || {
            let groups: Vec<_> = groups.iter().map(group).collect();
            let pipeline = device.raw.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: &Vec::from_iter(groups.iter().map(Option::as_ref)),
                immediate_size: immediate_size(kernel),
            });
            Self { pipeline, groups }
        };
        device.capture(|| describe(kernel.name), create)
    }

    /// Call this inside [`Descriptor::with_compiler_stack`].
    pub(super) fn compile(
        &self,
        device: &Device,
        kernel: &Descriptor,
        shader: Shader,
    ) -> Result<wgpu::ComputePipeline> {
        compile_pipeline(device, kernel, Some(&self.pipeline), shader)
    }
}

/// Without a layout, wgpu takes one from the shader.
pub(super) fn compile_pipeline(
    device: &Device,
    kernel: &Descriptor,
    layout: Option<&wgpu::PipelineLayout>,
    mut shader: Shader,
) -> Result<wgpu::ComputePipeline> {
    #[cfg(feature = "simulation")]
    if let Some(arithmetic) = device.simulation.arithmetic {
        shader.code.simulate(arithmetic);
    }
    let entry = shader.code.entry.take();
    let constants = &std::mem::take(&mut shader.code.constants);
    let descriptor = wgpu::ComputePipelineDescriptor {
        label: Some(kernel.name),
        layout,
        module: &compile_shader(device, kernel.name, shader)?,
        entry_point: entry.as_deref(),
        compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
        cache: None,
    };
    device.capture(|| describe(kernel.name), || device.raw.create_compute_pipeline(&descriptor))
}

fn describe(kernel: &str) -> String {
    format!("kernel `{kernel}`")
}

fn compile_shader(device: &Device, kernel: &str, shader: Shader) -> Result<wgpu::ShaderModule> {
    let mut created = None;
    let create = || created.insert(shader.create(&device.raw, kernel)).clone();
    let result = device.capture(|| describe(kernel), create);
    // A browser puts the compiler's messages in its error. wgpu only says where to find them.
    #[cfg(not(target_family = "wasm"))]
    if let (Err(crate::Error::Validation { .. }), Some(shader)) = (&result, created) {
        let messages = pollster::block_on(shader.get_compilation_info()).messages;
        if let Some(cause) = messages.first() {
            return Err(crate::Error::validation(describe(kernel), &cause.message));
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

#[test]
fn a_shader_that_the_device_refuses_gives_the_compilers_reason() {
    let gpu = crate::Context::builder().probe(false).blocking().unwrap();
    for (source, reason) in [
        ("const A = missing;", "no definition in scope for identifier: `missing`"),
        ("@compute @workgroup_size(1) fn main(x: u32) {}", "must all have bindings"),
    ] {
        let code = crate::kernel::Code::specialised(wgpu::ShaderSource::Wgsl(source.into()));
        let source = Shader::new(code, Default::default());
        let message = compile_shader(&gpu.runtime.device, "K", source).unwrap_err().to_string();
        assert!(message.contains("kernel `K`") && message.contains(reason), "{message}");
    }
}
