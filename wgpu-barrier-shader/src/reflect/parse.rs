//! Parses and validates a shader, and picks its entry point.

use std::error::Error;

use naga::valid::{Capabilities as Caps, FunctionInfo, ModuleInfo, ValidationFlags, Validator};
use naga::{EntryPoint, Module, ShaderStage, Span};

use crate::source::Source;

/// Each optional capability, the wgpu feature that grants it, and words without which a shader
/// cannot need it. The words save a validation for each of the others.
const OPTIONAL: [(Caps, &str, &[&str]); 13] = [
    (Caps::SHADER_FLOAT16, "SHADER_F16", &["f16"]),
    (Caps::FLOAT64, "SHADER_F64", &["f64", "lf"]),
    (Caps::SHADER_INT16, "SHADER_I16", &["int16"]),
    (Caps::SHADER_INT64, "SHADER_INT64", &["i64", "u64"]),
    (Caps::SHADER_INT64_ATOMIC_ALL_OPS, "SHADER_INT64_ATOMIC_ALL_OPS", &["i64", "u64"]),
    (Caps::SHADER_FLOAT32_ATOMIC, "SHADER_FLOAT32_ATOMIC", &["atomic<f32"]),
    (Caps::SUBGROUP, "SUBGROUP", &["subgroup", "quad"]),
    (Caps::SUBGROUP_BARRIER, "SUBGROUP_BARRIER", &["subgroupBarrier"]),
    (Caps::IMMEDIATES, "IMMEDIATES", &["immediate"]),
    (Caps::TEXTURE_ATOMIC, "TEXTURE_ATOMIC", &["textureAtomic"]),
    (Caps::TEXTURE_INT64_ATOMIC, "TEXTURE_INT64_ATOMIC", &["r64uint"]),
    (
        Caps::STORAGE_TEXTURE_16BIT_NORM_FORMATS,
        "TEXTURE_FORMAT_16BIT_NORM",
        &["16unorm,", "16snorm,"],
    ),
    (Caps::COOPERATIVE_MATRIX, "EXPERIMENTAL_COOPERATIVE_MATRIX", &["cooperative_matrix"]),
];

/// A valid module and one of its compute entry points.
pub struct Shader {
    pub source: Source,
    pub module: Module,
    pub info: ModuleInfo,
    entry: usize,
}

impl Shader {
    pub fn parse(source: Source, entry: Option<&str>) -> Result<Self, String> {
        let module = naga::front::wgsl::parse_str(&source.text).map_err(|error| {
            let notes = error.notes().flat_map(|note| ["\nnote: ", note]).collect::<String>();
            explain(&source, error.message(), error.labels()) + &notes
        })?;
        let info = Validator::new(ValidationFlags::all(), Caps::all()).validate(&module).map_err(
            |error| {
                let causes =
                    std::iter::successors(Some(error.as_inner() as &dyn Error), |&it| it.source());
                let message = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
                explain(&source, &message, error.spans().map(|(span, _)| (*span, "")))
            },
        )?;
        let entry = pick_entry(&module, entry)?;
        Ok(Self { source, module, info, entry })
    }

    pub fn entry(&self) -> &EntryPoint {
        &self.module.entry_points[self.entry]
    }

    pub fn entry_info(&self) -> &FunctionInfo {
        self.info.get_entry_point(self.entry)
    }

    /// The names of the wgpu features without which the module is invalid.
    pub fn features(&self) -> Vec<&'static str> {
        let needed = |(capability, _, words): &&(Caps, _, &[&str])| {
            words.iter().any(|word| self.source.text.contains(word))
                && Validator::new(ValidationFlags::all(), Caps::all() - *capability)
                    .validate(&self.module)
                    .is_err()
        };
        OPTIONAL.iter().filter(needed).map(|(_, feature, _)| *feature).collect()
    }
}

fn explain<'a>(
    source: &Source,
    message: &str,
    labels: impl Iterator<Item = (Span, &'a str)>,
) -> String {
    let mut lines = vec![format!("invalid WGSL: {message}")];
    for (span, label) in labels.filter(|(span, _)| span.is_defined()) {
        let label = if label.is_empty() { String::new() } else { format!("  <- {label}") };
        lines.push(format!("  {}{label}", source.quote(span)));
    }
    lines.dedup();
    lines.join("\n")
}

fn pick_entry(module: &Module, wanted: Option<&str>) -> Result<usize, String> {
    let entries =
        module.entry_points.iter().enumerate().filter(|(_, it)| it.stage == ShaderStage::Compute);
    let (indices, names): (Vec<_>, Vec<_>) =
        entries.map(|(index, it)| (index, it.name.as_str())).unzip();
    let list = names.join("`, `");
    match (wanted, &indices[..]) {
        (_, []) => Err("the shader has no `@compute` entry point".into()),
        (None, [only]) => Ok(*only),
        (None, _) => Err(format!("choose one of the entry points `{list}` with `entry = \"...\"`")),
        (Some(wanted), _) => match names.iter().position(|name| *name == wanted) {
            Some(position) => Ok(indices[position]),
            None => {
                Err(format!("the shader has no compute entry point `{wanted}`; it has `{list}`"))
            }
        },
    }
}
