//! The code that the derive emits: a static `Descriptor`, a constant check of each field's type,
//! and the impl of `Kernel`.
//!
//! Whatever grows with the shader is emitted as a flat list, because the compiler recurses over
//! nested expressions.

mod binding;
mod browser;
mod layouts;
mod proof;
mod warning;
mod workgroup;

use std::fmt::Debug;

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{DeriveInput, parse_quote};
use wgpu_barrier_shader::source::Stretch;

use super::model::{BindingField, Kernel, OverrideField};
use crate::syntax::{self, Field};
use layouts::Layouts;

pub(super) fn kernel(kernel: &Kernel<'_>) -> TokenStream {
    let library = syntax::library();
    let private = quote!(#library::__private);
    let name = kernel.declaration.input.ident.unraw().to_string();

    let files = kernel.declaration.attributes.files().map(|path| path.display().to_string());
    let mut layouts = Layouts::new(&private, &kernel.analysis.description.types);
    let bindings: Vec<_> = kernel
        .bindings
        .iter()
        .map(|bound| binding::constant(&library, bound, &mut layouts))
        .collect();
    let layouts = layouts.into_constants();
    let binding_checks = kernel.bindings.iter().map(|bound| check_binding(&private, &name, bound));
    let override_checks =
        kernel.overrides.iter().map(|given| check_override(&private, &name, given));
    let warnings = kernel.warnings().map(|diagnostic| warning::warning(kernel, diagnostic));
    let descriptor = descriptor(&private, &name, kernel);
    let implementation = implementation(&library, kernel);
    quote! {
        const _: () = {
            // This tells cargo to rebuild when a file changes.
            #(const _: &[::core::primitive::u8] = ::core::include_bytes!(#files);)*
            #(#layouts)*
            #(#bindings)*
            #(#binding_checks)*
            #(#override_checks)*
            #(#warnings)*
            static __DESCRIPTOR: #private::Descriptor = #descriptor;
            #implementation
        };
    }
}

/// An impl to go with a compile error, so never run.
pub(super) fn stand_in(input: &DeriveInput) -> TokenStream {
    let library = syntax::library();
    let name = &input.ident;
    let mut generics = input.generics.clone();
    generics.params.insert(0, parse_quote!('__pass));
    let (parameters, ..) = generics.split_for_impl();
    let (_, arguments, bounds) = input.generics.split_for_impl();
    let signature = signature(&quote!(#library::__private));
    quote! {
        #[automatically_derived]
        unsafe impl #parameters #library::Kernel<'__pass> for #name #arguments #bounds {
            #signature { ::core::unreachable!() }
        }
    }
}

// The checks are items, so that `cargo check` evaluates them. They ask the type what it is, and
// trust no spelling.
fn check_binding(private: &TokenStream, kernel: &str, bound: &BindingField<'_>) -> TokenStream {
    let span = bound.field.ty.span();
    let private = respan(private, span);
    let ty = with_static_lifetimes(bound.field.ty.to_token_stream());
    let binding = binding::constant_name(bound);
    quote_spanned! {span=>
        const _: () = #private::check_field(#kernel, <#ty as #private::Field<'static>>::TYPE, &#binding);
    }
}

fn check_override(private: &TokenStream, kernel: &str, given: &OverrideField<'_>) -> TokenStream {
    let span = given.field.ty.span();
    let private = respan(private, span);
    let ty = with_static_lifetimes(given.field.ty.to_token_stream());
    let path = format!("{kernel}::{}", given.field.rust_name());
    let scalar = given.constant.scalar.name();
    quote_spanned! {span=>
        const _: () = #private::check_override(#path, <#ty as #private::Override>::NAME, #scalar);
    }
}

fn descriptor(private: &TokenStream, name: &str, kernel: &Kernel<'_>) -> TokenStream {
    let analysis = kernel.analysis;
    let source = analysis.source.text();
    let entry = &analysis.description.entry;
    let bindings = kernel.used_bindings().map(binding::constant_name);
    let overrides = kernel.overrides.iter().map(|given| &given.constant.key);
    let workgroup = workgroup::closure(private, &kernel.workgroup);
    let features = &analysis.description.features;
    let one_workgroup = kernel.declaration.attributes.one_workgroup;
    let flat_axes = analysis.findings.flat_axes;
    let stack_bytes = analysis.stack.bytes;
    let stretches = analysis.source.stretches().map(|Stretch { start, name, line }| {
        quote!(#private::Stretch { start: #start, file: #private::Cow::Borrowed(#name), line: #line })
    });
    let allowed = kernel.declaration.attributes.allowed.iter().map(|rule| rule.name());
    let subgroup_sizes = &kernel.declaration.attributes.subgroup_sizes;
    let proof = proof::proof(private, kernel);
    let browser = browser::rewrites(private, kernel);
    quote! {
        #private::Descriptor {
            identity: #private::Identity::new(),
            name: #name,
            source: #private::Cow::Borrowed(#source),
            entry: #private::Cow::Borrowed(#entry),
            bindings: #private::Cow::Borrowed(&[#(#bindings),*]),
            overrides: #private::Cow::Borrowed(&[#(#overrides),*]),
            workgroup: #workgroup,
            features: #private::Cow::Borrowed(&[#(#features),*]),
            one_workgroup: #one_workgroup,
            flat_axes: [#(#flat_axes),*],
            stack_bytes: #stack_bytes,
            stretches: #private::Cow::Borrowed(&[#(#stretches),*]),
            allowed: #private::Cow::Borrowed(&[#(#allowed),*]),
            subgroup_sizes: #private::Cow::Borrowed(&[#(#subgroup_sizes),*]),
            proof: #proof,
            browser: #browser,
        }
    }
}

fn implementation(library: &TokenStream, kernel: &Kernel<'_>) -> TokenStream {
    let private = quote!(#library::__private);
    let input = kernel.declaration.input;
    let name = &input.ident;
    // Every lifetime is the pass's, and the fields are moved out, so no destructor can keep one.
    let lifetimes = input.generics.lifetimes().map(|_| quote!('__pass));
    let moves = kernel.declaration.fields.iter().map(|field| {
        let ident = field.ident;
        let local = local(field, Span::call_site());
        quote!(#ident: #local)
    });
    let arguments = kernel.used_bindings().map(|bound| {
        let span = bound.field.ty.span();
        let private = respan(&private, span);
        let local = local(bound.field, span);
        quote_spanned!(span=> #private::Field::<'__pass>::argument(&#local))
    });
    let overrides = kernel.overrides.iter().map(|given| {
        let span = given.field.ty.span();
        let private = respan(&private, span);
        let local = local(given.field, span);
        quote_spanned!(span=> #private::Override::value(&#local))
    });
    let signature = signature(&private);
    quote! {
        #[automatically_derived]
        unsafe impl<'__pass> #library::Kernel<'__pass> for #name<#(#lifetimes),*> {
            #[inline]
            #signature {
                let Self { #(#moves),* } = self;
                __call(&__DESCRIPTOR, &[#(#arguments),*], &[#(#overrides),*])
            }
        }
    }
}

fn signature(private: &TokenStream) -> TokenStream {
    quote! {
        fn with_arguments<__R>(
            self,
            __call: impl ::core::ops::FnOnce(
                &#private::Descriptor,
                &[#private::Argument<'_>],
                &[::core::primitive::f64],
            ) -> __R,
        ) -> __R
    }
}

/// The variable that a field is moved into.
fn local(field: &Field<'_>, shown_at: Span) -> Ident {
    format_ident!("__field_{}", field.position, span = Span::call_site().located_at(shown_at))
}

/// The name of a variant of one of the shader crate's enums. The library, which in a browser
/// cannot depend on that crate, has an enum with the same names.
fn variant(value: impl Debug) -> Ident {
    Ident::new(&format!("{value:?}"), Span::call_site())
}

/// Makes a path part of the code at `span`, so that an error in that code points only there.
fn respan(path: &TokenStream, span: Span) -> TokenStream {
    let respanned = path.clone().into_iter().map(|mut token| {
        token.set_span(span);
        token
    });
    respanned.collect()
}

/// A type with `'static` for each lifetime, for use outside the struct.
fn with_static_lifetimes(ty: TokenStream) -> TokenStream {
    let mut replaced = TokenStream::new();
    let mut follows_apostrophe = false;
    for token in ty {
        let is_apostrophe = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        replaced.extend([match token {
            TokenTree::Ident(name) if follows_apostrophe => {
                Ident::new("static", name.span()).into()
            }
            TokenTree::Group(group) => {
                let mut inner =
                    Group::new(group.delimiter(), with_static_lifetimes(group.stream()));
                inner.set_span(group.span());
                inner.into()
            }
            other => other,
        }]);
        follows_apostrophe = is_apostrophe;
    }
    replaced
}
