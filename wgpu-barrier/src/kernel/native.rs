//! A kernel's shader for a native device, where wgpu compiles it with naga.

use std::panic::resume_unwind;

use wgpu_barrier_shader::stack;

use super::{Descriptor, Variant};
use crate::error::{Error, Result};

impl Descriptor {
    /// Runs `compile` on a stack that is deep enough for naga to compile this kernel, which that
    /// of the caller's thread may not be.
    ///
    /// It runs on another thread, so it must open its own error scopes.
    pub(crate) fn with_compiler_stack<T: Send>(
        &self,
        compile: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        let outcome = stack::run(self.stack_bytes, compile).map_err(|error| {
            self.not_compiled(format!("no thread could be started to compile it: {error}"))
        })?;
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// The text as it is, unless something in it has to change. The loops that start at
    /// `guarded_loops` get a guard.
    ///
    /// Call this, and hand the result to wgpu, inside [`Self::with_compiler_stack`].
    #[cfg(not(wgpu_30))]
    pub(crate) fn shader_source(
        &self,
        variant: &Variant,
        features: wgpu::Features,
        guarded_loops: &[usize],
    ) -> Result<wgpu::ShaderSource<'_>> {
        use std::borrow::Cow;

        use wgpu_barrier_shader::transform::{Changes, rewrite};

        let can_print = features.contains(wgpu::Features::DEBUG_PRINTF);
        let drops_prints = !can_print && self.features.contains(&"DEBUG_PRINTF");
        let changes = Changes { drops_prints, guarded_loops, ..self.changes(variant) };
        if changes == Changes::default() {
            return Ok(wgpu::ShaderSource::Wgsl(Cow::Borrowed(&self.source)));
        }
        let module = rewrite(&self.source, &changes)
            .map_err(|error| self.not_compiled(error.to_string()))?;
        Ok(wgpu::ShaderSource::Naga(Cow::Owned(module)))
    }

    /// This wgpu cannot take our naga's IR, so it gets text, to which no guard can be added.
    #[cfg(wgpu_30)]
    pub(crate) fn shader_source(
        &self,
        variant: &Variant,
        _: wgpu::Features,
        guarded_loops: &[usize],
    ) -> Result<wgpu::ShaderSource<'_>> {
        assert!(guarded_loops.is_empty(), "such a kernel keeps wgpu's own guards");
        let text = self.edited_text(variant);
        Ok(wgpu::ShaderSource::Wgsl(
            wgpu_barrier_shader::source::without_f64_directive(text).into(),
        ))
    }

    fn not_compiled(&self, message: String) -> Error {
        Error::Validation { what: format!("kernel `{}`", self.name), message }
    }
}
