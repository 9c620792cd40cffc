//! What was put into one program.

use wgpu_barrier_shader::model::sanitizer::Plan;

use crate::sanitizer::Check;

#[derive(Default)]
pub(crate) struct SanitizerInfo {
    /// There is none if the program cannot report. The plan then has only gaps.
    pub(crate) binding: Option<HiddenBinding>,
    pub(crate) plan: Plan,
    /// Whether it must be told how long the row of workgroups is that its grid was cut from.
    pub(crate) is_folded: bool,
    /// The plan's checks as a profile shows them.
    pub(crate) checks: Vec<Check>,
}

/// Where a program sees the hidden buffer.
pub(crate) struct HiddenBinding {
    pub(crate) group: u32,
    pub(crate) number: u32,
    /// That group's layout, if the kernel's own bindings are in it too.
    pub(crate) shared_layout: Option<wgpu::BindGroupLayout>,
}

impl HiddenBinding {
    pub(crate) fn entry(binding: u32) -> wgpu::BindGroupLayoutEntry {
        wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: wgpu::BufferBindingType::Storage { read_only: false },
                has_dynamic_offset: true,
                min_binding_size: None,
            },
            count: None,
        }
    }
}
