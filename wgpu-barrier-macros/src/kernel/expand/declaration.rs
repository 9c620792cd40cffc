//! The struct itself, as the library's `Declaration`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;

use super::{respan, types};
use crate::kernel::model::{Declaration, Instance};
use crate::syntax::{self, Field};

pub(super) fn declaration(
    library: &TokenStream,
    declaration: &Declaration<'_>,
    instance: &Instance,
) -> TokenStream {
    let private = quote!(#library::__private);
    let attributes = &declaration.attributes;
    let Instance { name, arguments, .. } = instance;
    let type_aliases = arguments.iter().map(|argument| {
        let parameter = &argument.parameter;
        let scalar = types::scalar(library, argument.scalar);
        quote!(type #parameter = #scalar;)
    });
    let fields = declaration.fields.iter().map(|declared| field(&private, declared));
    let aliases = arguments.iter().map(|argument| {
        let name = argument.parameter.to_string();
        let scalar = argument.scalar;
        quote!(#private::Alias { name: #name, scalar: #scalar })
    });
    let entry = syntax::option(attributes.entry.as_ref());
    let one_workgroup = attributes.one_workgroup;
    let proved = attributes.proved;
    let allowed = attributes.allowed.iter().map(|rule| rule.name());
    let subgroup_sizes = &attributes.subgroup_sizes;
    let constants = instance.constants.iter().map(|constant| {
        let name = &constant.name;
        let value = constant.value.to_string();
        quote!(#private::ConstantText { name: #name, value: #value })
    });
    let workgroup_size = syntax::option(instance.workgroup_size.map(|size| quote!([#(#size),*])));
    quote! {{
        #(#type_aliases)*
        #private::Declaration {
            name: #name,
            fields: &[#(#fields),*],
            aliases: &[#(#aliases),*],
            entry: #entry,
            one_workgroup: #one_workgroup,
            proved: #proved,
            allowed: &[#(#allowed),*],
            subgroup_sizes: &[#(#subgroup_sizes),*],
            constants: &[#(#constants),*],
            workgroup_size: #workgroup_size,
        }
    }}
}

/// This asks the type what it is, and trusts no spelling.
fn field(private: &TokenStream, field: &Field<'_>) -> TokenStream {
    let name = field.rust_name();
    let wgsl_name = &field.wgsl_name;
    let ty = types::with_lifetime(field.ty.to_token_stream(), "static", &|_| true);
    let unwrapped = types::unwrapped(ty.clone());
    let unwrapped = if unwrapped.to_string().replace(' ', "").contains("__Unwrapped<") {
        quote! {{
            use #private::NoField as _;
            type __Unwrapped<T> = T;
            #private::Probe::<#unwrapped>::FIELD_TYPE
        }}
    } else {
        quote!(::core::option::Option::None)
    };
    let span = field.ty.span();
    let at_field = respan(private, span);
    let ty = quote_spanned!(span=> <#ty as #at_field::Field<'static>>::TYPE);
    quote!(#private::FieldDeclaration { name: #name, wgsl_name: #wgsl_name, ty: #ty, unwrapped: #unwrapped })
}
