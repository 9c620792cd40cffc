//! A resource that a kernel's shader declares.

#![allow(missing_docs, reason = "public only for generated code")]

use crate::layout::Layout;
use crate::resource::{Operation, SampleKind, Shape};

/// A resource that the shader declares.
#[derive(Clone, Debug)]
pub struct Binding {
    /// The name of its field in Rust.
    pub field: &'static str,
    /// Its name in WGSL.
    pub name: &'static str,
    pub group: u32,
    pub number: u32,
    pub kind: BindingKind,
}

/// What a binding asks of its field, with the words for one that falls short.
#[derive(Clone, Copy, Debug)]
pub struct Expectation<'a> {
    pub binding: &'a Binding,
    /// The file and line of the declaration.
    pub origin: &'a str,
    pub usage: Usage<'a>,
    /// Whether the shader has a way to learn that the field is `None`.
    pub may_be_absent: bool,
}

/// What a binding is declared as.
#[derive(Clone, Copy, Debug)]
pub enum BindingKind {
    Uniform(&'static Layout),
    Immediate(&'static Layout),
    Storage {
        layout: &'static Layout,
        /// Whether it is declared `read_write`.
        is_writable: bool,
        /// Whether the entry point asks for its `arrayLength`.
        is_measured: bool,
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
pub enum Usage<'a> {
    Reads,
    Atomic(Operation, &'a str),
    Writes(&'a str),
}

impl Binding {
    /// Whether the shader declares this as a storage buffer that it may write.
    pub(crate) fn is_writable_buffer(&self) -> bool {
        matches!(self.kind, BindingKind::Storage { is_writable: true, .. })
    }

    /// Whether this is a storage buffer whose length the entry point asks for.
    #[cfg(any(not(target_family = "wasm"), feature = "sanitize"))]
    pub(super) fn is_measured(&self) -> bool {
        matches!(self.kind, BindingKind::Storage { is_measured: true, .. })
    }
}
