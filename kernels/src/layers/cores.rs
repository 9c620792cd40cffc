//! The cooperative matrices that the layers can use.

use wgpu_barrier::wgpu::CooperativeScalarType::{F16, F32};
use wgpu_barrier::{Encoder, WgslFloat};

use super::shape::is_f16;

/// Shaders on cooperative matrices read their operands this many elements at a time.
pub(super) const QUAD: usize = 4;

/// A size of matrix, together with the size of subgroup that adapters have with it.
#[derive(Clone, Copy)]
pub(super) enum Cores {
    /// NVIDIA's, with subgroups of 32.
    Side16,
    /// lavapipe's, with subgroups of 8.
    Side8,
    /// Apple's, of 8 × 8 with subgroups of 32.
    Apple,
}

impl Cores {
    pub(super) const MISSING: &str =
        "this context has no cooperative matrices that the product can use";

    /// Those of this context, if it has any and `T` is `f16`.
    pub(super) fn of<T: WgslFloat>(encoder: &Encoder) -> Option<Self> {
        let has = |side: u32, subgroup: u32, workgroup_bytes: u32| {
            is_f16::<T>()
                && encoder.subgroup_sizes() == (subgroup..=subgroup)
                && encoder.limits().max_compute_workgroup_storage_size >= workgroup_bytes
                && encoder.limits().max_compute_invocations_per_workgroup >= 8 * subgroup
                && encoder.limits().max_compute_workgroup_size_x >= 8 * subgroup
                && encoder.cooperative_matrices().iter().any(|offered| {
                    [offered.m_size, offered.n_size, offered.k_size] == [side; 3]
                        && [offered.ab_type, offered.cr_type] == [F16, F32]
                })
        };
        if has(16, 32, 48 << 10) {
            return Some(Self::Side16);
        }
        if has(8, 32, 20 << 10) {
            return Some(Self::Apple);
        }
        has(8, 8, 20 << 10).then_some(Self::Side8)
    }
}
