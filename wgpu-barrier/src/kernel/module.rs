//! A kernel's shader, as the device is to get it.

use std::borrow::Cow;

use super::{BindingKind, Descriptor};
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

/// What wgpu needs to compile a kernel.
pub(crate) struct Module<'a> {
    pub(crate) source: wgpu::ShaderSource<'a>,
    pub(crate) entry: &'a str,
    pub(crate) constants: Vec<(&'a str, f64)>,
}

impl Descriptor {
    /// The shader for this variant, with a value for each of the kernel's overrides.
    pub(crate) fn module(&self, variant: &Variant, overrides: &[f64]) -> Result<Module<'_>> {
        let address_space = |&position: &usize| match self.bindings[position].kind {
            BindingKind::Storage { read_only, .. } => read_only,
            _ => None,
        };
        let mut spans: Vec<_> = variant.widened.iter().filter_map(address_space).collect();
        spans.sort_unstable();
        let mut source = Cow::Borrowed(self.source);
        for &(start, end) in spans.iter().rev() {
            source.to_mut().replace_range(start..end, "<storage, read_write>");
        }
        // Browsers require the directive that naga refuses.
        if cfg!(target_family = "wasm") && self.features.contains(&"SUBGROUP") {
            source.to_mut().insert_str(0, "enable subgroups;");
        }
        Ok(Module {
            source: wgpu::ShaderSource::Wgsl(source),
            entry: self.entry,
            constants: self.overrides.iter().copied().zip(overrides.iter().copied()).collect(),
        })
    }
}
