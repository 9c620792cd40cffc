//! The shader's constants that were asked for, as associated constants of the struct. One that
//! differs between variants is a function of the variant.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::GenericParam;
use syn::ext::IdentExt;
use wgpu_barrier_shader::kernel::Value;
use wgpu_barrier_shader::naga::Literal;

use super::{pick_variant, types};
use crate::kernel::model::{Instance, Kernel};

pub(super) fn constants(library: &TokenStream, kernel: &Kernel<'_>) -> TokenStream {
    let input = kernel.item.input;
    let name = &input.ident;
    let lists = Vec::from_iter(kernel.by_types().map(|variants| items(library, kernel, variants)));
    let mut impls = TokenStream::new();
    for (position, first) in lists[0].iter().enumerate() {
        // Generic code can use one that is the same for every type.
        if lists.iter().all(|items| items[position].to_string() == first.to_string()) {
            let (parameters, arguments, bounds) = input.generics.split_for_impl();
            impls.extend(quote!(impl #parameters #name #arguments #bounds { #first }));
            continue;
        }
        for (variants, items) in kernel.by_types().zip(&lists) {
            let mut scalars = variants[0]
                .arguments
                .iter()
                .map(|argument| types::scalar(library, argument.scalar.name()));
            let arguments = input.generics.params.iter().map(|parameter| match parameter {
                GenericParam::Lifetime(_) => Some(quote!('_)),
                _ => scalars.next(),
            });
            let item = &items[position];
            impls.extend(quote!(impl #name<#(#arguments),*> { #item }));
        }
    }
    impls
}

fn items(library: &TokenStream, kernel: &Kernel<'_>, variants: &[Instance]) -> Vec<TokenStream> {
    let attributes = &kernel.item.attributes;
    let mut items = Vec::new();
    for (position, name) in attributes.constants.iter().enumerate() {
        let doc = format!("The shader's `const {}`.", variants[0].constants[position].name);
        let values = variants.iter().map(|variant| &variant.constants[position].value);
        items.push(item(
            kernel,
            name,
            &doc,
            values.map(|value| Typed::of(library, value)).collect(),
        ));
    }
    if let Some(asked) = &attributes.workgroup_size {
        let sizes = variants.iter().filter_map(|variant| variant.workgroup_size).map(|size| {
            Typed::of(
                library,
                &Value::List(size.map(|side| Value::Scalar(Literal::U32(side))).into()),
            )
        });
        let doc = "The invocations along each axis of the shader's workgroup.";
        items.push(item(kernel, &Ident::new("WORKGROUP_SIZE", asked.span()), doc, sizes.collect()));
    }
    items
}

/// There is a value for each variant.
fn item(kernel: &Kernel<'_>, name: &Ident, doc: &str, values: Vec<Typed>) -> TokenStream {
    let visibility = &kernel.item.input.vis;
    let Typed { ty, value } = &values[0];
    let differs = values.iter().any(|other| other.value.to_string() != value.to_string());
    let item = match &kernel.item.selector {
        Some(selector) if differs => {
            let name = Ident::new_raw(&name.unraw().to_string().to_lowercase(), name.span());
            let variant = selector.field.ty;
            let values = Vec::from_iter(values.iter().map(|typed| &typed.value));
            let value = pick_variant(kernel, &quote!(variant), &values);
            quote!(const fn #name(variant: #variant) -> #ty { #value })
        }
        _ => quote!(const #name: #ty = #value;),
    };
    quote! {
        #[doc = #doc]
        #[allow(non_upper_case_globals, clippy::approx_constant)]
        #visibility #item
    }
}

/// An expression and its type.
struct Typed {
    ty: TokenStream,
    value: TokenStream,
}

impl Typed {
    fn of(library: &TokenStream, value: &Value) -> Self {
        let scalar = |name, value: &dyn ToTokens| Self {
            ty: types::scalar(library, name),
            value: value.to_token_stream(),
        };
        match value {
            Value::List(parts) => {
                let parts = Vec::from_iter(parts.iter().map(|part| Self::of(library, part)));
                let element = &parts[0].ty;
                let len = parts.len();
                let values = parts.iter().map(|part| &part.value);
                Self { ty: quote!([#element; #len]), value: quote!([#(#values),*]) }
            }
            Value::Scalar(Literal::Bool(value)) => scalar("bool", value),
            Value::Scalar(Literal::F16(value)) => {
                let bits = value.to_bits();
                scalar("f16", &quote!(#library::f16::from_bits(#bits)))
            }
            Value::Scalar(Literal::F32(value)) => scalar("f32", value),
            Value::Scalar(Literal::F64(value) | Literal::AbstractFloat(value)) => {
                scalar("f64", value)
            }
            Value::Scalar(Literal::I16(value)) => scalar("i16", value),
            Value::Scalar(Literal::I32(value)) => scalar("i32", value),
            Value::Scalar(Literal::I64(value) | Literal::AbstractInt(value)) => {
                scalar("i64", value)
            }
            Value::Scalar(Literal::U16(value)) => scalar("u16", value),
            Value::Scalar(Literal::U32(value)) => scalar("u32", value),
            Value::Scalar(Literal::U64(value)) => scalar("u64", value),
        }
    }
}
