//! `#[variant(...)]`, on the field that picks among a kernel's shaders as it runs.

use syn::meta::ParseNestedMeta;
use syn::{Attribute, Error, Ident, Lit, Result, Token};
use wgpu_barrier_shader::model::Setting;
use wgpu_barrier_shader::reflect::intern;

use super::attributes::Attributes;
use crate::syntax::Field;

/// The field of an enum, which the shader has nothing for.
pub(super) struct Selector<'a> {
    pub(super) field: Field<'a>,
    pub(super) variants: Vec<Variant>,
}

/// `Large, TILE = 128, wgsl = "path"`
pub(super) struct Variant {
    pub(super) name: Ident,
    /// What it adds to the struct's own.
    pub(super) attributes: Attributes,
}

impl<'a> Selector<'a> {
    /// Takes it out of a struct's fields, if there is one.
    pub(super) fn take(fields: &mut Vec<Field<'a>>) -> Result<Option<Self>> {
        let mut selectors = fields.extract_if(.., |field| own_attributes(field).next().is_some());
        let Some(field) = selectors.next() else { return Ok(None) };
        if let Some(second) = selectors.next() {
            let message =
                format!("a kernel has one field of variants, and that is `{}`", field.ident);
            return Err(Error::new(second.ident.span(), message));
        }
        drop(selectors);
        for (position, other) in fields.iter_mut().enumerate() {
            other.position = position;
        }

        let mut variants = Vec::<Variant>::new();
        for attribute in own_attributes(&field) {
            let variant = Variant::parse(attribute)?;
            if variants.iter().any(|earlier| earlier.name == variant.name) {
                let message = format!("`{}` is listed already", variant.name);
                return Err(Error::new(variant.name.span(), message));
            }
            variants.push(variant);
        }
        Ok(Some(Self { field, variants }))
    }
}

fn own_attributes<'a>(field: &Field<'a>) -> impl Iterator<Item = &'a Attribute> + use<'a> {
    field.attributes.iter().filter(|attribute| attribute.path().is_ident("variant"))
}

impl Variant {
    fn parse(attribute: &Attribute) -> Result<Self> {
        const EXPECTED: &str =
            "name a variant of the field's enum first: `#[variant(Large, TILE = 128)]`";
        let mut name = None;
        let mut attributes = Attributes::default();
        attribute.parse_nested_meta(|option| {
            let ident = option.path.require_ident()?;
            if name.is_none() {
                name = Some(ident.clone());
                let stands_alone = option.input.is_empty() || option.input.peek(Token![,]);
                return if stands_alone { Ok(()) } else { Err(option.error(EXPECTED)) };
            }
            if ["wgsl", "source", "subgroup_sizes"].iter().any(|known| ident == known) {
                return attributes.parse_option(&option);
            }
            let settings = attributes.declaration.settings.to_mut();
            if settings.iter().any(|earlier| ident == earlier.name) {
                return Err(option.error(format!("`{ident}` is set already")));
            }
            let literal = intern(&parse_literal(&option)?);
            settings.push(Setting { name: intern(&ident.to_string()), literal });
            Ok(())
        })?;
        let name = name.ok_or_else(|| Error::new_spanned(attribute, EXPECTED))?;
        Ok(Self { name, attributes })
    }
}

/// Any suffix is dropped, since the shader's own literal gives the type.
fn parse_literal(option: &ParseNestedMeta<'_>) -> Result<String> {
    match option.value()?.parse()? {
        Lit::Int(number) => Ok(number.base10_digits().into()),
        Lit::Float(number) => Ok(number.base10_digits().into()),
        Lit::Bool(flag) => Ok(flag.value.to_string()),
        other => Err(Error::new_spanned(other, "expected a number, `true` or `false`")),
    }
}
