//! Samplers, which hold no memory and so need no token.

use std::sync::Arc;

use crate::device::{Pool, unique_id};
use crate::error::Result;

/// WGSL's `sampler` or `sampler_comparison`, from [`Context::sampler`](crate::Context::sampler).
/// A kernel's field for one is a `&'p Sampler`.
#[derive(Clone, Debug)]
pub struct Sampler {
    pub(crate) raw: wgpu::Sampler,
    pub(crate) id: u64,
    pub(crate) kind: wgpu::SamplerBindingType,
    pub(crate) pool: Arc<Pool>,
}

impl Sampler {
    pub(crate) fn new(pool: &Arc<Pool>, descriptor: &wgpu::SamplerDescriptor<'_>) -> Result<Self> {
        let what = || format!("sampler `{}`", descriptor.label.unwrap_or_default());
        let raw = pool.device.capture(what, || pool.device.raw.create_sampler(descriptor))?;
        let filters = [descriptor.min_filter, descriptor.mag_filter]
            .contains(&wgpu::FilterMode::Linear)
            || descriptor.mipmap_filter == wgpu::MipmapFilterMode::Linear;
        let kind = match descriptor.compare {
            Some(_) => wgpu::SamplerBindingType::Comparison,
            None if filters => wgpu::SamplerBindingType::Filtering,
            None => wgpu::SamplerBindingType::NonFiltering,
        };
        Ok(Self { raw, id: unique_id(), kind, pool: pool.clone() })
    }
}
