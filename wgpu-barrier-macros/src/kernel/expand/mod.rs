//! The code that the derive emits. For each choice of the struct's types and variant there is a static
//! `Signature`, and if it names a shader a static `Descriptor` and a constant check of each
//! field's type. The impls pick among those.
//!
//! Whatever grows with the shader is emitted as a flat list, because the compiler recurses over
//! nested expressions.

mod constants;
mod descriptor;
mod impls;
mod model;
mod signature;
mod types;

use std::fmt::Debug;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};

pub(super) use impls::stand_in;

use self::model::Writer;
use super::export::FOLDER;
use super::model::Kernel;
use crate::syntax;

pub(super) fn kernel(kernel: &Kernel<'_>) -> TokenStream {
    let library = syntax::library();
    let files = kernel.inputs.files.iter().map(|path| path.display().to_string());
    let variables = &kernel.inputs.variables;
    let statics = statics(&library, kernel);
    let warnings = warnings(kernel);
    let impls = impls::impls(&library, kernel);
    let constants = constants::constants(&library, kernel);
    quote! {
        const _: () = {
            // These tell cargo when to rebuild.
            #(const _: &[::core::primitive::u8] = ::core::include_bytes!(#files);)*
            #(const _: &::core::primitive::str = ::core::env!(#variables);)*
            const _: ::core::option::Option<&::core::primitive::str> = ::core::option_env!(#FOLDER);
            #statics
            #(#warnings)*
            #impls
            #constants
        };
    }
}

fn statics(library: &TokenStream, kernel: &Kernel<'_>) -> TokenStream {
    let private = quote!(#library::__private);
    let fields = &kernel.item.fields;
    let mut writer = Writer::new(private.clone());
    let mut statics = Vec::new();
    for (position, instance) in kernel.instances.iter().enumerate() {
        let name = signature_name(position);
        let signature = signature::signature(library, fields, instance, &mut writer);
        statics.push(quote!(static #name: #private::Signature = #signature;));
        if let Some(checked) = &instance.checked {
            statics.push(descriptor::descriptor(&private, fields, position, checked, &mut writer));
        }
    }
    let items = writer.into_items();
    quote!(#items #(#statics)*)
}

fn signature_name(instance: usize) -> Ident {
    format_ident!("__SIGNATURE_{instance}")
}

fn descriptor_name(instance: usize) -> Ident {
    format_ident!("__DESCRIPTOR_{instance}")
}

/// An expression that is the one of `choices` for the variant that `value` has. The compiler sees
/// to it that the enum has no other.
fn pick_variant(
    kernel: &Kernel<'_>,
    value: &TokenStream,
    choices: &[impl ToTokens],
) -> TokenStream {
    let Some(selector) = &kernel.item.selector else { return choices[0].to_token_stream() };
    let ty = selector.field.ty;
    let names = selector.variants.iter().map(|variant| &variant.name);
    let span = selector.field.ident.span();
    let value = respan(value, Span::call_site().located_at(span));
    quote!(match #value { #(<#ty>::#names => #choices,)* })
}

/// A macro has no way to raise a warning on stable Rust, so each is the use of an item that is
/// deprecated, with the warning's text as the note.
fn warnings(kernel: &Kernel<'_>) -> Vec<TokenStream> {
    let mut texts = Vec::new();
    let shaders = kernel.instances.iter().filter_map(|instance| instance.checked.as_ref());
    for warning in shaders.flat_map(|checked| &checked.warnings) {
        if !texts.contains(&&warning.text) {
            texts.push(&warning.text);
        }
    }
    // The compiler does not warn of what is deprecated in a derive's own code.
    let warning = |text| {
        quote_spanned! {kernel.item.input.ident.span()=>
            const _: () = {
                #[deprecated(note = #text)]
                const fn shader() {}
                shader()
            };
        }
    };
    texts.into_iter().map(warning).collect()
}

/// The name of a variant that has no fields.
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
