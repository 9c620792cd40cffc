//! A kernel as it is declared, and once it has been checked against its shader.

use syn::ext::IdentExt;
use syn::{DeriveInput, Error, Result};
use wgpu_barrier_shader::kernel::{self, Checked, Constant, Problem};
use wgpu_barrier_shader::source::{Alias, Source};

use super::attributes::Attributes;
use super::generics::{self, Argument};
use super::origin::{self, Inputs};
use crate::syntax::{self, Field, FieldOptions};

/// The struct that the derive is on.
pub(super) struct Declaration<'a> {
    pub(super) input: &'a DeriveInput,
    pub(super) fields: Vec<Field<'a>>,
    pub(super) attributes: Attributes,
}

/// A declaration with nothing wrong that a macro can see. The types of its fields are left to the
/// compiler.
pub(super) struct Kernel<'a> {
    pub(super) declaration: &'a Declaration<'a>,
    pub(super) inputs: Inputs,
    /// A struct with no type parameters has one.
    pub(super) instances: Vec<Instance>,
}

/// A kernel with one choice of its types.
pub(super) struct Instance {
    /// Such as `Scale` or `Scale<f16>`.
    pub(super) name: String,
    pub(super) arguments: Vec<Argument>,
    /// There is none if the struct names no shader.
    pub(super) checked: Option<Checked>,
    /// One for each that the attribute names.
    pub(super) constants: Vec<Constant>,
    /// If the attribute asks for it.
    pub(super) workgroup_size: Option<[u32; 3]>,
}

impl<'a> Declaration<'a> {
    pub(super) fn parse(input: &'a DeriveInput) -> Result<Self> {
        let fields = syntax::fields(input, FieldOptions::Name)?;
        Ok(Self { input, fields, attributes: Attributes::parse(input)? })
    }

    fn instance(&self, arguments: Vec<Argument>, source: Option<&Source>) -> Result<Instance> {
        let mut name = self.input.ident.unraw().to_string();
        if !arguments.is_empty() {
            let scalars = Vec::from_iter(arguments.iter().map(|argument| argument.scalar));
            name = format!("{name}<{}>", scalars.join(", "));
        }
        let mut instance = Instance {
            name,
            arguments,
            checked: None,
            constants: Vec::new(),
            workgroup_size: None,
        };
        let Some(source) = source else { return Ok(instance) };

        let checked = self.check(&instance, source)?;
        for (name, found) in self.attributes.constants.iter().zip(&checked.constants) {
            let found = found.clone().map_err(|problem| Error::new(name.span(), problem.text))?;
            instance.constants.push(found);
        }
        if let Some(asked) = &self.attributes.workgroup_size {
            let message =
                "the workgroup's size is no constant, since a field of the struct sets it";
            let size =
                checked.workgroup.fixed_size().ok_or_else(|| Error::new(asked.span(), message))?;
            instance.workgroup_size = Some(size);
        }
        Ok(Instance { checked: Some(checked), ..instance })
    }

    fn check(&self, instance: &Instance, source: &Source) -> Result<Checked> {
        let Attributes { entry, one_workgroup, proved, allowed, constants, .. } = &self.attributes;
        let field_names = Vec::from_iter(self.fields.iter().map(Field::rust_name));
        let fields = (self.fields.iter().zip(&field_names))
            .map(|(field, name)| kernel::Field { name, wgsl_name: &field.wgsl_name });
        let alias_names = Vec::from_iter(
            instance.arguments.iter().map(|argument| argument.parameter.to_string()),
        );
        let aliases = (instance.arguments.iter().zip(&alias_names))
            .map(|(argument, name)| Alias { name, scalar: argument.scalar });
        let constants = Vec::from_iter(constants.iter().map(|name| name.unraw().to_string()));
        let declaration = kernel::Declaration {
            name: &instance.name,
            fields: fields.collect(),
            aliases: aliases.collect(),
            entry: entry.as_deref(),
            one_workgroup: *one_workgroup,
            proved: *proved,
            allowed: allowed.clone(),
            constants: constants.iter().map(String::as_str).collect(),
        };
        kernel::check(&declaration, source).map_err(|problems| {
            let errors = problems.into_iter().map(|problem| self.error(problem));
            syntax::combine(errors).expect_err("a refusal has a reason")
        })
    }

    /// A fault of the shader's own has no place in the Rust source but the struct's name.
    fn error(&self, problem: Problem) -> Error {
        let ident = problem.field.map_or(&self.input.ident, |field| self.fields[field].ident);
        Error::new(ident.span(), problem.text)
    }
}

impl<'a> Kernel<'a> {
    pub(super) fn validate(declaration: &'a Declaration<'a>) -> Result<Self> {
        let Attributes { origins, wesl, types, .. } = &declaration.attributes;
        let choices = generics::choices(&declaration.input.generics, types)?;
        let (source, inputs) = origin::read(origins, wesl)?;
        let source = (!origins.is_empty()).then_some(&source);
        let instances =
            choices.into_iter().map(|arguments| declaration.instance(arguments, source));
        Ok(Self { declaration, inputs, instances: instances.collect::<Result<_>>()? })
    }
}
