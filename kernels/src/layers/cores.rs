//! The cooperative matrices that the layers can use.

use wgpu_barrier::wgpu::CooperativeScalarType::{F16, F32};
use wgpu_barrier::{Encoder, f16};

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
    /// Those of this context, if it has any and `T` is `f16`.
    pub(super) fn of<T>(encoder: &Encoder) -> Option<Self> {
        let has = |side: u32, subgroup: u32, workgroup_bytes: u32| {
            size_of::<T>() == size_of::<f16>()
                && encoder.subgroup_sizes() == (subgroup..=subgroup)
                && encoder.limits().max_compute_workgroup_storage_size >= workgroup_bytes
                && encoder.limits().max_compute_invocations_per_workgroup >= 16 * subgroup
                && encoder.limits().max_compute_workgroup_size_x >= 16 * subgroup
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

/// Declares a proved kernel for each name. The brackets after that have the side of its matrices, the
/// size of its subgroups, and more of its attribute. Its shader is given those two as `SIDE` and
/// `SUBGROUP`, and the matrices `OfA`, `OfB` and `Sums`.
///
/// Each can be made from the struct `$plain`, if its `T` is `f16`. A field is given with the
/// expression that converts it.
macro_rules! cores_kernels {
    ($($name:ident $own:tt),+ #[$shared:meta] from $plain:ident $fields:tt) => {$(
        cores_kernels!(@one $name $own #[$shared] $plain $fields);
    )+};
    (@one $name:ident ($side:literal, $subgroup:literal $($own:tt)*) #[$shared:meta] $plain:ident {
        $($field:ident: $ty:ty = $convert:expr,)*
    }) => {
        #[derive(wgpu_barrier::Kernel)]
        #[kernel(proved, subgroup_sizes($subgroup), constants(TILE))]
        #[kernel(types(T = [f16]), wgsl = "src/layers/element.wgsl" $($own)*)]
        #[$shared]
        #[kernel(source = concat!(
            "enable f16; enable wgpu_cooperative_matrix;",
            "const SIDE = ", $side, "u; const SUBGROUP = ", $subgroup, "u;",
            "alias OfA = coop_mat", $side, "x", $side, "<f16, A>;",
            "alias OfB = coop_mat", $side, "x", $side, "<f16, B>;",
            "alias Sums = coop_mat", $side, "x", $side, "<f32, C>;",
        ))]
        struct $name<'p, T> {
            $($field: $ty,)*
        }

        impl<'p> $name<'p, f16> {
            fn new<T: wgpu_barrier::WgslFloat>(plain: $plain<'p, T>) -> $crate::Result<Self> {
                let $plain { $($field),* } = plain;
                Ok(Self { $($field: $convert),* })
            }
        }
    };
}

pub(super) use cores_kernels;
