//! Compiles a shader without those of wgpu's run-time checks that a proof makes needless.
//!
//! This is the only `unsafe` code that rests on a proof. A pipeline that is compiled without a check
//! must run only in a dispatch that meets the conditions for that, so a [`Needless`] that says so
//! comes only from [`Terms::check`](super::conditions::Terms::check), and travels with its dispatch.

use crate::device::Device;
use crate::error::Result;
use crate::kernel::{Descriptor, Variant};

/// The checks that a dispatch can do without. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Needless {
    pub(super) bounds: bool,
    pub(super) loops: bool,
}

impl Needless {
    /// How many different ones there are.
    pub(super) const COUNT: usize = 4;

    /// The most that any dispatch of a kernel can do without on this device.
    pub(super) fn at_best(device: &Device, kernel: &Descriptor) -> Self {
        // A browser has no such switch.
        if cfg!(target_family = "wasm") || device.keeps_checks || device.is_sanitized {
            return Self::default();
        }
        Self {
            // lavapipe ends a long loop early, and a proof may count on a short one's last turn.
            bounds: kernel.proof.bounds.is_some() && !device.is_software,
            loops: kernel.proof.loops.is_some(),
        }
    }

    /// Those that are needless by both.
    #[inline]
    pub(super) fn and(self, other: Self) -> Self {
        Self { bounds: self.bounds && other.bounds, loops: self.loops && other.loops }
    }

    #[inline]
    pub(super) fn position(self) -> usize {
        2 * usize::from(self.bounds) + usize::from(self.loops)
    }
}

/// A kernel's shader, and the checks to compile it with.
pub(super) struct Shader<'a> {
    source: wgpu::ShaderSource<'a>,
    checks: wgpu::ShaderRuntimeChecks,
}

impl<'a> Shader<'a> {
    pub(super) fn checked(source: wgpu::ShaderSource<'a>) -> Self {
        Self { source, checks: wgpu::ShaderRuntimeChecks::checked() }
    }

    pub(super) fn new(
        device: &Device,
        kernel: &'a Descriptor,
        variant: &Variant,
        needless: Needless,
    ) -> Result<Self> {
        let guarded_loops = if needless.loops { &kernel.proof.other_loops[..] } else { &[] };
        Ok(Self {
            source: kernel.shader_source(variant, device.features, guarded_loops)?,
            // Proofs count on what WGSL says of a division by zero, so that check always stays.
            checks: wgpu::ShaderRuntimeChecks {
                bounds_checks: !needless.bounds,
                force_loop_bounding: !needless.loops,
                ..wgpu::ShaderRuntimeChecks::checked()
            },
        })
    }

    pub(super) fn create(self, device: &wgpu::Device, label: &str) -> wgpu::ShaderModule {
        let descriptor = wgpu::ShaderModuleDescriptor { label: Some(label), source: self.source };
        // SAFETY: The impl of `Kernel` vouches for the proof. Without bounds checks, every index is
        // proved. Without the guard on loops, each is proved to end or has been given a guard of its
        // own. Both hold under conditions that every dispatch of this module has met. Neither rests on
        // what is loaded from memory that the dispatch writes, so no race can undo them.
        unsafe { device.create_shader_module_trusted(descriptor, self.checks) }
    }
}
