//! Pairs a struct's fields with a shader's bindings and overrides, by name.

use std::collections::HashMap;

use syn::{Error, Result};
use wgpu_barrier_shader::reflect::{Binding, Description, Override};

use super::model::Declaration;
use crate::syntax::{self, Field, snake_case};

/// Something in the shader that a field can stand for.
#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Binding(&'a Binding),
    Override(&'a Override),
}

impl<'a> Target<'a> {
    fn name(self) -> &'a str {
        match self {
            Self::Binding(binding) => &binding.name,
            Self::Override(constant) => &constant.name,
        }
    }

    fn quote(self) -> &'a str {
        match self {
            Self::Binding(binding) => &binding.quote,
            Self::Override(constant) => &constant.quote,
        }
    }

    fn needs_field(self) -> bool {
        match self {
            Self::Binding(binding) => binding.is_used,
            Self::Override(constant) => constant.is_required,
        }
    }
}

/// What each field stands for, in the order of the fields.
pub(super) fn match_fields<'a>(
    declaration: &Declaration<'_>,
    description: &'a Description,
) -> Result<Vec<Target<'a>>> {
    let bindings = description.bindings.iter().map(Target::Binding);
    let targets: Vec<_> =
        bindings.chain(description.overrides.iter().map(Target::Override)).collect();
    let by_name = index_by_name(&targets);

    let mut matched = Vec::new();
    let mut strays = Vec::new();
    let mut errors = Vec::new();
    let mut field_of = HashMap::<&str, &Field<'_>>::new();
    for field in &declaration.fields {
        let Some(&target) = by_name.get(&field.wgsl_name) else {
            strays.push(field);
            continue;
        };
        let name = target.name();
        if let Some(first) = field_of.get(name) {
            let message =
                format!("`{}` and `{}` both stand for `{name}`", first.ident, field.ident);
            errors.push(Error::new(field.ident.span(), message));
        } else {
            field_of.insert(name, field);
            matched.push(target);
        }
    }

    let is_missing =
        |target: &Target<'_>| target.needs_field() && !field_of.contains_key(target.name());
    let missing: Vec<_> = targets.iter().copied().filter(is_missing).collect();
    let mismatch = Mismatch { declaration, entry: &description.entry, targets: &targets, missing };
    // A misspelt field is both stray and missing, and is reported once.
    if strays.is_empty() {
        errors.extend(mismatch.missing_fields());
    }
    errors.extend(strays.into_iter().map(|field| mismatch.stray_field(field)));
    syntax::combine(errors)?;
    Ok(matched)
}

/// Each target under its own name, and in snake case unless another already has that name.
fn index_by_name<'a>(targets: &[Target<'a>]) -> HashMap<String, Target<'a>> {
    let mut by_name: HashMap<_, _> =
        targets.iter().map(|&target| (target.name().to_owned(), target)).collect();
    for &target in targets {
        by_name.entry(snake_case(target.name())).or_insert(target);
    }
    by_name
}

/// Words the errors of a struct whose fields are not the shader's.
struct Mismatch<'a> {
    declaration: &'a Declaration<'a>,
    entry: &'a str,
    targets: &'a [Target<'a>],
    missing: Vec<Target<'a>>,
}

impl Mismatch<'_> {
    fn stray_field(&self, field: &Field<'_>) -> Error {
        let hint = if !self.missing.is_empty() {
            format!(
                "and `{}` uses these, which have no field:{}",
                self.entry,
                self.missing_quotes()
            )
        } else if self.targets.is_empty() {
            "which has none".into()
        } else {
            format!("which has `{}`", names(self.targets))
        };
        let path = format!("{}::{}", self.declaration.input.ident, field.ident);
        let message = format!("`{path}` matches no binding or override of the shader, {hint}");
        Error::new(field.ident.span(), message)
    }

    fn missing_fields(&self) -> Option<Error> {
        if self.missing.is_empty() {
            return None;
        }
        Some(self.declaration.shader_error(format!(
            "`{}` has no field for `{}`, which `{}` uses:{}",
            self.declaration.input.ident,
            names(&self.missing),
            self.entry,
            self.missing_quotes(),
        )))
    }

    fn missing_quotes(&self) -> String {
        self.missing.iter().flat_map(|target| ["\n  ", target.quote()]).collect()
    }
}

fn names(targets: &[Target<'_>]) -> String {
    targets.iter().map(|target| target.name()).collect::<Vec<_>>().join("`, `")
}
