//! A string in an attribute: a literal, or `concat!`, `env!` or `include_str!`.
//!
//! A derive cannot have the compiler expand a macro for it, so these three are worked out here.

use std::path::PathBuf;

use proc_macro2::Span;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Expr, Lit, Macro, Result, Token, UnOp};

pub(super) struct Text {
    pub(super) parts: Vec<Part>,
    /// The environment variables that went into it.
    pub(super) variables: Vec<String>,
    pub(super) span: Span,
}

pub(super) enum Part {
    Literal(String),
    /// The contents of this file.
    Included(PathBuf),
}

impl Parse for Text {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let expression: Expr = input.parse()?;
        Self::of(&expression)
    }
}

impl Text {
    fn of(expression: &Expr) -> Result<Self> {
        let mut text = Self { parts: Vec::new(), variables: Vec::new(), span: expression.span() };
        text.add(expression, false)?;
        Ok(text)
    }

    /// All of it as one string.
    pub(super) fn value(&self) -> Result<String> {
        let value = |part: &Part| match part {
            Part::Literal(text) => Ok(text.clone()),
            Part::Included(file) => std::fs::read_to_string(file).map_err(|error| {
                Error::new(self.span, format!("cannot read `{}`: {error}", file.display()))
            }),
        };
        self.parts.iter().map(value).collect()
    }

    fn add(&mut self, expression: &Expr, is_in_concat: bool) -> Result<()> {
        let expected = || {
            Error::new_spanned(
                expression,
                "expected a string literal, `concat!`, `env!` or `include_str!`",
            )
        };
        match expression {
            Expr::Group(group) => return self.add(&group.expr, is_in_concat),
            Expr::Macro(call) => return self.add_macro(&call.mac, expected()),
            Expr::Unary(negative) if is_in_concat && matches!(negative.op, UnOp::Neg(_)) => {
                self.add_literal("-");
                return self.add(&negative.expr, true);
            }
            Expr::Lit(literal) => match &literal.lit {
                Lit::Str(string) => self.add_literal(&string.value()),
                Lit::Int(number) if is_in_concat => self.add_literal(number.base10_digits()),
                Lit::Float(number) if is_in_concat => self.add_literal(number.base10_digits()),
                Lit::Bool(flag) if is_in_concat => self.add_literal(&flag.value.to_string()),
                Lit::Char(letter) if is_in_concat => self.add_literal(&letter.value().to_string()),
                _ => return Err(expected()),
            },
            _ => return Err(expected()),
        }
        Ok(())
    }

    fn add_literal(&mut self, more: &str) {
        match self.parts.last_mut() {
            Some(Part::Literal(text)) => text.push_str(more),
            _ => self.parts.push(Part::Literal(more.into())),
        }
    }

    fn add_macro(&mut self, call: &Macro, unknown: Error) -> Result<()> {
        let name = call.path.segments.last().map(|segment| segment.ident.to_string());
        let Ok(arguments) = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
        else {
            return Err(unknown);
        };
        match (name.as_deref(), &Vec::from_iter(&arguments)[..]) {
            (Some("concat"), parts) => parts.iter().try_for_each(|part| self.add(part, true))?,
            (Some("env"), [name] | [name, _]) => {
                let name = self.argument(name)?;
                let value = std::env::var(&name).map_err(|error| {
                    let hint = if name == "OUT_DIR" {
                        "; only a crate with a build script has it"
                    } else {
                        ""
                    };
                    Error::new_spanned(call, format!("cannot read `{name}`: {error}{hint}"))
                })?;
                self.add_literal(&value);
                self.variables.push(name);
            }
            (Some("include_str"), [path]) => {
                let path = PathBuf::from(self.argument(path)?);
                let file = if path.is_absolute() { path } else { folder_of(call)?.join(path) };
                self.parts.push(Part::Included(file));
            }
            _ => return Err(unknown),
        }
        Ok(())
    }

    fn argument(&mut self, expression: &Expr) -> Result<String> {
        let argument = Self::of(expression)?;
        self.variables.extend_from_slice(&argument.variables);
        argument.value()
    }
}

/// The folder of the Rust file in which a macro is called.
fn folder_of(call: &Macro) -> Result<PathBuf> {
    let file = proc_macro::is_available().then(|| call.bang_token.span.unwrap().local_file());
    let folder =
        file.flatten().and_then(|file| Some(std::path::absolute(file).ok()?.parent()?.into()));
    folder.ok_or_else(|| {
        let message = "the compiler does not say which file this is in; write `wgsl = \"path\"`, from the crate's root";
        Error::new_spanned(call, message)
    })
}
