//! A kernel as it is declared, and once it has been checked against its shader.

use syn::{DeriveInput, Error, GenericParam, Result};
use wgpu_barrier_shader::prove::Proof;
use wgpu_barrier_shader::reflect::{Binding, BindingKind, Formula, Override};
use wgpu_barrier_shader::report::Diagnostic;

use super::analysis::Analysis;
use super::attributes::Attributes;
use super::matching::{self, Target};
use crate::syntax::{self, Field, FieldOptions};

/// The struct that the derive is on.
pub(super) struct Declaration<'a> {
    pub(super) input: &'a DeriveInput,
    pub(super) fields: Vec<Field<'a>>,
    pub(super) attributes: Attributes,
}

impl<'a> Declaration<'a> {
    pub(super) fn parse(input: &'a DeriveInput) -> Result<Self> {
        let is_lifetime = |parameter: &GenericParam| matches!(parameter, GenericParam::Lifetime(_));
        if let Some(other) = input.generics.params.iter().find(|parameter| !is_lifetime(parameter))
        {
            let message = "a kernel can have only lifetime parameters, since its fields are checked against one shader";
            return Err(Error::new_spanned(other, message));
        }
        let fields = syntax::fields(input, FieldOptions::Name)?;
        Ok(Self { input, fields, attributes: Attributes::parse(input)? })
    }

    /// An error in the shader, which has no place in the Rust source but the struct's name.
    pub(super) fn shader_error(&self, message: String) -> Error {
        Error::new(self.input.ident.span(), message)
    }
}

/// A declaration with nothing wrong that a macro can see. The types of its fields are left to the
/// compiler.
pub(super) struct Kernel<'a> {
    pub(super) declaration: &'a Declaration<'a>,
    pub(super) analysis: &'a Analysis,
    /// In the order in which the library takes them: by group, and then by number.
    pub(super) bindings: Vec<BindingField<'a>>,
    /// In the order of the fields.
    pub(super) overrides: Vec<OverrideField<'a>>,
    /// Its inputs are those overrides.
    pub(super) workgroup: Formula,
}

pub(super) struct BindingField<'a> {
    pub(super) field: &'a Field<'a>,
    pub(super) binding: &'a Binding,
    pub(super) kind: &'a BindingKind,
}

pub(super) struct OverrideField<'a> {
    pub(super) field: &'a Field<'a>,
    pub(super) constant: &'a Override,
}

impl<'a> Kernel<'a> {
    pub(super) fn validate(
        declaration: &'a Declaration<'a>,
        analysis: &'a Analysis,
    ) -> Result<Self> {
        let targets = matching::match_fields(declaration, &analysis.description)?;
        refuse_races(declaration, analysis)?;

        let mut bindings = Vec::new();
        let mut overrides = Vec::new();
        for (field, target) in declaration.fields.iter().zip(targets) {
            match target {
                Target::Binding(binding) => {
                    let kind = binding.kind.as_ref().map_err(|reason| {
                        Error::new(field.ident.span(), format!("`{}`: {reason}", field.rust_name()))
                    })?;
                    bindings.push(BindingField { field, binding, kind });
                }
                Target::Override(constant) => overrides.push(OverrideField { field, constant }),
            }
        }
        bindings.sort_by_key(|bound| bound.binding.slot);

        let inputs: Vec<_> = overrides.iter().map(|given| given.constant.name.as_str()).collect();
        let workgroup = (analysis.description.workgroup.formula(&inputs))
            .map_err(|message| declaration.shader_error(message))?;
        let kernel = Self { declaration, analysis, bindings, overrides, workgroup };
        if declaration.attributes.proved {
            kernel.demand_proof()?;
        }
        Ok(kernel)
    }

    /// `allow` can silence a warning, but it cannot stand in for a proof.
    fn demand_proof(&self) -> Result<()> {
        let Proof { races, bounds, .. } = &self.analysis.proof;
        let mut reasons = Vec::new();
        for reason in bounds.diagnostics().iter().chain(races.diagnostics()).chain(self.warnings())
        {
            if !reasons.contains(&reason) {
                reasons.push(reason);
            }
        }
        syntax::combine(reasons.into_iter().map(|reason| {
            let text = reason.to_plain_text(&self.analysis.source);
            let is_waivable = self.analysis.lints.contains(reason);
            let lines =
                text.lines().filter(|line| is_waivable || !line.contains("#[kernel(allow("));
            self.declaration.shader_error(lines.collect::<Vec<_>>().join("\n"))
        }))
    }

    /// The warnings that the kernel does not allow.
    pub(super) fn warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        let allowed = &self.declaration.attributes.allowed;
        let Analysis { findings, proof, lints, .. } = self.analysis;
        let race_is_known = !findings.races.is_empty() || allowed.iter().any(|rule| rule.is_race());
        proof
            .refutations(race_is_known)
            .chain(lints)
            .filter(|warning| !allowed.contains(&warning.rule))
    }

    /// The fields that are bound at a dispatch. The others only have their types checked.
    pub(super) fn used_bindings(&self) -> impl Iterator<Item = &BindingField<'a>> {
        self.bindings.iter().filter(|bound| bound.binding.is_used)
    }
}

fn refuse_races(declaration: &Declaration<'_>, analysis: &Analysis) -> Result<()> {
    let allowed = &declaration.attributes.allowed;
    let refused = analysis.findings.races.iter().filter(|race| !allowed.contains(&race.rule));
    syntax::combine(
        refused.map(|race| declaration.shader_error(race.to_plain_text(&analysis.source))),
    )
}
