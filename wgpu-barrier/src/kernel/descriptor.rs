//! A kernel as a context knows it.

#![allow(missing_docs, reason = "public only for generated code")]

use std::ops::Deref;

use wgpu::Features;
use wgpu_barrier_shader::model::{self, Piece};

use super::{Binding, Identity};
use crate::error::Error;
use crate::sanitizer::Line;

/// One kernel. The derive makes a `static` one, and a `Shader` owns those that it makes.
#[derive(Debug)]
pub struct Descriptor {
    pub identity: Identity,
    pub kernel: model::Kernel,
}

impl Deref for Descriptor {
    type Target = model::Kernel;

    #[inline]
    fn deref(&self) -> &model::Kernel {
        &self.kernel
    }
}

impl Descriptor {
    #[inline]
    pub(crate) fn id(&self) -> u64 {
        self.identity.id()
    }

    /// The names of the features that the shader needs and that a device with `granted` lacks.
    pub(crate) fn missing_features(&self, mut granted: Features) -> Vec<&'static str> {
        // wgpu takes each of these in place of the weaker one.
        if granted.contains(Features::SHADER_INT64_ATOMIC_ALL_OPS) {
            granted |= Features::SHADER_INT64_ATOMIC_MIN_MAX;
        }
        if granted.contains(Features::SUBGROUP_VERTEX) {
            granted |= Features::SUBGROUP;
        }
        // Where the device cannot print, the calls are dropped.
        let is_granted = |name| {
            name == "DEBUG_PRINTF"
                || Features::from_name(name).is_some_and(|one| granted.contains(one))
        };
        self.features.iter().copied().filter(|name| !is_granted(name)).collect()
    }

    /// The line that has this offset of the source.
    pub(crate) fn line(&self, offset: Option<usize>) -> Option<Line> {
        let offset = offset?;
        let position = self.stretches.iter().rposition(|stretch| stretch.start <= offset)?;
        let stretch = &self.stretches[position];
        let file = stretch.file.to_string();
        if let Some(written) = &stretch.written {
            return Some(Line { file, number: stretch.line, text: written.to_string() });
        }
        let end = self.stretches.get(position + 1).map_or(self.source.len(), |next| next.start);
        let piece = Piece::new(&file, &self.source[stretch.start..end]);
        let location = piece.locate(offset - stretch.start..offset - stretch.start);
        Some(Line {
            file,
            number: stretch.line + location.line - 1,
            text: location.line_text().into(),
        })
    }

    /// The error for a grid that has no workgroups, where `output` is an `Out`.
    pub(crate) fn empty_grid(&self, output: &Binding) -> Error {
        let reason =
            format!("the grid is empty, so nothing would write the `Out` in `{}`", output.field);
        Error::BadGrid { kernel: self.name, reason }
    }

    pub(crate) fn bad_binding(&self, binding: &Binding, reason: impl Into<String>) -> Error {
        Error::BadBinding { kernel: self.name, field: binding.field, reason: reason.into() }
    }
}
