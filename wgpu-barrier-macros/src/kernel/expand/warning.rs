//! A compiler warning. A macro has no way to raise one on stable Rust, so it uses an item that is
//! deprecated, with the warning's text as the note.

use proc_macro2::TokenStream;
use quote::quote_spanned;
use wgpu_barrier_shader::report::Diagnostic;

use crate::kernel::model::Kernel;

pub(super) fn warning(kernel: &Kernel<'_>, diagnostic: &Diagnostic) -> TokenStream {
    let text = diagnostic.to_plain_text(&kernel.analysis.source);
    // The compiler does not warn of what is deprecated in a derive's own code.
    quote_spanned! {kernel.declaration.input.ident.span()=>
        const _: () = {
            #[deprecated(note = #text)]
            const fn shader() {}
            shader()
        };
    }
}
