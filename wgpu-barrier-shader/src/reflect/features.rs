//! Which wgpu features a shader needs.
//!
//! wgpu turns a device's features into naga's *capabilities*, and refuses a module that does not
//! parse or validate with those. The parser asks only for what an `enable` directive names. The
//! validator cannot list what it asks for, so it is tried with more and more of [`GRANTS`]. The
//! one that first makes the module valid is needed, and those after it are not. The search is
//! then repeated among those before it. Most shaders are valid at the first try.

use naga::valid::{Capabilities, ModuleInfo, ValidationError, ValidationFlags, Validator};
use naga::{Module, WithSpan};

use crate::source::Source;

/// A capability of naga's that wgpu grants only for some features.
#[derive(Debug)]
pub struct Grant {
    /// What is granted.
    pub capability: Capabilities,
    /// The names of the `wgpu::Features` that together grant it.
    pub features: &'static [&'static str],
    /// The extension that cannot be enabled without it.
    pub extension: Option<&'static str>,
}

macro_rules! grants {
    ($($capability:ident: $($feature:ident)+ $(= $extension:literal)?,)*) => {
        &[$(Grant {
            capability: Capabilities::$capability,
            features: &[$(stringify!($feature)),+],
            extension: [$(Some($extension),)? None][0],
        }),*]
    };
}

/// Every capability that depends on a feature. The common ones come first, since they are then
/// found soonest. Where either of two will do, the weaker comes first.
pub const GRANTS: &[Grant] = grants! {
    SUBGROUP: SUBGROUP,
    IMMEDIATES: IMMEDIATES,
    SUBGROUP_BARRIER: SUBGROUP_BARRIER,
    SHADER_FLOAT32_ATOMIC: SHADER_FLOAT32_ATOMIC,
    SHADER_INT64: SHADER_INT64,
    SHADER_INT64_ATOMIC_MIN_MAX: SHADER_INT64_ATOMIC_MIN_MAX,
    SHADER_INT64_ATOMIC_ALL_OPS: SHADER_INT64_ATOMIC_ALL_OPS,
    TEXTURE_ATOMIC: TEXTURE_ATOMIC,
    TEXTURE_INT64_ATOMIC: TEXTURE_INT64_ATOMIC,
    STORAGE_TEXTURE_16BIT_NORM_FORMATS: TEXTURE_FORMAT_16BIT_NORM,
    MEMORY_DECORATION_COHERENT: MEMORY_DECORATION_COHERENT,
    MEMORY_DECORATION_VOLATILE: MEMORY_DECORATION_VOLATILE,
    SHADER_FLOAT16: SHADER_F16 = "f16",
    FLOAT64: SHADER_F64 = "wgpu_f64",
    SHADER_INT16: SHADER_I16 = "wgpu_int16",
    COOPERATIVE_MATRIX: EXPERIMENTAL_COOPERATIVE_MATRIX = "wgpu_cooperative_matrix",
    DEBUG_PRINTF: DEBUG_PRINTF = "wgpu_debug_printf",
    RAY_QUERY: EXPERIMENTAL_RAY_QUERY = "wgpu_ray_query",
    RAY_HIT_VERTEX_POSITION: EXPERIMENTAL_RAY_HIT_VERTEX_RETURN = "wgpu_ray_query_vertex_return",

    // No kernel can use the rest, but wgpu validates all of a module's other entry points too.
    TEXTURE_AND_SAMPLER_BINDING_ARRAY: TEXTURE_BINDING_ARRAY,
    BUFFER_BINDING_ARRAY: BUFFER_BINDING_ARRAY,
    STORAGE_TEXTURE_BINDING_ARRAY: TEXTURE_BINDING_ARRAY STORAGE_RESOURCE_BINDING_ARRAY,
    STORAGE_BUFFER_BINDING_ARRAY: BUFFER_BINDING_ARRAY STORAGE_RESOURCE_BINDING_ARRAY,
    ACCELERATION_STRUCTURE_BINDING_ARRAY: ACCELERATION_STRUCTURE_BINDING_ARRAY,
    TEXTURE_AND_SAMPLER_BINDING_ARRAY_NON_UNIFORM_INDEXING:
        SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING,
    STORAGE_BUFFER_BINDING_ARRAY_NON_UNIFORM_INDEXING:
        SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING,
    BUFFER_BINDING_ARRAY_NON_UNIFORM_INDEXING: UNIFORM_BUFFER_BINDING_ARRAYS,
    STORAGE_TEXTURE_BINDING_ARRAY_NON_UNIFORM_INDEXING: STORAGE_TEXTURE_ARRAY_NON_UNIFORM_INDEXING,
    TEXTURE_EXTERNAL: EXTERNAL_TEXTURE,
    SUBGROUP_VERTEX_STAGE: SUBGROUP_VERTEX,
    MULTIVIEW: MULTIVIEW,
    EARLY_DEPTH_TEST: SHADER_EARLY_DEPTH_TEST,
    SHADER_BARYCENTRICS: SHADER_BARYCENTRICS,
    PRIMITIVE_INDEX: PRIMITIVE_INDEX = "primitive_index",
    DRAW_INDEX: SHADER_DRAW_INDEX = "draw_index",
    CLIP_DISTANCES: CLIP_DISTANCES = "clip_distances",
    DUAL_SOURCE_BLENDING: DUAL_SOURCE_BLENDING = "dual_source_blending",
    PER_VERTEX: SHADER_PER_VERTEX = "wgpu_per_vertex",
    MESH_SHADER: EXPERIMENTAL_MESH_SHADER = "wgpu_mesh_shader",
    MESH_SHADER_POINT_TOPOLOGY: EXPERIMENTAL_MESH_SHADER_POINTS,
    RAY_TRACING_PIPELINE: EXPERIMENTAL_RAY_TRACING_PIPELINES = "wgpu_ray_tracing_pipeline",
    RAY_TRACING_INVOCATION_REORDER:
        EXPERIMENTAL_RAY_TRACING_INVOCATION_REORDER = "wgpu_ray_tracing_invocation_reorder",
};

