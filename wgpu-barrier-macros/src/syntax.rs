//! What both derives read from Rust source.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, Fields, Ident, LitInt, LitStr, Result, Type};

/// A named field and its `#[wgsl(...)]` options.
pub(crate) struct Field<'a> {
    pub(crate) ident: &'a Ident,
    pub(crate) ty: &'a Type,
    /// What to look for in the shader.
    pub(crate) name: String,
    pub(crate) align: Option<usize>,
    pub(crate) size: Option<usize>,
}

/// The fields of a struct. `placed` says whether they may have `align` and `size`.
pub(crate) fn fields(input: &DeriveInput, placed: bool) -> Result<Vec<Field<'_>>> {
    match &input.data {
        Data::Struct(data) if !matches!(data.fields, Fields::Unnamed(_)) => {
            let named = data.fields.iter().filter_map(|field| Some((field.ident.as_ref()?, field)));
            named.map(|(ident, field)| Field::parse(ident, field, placed)).collect()
        }
        _ => Err(Error::new(
            input.ident.span(),
            "expected a struct with named fields, to match WGSL's by name",
        )),
    }
}

impl<'a> Field<'a> {
    fn parse(ident: &'a Ident, field: &'a syn::Field, placed: bool) -> Result<Self> {
        let mut parsed =
            Self { ident, ty: &field.ty, name: ident.unraw().to_string(), align: None, size: None };
        for attribute in &field.attrs {
            if attribute.path().is_ident("kernel") {
                return Err(Error::new_spanned(
                    attribute,
                    "a field takes `#[wgsl(name = \"...\")]`",
                ));
            }
            if !attribute.path().is_ident("wgsl") {
                continue;
            }
            attribute.parse_nested_meta(|meta| {
                let number = || {
                    Ok::<_, Error>(meta.value()?.parse::<LitInt>()?.base10_parse::<u32>()? as usize)
                };
                if meta.path.is_ident("name") {
                    parsed.name = meta.value()?.parse::<LitStr>()?.value();
                } else if placed && meta.path.is_ident("size") {
                    parsed.size = Some(number()?);
                } else if placed && meta.path.is_ident("align") {
                    let align = *parsed.align.insert(number()?);
                    if !align.is_power_of_two() {
                        return Err(
                            meta.error(format!("an alignment is a power of two, not {align}"))
                        );
                    }
                } else {
                    return Err(meta.error(if placed {
                        "expected `name`, `align` or `size`"
                    } else {
                        "expected `name`"
                    }));
                }
                Ok(())
            })?;
        }
        Ok(parsed)
    }
}

/// The path of the library, under whatever name the user's manifest gives it.
pub(crate) fn library() -> TokenStream {
    let name = match crate_name("wgpu-barrier") {
        Ok(FoundCrate::Name(name)) => format_ident!("{name}"),
        Ok(FoundCrate::Itself) | Err(_) => format_ident!("wgpu_barrier"),
    };
    quote!(::#name)
}

/// The name that Rust would give to WGSL's `name`.
pub(crate) fn snake_case(name: &str) -> String {
    let letters: Vec<_> = name.chars().collect();
    let mut snake = String::new();
    for (index, letter) in letters.iter().enumerate() {
        if index > 0 && letter.is_uppercase() {
            let before = letters[index - 1];
            let ends_acronym =
                before.is_uppercase() && letters.get(index + 1).is_some_and(|it| it.is_lowercase());
            if before.is_lowercase() || before.is_numeric() || ends_acronym {
                snake.push('_');
            }
        }
        snake.extend(letter.to_lowercase());
    }
    snake
}

/// All of `errors` as one, if there are any.
pub(crate) fn combine(errors: impl IntoIterator<Item = Error>) -> Result<()> {
    let all = errors.into_iter().reduce(|mut all, error| {
        all.combine(error);
        all
    });
    all.map_or(Ok(()), Err)
}

#[test]
fn names_become_snake_case() {
    let names = ["particlesA", "inputRGBImage", "WG_SIZE", "tex2D", "plain_name"];
    assert_eq!(
        names.map(snake_case),
        ["particles_a", "input_rgb_image", "wg_size", "tex2_d", "plain_name"]
    );
}
