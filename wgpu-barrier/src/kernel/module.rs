//! A kernel's shader, as the device is to get it.

#[cfg(any(not(target_family = "wasm"), feature = "sanitize"))]
use wgpu_barrier_shader::edit::Compiler;
use wgpu_barrier_shader::model::{Edits, Prints};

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

/// All that decides what wgpu is given for a kernel.
#[derive(Clone, Copy)]
#[cfg_attr(target_family = "wasm", expect(dead_code, reason = "a browser needs only the variant"))]
pub(crate) struct Request<'a> {
    pub(crate) variant: &'a Variant,
    pub(crate) overrides: &'a [f64],
    /// Where each loop starts that is to get a guard.
    pub(crate) guarded_loops: &'a [usize],
    pub(crate) backend: wgpu::Backend,
    pub(crate) prints: Prints,
}

/// A shader for wgpu.
pub(crate) struct Code {
    pub(crate) source: wgpu::ShaderSource<'static>,
    /// There is none if it has only one.
    pub(crate) entry: Option<String>,
    /// The values of the overrides that it still has.
    pub(crate) constants: Vec<(&'static str, f64)>,
}

impl Code {
    /// One that has a single entry point, and no overrides.
    #[cfg(any(not(target_family = "wasm"), feature = "sanitize"))]
    pub(crate) fn specialised(source: wgpu::ShaderSource<'static>) -> Self {
        Self { source, entry: None, constants: Vec::new() }
    }
}

impl Descriptor {
    /// Each override's key with its value.
    pub(crate) fn constants(&self, overrides: &[f64]) -> Vec<(&'static str, f64)> {
        self.overrides.iter().copied().zip(overrides.iter().copied()).collect()
    }

    /// The source, or a text that differs from it only by edits.
    pub(super) fn as_written(
        &self,
        source: wgpu::ShaderSource<'static>,
        overrides: &[f64],
    ) -> Code {
        Code { source, entry: Some(self.entry.to_string()), constants: self.constants(overrides) }
    }

    /// The names in WGSL of the bindings at these positions.
    pub(crate) fn binding_names(&self, positions: &[usize]) -> Vec<&'static str> {
        positions.iter().map(|&position| self.bindings[position].name).collect()
    }

    /// What the variant asks of the source.
    pub(crate) fn edits(&self, variant: &Variant, prints: Prints) -> Edits {
        let widened = self.binding_names(&variant.widened);
        let padded = self.binding_names(&variant.padded);
        self.rewrites.select(&widened, &padded, prints)
    }
}

/// What compiles a shader for this back end.
#[cfg(any(not(target_family = "wasm"), feature = "sanitize"))]
pub(crate) fn compiler(backend: wgpu::Backend) -> Compiler {
    match backend {
        wgpu::Backend::BrowserWebGpu => Compiler::Browser,
        wgpu::Backend::Gl => Compiler::NagaToGlsl,
        wgpu::Backend::Dx12 => Compiler::NagaToHlsl,
        wgpu::Backend::Metal => Compiler::NagaToMsl,
        wgpu::Backend::Vulkan | wgpu::Backend::Noop => Compiler::NagaToSpirv,
    }
}

#[cfg(target_family = "wasm")]
impl Descriptor {
    /// Runs `compile`. A browser's compiler has a stack of its own.
    pub(crate) fn with_compiler_stack<T>(&self, compile: impl FnOnce() -> Result<T>) -> Result<T> {
        compile()
    }

    pub(crate) fn code(&self, request: Request<'_>) -> Result<Code> {
        let source = wgpu::ShaderSource::Wgsl(self.browser_text(request.variant)?.into());
        Ok(self.as_written(source, request.overrides))
    }
}
