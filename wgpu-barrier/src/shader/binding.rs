//! A loaded shader's bindings, as the derive would have written them out.

use wgpu::StorageTextureAccess;
use wgpu_barrier_shader::reflect::{self, TextureAccess, Types};

use super::interned;
use crate::kernel::{Binding, BindingKind, Usage};
use crate::layout::Layout;
use crate::resource::{Operation, SampleKind, Shape};

/// Turns the shader crate's enum into the library's, whose variants have the same names.
macro_rules! same_variant {
    ($value:expr, $theirs:ty => $ours:ty: $($variant:ident)*) => {
        match $value { $(<$theirs>::$variant => <$ours>::$variant,)* }
    };
}

/// Makes the bindings of one shader.
#[derive(Debug)]
pub struct Bindings {
    layouts: Vec<&'static Layout>,
}

impl Bindings {
    /// For a shader with these types.
    pub fn new(types: &Types) -> Self {
        Self { layouts: interned::layouts(types) }
    }

    /// The binding that `field` stands for.
    pub fn get(
        &self,
        field: &'static str,
        declared: &reflect::Binding,
        kind: &reflect::BindingKind,
    ) -> Binding {
        let reflect::Slot { group, number } = declared.slot.unwrap_or_default();
        Binding {
            field,
            name: interned::name(&declared.name),
            group,
            number,
            kind: self.kind(kind),
        }
    }

    fn kind(&self, kind: &reflect::BindingKind) -> BindingKind {
        let our_shape = |shape| same_variant!(shape, reflect::Shape => Shape: D1 D2 D2Array D3 Cube CubeArray Multisampled);
        match *kind {
            reflect::BindingKind::Uniform(ty) => BindingKind::Uniform(self.layouts[ty.0]),
            reflect::BindingKind::Immediate(ty) => BindingKind::Immediate(self.layouts[ty.0]),
            reflect::BindingKind::Storage { ty, is_writable, is_measured } => {
                BindingKind::Storage { layout: self.layouts[ty.0], is_writable, is_measured }
            }
            reflect::BindingKind::Sampled { shape, kind } => BindingKind::Sampled {
                shape: our_shape(shape),
                kind: same_variant!(kind, reflect::SampleKind => SampleKind: Float Sint Uint Depth),
            },
            reflect::BindingKind::StorageTexture { shape, ref format, access } => {
                BindingKind::StorageTexture {
                    shape: our_shape(shape),
                    format: interned::name(format),
                    access: same_variant!(access, TextureAccess => StorageTextureAccess: ReadOnly WriteOnly ReadWrite Atomic),
                }
            }
            reflect::BindingKind::Sampler { comparison } => BindingKind::Sampler { comparison },
        }
    }
}

/// `evidence` is the usage's own.
pub(super) fn usage<'a>(usage: &reflect::Usage, evidence: &'a str) -> Usage<'a> {
    match *usage {
        reflect::Usage::Reads => Usage::Reads,
        reflect::Usage::Atomic { operation, .. } => Usage::Atomic(
            same_variant!(operation, reflect::Operation => Operation: Add And Or Xor Min Max),
            evidence,
        ),
        reflect::Usage::Writes { .. } => Usage::Writes(evidence),
    }
}
