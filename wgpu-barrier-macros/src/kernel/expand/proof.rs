//! What was proved of the shader, as the data that a dispatch is checked against.

use proc_macro2::TokenStream;
use quote::quote;
use wgpu_barrier_shader::condition::{Comparison, Conditions, Input, Parameter, Range, Step};

use super::variant;
use crate::kernel::model::Kernel;

pub(super) fn proof(private: &TokenStream, kernel: &Kernel<'_>) -> TokenStream {
    let proof = &kernel.analysis.proof;
    let needs = |positions: Option<Vec<usize>>| match positions {
        Some(mut positions) => {
            positions.sort_unstable();
            positions.dedup();
            quote!(::core::option::Option::Some(#private::Cow::Borrowed(&[#(#positions),*])))
        }
        None => quote!(::core::option::Option::None),
    };
    let is_demanded = kernel.declaration.attributes.proved;
    let races = needs(proof.races.conditions().map(Vec::from));
    let bounds = needs(proof.bounds.conditions().map(Vec::from));
    let indices_may_wrap = proof.indices_may_wrap;
    let ending: Vec<_> =
        proof.loop_sites.iter().filter_map(|site| site.proved_under.clone()).collect();
    let loops = needs((!ending.is_empty()).then(|| ending.concat()));
    let other_loops = proof.loop_sites.iter().filter(|site| site.proved_under.is_none());
    let other_loops =
        other_loops.map(|site| site.span.to_range().expect("a loop is in the text").start);
    let overrides = kernel.overrides.iter().map(|given| &given.constant.name);
    let conditions = conditions(private, &proof.conditions);
    quote! {
        #private::Proof {
            conditions: #conditions,
            overrides: #private::Cow::Borrowed(&[#(#overrides),*]),
            is_demanded: #is_demanded,
            races: #races,
            bounds: #bounds,
            indices_may_wrap: #indices_may_wrap,
            loops: #loops,
            other_loops: #private::Cow::Borrowed(&[#(#other_loops),*]),
        }
    }
}

fn conditions(private: &TokenStream, conditions: &Conditions) -> TokenStream {
    let module = quote!(#private::condition);
    let borrowed = quote!(#private::Cow::Borrowed);
    let parameters = conditions.parameters.iter().map(|Parameter { input, text, range }| {
        let input = match input {
            Input::Workgroups { axis } => quote!(Workgroups { axis: #axis }),
            Input::Scalar { binding, offset, is_signed } => {
                quote!(Scalar { binding: #borrowed(#binding), offset: #offset, is_signed: #is_signed })
            }
            Input::Override { name } => quote!(Override { name: #borrowed(#name) }),
            Input::Length { binding } => quote!(Length { binding: #borrowed(#binding) }),
            Input::TextureSize { binding, axis } => quote!(TextureSize { binding: #borrowed(#binding), axis: #axis }),
            Input::SubgroupSize => quote!(SubgroupSize),
        };
        let Range { least, most } = range;
        quote! {
            #module::Parameter { input: #module::Input::#input, text: #borrowed(#text), range: #module::Range::new(#least, #most) }
        }
    });
    let steps = conditions.steps.iter().map(|step| match step {
        Step::Number(number) => quote!(#module::Step::Number(#number)),
        Step::Parameter(position) => quote!(#module::Step::Parameter(#position)),
        Step::Apply(operator, a, b) => {
            let operator = variant(operator);
            quote!(#module::Step::Apply(#module::Operator::#operator, #a, #b))
        }
    });
    let list = conditions.list.iter().map(|condition| {
        let any_of = condition.any_of.iter().map(|Comparison { left, right, text }| {
            quote!(#module::Comparison { left: #left, right: #right, text: #borrowed(#text) })
        });
        quote!(#module::Condition { any_of: #borrowed(&[#(#any_of),*]) })
    });
    quote! {
        #module::Conditions {
            parameters: #borrowed(&[#(#parameters),*]),
            steps: #borrowed(&[#(#steps),*]),
            list: #borrowed(&[#(#list),*]),
        }
    }
}
