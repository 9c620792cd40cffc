//! A kernel's value, with its types erased.

use crate::error::Error;
use crate::kernel::{Argument, Binding, Descriptor};
use crate::resource::{Access, Region};

/// A kernel, an argument for each of its bindings, and a value for each of its overrides.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub(crate) kernel: &'a Descriptor,
    pub(crate) arguments: &'a [Argument<'a>],
    pub(crate) overrides: &'a [f64],
}

/// A field that is a token.
#[derive(Clone, Copy)]
pub(crate) struct Token<'a> {
    pub(crate) binding: &'a Binding,
    pub(crate) access: Access,
    pub(crate) region: Region<'a>,
}

impl<'a> Call<'a> {
    #[inline]
    pub(super) fn fields(self) -> impl Iterator<Item = (&'a Binding, &'a Argument<'a>)> {
        self.kernel.bindings.iter().zip(self.arguments)
    }

    #[inline]
    pub(crate) fn tokens(self) -> impl Iterator<Item = Token<'a>> {
        self.fields().filter_map(|(binding, argument)| {
            let (access, region) = argument.token()?;
            Some(Token { binding, access, region })
        })
    }

    /// The first field that binds any part of `region`'s buffer as writable. wgpu tracks whole
    /// buffers, so this limits what the dispatch can do with the other parts.
    pub(super) fn writer_of(self, region: Region<'_>) -> Option<&'static str> {
        self.tokens()
            .find(|token| {
                token.binding.is_writable_buffer() && token.region.shares_resource(region)
            })
            .map(|token| token.binding.field)
    }

    /// The error for two fields of this call that overlap in `region`.
    pub(super) fn hazard(self, first: &str, second: &str, region: Region<'_>) -> Error {
        let kernel = self.kernel.name;
        Error::Hazard {
            label: region.memory.name(),
            first: format!("`{kernel}::{first}`"),
            second: format!("`{kernel}::{second}`"),
            remedy: "give each its own memory",
        }
    }
}
