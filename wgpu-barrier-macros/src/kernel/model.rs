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
use super::variants::{Selector, Variant};
use crate::syntax::{self, Field, FieldOptions};

/// The struct that the derive is on.
pub(super) struct Item<'a> {
    pub(super) input: &'a DeriveInput,
    /// Those that stand for something in the shader.
    pub(super) fields: Vec<Field<'a>>,
    pub(super) selector: Option<Selector<'a>>,
    pub(super) attributes: Attributes,
}

/// A struct with nothing wrong that a macro can see. The types of its fields are left to the
/// compiler.
pub(super) struct Kernel<'a> {
    pub(super) item: &'a Item<'a>,
    pub(super) inputs: Inputs,
    /// For each choice of types, one for each variant. A plain struct has one.
    pub(super) instances: Vec<Instance>,
}

/// A kernel with one choice of its types and its variant.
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
        let mut fields = syntax::fields(input, FieldOptions::Name)?;
        let selector = Selector::take(&mut fields)?;
        let has_own_shaders = selector.as_ref().is_some_and(|selector| {
            selector.variants.iter().all(|variant| !variant.attributes.origins.is_empty())
        });
        Ok(Self { input, fields, selector, attributes: Attributes::parse(input, has_own_shaders)? })
    }

    /// A struct with no field of variants has one that is `None`.
    pub(super) fn variants(&self) -> Vec<Option<&Variant>> {
        match &self.selector {
            Some(selector) => selector.variants.iter().map(Some).collect(),
            None => vec![None],
        }
    }

    /// There is none if the struct names no shader.
    fn source(&self, variant: Option<&Variant>, inputs: &mut Inputs) -> Result<Option<Source>> {
        let own = variant.iter().flat_map(|variant| &variant.attributes.origins);
        let origins = Vec::from_iter(self.attributes.origins.iter().chain(own));
        let source = origin::read(&origins, &self.attributes.wesl, inputs)?;
        Ok((!origins.is_empty()).then_some(source))
    }

    fn instance(
        &self,
        arguments: Vec<Argument>,
        variant: Option<&Variant>,
        source: Option<&Source>,
    ) -> Result<Instance> {
        let mut instance = Instance {
            declaration: self.declaration(&arguments, variant),
            arguments,
            checked: None,
            constants: Vec::new(),
            workgroup_size: None,
        };
        let Some(source) = source else { return Ok(instance) };

        let checked = kernel::check(&instance.declaration, source).map_err(|problems| {
            let errors = problems.into_iter().map(|problem| self.error(problem, variant));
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

    fn declaration(&self, arguments: &[Argument], variant: Option<&Variant>) -> Declaration {
        let mut name = self.input.ident.unraw().to_string();
        let mut shared = self.attributes.declaration.clone();
        if let Some(Variant { name: own, attributes }) = variant {
            name = format!("{name}::{}", own.unraw());
            shared.settings = attributes.declaration.settings.clone();
            if !attributes.declaration.subgroup_sizes.is_empty() {
                shared.subgroup_sizes = attributes.declaration.subgroup_sizes.clone();
            }
        }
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
            ..shared
        }
    }

    /// A fault of the shader's own has no place in the Rust source but the variant's or the struct's name.
    fn error(&self, problem: Problem, variant: Option<&Variant>) -> Error {
        let whole = variant.map_or(&self.input.ident, |variant| &variant.name);
        let ident = problem.field.map_or(whole, |field| self.fields[field].ident);
        Error::new(ident.span(), problem.text)
    }
}

impl<'a> Kernel<'a> {
    pub(super) fn validate(item: &'a Item<'a>) -> Result<Self> {
        let choices = generics::choices(&item.input.generics, &item.attributes.types)?;
        let variants = item.variants();
        let mut inputs = Inputs::default();
        let sources = variants.iter().map(|&variant| item.source(variant, &mut inputs));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let mut instances = Vec::new();
        for arguments in choices {
            for (&variant, source) in variants.iter().zip(&sources) {
                instances.push(item.instance(arguments.clone(), variant, source.as_ref())?);
            }
        }
        Ok(Self { item, inputs, instances })
    }

    /// For each choice of types, its instances.
    pub(super) fn by_types(&self) -> impl Iterator<Item = &[Instance]> {
        self.instances.chunks(self.item.variants().len())
    }
}
