//! `#[kernel(...)]`.

use std::path::PathBuf;

use syn::meta::ParseNestedMeta;
use syn::punctuated::Punctuated;
use syn::{DeriveInput, Error, LitInt, LitStr, Result, Token, bracketed, parenthesized, token};
use wgpu_barrier_shader::report::Rule;
use wgpu_barrier_shader::source::{Piece, Source};

/// Where a piece of the shader comes from.
enum Origin {
    File(LitStr),
    Inline(LitStr),
}

#[derive(Default)]
pub(super) struct Attributes {
    origins: Vec<Origin>,
    pub(super) entry: Option<String>,
    pub(super) one_workgroup: bool,
    pub(super) proved: bool,
    pub(super) subgroup_sizes: Vec<u32>,
    pub(super) allowed: Vec<Rule>,
}

impl Attributes {
    pub(super) fn parse(input: &DeriveInput) -> Result<Self> {
        let mut parsed = Self::default();
        for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("kernel"))
        {
            attribute.parse_nested_meta(|option| parsed.parse_option(&option))?;
        }
        if parsed.origins.is_empty() {
            let message =
                "name the shader: `#[kernel(wgsl = \"path\")]` or `#[kernel(source = \"...\")]`";
            return Err(Error::new(input.ident.span(), message));
        }
        Ok(parsed)
    }

    fn parse_option(&mut self, option: &ParseNestedMeta<'_>) -> Result<()> {
        match option.path.get_ident().map(ToString::to_string).as_deref() {
            Some("wgsl") => self.parse_files(option)?,
            Some("source") => self.origins.push(Origin::Inline(option.value()?.parse()?)),
            Some("entry") if self.entry.is_some() => {
                return Err(option.error("a kernel has one `entry`"));
            }
            Some("entry") => self.entry = Some(option.value()?.parse::<LitStr>()?.value()),
            Some("one_workgroup") => self.one_workgroup = true,
            Some("proved") => self.proved = true,
            Some("subgroup_sizes") => self.parse_subgroup_sizes(option)?,
            Some("allow") => self.parse_allow(option)?,
            _ => {
                let message = "expected `wgsl`, `source`, `entry`, `one_workgroup`, `proved`, `subgroup_sizes` or `allow`";
                return Err(option.error(message));
            }
        }
        Ok(())
    }

    fn parse_files(&mut self, option: &ParseNestedMeta<'_>) -> Result<()> {
        let value = option.value()?;
        if value.peek(token::Bracket) {
            let list;
            bracketed!(list in value);
            let paths = Punctuated::<LitStr, Token![,]>::parse_terminated(&list)?;
            self.origins.extend(paths.into_iter().map(Origin::File));
        } else {
            self.origins.push(Origin::File(value.parse()?));
        }
        Ok(())
    }

    fn parse_subgroup_sizes(&mut self, option: &ParseNestedMeta<'_>) -> Result<()> {
        let list;
        parenthesized!(list in option.input);
        for literal in Punctuated::<LitInt, Token![,]>::parse_terminated(&list)? {
            let size: u32 = literal.base10_parse()?;
            if !size.is_power_of_two() || !(4..=128).contains(&size) {
                let message =
                    format!("a subgroup has 4, 8, 16, 32, 64 or 128 invocations, and not {size}");
                return Err(Error::new(literal.span(), message));
            }
            self.subgroup_sizes.push(size);
        }
        if self.subgroup_sizes.is_empty() {
            return Err(option
                .error("name the sizes that the shader is right for: `subgroup_sizes(32, 64)`"));
        }
        Ok(())
    }

    fn parse_allow(&mut self, allow: &ParseNestedMeta<'_>) -> Result<()> {
        let mut rules = Vec::new();
        let mut reason = String::new();
        allow.parse_nested_meta(|option| {
            if option.path.is_ident("reason") {
                reason = option.value()?.parse::<LitStr>()?.value();
            } else {
                rules.push(parse_rule(&option)?);
            }
            Ok(())
        })?;
        if rules.is_empty() || reason.trim().is_empty() {
            let message =
                "name a finding and say why it is harmless: `allow(finding, reason = \"...\")`";
            return Err(allow.error(message));
        }
        self.allowed.extend(rules);
        Ok(())
    }

    /// The files whose change must rebuild the kernel.
    pub(super) fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.origins.iter().filter_map(|origin| match origin {
            Origin::File(path) => Some(resolve(path)),
            Origin::Inline(_) => None,
        })
    }

    pub(super) fn read_source(&self) -> Result<Source> {
        let pieces: Result<Vec<_>> = self.origins.iter().map(Origin::read).collect();
        pieces.map(Source::join)
    }
}

impl Origin {
    fn read(&self) -> Result<Piece> {
        match self {
            Self::Inline(text) => Ok(Piece::new("source", text.value())),
            Self::File(path) => {
                let name = path.value();
                let text = std::fs::read_to_string(resolve(path)).map_err(|error| {
                    let message = format!("cannot read `{name}` from the crate's root: {error}");
                    Error::new(path.span(), message)
                })?;
                Ok(Piece::new(name, text))
            }
        }
    }
}

fn parse_rule(option: &ParseNestedMeta<'_>) -> Result<Rule> {
    let rule = Rule::ALLOWABLE.into_iter().find(|rule| option.path.is_ident(rule.name()));
    rule.ok_or_else(|| {
        let names = Rule::ALLOWABLE.map(Rule::name).join("`, `");
        option.error(format!("expected one of `{names}`"))
    })
}

fn resolve(path: &LitStr) -> PathBuf {
    let crate_root = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    PathBuf::from(crate_root).join(path.value())
}
