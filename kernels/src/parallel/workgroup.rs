//! Kernels that sum over their workgroup, with subgroups or without.

use wgpu_barrier::Encoder;
use wgpu_barrier::wgpu::Features;

/// Whether the device has subgroups, and only of the sizes that a proof covers.
pub(super) fn has_subgroups(encoder: &Encoder) -> bool {
    let (least, most) = encoder.subgroup_sizes().into_inner();
    encoder.features().contains(Features::SUBGROUP) && least >= 4 && most <= 128
}

/// Declares a kernel that is joined with `workgroup/portable.wgsl`, and gives it a `run` that takes
/// a twin with `workgroup/subgroups.wgsl` wherever it can. A shader that names a subgroup cannot be
/// compiled without them, so an override would not do.
macro_rules! workgroup_kernel {
    (
        $(#[$attribute:meta])*
        struct $name:ident<'p> { $($field:ident: $ty:ty,)* }
    ) => {
        workgroup_kernel!(@struct "src/parallel/workgroup/portable.wgsl"
            $(#[$attribute])* $name { $($field: $ty,)* });

        impl<'p> $name<'p> {
            fn run(self, encoder: &mut Encoder, grid: Grid<'p>) -> Result<()> {
                if !super::workgroup::has_subgroups(encoder) {
                    return Ok(encoder.run(self, grid)?);
                }
                workgroup_kernel!(@struct "src/parallel/workgroup/subgroups.wgsl"
                    $(#[$attribute])* $name { $($field: $ty,)* });
                Ok(encoder.run($name { $($field: self.$field),* }, grid)?)
            }
        }
    };
    (@struct $file:literal $(#[$attribute:meta])* $name:ident { $($field:ident: $ty:ty,)* }) => {
        #[derive(Kernel)]
        #[kernel(wgsl = ["src/parallel/stretches.wgsl", "src/parallel/workgroup/sums.wgsl", $file])]
        $(#[$attribute])*
        struct $name<'p> {
            $($field: $ty,)*
        }
    };
}

pub(super) use workgroup_kernel;
