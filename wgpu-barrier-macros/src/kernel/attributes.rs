//! `#[kernel(...)]`.

use std::path::PathBuf;

use proc_macro2::Span;
use syn::meta::ParseNestedMeta;
use syn::punctuated::Punctuated;
use syn::{DeriveInput, Error, LitStr, Result, Token, bracketed, token};

use wgpu_barrier_shader::report::Rule;
use wgpu_barrier_shader::source::{self, Source};

enum Piece {
    File(LitStr),
    Inline(LitStr),
}

pub(super) struct Attributes {
    pieces: Vec<Piece>,
    /// Where an error in the shader is shown.
    pub(super) span: Span,
    pub(super) entry: Option<String>,
    pub(super) one_workgroup: bool,
    pub(super) allowed: Vec<Rule>,
}

impl Attributes {
    pub(super) fn parse(input: &DeriveInput) -> Result<Self> {
        let span = input.ident.span();
        let mut parsed = Self {
            pieces: Vec::new(),
            span,
            entry: None,
            one_workgroup: false,
            allowed: Vec::new(),
        };
        for attribute in input.attrs.iter().filter(|it| it.path().is_ident("kernel")) {
            attribute.parse_nested_meta(|meta| parsed.parse_option(&meta))?;
        }
        if parsed.pieces.is_empty() {
            return Err(Error::new(
                span,
                "name the shader: `#[kernel(wgsl = \"path\")]` or `#[kernel(source = \"...\")]`",
            ));
        }
        Ok(parsed)
    }

    fn parse_option(&mut self, meta: &ParseNestedMeta<'_>) -> Result<()> {
        match meta.path.get_ident().map(ToString::to_string).as_deref() {
            Some("wgsl") => {
                let value = meta.value()?;
                if value.peek(token::Bracket) {
                    let list;
                    bracketed!(list in value);
                    let paths = Punctuated::<LitStr, Token![,]>::parse_terminated(&list)?;
                    self.pieces.extend(paths.into_iter().map(Piece::File));
                } else {
                    self.pieces.push(Piece::File(value.parse()?));
                }
            }
            Some("source") => self.pieces.push(Piece::Inline(meta.value()?.parse()?)),
            Some("entry") if self.entry.is_some() => {
                return Err(meta.error("a kernel has one `entry`"));
            }
            Some("entry") => self.entry = Some(meta.value()?.parse::<LitStr>()?.value()),
            Some("one_workgroup") => self.one_workgroup = true,
            Some("allow") => self.parse_allow(meta)?,
            _ => {
                return Err(
                    meta.error("expected `wgsl`, `source`, `entry`, `one_workgroup` or `allow`")
                );
            }
        }
        Ok(())
    }

    fn parse_allow(&mut self, allow: &ParseNestedMeta<'_>) -> Result<()> {
        let (mut reason, before) = (String::new(), self.allowed.len());
        allow.parse_nested_meta(|meta| {
            if meta.path.is_ident("reason") {
                reason = meta.value()?.parse::<LitStr>()?.value();
                return Ok(());
            }
            let rule = Rule::ALLOWABLE.into_iter().find(|rule| meta.path.is_ident(rule.name()));
            let names = || Rule::ALLOWABLE.map(Rule::name).join("`, `");
            self.allowed
                .push(rule.ok_or_else(|| meta.error(format!("expected one of `{}`", names())))?);
            Ok(())
        })?;
        if reason.trim().is_empty() || self.allowed.len() == before {
            return Err(allow.error(
                "name a finding and say why it is harmless: `allow(finding, reason = \"...\")`",
            ));
        }
        Ok(())
    }

    /// The files whose change must rebuild the kernel.
    pub(super) fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::File(path) => Some(resolve(path)),
            Piece::Inline(_) => None,
        })
    }

    pub(super) fn read_source(&self) -> Result<Source> {
        let read = |piece: &Piece| match piece {
            Piece::Inline(text) => Ok(source::Piece::new("source", text.value())),
            Piece::File(path) => match std::fs::read_to_string(resolve(path)) {
                Ok(text) => Ok(source::Piece::new(path.value(), text)),
                Err(error) => {
                    let message =
                        format!("cannot read `{}` from the crate's root: {error}", path.value());
                    Err(Error::new(path.span(), message))
                }
            },
        };
        Ok(Source::join(self.pieces.iter().map(read).collect::<Result<Vec<_>>>()?))
    }
}

fn resolve(path: &LitStr) -> PathBuf {
    PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join(path.value())
}