pub(super) struct Validated {
    pub(super) info: ModuleInfo,
    /// In alphabetical order.
    pub(super) features: Vec<&'static str>,
}

/// Validates a module, and finds the features without which wgpu refuses it.
pub(super) fn validate(
    source: &Source,
    module: &Module,
) -> Result<Validated, Box<WithSpan<ValidationError>>> {
    let unconditional = Capabilities::all() - capabilities(GRANTS);
    let validate_with = |granted: Capabilities| {
        Validator::new(ValidationFlags::all(), unconditional | granted).validate(module)
    };
    let is_enabled = |grant: &&Grant| grant.extension.is_some_and(|name| source.enables(name));
    let mut needed = capabilities(GRANTS.iter().filter(is_enabled));

    let info = match validate_with(needed) {
        Ok(info) => info,
        Err(_) => {
            let info = validate_with(Capabilities::all())?;
            // The module is always valid with all of `needed` and `candidates`.
            let mut candidates = GRANTS;
            while let Some(last) = (0..candidates.len())
                .find(|&last| validate_with(needed | capabilities(&candidates[..=last])).is_ok())
            {
                needed |= candidates[last].capability;
                candidates = &candidates[..last];
                if candidates.is_empty() || validate_with(needed).is_ok() {
                    break;
                }
            }
            info
        }
    };

    let needed_grants = GRANTS.iter().filter(|grant| needed.contains(grant.capability));
    let mut features: Vec<_> = needed_grants.flat_map(|grant| grant.features).copied().collect();
    features.sort_unstable();
    features.dedup();
    Ok(Validated { info, features })
}

fn capabilities<'a>(grants: impl IntoIterator<Item = &'a Grant>) -> Capabilities {
    grants.into_iter().map(|grant| grant.capability).collect()
}
