//! One binding as a constant of the library's `Binding`, and what it asks of its field.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use wgpu_barrier_shader::kernel::BindingField;
use wgpu_barrier_shader::reflect::{BindingKind, Slot, Usage};

use super::layouts::Layouts;
use super::variant;
use crate::syntax::Field;

pub(super) fn constant_name(instance: usize, bound: &BindingField) -> Ident {
    format_ident!("__BINDING_{instance}_{}", bound.field)
}

pub(super) fn constant(
    library: &TokenStream,
    instance: usize,
    field: &Field<'_>,
    bound: &BindingField,
    layouts: &mut Layouts<'_>,
) -> TokenStream {
    let private = quote!(#library::__private);
    let constant = constant_name(instance, bound);
    let field = field.rust_name();
    let name = &bound.binding.name;
    let Slot { group, number } = bound.binding.slot.unwrap_or_default();
    let kind = kind(library, &bound.kind, layouts);
    quote! {
        const #constant: #private::Binding = #private::Binding {
            field: #field,
            name: #name,
            group: #group,
            number: #number,
            kind: #private::BindingKind::#kind,
        };
    }
}

pub(super) fn expectation(
    private: &TokenStream,
    instance: usize,
    bound: &BindingField,
) -> TokenStream {
    let constant = constant_name(instance, bound);
    let origin = &bound.binding.origin;
    let may_be_absent = bound.may_be_absent;
    let evidence = bound.binding.usage.evidence();
    let usage = match bound.binding.usage {
        Usage::Reads => quote!(Reads),
        Usage::Atomic { operation, .. } => {
            let operation = variant(operation);
            quote!(Atomic(#private::Operation::#operation, #evidence))
        }
        Usage::Writes { .. } => quote!(Writes(#evidence)),
    };
    quote! {
        #private::Expectation {
            binding: &#constant,
            origin: #origin,
            usage: #private::Usage::#usage,
            may_be_absent: #may_be_absent,
        }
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
