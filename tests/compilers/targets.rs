//! What naga writes for each compiler, with the options that wgpu gives it.

use anyhow::Result;
use naga::back::{glsl, hlsl, msl, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Module, ShaderStage};
use wgpu_barrier_shader::edit::{Compiler, to_wgsl};

const CHECKED: BoundsCheckPolicies = BoundsCheckPolicies {
    index: BoundsCheckPolicy::Restrict,
    buffer: BoundsCheckPolicy::Restrict,
    image_load: BoundsCheckPolicy::Restrict,
    binding_array: BoundsCheckPolicy::Unchecked,
};
const COOPERATIVE: &str = "EXPERIMENTAL_COOPERATIVE_MATRIX";

#[derive(Clone, Copy)]
pub(crate) enum Target {
    Dxc,
    Fxc,
    Glsl,
    Metal,
    Spirv,
    Browser,
}

impl Target {
    pub(crate) const ALL: [Self; 6] =
        [Self::Dxc, Self::Fxc, Self::Glsl, Self::Metal, Self::Spirv, Self::Browser];

    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Dxc => "dxc",
            Self::Fxc => "fxc",
            Self::Glsl => "comp",
            Self::Metal => "metal",
            Self::Spirv => "spv",
            Self::Browser => "wgsl",
        }
    }

    pub(crate) fn compiler(self) -> Compiler {
        match self {
            Self::Dxc | Self::Fxc => Compiler::NagaToHlsl,
            Self::Glsl => Compiler::NagaToGlsl,
            Self::Metal => Compiler::NagaToMsl,
            Self::Spirv => Compiler::NagaToSpirv,
            Self::Browser => Compiler::Browser,
        }
    }

    /// Whether any device with this compiler has all of these features.
    pub(crate) fn has(self, features: &[&str]) -> bool {
        features.iter().all(|&feature| match self {
            Self::Spirv | Self::Metal => true,
            Self::Dxc => feature != COOPERATIVE,
            Self::Fxc | Self::Glsl => feature == "IMMEDIATES",
            Self::Browser => ["SHADER_F16", "SUBGROUP"].contains(&feature),
        })
    }

    pub(crate) fn write(self, module: Module, features: &[&str]) -> Result<Vec<u8>> {
        let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module)?;
        let text = match self {
            Self::Dxc => write_hlsl(&module, &info, hlsl::ShaderModel::V6_6)?,
            Self::Fxc => write_hlsl(&module, &info, hlsl::ShaderModel::V5_1)?,
            Self::Glsl => write_glsl(&module, &info)?,
            Self::Metal => write_msl(&module, &info)?,
            Self::Spirv => return write_spirv(&module, &info),
            Self::Browser => {
                to_wgsl(module, features.contains(&"SUBGROUP")).map_err(anyhow::Error::msg)?
            }
        };
        Ok(text.into_bytes())
    }
}

/// The first line names the entry point, for `direct3d.c`.
fn write_hlsl(module: &Module, info: &ModuleInfo, model: hlsl::ShaderModel) -> Result<String> {
    let spare = |register| Some(hlsl::BindTarget { space: 9, register, ..Default::default() });
    let options = hlsl::Options {
        shader_model: model,
        special_constants_binding: spare(0),
        immediates_target: spare(1),
        ..Default::default()
    };
    let mut text = String::new();
    let pipeline = hlsl::PipelineOptions::default();
    let mut written =
        hlsl::Writer::new(&mut text, &options, &pipeline).write(module, info, None)?;
    Ok(format!("// {}\n{text}", written.entry_point_names.remove(0)?))
}

fn write_glsl(module: &Module, info: &ModuleInfo) -> Result<String> {
    let options = glsl::Options { version: glsl::Version::new_gles(320), ..Default::default() };
    let pipeline = glsl::PipelineOptions {
        shader_stage: ShaderStage::Compute,
        entry_point: module.entry_points[0].name.clone(),
        multiview: None,
    };
    let policies = BoundsCheckPolicies::default();
    let mut text = String::new();
    glsl::Writer::new(&mut text, module, info, &options, &pipeline, policies)?.write()?;
    Ok(text)
}

fn write_msl(module: &Module, info: &ModuleInfo) -> Result<String> {
    let options =
        msl::Options { lang_version: (3, 1), bounds_check_policies: CHECKED, ..Default::default() };
    let (text, mut written) = msl::write_string(module, info, &options, &Default::default())?;
    written.entry_point_names.remove(0)?;
    Ok(text)
}

fn write_spirv(module: &Module, info: &ModuleInfo) -> Result<Vec<u8>> {
    let options =
        spv::Options { lang_version: (1, 6), bounds_check_policies: CHECKED, ..Default::default() };
    Ok(bytemuck::cast_slice(&spv::write_vec(module, info, &options, None)?).to_vec())
}
