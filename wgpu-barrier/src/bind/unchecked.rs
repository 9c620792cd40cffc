//! Compiles a shader without those of wgpu's run-time checks that a proof lets it elide.
//!
//! This is the only `unsafe` code that rests on a proof. A pipeline that is compiled without a check
//! must run only in a dispatch that meets the conditions for that. So each is compiled for one
//! [`Unmet`], and a dispatch gets its own only from [`super::conditions::DispatchConditions::check`].
//! Nothing here rests on the sanitizer, or on a clean run.

use wgpu_barrier_shader::model::{Doubt, Subject};

use super::unmet::Unmet;
use crate::device::Device;
use crate::kernel::{Code, Descriptor};

/// The checks of wgpu's that a dispatch can do without. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct ElidedChecks {
    bounds: bool,
    pub(super) loops: bool,
}

impl ElidedChecks {
    pub(super) fn new(device: &Device, kernel: &Descriptor, unmet: Unmet) -> Self {
        // A proof is worth what the compiler makes of the shader, and the tests hold only what naga
        // writes for Vulkan to their model of WGSL.
        if device.backend != wgpu::Backend::Vulkan || device.keeps_checks || unmet.is_too_large {
            return Self::default();
        }
        let may_stray = |doubt: &Doubt| {
            matches!(doubt.subject, Subject::Index(_) | Subject::Everything)
                && unmet.breaks(&doubt.unless)
        };
        Self {
            // lavapipe ends a long loop early, and a proof may count on a short one's last iteration.
            bounds: !device.is_software && !kernel.proof.doubts.iter().any(may_stray),
            loops: !unmet.breaks(&kernel.proof.loops),
        }
    }

    /// Where each loop starts that must be given a guard in place of wgpu's.
    pub(super) fn loops_to_guard(self, kernel: &Descriptor) -> &[usize] {
        if self.loops { &kernel.proof.other_loops } else { &[] }
    }
}

/// A kernel's shader, and the checks to compile it with.
pub(super) struct Shader {
    pub(super) code: Code,
    checks: wgpu::ShaderRuntimeChecks,
}

impl Shader {
    /// `code` must be a kernel's, with a guard on each of its [`ElidedChecks::loops_to_guard`].
    pub(super) fn new(code: Code, elided: ElidedChecks) -> Self {
        Self {
            code,
            // Proofs count on what WGSL says of a division by zero, so that check always stays.
            checks: wgpu::ShaderRuntimeChecks {
                bounds_checks: !elided.bounds,
                force_loop_bounding: !elided.loops,
                ..wgpu::ShaderRuntimeChecks::checked()
            },
        }
    }

    pub(super) fn create(self, device: &wgpu::Device, label: &str) -> wgpu::ShaderModule {
        let descriptor =
            wgpu::ShaderModuleDescriptor { label: Some(label), source: self.code.source };
        // SAFETY: The impl of `Kernel` vouches for the proof. Without bounds checks, every index is
        // proved. Without the guard on loops, each is proved to end or has been given a guard of its
        // own. Both hold under conditions that every dispatch of this module has met. Neither rests on
        // what is loaded from memory that the dispatch writes, so no race can undo them.
        unsafe { device.create_shader_module_trusted(descriptor, self.checks) }
    }
}
