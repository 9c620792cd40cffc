//! A kernel's shader for a native device, where wgpu compiles it with naga.

use std::panic::resume_unwind;

#[cfg(wgpu_30)]
use wgpu_barrier_shader::edit::to_wgsl;
use wgpu_barrier_shader::edit::{Changes, Rewritten, rewrite};
use wgpu_barrier_shader::naga::Module;
use wgpu_barrier_shader::stack;

use super::{Code, Descriptor, Request, compiler};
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

    /// The edited text, unless the IR has to change too.
    ///
    /// Call this, and hand the result to wgpu, inside [`Self::with_compiler_stack`].
    pub(crate) fn code(&self, request: Request<'_>) -> Result<Code> {
        let changes = Changes {
            entry: &self.entry,
            constants: &self.constants(request.overrides),
            compiler: compiler(request.backend),
            edits: self.edits(request.variant, request.prints),
            guarded_loops: request.guarded_loops,
        };
        let code = rewrite(&self.source, &changes).and_then(|rewritten| match rewritten {
            Rewritten::Text(text) => Ok(self.as_written(from_text(text), request.overrides)),
            Rewritten::Module(module) => from_module(*module).map(Code::specialised),
        });
        code.map_err(|message| self.not_compiled(message))
    }

    fn not_compiled(&self, message: String) -> Error {
        Error::Validation { what: format!("kernel `{}`", self.name), message }
    }
}

#[cfg(feature = "simulation")]
impl Code {
    pub(crate) fn simulate(&mut self, arithmetic: wgpu_barrier_shader::edit::Arithmetic) {
        let mut module = match &self.source {
            #[cfg(not(wgpu_30))]
            wgpu::ShaderSource::Naga(module) => (**module).clone(),
            wgpu::ShaderSource::Wgsl(text) => {
                wgpu_barrier_shader::naga::front::wgsl::parse_str(text).expect("it is valid")
            }
            _ => unreachable!("no other source is made here"),
        };
        arithmetic.simulate(&mut module);
        self.source = from_module(module).expect("it is still valid");
    }
}

#[cfg(not(wgpu_30))]
pub(crate) fn from_module(module: Module) -> Result<wgpu::ShaderSource<'static>, String> {
    Ok(wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(module)))
}

/// This wgpu cannot take our naga's IR, so it gets text.
#[cfg(wgpu_30)]
pub(crate) fn from_module(module: Module) -> Result<wgpu::ShaderSource<'static>, String> {
    to_wgsl(module, false).map(from_text)
}

fn from_text(text: String) -> wgpu::ShaderSource<'static> {
    #[cfg(wgpu_30)]
    let text = wgpu_barrier_shader::source::without_f64_directive(text);
    wgpu::ShaderSource::Wgsl(text.into())
}
