//! The code that the derive emits.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, Result, parse_quote};

use super::attributes::Attributes;
use super::layouts::{Layouts, scalar_name};
use super::matching::Target;
use super::{binding, workgroup};
use crate::syntax::{self, Field};
use wgpu_barrier_shader::reflect::{EntryPoint, usages};

pub(super) fn expand(
    input: &DeriveInput,
    attributes: &Attributes,
    shader: &EntryPoint,
    matched: &[(&Field<'_>, Target)],
    flat_axes: [bool; 3],
) -> Result<TokenStream> {
    let (lib, module, usages) = (syntax::library(), shader.module, usages(shader));
    let (private, kernel) = (quote!(#lib::__private), input.ident.unraw().to_string());
    let at_shader = |message: String| Error::new(attributes.span, message);
    let mut layouts = Layouts::new(module, &private).map_err(at_shader)?;

    let (mut checks, mut bindings, mut overrides) = (Vec::new(), Vec::new(), Vec::new());
    for (index, &(field, target)) in matched.iter().enumerate() {
        let (name, ty, span) = (
            field.ident.unraw().to_string(),
            with_static(field.ty.to_token_stream()),
            field.ty.span(),
        );
        // The checks are items, so that `cargo check` evaluates them. They ask the type what it
        // is, and trust no spelling.
        let (here, local) = (respan(&private, span), local(index, span));
        match target {
            Target::Binding(handle) => {
                let binding = binding::describe(
                    &lib,
                    shader,
                    &mut layouts,
                    (&name, handle),
                    usages.get(&handle).copied(),
                )
                .map_err(|message| {
                    Error::new(field.ident.span(), format!("`{name}`: {message}"))
                })?;
                let constant = format_ident!("__BINDING_{index}");
                checks.push(quote!(const #constant: #private::Binding = #binding;));
                checks.push(quote_spanned! {span=>
                    const _: () = #here::check_field(#kernel, <#ty as #here::Field<'static>>::TYPE, &#constant);
                });
                if !shader.function_info()[handle].is_empty() {
                    let argument =
                        quote_spanned!(span=> #here::Field::<'__pass>::argument(&#local));
                    bindings.push((module.global_variables[handle].binding, constant, argument));
                }
            }
            Target::Override(handle) => {
                let constant = &module.overrides[handle];
                let scalar =
                    module.types[constant.ty].inner.scalar().map(scalar_name).unwrap_or_default();
                let path = format!("{kernel}::{name}");
                checks.push(quote_spanned! {span=>
                    const _: () = #here::check_override(#path, <#ty as #here::Override>::NAME, #scalar);
                });
                let key = constant.id.map(|id| id.to_string()).or(constant.name.clone());
                overrides.push((
                    handle,
                    key,
                    quote_spanned!(span=> #here::Override::value(&#local)),
                ));
            }
        }
    }
    bindings.sort_by_key(|(place, ..)| place.map(|it| (it.group, it.binding)));
    let (constants, arguments): (Vec<_>, Vec<_>) =
        bindings.into_iter().map(|it| (it.1, it.2)).unzip();
    let (given, keys, values): (Vec<_>, Vec<_>, Vec<_>) = overrides.into_iter().collect();

    let workgroup =
        workgroup::closure(&private, shader, &layouts.layouter, &given).map_err(at_shader)?;
    let (source, entry, features) = (shader.source.text(), &shader.ir().name, shader.features);
    let files = attributes.files().map(|path| path.to_string_lossy().into_owned());
    let (layouts, one_workgroup) = (layouts.constants(), attributes.one_workgroup);
    let idents = matched.iter().map(|(field, _)| field.ident);
    let locals = (0..matched.len()).map(|index| local(index, Span::call_site()));
    // Every lifetime is the pass's, and the fields are moved out, so no destructor can keep one.
    let (name, lifetimes) = (&input.ident, input.generics.lifetimes().map(|_| quote!('__pass)));
    let signature = signature(&private);
    Ok(quote! {
        const _: () = {
            #(const _: &[::core::primitive::u8] = ::core::include_bytes!(#files);)*
            #(#layouts)*
            #(#checks)*

            static __DESCRIPTOR: #private::Descriptor = #private::Descriptor {
                name: #kernel,
                source: #source,
                entry: #entry,
                bindings: &[#(#constants),*],
                overrides: &[#(#keys),*],
                workgroup: #workgroup,
                features: &[#(#features),*],
                one_workgroup: #one_workgroup,
                flat_axes: [#(#flat_axes),*],
            };

            #[automatically_derived]
            unsafe impl<'__pass> #lib::Kernel<'__pass> for #name<#(#lifetimes),*> {
                #[inline]
                #signature {
                    let Self { #(#idents: #locals),* } = self;
                    __call(&__DESCRIPTOR, &[#(#arguments),*], &[#(#values),*])
                }
            }
        };
    })
}

/// An impl to go with a compile error, so never run.
pub(super) fn stand_in(input: &DeriveInput) -> TokenStream {
    let (lib, name, mut generics) = (syntax::library(), &input.ident, input.generics.clone());
    generics.params.insert(0, parse_quote!('__pass));
    let ((parameters, ..), (_, arguments, bounds)) =
        (generics.split_for_impl(), input.generics.split_for_impl());
    let signature = signature(&quote!(#lib::__private));
    quote! {
        #[automatically_derived]
        unsafe impl #parameters #lib::Kernel<'__pass> for #name #arguments #bounds {
            #signature { ::core::unreachable!() }
        }
    }
}

fn signature(private: &TokenStream) -> TokenStream {
    quote! {
        fn with_arguments<__R>(
            self,
            __call: impl ::core::ops::FnOnce(
                &'static #private::Descriptor,
                &[#private::Argument<'_>],
                &[::core::primitive::f64],
            ) -> __R,
        ) -> __R
    }
}

fn local(index: usize, shown_at: Span) -> Ident {
    format_ident!("__field_{index}", span = Span::call_site().located_at(shown_at))
}

/// Makes a path part of the code at `span`, so that an error in that code points only there.
fn respan(path: &TokenStream, span: Span) -> TokenStream {
    let mut tokens: Vec<_> = path.clone().into_iter().collect();
    tokens.iter_mut().for_each(|token| token.set_span(span));
    tokens.into_iter().collect()
}

/// A type with `'static` for each lifetime, for use outside the struct.
fn with_static(ty: TokenStream) -> TokenStream {
    let mut in_lifetime = false;
    let replace = |token: TokenTree| {
        let is_quote = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        match (std::mem::replace(&mut in_lifetime, is_quote), token) {
            (true, TokenTree::Ident(name)) => Ident::new("static", name.span()).into(),
            (_, TokenTree::Group(group)) => {
                let mut replaced = Group::new(group.delimiter(), with_static(group.stream()));
                replaced.set_span(group.span());
                replaced.into()
            }
            (_, token) => token,
        }
    };
    ty.into_iter().map(replace).collect()
}
