//! What both derives read from Rust source, and write to it.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Data, DeriveInput, Error, Fields, Ident, LitInt, LitStr, MetaList, Result, Token,
    Type,
};

/// A named field and its `#[wgsl(...)]` options.
pub(crate) struct Field<'a> {
    /// Its position in the struct.
    pub(crate) position: usize,
    pub(crate) ident: &'a Ident,
    pub(crate) ty: &'a Type,
    pub(crate) attributes: &'a [Attribute],
    /// What to look for in the shader.
    pub(crate) wgsl_name: String,
    pub(crate) align: Option<usize>,
    pub(crate) size: Option<usize>,
}

/// What a field's `#[wgsl(...)]` may hold.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FieldOptions {
    Name,
    NameAlignAndSize,
}

/// The fields of a struct.
pub(crate) fn fields(input: &DeriveInput, options: FieldOptions) -> Result<Vec<Field<'_>>> {
    let not_named = || {
        let message = "expected a struct with named fields, to match WGSL's by name";
        Error::new(input.ident.span(), message)
    };
    let declared = match &input.data {
        Data::Struct(data) if !matches!(data.fields, Fields::Unnamed(_)) => &data.fields,
        _ => return Err(not_named()),
    };
    let mut fields = Vec::new();
    for (position, field) in declared.iter().enumerate() {
        let ident = field.ident.as_ref().ok_or_else(not_named)?;
        let wgsl_name = ident.unraw().to_string();
        let (ty, attributes) = (&field.ty, &field.attrs[..]);
        let mut parsed =
            Field { position, ident, ty, attributes, wgsl_name, align: None, size: None };
        for attribute in &field.attrs {
            if attribute.path().is_ident("wgsl") {
                attribute.parse_nested_meta(|option| parsed.parse_option(&option, options))?;
            } else if attribute.path().is_ident("kernel") {
                let message = "a field takes `#[wgsl(name = \"...\")]`";
                return Err(Error::new_spanned(attribute, message));
            }
        }
        if options == FieldOptions::NameAlignAndSize {
            field.attrs.iter().for_each(|attribute| parsed.honour_encase(attribute));
        }
        fields.push(parsed);
    }
    Ok(fields)
}

impl Field<'_> {
    /// Its name in Rust, without any `r#`.
    pub(crate) fn rust_name(&self) -> String {
        self.ident.unraw().to_string()
    }

    /// Takes what `#[wgsl(..)]` leaves open from encase's `#[shader(align(16), size(32))]`. Faults in
    /// that attribute are for its owner to report.
    fn honour_encase(&mut self, attribute: &Attribute) {
        if !attribute.path().is_ident("shader") {
            return;
        }
        let options =
            attribute.parse_args_with(Punctuated::<MetaList, Token![,]>::parse_terminated);
        for option in options.into_iter().flatten() {
            let number =
                option.parse_args::<LitInt>().and_then(|number| number.base10_parse::<u32>());
            let number = number.ok().map(|number| number as usize);
            if option.path.is_ident("align") {
                self.align = self.align.or(number.filter(|align| align.is_power_of_two()));
            } else if option.path.is_ident("size") {
                self.size = self.size.or(number);
            }
        }
    }

    fn parse_option(&mut self, option: &ParseNestedMeta<'_>, allowed: FieldOptions) -> Result<()> {
        if option.path.is_ident("name") {
            self.wgsl_name = option.value()?.parse::<LitStr>()?.value();
        } else if allowed == FieldOptions::Name {
            return Err(option.error("expected `name`"));
        } else if option.path.is_ident("size") {
            self.size = Some(parse_number(option)?);
        } else if option.path.is_ident("align") {
            let align = parse_number(option)?;
            if !align.is_power_of_two() {
                return Err(option.error(format!("an alignment is a power of two, not {align}")));
            }
            self.align = Some(align);
        } else {
            return Err(option.error("expected `name`, `align` or `size`"));
        }
        Ok(())
    }
}

fn parse_number(option: &ParseNestedMeta<'_>) -> Result<usize> {
    let number: u32 = option.value()?.parse::<LitInt>()?.base10_parse()?;
    Ok(number as usize)
}

/// An expression with this value.
pub(crate) fn option(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}

/// The path of the library, under whatever name the user's manifest gives it.
pub(crate) fn library() -> TokenStream {
    let name = match crate_name("wgpu-barrier").or_else(|_| crate_name("wgpu-barrier-30")) {
        // Unless it is renamed, the library of either package is `wgpu_barrier`.
        Ok(FoundCrate::Name(name)) if name != "wgpu_barrier_30" => format_ident!("{name}"),
        _ => format_ident!("wgpu_barrier"),
    };
    quote!(::#name)
}

/// All of `errors` as one, if there are any.
pub(crate) fn combine(errors: impl IntoIterator<Item = Error>) -> Result<()> {
    let all = errors.into_iter().reduce(|mut all, error| {
        all.combine(error);
        all
    });
    all.map_or(Ok(()), Err)
}

/// Whether these tokens have this word.
pub(crate) fn mentions(tokens: TokenStream, word: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == word,
        TokenTree::Group(group) => mentions(group.stream(), word),
        TokenTree::Punct(_) | TokenTree::Literal(_) => false,
    })
}
