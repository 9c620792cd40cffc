//! A field's type, respelt for use outside its struct.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{format_ident, quote};

/// The type with the lifetime called `name` in place of each for which `is_replaced` holds.
pub(super) fn with_lifetime(
    ty: TokenStream,
    name: &str,
    is_replaced: &impl Fn(&Ident) -> bool,
) -> TokenStream {
    let mut replaced = TokenStream::new();
    let mut follows_apostrophe = false;
    for token in ty {
        let is_apostrophe = is_punct(&token, '\'');
        replaced.extend([match token {
            TokenTree::Ident(old) if follows_apostrophe && is_replaced(&old) => {
                Ident::new(name, old.span()).into()
            }
            TokenTree::Group(group) => {
                regroup(&group, with_lifetime(group.stream(), name, is_replaced))
            }
            other => other,
        }]);
        follows_apostrophe = is_apostrophe;
    }
    replaced
}

/// The type with each `Encased<T>`, by whatever path, as `__Unwrapped<T>`.
///
/// This goes by the spelling, which is enough: it only adds a check to those that do not.
pub(super) fn unwrapped(ty: TokenStream) -> TokenStream {
    let mut replaced: Vec<TokenTree> = Vec::new();
    for token in ty {
        match token {
            TokenTree::Ident(name) if name == "Encased" => {
                while replaced.last().is_some_and(|last| is_punct(last, ':')) {
                    replaced.truncate(replaced.len().saturating_sub(2));
                    replaced.pop_if(|segment| matches!(segment, TokenTree::Ident(_)));
                }
                replaced.push(format_ident!("__Unwrapped").into());
            }
            TokenTree::Group(group) => replaced.push(regroup(&group, unwrapped(group.stream()))),
            other => replaced.push(other),
        }
    }
    replaced.into_iter().collect()
}

/// The path of the scalar type with this name.
pub(super) fn scalar(library: &TokenStream, name: &str) -> TokenStream {
    let ident = format_ident!("{name}");
    if name == "f16" { quote!(#library::#ident) } else { quote!(::core::primitive::#ident) }
}

fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

fn regroup(old: &Group, inside: TokenStream) -> TokenTree {
    let mut group = Group::new(old.delimiter(), inside);
    group.set_span(old.span());
    group.into()
}
