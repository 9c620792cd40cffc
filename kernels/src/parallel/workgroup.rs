//! How a kernel sums over its workgroup.

use wgpu_barrier::Encoder;
use wgpu_barrier::wgpu::Features;

/// A shader that names a subgroup cannot be compiled without them, so an override would not do.
#[derive(Clone, Copy)]
pub(super) enum Summing {
    Portable,
    Subgroups,
}

impl Summing {
    /// Subgroups, if the device has them and only of the sizes that a proof covers.
    pub(super) fn best(encoder: &Encoder) -> Self {
        let (least, most) = encoder.subgroup_sizes().into_inner();
        match encoder.features().contains(Features::SUBGROUP) && least >= 4 && most <= 128 {
            true => Self::Subgroups,
            false => Self::Portable,
        }
    }
}
