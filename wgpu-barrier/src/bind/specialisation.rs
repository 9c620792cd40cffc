//! All that a call's arguments decide about its pipeline.

use std::num::NonZeroU64;

use wgpu::{BindingType, BufferBindingType, TextureSampleType};

use super::Call;
use crate::kernel::{Argument, Binding, BindingKind, Variant};
use crate::layout::Layout;
use crate::resource::dimension::view_dimension;
use crate::resource::format::storage_access;
use crate::resource::{Access, Region, SampleKind, Shape};

/// Two calls can share a pipeline if these are equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Specialisation {
    pub(super) kernel: u64,
    /// The bits of each override's value.
    overrides: Vec<u64>,
    pub(super) variant: Variant,
    /// The positions of the bindings that are given an `Out`.
    pub(super) outputs: Vec<usize>,
    /// How each of the kernel's bindings is bound. An immediate has `None`.
    pub(super) types: Vec<Option<BindingType>>,
}

impl Specialisation {
    pub(super) fn of(call: Call<'_>, features: wgpu::Features) -> Self {
        let mut variant = Variant::default();
        let mut types = Vec::new();
        for (position, (binding, argument)) in call.fields().enumerate() {
            let mut writable = binding.is_writable_buffer();
            if let BindingKind::Storage { layout, .. } = binding.kind
                && let Argument::Buffer(_, region) = *argument
            {
                if !writable && call.writer_of(region).is_some() {
                    writable = true;
                    variant.widened.push(position);
                }
                if seems_longer(layout, region) {
                    variant.padded.push(position);
                }
            }
            types.push(binding_type(binding, argument, writable, features));
        }
        let overrides = call.overrides.iter().map(|value| value.to_bits()).collect();
        let is_out =
            |&position: &usize| matches!(call.arguments[position].token(), Some((Access::Out, _)));
        let outputs = (0..call.arguments.len()).filter(is_out).collect();
        Self { kernel: call.kernel.id(), overrides, variant, outputs, types }
    }

    pub(super) fn overrides(&self) -> Vec<f64> {
        self.overrides.iter().copied().map(f64::from_bits).collect()
    }
}

/// Whether binding whole words makes room for one more element.
fn seems_longer(layout: &Layout, region: Region<'_>) -> bool {
    let padding = region.words().size() - region.size();
    layout.tail_stride().is_some_and(|stride| stride as u64 <= padding)
}

fn binding_type(
    binding: &Binding,
    argument: &Argument<'_>,
    writable: bool,
    features: wgpu::Features,
) -> Option<BindingType> {
    let buffer = |ty, size: usize| BindingType::Buffer {
        ty,
        // A value lies in the ring, in another place for each dispatch.
        has_dynamic_offset: argument.token().is_none(),
        min_binding_size: NonZeroU64::new(size as u64),
    };
    match (binding.kind, argument) {
        (BindingKind::Uniform(layout), _) => Some(buffer(BufferBindingType::Uniform, layout.size)),
        (BindingKind::Storage { layout, .. }, _) => {
            let ty = BufferBindingType::Storage { read_only: !writable };
            Some(buffer(ty, layout.min_binding_size()))
        }
        (BindingKind::Sampled { shape, kind }, Argument::Texture(_, levels)) => {
            let multisampled = shape == Shape::Multisampled;
            let natural = levels.memory.texture().format().sample_type(None, Some(features))?;
            let unfilterable = multisampled || natural == TextureSampleType::Depth;
            let sample_type = match kind {
                SampleKind::Float if unfilterable => TextureSampleType::Float { filterable: false },
                _ => natural,
            };
            Some(BindingType::Texture {
                sample_type,
                view_dimension: view_dimension(shape),
                multisampled,
            })
        }
        (BindingKind::StorageTexture { shape, access, .. }, Argument::Texture(_, levels)) => {
            let format = levels.memory.texture().format();
            Some(BindingType::StorageTexture {
                access: storage_access(access),
                format,
                view_dimension: view_dimension(shape),
            })
        }
        (_, Argument::Sampler(sampler)) => Some(BindingType::Sampler(sampler.kind)),
        _ => None,
    }
}
