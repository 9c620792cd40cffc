//! `#[derive(Kernel)]`: parse the struct, read its shader, check the one against the other, and only
//! then make tokens.

mod attributes;
mod expand;
mod export;
mod generics;
mod model;
mod origin;
#[cfg(test)]
mod tests;
mod text;
mod variants;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Result};

use model::{Item, Kernel};

pub(crate) fn derive(input: &DeriveInput) -> TokenStream {
    try_derive(input).unwrap_or_else(|error| {
        let error = error.into_compile_error();
        // With an impl in place, one mistake gives one error and not one at each dispatch too.
        let stand_in = expand::stand_in(input);
        quote!(#error #stand_in)
    })
}

fn try_derive(input: &DeriveInput) -> Result<TokenStream> {
    let item = Item::parse(input)?;
    let kernel = Kernel::validate(&item)?;
    export::export(&kernel)?;
    Ok(expand::kernel(&kernel))
}
