//! One binding as a constant of the library's `Binding`.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use wgpu_barrier_shader::reflect::{Binding, BindingKind, Slot, Usage};

use super::layouts::Layouts;
use super::variant;
use crate::kernel::model::BindingField;

pub(super) fn constant_name(bound: &BindingField<'_>) -> Ident {
    format_ident!("__BINDING_{}", bound.field.position)
}

pub(super) fn constant(
    library: &TokenStream,
    bound: &BindingField<'_>,
    layouts: &mut Layouts<'_>,
) -> TokenStream {
    let private = quote!(#library::__private);
    let constant = constant_name(bound);
    let field = bound.field.rust_name();
    let Binding { name, origin, .. } = bound.binding;
    let Slot { group, number } = bound.binding.slot.unwrap_or_default();
    let kind = kind(library, bound.kind, layouts);
    let usage = usage(&private, &bound.binding.usage);
    quote! {
        const #constant: #private::Binding = #private::Binding {
            field: #field,
            name: #name,
            origin: #origin,
            group: #group,
            number: #number,
            kind: #private::BindingKind::#kind,
            usage: #private::Usage::#usage,
        };
    }
}

fn kind(library: &TokenStream, kind: &BindingKind, layouts: &mut Layouts<'_>) -> TokenStream {
    let private = quote!(#library::__private);
    match *kind {
        BindingKind::Uniform(ty) => {
            let layout = layouts.name_of(ty);
            quote!(Uniform(#layout))
        }
        BindingKind::Immediate(ty) => {
            let layout = layouts.name_of(ty);
            quote!(Immediate(#layout))
        }
        BindingKind::Storage { ty, is_writable, is_measured } => {
            let layout = layouts.name_of(ty);
            quote!(Storage { layout: #layout, is_writable: #is_writable, is_measured: #is_measured })
        }
        BindingKind::Sampled { shape, kind } => {
            let shape = variant(shape);
            let kind = variant(kind);
            quote!(Sampled { shape: #private::Shape::#shape, kind: #private::SampleKind::#kind })
        }
        BindingKind::StorageTexture { shape, ref format, access } => {
            let shape = variant(shape);
            let access = variant(access);
            quote!(StorageTexture {
                shape: #private::Shape::#shape,
                format: #format,
                access: #library::wgpu::StorageTextureAccess::#access,
            })
        }
        BindingKind::Sampler { comparison } => quote!(Sampler { comparison: #comparison }),
    }
}

fn usage(private: &TokenStream, usage: &Usage) -> TokenStream {
    match usage {
        Usage::Reads => quote!(Reads),
        Usage::Atomic { operation, quote } => {
            let operation = variant(operation);
            let evidence = format!("applies `{operation}` ({quote})");
            quote!(Atomic(#private::Operation::#operation, #evidence))
        }
        Usage::Writes { how, quote } => {
            let evidence = format!("{how} ({quote})");
            quote!(Writes(#evidence))
        }
    }
}
