//! What the derive learnt about an entry point.

#![allow(missing_docs, reason = "public only for generated code")]

use crate::layout::Layout;
use crate::resource::{Operation, SampleKind, Shape};

/// One kernel. Its address is its identity.
#[derive(Debug)]
pub struct Descriptor {
    pub name: &'static str,
    /// WGSL that naga accepts.
    pub source: &'static str,
    pub entry: &'static str,
    /// The bindings that the entry point uses, by group and then by number.
    pub bindings: &'static [Binding],
    /// The key of each override that has a field.
    pub overrides: &'static [&'static str],
    /// Works out the workgroup from the values of those overrides.
    pub workgroup: fn(&[f64]) -> Workgroup,
    /// Names of [`wgpu::Features`].
    pub features: &'static [&'static str],
    pub one_workgroup: bool,
    /// The axes along which a second workgroup would race with the first.
    pub flat_axes: [bool; 3],
}

/// A workgroup's invocations and bytes. They are floats because overrides are.
#[derive(Clone, Copy, Debug)]
pub struct Workgroup {
    pub size: [f64; 3],
    pub memory: f64,
}

/// A resource that the shader declares.
#[derive(Debug)]
pub struct Binding {
    pub field: &'static str,
    pub name: &'static str,
    /// The file and line of the declaration.
    pub origin: &'static str,
    pub group: u32,
    pub number: u32,
    pub kind: BindingKind,
    pub usage: Usage,
}

/// What a binding is declared as.
#[derive(Clone, Copy, Debug)]
pub enum BindingKind {
    Uniform(&'static Layout),
    Immediate(&'static Layout),
    Storage {
        layout: &'static Layout,
        /// If it is declared read-only, the bytes of the source that hold `<storage, read>`.
        read_only: Option<(usize, usize)>,
    },
    Sampled {
        shape: Shape,
        kind: SampleKind,
    },
    StorageTexture {
        shape: Shape,
        format: &'static str,
        access: wgpu::StorageTextureAccess,
    },
    Sampler {
        comparison: bool,
    },
}

/// The most that the entry point does to a binding, with a quotation that shows it.
#[derive(Clone, Copy, Debug)]
pub enum Usage {
    Reads,
    Atomic(Operation, &'static str),
    Writes(&'static str),
}

impl Descriptor {
    pub(crate) fn id(&self) -> u64 {
        std::ptr::from_ref(self).addr() as u64
    }

    pub(crate) fn bad_binding(&self, binding: &Binding, reason: impl Into<String>) -> crate::Error {
        crate::Error::BadBinding { kernel: self.name, field: binding.field, reason: reason.into() }
    }
}

impl Binding {
    /// Whether the shader declares this as a storage buffer that it may write.
    pub(crate) fn is_writable_buffer(&self) -> bool {
        matches!(self.kind, BindingKind::Storage { read_only: None, .. })
    }
}
