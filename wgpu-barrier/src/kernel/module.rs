//! A kernel's shader, as the device is to get it.

use super::Descriptor;
#[cfg(target_family = "wasm")]
use crate::error::Result;

/// How the arguments of a call change the shader. Each list has positions in the kernel's
/// bindings, in ascending order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    /// Read-only storage bindings that must be declared writable, because another binding writes
    /// to the same buffer and wgpu tracks only whole buffers.
    pub(crate) widened: Vec<usize>,
    /// Storage bindings that were rounded up to a whole word, and so seem one element longer than
    /// they are.
    pub(crate) padded: Vec<usize>,
}

impl Descriptor {
    /// Each override's key with its value.
    pub(crate) fn constants(&self, overrides: &[f64]) -> Vec<(&'static str, f64)> {
        self.overrides.iter().copied().zip(overrides.iter().copied()).collect()
    }

    /// What the variant asks of naga's IR.
    #[cfg(any(not(target_family = "wasm"), feature = "sanitize"))]
    pub(crate) fn changes(&self, variant: &Variant) -> wgpu_barrier_shader::transform::Changes<'_> {
        let binding = |&position: &usize| &self.bindings[position];
        let measured = variant.padded.iter().map(binding).filter(|binding| binding.is_measured());
        wgpu_barrier_shader::transform::Changes {
            widened: variant.widened.iter().map(binding).map(|binding| binding.name).collect(),
            padded: measured.map(|binding| binding.name).collect(),
            ..Default::default()
        }
    }
}

#[cfg(target_family = "wasm")]
impl Descriptor {
    /// Runs `compile`. A browser's compiler has a stack of its own.
    pub(crate) fn with_compiler_stack<T>(&self, compile: impl FnOnce() -> Result<T>) -> Result<T> {
        compile()
    }

    pub(crate) fn shader_source(
        &self,
        variant: &Variant,
        _: wgpu::Features,
        _: &[usize],
    ) -> Result<wgpu::ShaderSource<'_>> {
        Ok(wgpu::ShaderSource::Wgsl(self.browser_text(variant)?.into()))
    }
}
