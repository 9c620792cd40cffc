//! A kernel as it is declared, and once it has been checked against its shader.

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{DeriveInput, Error, Result};
use wgpu_barrier_shader::kernel::{self, Checked, Constant, Problem};
use wgpu_barrier_shader::model::{self, Alias, Declaration};
use wgpu_barrier_shader::reflect::intern;
use wgpu_barrier_shader::source::Source;

use super::attributes::Attributes;
use super::generics::{self, Argument};
use super::origin::{self, Inputs};
use crate::syntax::{self, Field, FieldOptions};

/// The struct that the derive is on.
pub(super) struct Item<'a> {
    pub(super) input: &'a DeriveInput,
    pub(super) fields: Vec<Field<'a>>,
    pub(super) attributes: Attributes,
}

/// A struct with nothing wrong that a macro can see. The types of its fields are left to the
/// compiler.
pub(super) struct Kernel<'a> {
    pub(super) item: &'a Item<'a>,
    pub(super) inputs: Inputs,
    /// A struct with no type parameters has one.
    pub(super) instances: Vec<Instance>,
}

/// A kernel with one choice of its types.
pub(super) struct Instance {
    pub(super) declaration: Declaration,
    pub(super) arguments: Vec<Argument>,
    /// There is none if the struct names no shader.
    pub(super) checked: Option<Checked>,
    /// One for each that the attribute names.
    pub(super) constants: Vec<Constant>,
    /// If the attribute asks for it.
    pub(super) workgroup_size: Option<[u32; 3]>,
}

impl<'a> Item<'a> {
    pub(super) fn parse(input: &'a DeriveInput) -> Result<Self> {
        let fields = syntax::fields(input, FieldOptions::Name)?;
        Ok(Self { input, fields, attributes: Attributes::parse(input)? })
    }

    fn instance(&self, arguments: Vec<Argument>, source: Option<&Source>) -> Result<Instance> {
        let mut instance = Instance {
            declaration: self.declaration(&arguments),
            arguments,
            checked: None,
            constants: Vec::new(),
            workgroup_size: None,
        };
        let Some(source) = source else { return Ok(instance) };

        let checked = kernel::check(&instance.declaration, source).map_err(|problems| {
            let errors = problems.into_iter().map(|problem| self.error(problem));
            syntax::combine(errors).expect_err("a refusal has a reason")
        })?;
        for (name, found) in self.attributes.constants.iter().zip(&checked.constants) {
            let found = found.clone().map_err(|problem| Error::new(name.span(), problem.text))?;
            instance.constants.push(found);
        }
        if let Some(asked) = &self.attributes.workgroup_size {
            let message =
                "the workgroup's size is no constant, since a field of the struct sets it";
            let size = checked
                .kernel
                .workgroup
                .fixed_size()
                .ok_or_else(|| Error::new(asked.span(), message))?;
            instance.workgroup_size = Some(size);
        }
        Ok(Instance { checked: Some(checked), ..instance })
    }

    fn declaration(&self, arguments: &[Argument]) -> Declaration {
        let mut name = self.input.ident.unraw().to_string();
        if !arguments.is_empty() {
            let scalars = Vec::from_iter(arguments.iter().map(|argument| argument.scalar.name()));
            name = format!("{name}<{}>", scalars.join(", "));
        }
        let fields = self.fields.iter().map(|field| model::Field {
            name: intern(&field.rust_name()),
            wgsl_name: intern(&field.wgsl_name),
            seems_an_output: syntax::mentions(field.ty.to_token_stream(), "Out"),
        });
        let aliases = arguments.iter().map(|argument| Alias {
            name: intern(&argument.parameter.to_string()),
            scalar: argument.scalar,
        });
        let constants = self.attributes.constants.iter();
        Declaration {
            name: intern(&name),
            fields: fields.collect(),
            aliases: aliases.collect(),
            constants: constants.map(|name| intern(&name.unraw().to_string())).collect(),
            ..self.attributes.declaration.clone()
        }
    }

    /// A fault of the shader's own has no place in the Rust source but the struct's name.
    fn error(&self, problem: Problem) -> Error {
        let ident = problem.field.map_or(&self.input.ident, |field| self.fields[field].ident);
        Error::new(ident.span(), problem.text)
    }
}

impl<'a> Kernel<'a> {
    pub(super) fn validate(item: &'a Item<'a>) -> Result<Self> {
        let Attributes { origins, wesl, types, .. } = &item.attributes;
        let choices = generics::choices(&item.input.generics, types)?;
        let (source, inputs) = origin::read(origins, wesl)?;
        let source = (!origins.is_empty()).then_some(&source);
        let instances = choices.into_iter().map(|arguments| item.instance(arguments, source));
        Ok(Self { item, inputs, instances: instances.collect::<Result<_>>()? })
    }
}
