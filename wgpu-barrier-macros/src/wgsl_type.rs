//! `#[derive(WgslType)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    DeriveInput, Error, GenericArgument, Generics, PathArguments, Result, Type, parse_quote,
};

use crate::syntax::{self, Field};

pub(crate) fn derive(input: &DeriveInput) -> TokenStream {
    expand(input).unwrap_or_else(Error::into_compile_error)
}

fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let (lib, name, fields) = (syntax::library(), &input.ident, syntax::fields(input, true)?);
    let Some((last, leading)) = fields.split_last() else {
        return Err(Error::new(name.span(), "a WGSL struct has at least one member"));
    };
    if let Some(field) = leading.iter().find(|field| vec_element(field.ty).is_some()) {
        return Err(Error::new_spanned(field.ty, "only the last field can be a `Vec`"));
    }
    let tail = vec_element(last.ty);
    let fixed = if tail.is_some() { leading } else { &fields };
    let as_wgsl = |ty: &Type| quote_spanned!(ty.span()=> <#ty as #lib::WgslType>);

    let mut members: Vec<_> =
        fixed.iter().map(|field| member(&lib, field, &as_wgsl(field.ty))).collect();
    members.extend(tail.map(|element| member(&lib, last, &quote!(<[#element] as #lib::Contents>))));
    let text = name.to_string();
    let layout = quote! {
        &#lib::__private::Layout::structure(#text, const { &#lib::__private::Member::place([#(#members),*]) })
    };

    let idents: Vec<_> = fixed.iter().map(|field| field.ident).collect();
    let types: Vec<_> = fixed.iter().map(|field| field.ty).collect();
    let traits: Vec<_> = types.iter().map(|ty| as_wgsl(ty)).collect();
    let own = quote!(<Self as #lib::Contents>::CONTENTS);
    let offsets: Vec<_> =
        (0..fixed.len()).map(|index| quote!(const { #own.offset(#index) })).collect();
    let write = quote!(#(#traits::write(&self.#idents, &mut bytes[#offsets..]);)*);
    let read = quote!(#(#idents: #traits::read(&bytes[#offsets..]),)*);

    let generics = bounded(&input.generics, &lib);
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let (byte, boolean) = (quote!(::core::primitive::u8), quote!(::core::primitive::bool));
    let implementation = match tail {
        None => quote! {
            unsafe impl #parameters #lib::WgslType for #name #arguments #bounds {
                const LAYOUT: &'static #lib::__private::Layout = #layout;
                const PLAIN: #boolean = ::core::mem::size_of::<Self>() == #own.size
                    && #(::core::mem::size_of::<#types>())+* == #own.size
                    #(&& #traits::PLAIN && ::core::mem::offset_of!(Self, #idents) == #offsets)*;

                #[inline]
                fn write(&self, bytes: &mut [#byte]) { #write }

                #[inline]
                fn read(bytes: &[#byte]) -> Self { Self { #read } }
            }
        },
        Some(element) => {
            let tail = last.ident;
            quote! {
                unsafe impl #parameters #lib::Contents for #name #arguments #bounds {
                    type Owned = Self;
                    const CONTENTS: &'static #lib::__private::Layout = #layout;

                    fn byte_len(&self) -> ::core::primitive::usize {
                        #own.size + <[#element] as #lib::Contents>::byte_len(&self.#tail)
                    }

                    fn encode(&self, bytes: &mut [#byte]) {
                        #write
                        #lib::__private::write_array(&self.#tail, &mut bytes[#own.size..]);
                    }

                    fn decode(bytes: &[#byte]) -> Self {
                        Self { #read #tail: #lib::__private::read_array(&bytes[#own.size..]) }
                    }
                }
            }
        }
    };
    // An associated constant is only evaluated when it is used.
    let check = generics
        .params
        .is_empty()
        .then(|| quote!(const _: &#lib::__private::Layout = <#name as #lib::Contents>::CONTENTS;));
    Ok(quote!(#[automatically_derived] #implementation #check))
}

fn member(lib: &TokenStream, field: &Field<'_>, described: &TokenStream) -> TokenStream {
    let option = |value: Option<usize>| match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    };
    let (name, align, size) = (&field.name, option(field.align), option(field.size));
    let layout = if vec_element(field.ty).is_some() { quote!(CONTENTS) } else { quote!(LAYOUT) };
    quote!(#lib::__private::Member::new([#name, #name], #described::#layout, #align, #size))
}

fn bounded(generics: &Generics, lib: &TokenStream) -> Generics {
    let mut generics = generics.clone();
    generics
        .type_params_mut()
        .for_each(|parameter| parameter.bounds.push(parse_quote!(#lib::WgslType)));
    generics
}

/// The `T` of a type that is spelt `Vec<T>`. If it is not really one, the impl does not compile.
fn vec_element(ty: &Type) -> Option<&Type> {
    let segment = match ty {
        Type::Group(group) => return vec_element(&group.elem),
        Type::Path(ty) => ty.path.segments.last().filter(|segment| segment.ident == "Vec")?,
        _ => return None,
    };
    match &segment.arguments {
        PathArguments::AngleBracketed(list) => match list.args.first()? {
            GenericArgument::Type(element) => Some(element),
            _ => None,
        },
        _ => None,
    }
}
