//! What a browser needs done to the shader, as the library's `Rewrites`.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::quote;
use wgpu_barrier_shader::transform::browser::{Condition, Edit, Rewrites, Unwidenable};

use crate::kernel::model::Kernel;

pub(super) fn rewrites(private: &TokenStream, kernel: &Kernel<'_>) -> TokenStream {
    // Every binding that is named here is used, and so has a field.
    let names = kernel.used_bindings().map(|bound| bound.binding.name.as_str());
    let positions: HashMap<&str, usize> = names.zip(0..).collect();

    let Rewrites { edits, unwidenable } = &kernel.analysis.browser;
    let edits = edits.iter().map(|Edit { condition, range, text }| {
        let condition = match condition {
            Condition::Always => quote!(Always),
            Condition::Widened(binding) => {
                let position = positions[binding.as_str()];
                quote!(Widened(#position))
            }
            Condition::Padded(binding) => {
                let position = positions[binding.as_str()];
                quote!(Padded(#position))
            }
        };
        let std::ops::Range { start, end } = range;
        quote! {
            #private::Edit {
                condition: #private::Condition::#condition,
                range: #start..#end,
                text: #private::Cow::Borrowed(#text),
            }
        }
    });
    let unwidenable = unwidenable.iter().map(|Unwidenable { binding, quote }| {
        let position = positions[binding.as_str()];
        quote!(#private::Unwidenable { position: #position, quote: #private::Cow::Borrowed(#quote) })
    });
    quote! {
        #private::for_browser!(#private::Rewrites {
            edits: #private::Cow::Borrowed(&[#(#edits),*]),
            unwidenable: #private::Cow::Borrowed(&[#(#unwidenable),*]),
        })
    }
}
