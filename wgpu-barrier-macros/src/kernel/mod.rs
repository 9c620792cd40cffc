//! `#[derive(Kernel)]`: attributes, then the shader, then matching and checking, then expansion.

mod attributes;
mod binding;
mod expand;
mod layouts;
mod matching;
#[cfg(test)]
mod tests;
mod workgroup;

use std::panic::{AssertUnwindSafe, catch_unwind};

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Error, GenericParam, Result};

use crate::syntax;
use attributes::Attributes;
use wgpu_barrier_shader::find;
use wgpu_barrier_shader::reflect::Shader;

pub(crate) fn derive(input: &DeriveInput) -> TokenStream {
    // naga is not proof against every input.
    let checked = catch_unwind(AssertUnwindSafe(|| check_and_expand(input))).unwrap_or_else(|_| {
        Err(Error::new(input.ident.span(), "this shader could not be analysed"))
    });
    checked.unwrap_or_else(|error| {
        // With an impl in place, one mistake gives one error and not one at each dispatch too.
        let (error, stand_in) = (error.into_compile_error(), expand::stand_in(input));
        quote!(#error #stand_in)
    })
}

fn check_and_expand(input: &DeriveInput) -> Result<TokenStream> {
    if let Some(generic) =
        input.generics.params.iter().find(|it| !matches!(it, GenericParam::Lifetime(_)))
    {
        let message = "a kernel can have only lifetime parameters, since its fields are checked against one shader";
        return Err(Error::new_spanned(generic, message));
    }
    let fields = syntax::fields(input, false)?;
    let attributes = Attributes::parse(input)?;
    let at_shader = |message: String| Error::new(attributes.span, message);
    let source = attributes.read_source()?;
    let explain =
        |error: wgpu_barrier_shader::report::Diagnostic| at_shader(error.to_plain_text(&source));
    let parsed = Shader::parse(&source).map_err(explain)?;
    let shader = parsed.entry_point(attributes.entry.as_deref()).map_err(explain)?;
    let matched = matching::match_fields(&input.ident, &fields, &shader)?;

    let report = find::find(&shader, attributes.one_workgroup);
    let refused = report.races.iter().filter(|finding| !attributes.allowed.contains(&finding.rule));
    syntax::combine(refused.map(|finding| at_shader(finding.to_plain_text(&shader.source))))?;

    expand::expand(input, &attributes, &shader, &matched, report.flat_axes)
}
