//! `#[derive(Kernel)]`: parse the struct, analyse its shader, match the two, and only then make
//! tokens.

mod analysis;
mod attributes;
mod expand;
mod matching;
mod model;
#[cfg(test)]
mod tests;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Result};

use analysis::Analysis;
use model::{Declaration, Kernel};

pub(crate) fn derive(input: &DeriveInput) -> TokenStream {
    try_derive(input).unwrap_or_else(|error| {
        let error = error.into_compile_error();
        // With an impl in place, one mistake gives one error and not one at each dispatch too.
        let stand_in = expand::stand_in(input);
        quote!(#error #stand_in)
    })
}

fn try_derive(input: &DeriveInput) -> Result<TokenStream> {
    let declaration = Declaration::parse(input)?;
    let analysis = Analysis::run(&declaration)?;
    let kernel = Kernel::validate(&declaration, &analysis)?;
    Ok(expand::kernel(&kernel))
}
