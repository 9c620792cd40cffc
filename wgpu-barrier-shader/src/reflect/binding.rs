//! A resource that a shader declares.

use naga::valid::GlobalUse;
use naga::{
    AddressSpace, GlobalVariable, Handle, ImageClass, ImageDimension, ScalarKind, StorageAccess,
    TypeInner,
};

use super::types::TypesBuilder;
use super::{EntryPoint, TypeId, Usage};

/// A resource that the shader declares.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    /// Its name in WGSL.
    pub name: String,
    /// The file and line of its declaration.
    pub origin: String,
    /// The same, followed by the text of that line.
    pub quote: String,
    /// An immediate has none.
    pub slot: Option<Slot>,
    /// What it is declared as, or why no kernel can have it.
    pub kind: Result<BindingKind, String>,
    /// Whether the entry point names it, itself or through a function.
    pub is_used: bool,
    /// The most that the entry point does to it.
    pub usage: Usage,
}

/// A binding's `@group` and `@binding`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub struct Slot {
    pub group: u32,
    pub number: u32,
}

/// What a binding is declared as.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum BindingKind {
    Uniform(TypeId),
    Immediate(TypeId),
    Storage {
        ty: TypeId,
        is_writable: bool,
        /// Whether the entry point asks for its `arrayLength`.
        is_measured: bool,
    },
    Sampled {
        shape: Shape,
        kind: SampleKind,
    },
    StorageTexture {
        shape: Shape,
        /// The name of a `wgpu::TextureFormat`.
        format: String,
        access: TextureAccess,
    },
    Sampler {
        comparison: bool,
    },
}

/// The dimension of a texture's view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Shape {
    D1,
    D2,
    D2Array,
    D3,
    Cube,
    CubeArray,
    Multisampled,
}

/// What a sampled texture gives the shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum SampleKind {
    Float,
    Sint,
    Uint,
    Depth,
}

/// The access mode of a storage texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum TextureAccess {
    ReadOnly,
    WriteOnly,
    ReadWrite,
    Atomic,
}

impl Binding {
    /// `None` for a global that the host does not supply.
    pub(super) fn new(
        entry: &EntryPoint<'_>,
        handle: Handle<GlobalVariable>,
        usage: Usage,
        types: &mut TypesBuilder<'_>,
    ) -> Option<Self> {
        let global = &entry.module.global_variables[handle];
        if global.binding.is_none() && global.space != AddressSpace::Immediate {
            return None;
        }
        let span = entry.module.global_variables.get_span(handle);
        Some(Self {
            name: global.name.clone()?,
            origin: entry.source.origin(span),
            quote: entry.source.quote(span),
            slot: global.binding.map(|slot| Slot { group: slot.group, number: slot.binding }),
            kind: kind(entry, handle, types),
            is_used: !entry.function_info()[handle].is_empty(),
            usage,
        })
    }
}

fn kind(
    entry: &EntryPoint<'_>,
    handle: Handle<GlobalVariable>,
    types: &mut TypesBuilder<'_>,
) -> Result<BindingKind, String> {
    let global = &entry.module.global_variables[handle];
    match (global.space, &entry.module.types[global.ty].inner) {
        (AddressSpace::Uniform, _) => Ok(BindingKind::Uniform(types.add(global.ty)?)),
        (AddressSpace::Immediate, _) => Ok(BindingKind::Immediate(types.add(global.ty)?)),
        (AddressSpace::Storage { access }, _) => Ok(BindingKind::Storage {
            ty: types.add(global.ty)?,
            is_writable: access.contains(StorageAccess::STORE),
            is_measured: entry.function_info()[handle].contains(GlobalUse::QUERY),
        }),
        (_, &TypeInner::Sampler { comparison }) => Ok(BindingKind::Sampler { comparison }),
        (_, &TypeInner::Image { dim, arrayed, class }) => texture(dim, arrayed, class),
        _ => Err("arrays of bindings and acceleration structures are not supported".into()),
    }
}

fn texture(
    dimension: ImageDimension,
    arrayed: bool,
    class: ImageClass,
) -> Result<BindingKind, String> {
    let shape = match (dimension, arrayed) {
        _ if class.is_multisampled() => Shape::Multisampled,
        (ImageDimension::D1, false) => Shape::D1,
        (ImageDimension::D1, true) => return Err("WebGPU has no 1-D texture arrays".into()),
        (ImageDimension::D2, false) => Shape::D2,
        (ImageDimension::D2, true) => Shape::D2Array,
        (ImageDimension::D3, _) => Shape::D3,
        (ImageDimension::Cube, false) => Shape::Cube,
        (ImageDimension::Cube, true) => Shape::CubeArray,
    };
    let kind = match class {
        ImageClass::Sampled { kind: ScalarKind::Sint, .. } => SampleKind::Sint,
        ImageClass::Sampled { kind: ScalarKind::Uint, .. } => SampleKind::Uint,
        ImageClass::Sampled { .. } => SampleKind::Float,
        ImageClass::Depth { .. } => SampleKind::Depth,
        ImageClass::External => return Err("external textures are not supported".into()),
        ImageClass::Storage { format, access } => {
            let access = match access {
                _ if access.contains(StorageAccess::ATOMIC) => TextureAccess::Atomic,
                StorageAccess::LOAD => TextureAccess::ReadOnly,
                StorageAccess::STORE => TextureAccess::WriteOnly,
                _ => TextureAccess::ReadWrite,
            };
            return Ok(BindingKind::StorageTexture {
                shape,
                format: format!("{format:?}"),
                access,
            });
        }
    };
    Ok(BindingKind::Sampled { shape, kind })
}
