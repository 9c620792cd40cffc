//! The impls of `Kernel` and `Arguments`.
//!
//! In both, every lifetime of the struct is the pass's, and the fields are moved out, so that no
//! destructor can keep one.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, GenericParam, parse_quote};
use wgpu_barrier_shader::kernel::Checked;
use wgpu_barrier_shader::model::Scalar;

use super::{descriptor_name, pick_variant, respan, signature_name, types, variant};
use crate::kernel::model::Kernel;
use crate::syntax::{self, Field};

pub(super) fn impls(library: &TokenStream, kernel: &Kernel<'_>) -> TokenStream {
    let writer = Writer { library, private: quote!(#library::__private), kernel };
    let arguments = writer.arguments_impl();
    let kernel = writer.kernel_impl();
    quote!(#arguments #kernel)
}

/// Impls to go with a compile error, so never run.
pub(in crate::kernel) fn stand_in(input: &DeriveInput) -> TokenStream {
    let library = syntax::library();
    let private = quote!(#library::__private);
    let name = &input.ident;
    let mut generics = input.generics.clone();
    generics.params.insert(0, parse_quote!('__pass));
    let (parameters, ..) = generics.split_for_impl();
    let (_, arguments, bounds) = input.generics.split_for_impl();
    let never = quote!(::core::unreachable!());
    let with_arguments = with_arguments(&private, &never);
    let arguments_items = arguments_items(&private, &never, &never, &never);
    quote! {
        #[automatically_derived]
        unsafe impl #parameters #library::Kernel<'__pass> for #name #arguments #bounds { #with_arguments }
        #[automatically_derived]
        unsafe impl #parameters #library::Arguments<'__pass> for #name #arguments #bounds { #arguments_items }
    }
}

struct Writer<'a> {
    library: &'a TokenStream,
    private: TokenStream,
    kernel: &'a Kernel<'a>,
}

impl Writer<'_> {
    fn kernel_impl(&self) -> Option<TokenStream> {
        let instances = self.kernel.instances.iter().enumerate();
        let calls = instances
            .map(|(position, instance)| Some(self.call(position, instance.checked.as_ref()?)));
        let calls: Vec<_> = calls.collect::<Option<_>>()?;
        let call =
            self.pick_types(&calls, |calls| pick_variant(self.kernel, &quote!(__variant), calls));
        let moves = self.moves();
        let items = with_arguments(&self.private, &quote!(#moves #call));
        Some(self.implement("Kernel", &[], &items))
    }

    fn call(&self, instance: usize, checked: &Checked) -> TokenStream {
        let fields = &self.kernel.item.fields;
        let descriptor = descriptor_name(instance);
        let arguments = checked.bound_fields().map(|field| self.argument(&fields[field]));
        let overrides = checked.overrides.iter().map(|given| {
            let argument = self.argument(&fields[given.field]);
            if given.is_presence {
                quote!(#argument.to_presence())
            } else {
                quote!(#argument.to_override())
            }
        });
        quote!(__call(&#descriptor, &[#(#arguments),*], &[#(#overrides),*]))
    }

    fn arguments_impl(&self) -> TokenStream {
        let private = &self.private;
        let fields = &self.kernel.item.fields;
        let signatures = Vec::from_iter((0..self.kernel.instances.len()).map(signature_name));
        let signatures = self.pick_types(&signatures, |names| {
            quote!({
                static ALL: &[&#private::Signature] = &[#(&#names),*];
                ALL
            })
        });
        let selector = self.kernel.item.selector.iter().map(|selector| selector.field.ident);
        let positions = Vec::from_iter(0..self.kernel.item.variants().len());
        let variant = pick_variant(self.kernel, &quote!(#(self.#selector)*), &positions);
        let moves = self.moves();
        let arguments = fields.iter().map(|field| self.argument(field));
        let with_fields = quote!(#moves __call(&[#(#arguments),*]));
        let items = arguments_items(private, &signatures, &variant, &with_fields);
        // A field that the struct's own shader does not use may have any lifetime.
        let is_unused = |field: &&Field<'_>| {
            let shaders =
                self.kernel.instances.iter().filter_map(|instance| instance.checked.as_ref());
            let mut bindings = shaders.flat_map(|checked| &checked.bindings);
            bindings.any(|bound| bound.field == field.position && !bound.is_used)
        };
        let bounds = fields.iter().filter(is_unused).map(|field| {
            let ty = self.in_pass(field.ty);
            quote!(#ty: #private::Field<'__pass>)
        });
        self.implement("Arguments", &Vec::from_iter(bounds), &items)
    }

    fn implement(
        &self,
        implemented: &str,
        more_bounds: &[TokenStream],
        items: &TokenStream,
    ) -> TokenStream {
        let Self { library, private, kernel } = self;
        let implemented = format_ident!("{implemented}");
        let DeriveInput { ident: name, generics, .. } = kernel.item.input;
        let parameters = generics.type_params().map(|parameter| {
            let ident = &parameter.ident;
            let bounds = self.in_pass(&parameter.bounds);
            quote!(#ident: #bounds)
        });
        let arguments = generics.params.iter().map(|parameter| match parameter {
            GenericParam::Type(parameter) => parameter.ident.to_token_stream(),
            _ => quote!('__pass),
        });
        let own_bounds = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        let own_bounds = own_bounds.map(|predicate| self.in_pass(predicate));
        let listed = kernel.item.attributes.types.iter().map(|list| {
            let parameter = &list.parameter;
            let is_listed = Scalar::ALL.map(|scalar| list.scalars.contains(&scalar));
            quote!(#parameter: #private::Listed<#(#is_listed),*>)
        });
        quote! {
            #[automatically_derived]
            unsafe impl<'__pass, #(#parameters),*> #library::#implemented<'__pass> for #name<#(#arguments),*>
            where #(#own_bounds,)* #(#listed,)* #(#more_bounds,)*
            { #items }
        }
    }

    /// An expression that is the one for the struct's types. There is an item for each instance, and
    /// `express` gets those of one choice of types.
    fn pick_types<T>(&self, items: &[T], express: impl Fn(&[T]) -> TokenStream) -> TokenStream {
        let private = &self.private;
        let choices = Vec::from_iter(items.chunks(self.kernel.item.variants().len()).map(express));
        if let [only] = &choices[..] {
            return only.clone();
        }
        let parameters =
            self.kernel.instances[0].arguments.iter().map(|argument| &argument.parameter);
        let patterns = self.kernel.by_types().map(|instances| {
            let scalars = instances[0].arguments.iter().map(|argument| variant(argument.scalar));
            quote!([#(#private::model::Scalar::#scalars),*])
        });
        quote! {
            match [#(#private::scalar_of::<#parameters>()),*] {
                #(#patterns => #choices,)*
                #[allow(unreachable_patterns)]
                _ => ::core::unreachable!(),
            }
        }
    }

    fn moves(&self) -> TokenStream {
        let moves = self.kernel.item.fields.iter().map(|field| {
            let ident = field.ident;
            let local = local(field, Span::call_site());
            quote!(#ident: #local)
        });
        let selector = self.kernel.item.selector.iter().map(|selector| selector.field.ident);
        quote!(let Self { #(#moves,)* #(#selector: __variant)* } = self;)
    }

    fn argument(&self, field: &Field<'_>) -> TokenStream {
        let span = field.ty.span();
        let private = respan(&self.private, span);
        let local = local(field, span);
        quote_spanned!(span=> #private::Field::<'__pass>::argument(&#local))
    }

    /// The same code, with the pass's lifetime for each of the struct's.
    fn in_pass(&self, code: &impl ToTokens) -> TokenStream {
        let generics = &self.kernel.item.input.generics;
        let is_ours = |name: &Ident| generics.lifetimes().any(|ours| ours.lifetime.ident == *name);
        types::with_lifetime(code.to_token_stream(), "__pass", &is_ours)
    }
}

fn with_arguments(private: &TokenStream, body: &TokenStream) -> TokenStream {
    quote! {
        #[inline]
        fn with_arguments<__R>(
            self,
            __call: impl ::core::ops::FnOnce(
                &#private::Descriptor,
                &[#private::Argument<'_>],
                &[::core::primitive::f64],
            ) -> __R,
        ) -> __R { #body }
    }
}

fn arguments_items(
    private: &TokenStream,
    signatures: &TokenStream,
    variant: &TokenStream,
    with_fields: &TokenStream,
) -> TokenStream {
    quote! {
        #[inline]
        fn signatures() -> &'static [&'static #private::Signature] { #signatures }

        #[inline]
        fn variant(&self) -> ::core::primitive::usize { #variant }

        #[inline]
        fn with_fields<__R>(self, __call: impl ::core::ops::FnOnce(&[#private::Argument<'_>]) -> __R) -> __R {
            #with_fields
        }
    }
}

/// The variable that a field is moved into.
fn local(field: &Field<'_>, shown_at: Span) -> Ident {
    format_ident!("__field_{}", field.position, span = Span::call_site().located_at(shown_at))
}
