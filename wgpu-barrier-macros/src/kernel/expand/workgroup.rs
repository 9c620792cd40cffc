//! A workgroup's size and memory, as a closure over the values of the overrides.

use proc_macro2::TokenStream;
use quote::quote;
use wgpu_barrier_shader::reflect::{Formula, Step};

use super::variant;

pub(super) fn closure(private: &TokenStream, formula: &Formula) -> TokenStream {
    let Formula { steps, size, memory } = formula;
    let steps = steps.iter().map(|step| match step {
        Step::Number(number) => quote!(Step::Number(#number)),
        Step::Input(position) => quote!(Step::Input(#position)),
        Step::Apply(operator, operands) => {
            let operator = variant(operator);
            quote!(Step::Apply(#private::Operator::#operator, &[#(#operands),*]))
        }
    });
    quote! {
        |__overrides| {
            const __FORMULA: #private::Formula = #private::Formula {
                steps: &[#(#private::#steps),*],
                size: [#(#size),*],
                memory: #memory,
            };
            __FORMULA.evaluate(__overrides)
        }
    }
}
