//! The checks, in their order, and what is left of a kernel that passes them.

use super::matching::{Target, match_fields};
use super::{Constant, Problem, Review, refuse};
use crate::analyse::Options;
use crate::model::{BindingField, BindingKind, Declaration, Field, Kernel, Rewrites};
use crate::reflect::{EntryPoint, Override, Shader, Stack, intern};
use crate::report::Diagnostic;
use crate::source::Source;

/// A kernel with nothing wrong but, perhaps, the types of its fields.
#[derive(Debug)]
pub struct Checked {
    /// What the library runs.
    pub kernel: Kernel,
    /// By group, and then by number. The kernel has those that are used.
    pub bindings: Vec<BindingField>,
    /// One for each of the kernel's overrides.
    pub overrides: Vec<OverrideField>,
    /// One for each that the declaration asks for.
    pub constants: Vec<Result<Constant, Problem>>,
    /// Those that the declaration does not allow.
    pub warnings: Vec<Problem>,
}

impl Checked {
    /// The position in the struct of the field of each of the kernel's bindings.
    pub fn bound_fields(&self) -> impl Iterator<Item = usize> {
        self.bindings.iter().filter(|bound| bound.is_used).map(|bound| bound.field)
    }
}

/// An override, and the field that gives it its value.
#[derive(Debug)]
pub struct OverrideField {
    /// The field's position in the struct.
    pub field: usize,
    /// The override.
    pub constant: Override,
    /// Whether the field stands for a binding, and the override only says that it is there.
    pub is_presence: bool,
}

/// Checks a struct against a shader.
pub fn check(declaration: &Declaration, source: &Source) -> Result<Checked, Vec<Problem>> {
    let retype = || {
        let retyped = source.specialised(&declaration.aliases, &declaration.settings);
        retyped.map_err(|text| vec![Problem::mismatch(None, text)])
    };
    let mut outcome = retype().and_then(|source| check_retyped(declaration, &source));
    if let Err(problems) = &mut outcome {
        let aliases = declaration.aliases.iter().map(|alias| (alias.name, alias.scalar.name()));
        let settings = declaration.settings.iter().map(|setting| (setting.name, setting.literal));
        for (name, value) in aliases.chain(settings) {
            let note = format!("\nnote: `{name}` is `{value}` here");
            problems.iter_mut().for_each(|problem| problem.text.push_str(&note));
        }
    }
    outcome
}

fn check_retyped(declaration: &Declaration, source: &Source) -> Result<Checked, Vec<Problem>> {
    let explain = |error: Diagnostic| vec![Problem::in_shader(&error, source)];
    let stack = Stack::for_source(source).map_err(explain)?;
    let outcome = Shader::analyse_on(stack, source, |shader| {
        let entry = shader.entry_point(declaration.entry).map_err(explain)?;
        check_entry(declaration, &entry, stack)
    });
    outcome.map_err(explain)?
}

fn check_entry(
    declaration: &Declaration,
    entry: &EntryPoint<'_>,
    stack: Stack,
) -> Result<Checked, Vec<Problem>> {
    let source = entry.source;
    let description = entry.describe();
    let targets = match_fields(declaration, &description)?;
    let overrides = override_fields(&targets);
    let override_names = Vec::from_iter(overrides.iter().map(|given| given.constant.name.as_str()));

    let output = |(field, target): (&Field, &Target<'_>)| match target {
        Target::Binding { binding, .. } if field.seems_an_output => Some(intern(&binding.name)),
        Target::Binding { .. } | Target::Override(_) => None,
    };
    let options = Options {
        set_overrides: &override_names,
        outputs: &Vec::from_iter(declaration.fields.iter().zip(&targets).filter_map(output)),
        one_workgroup: declaration.one_workgroup,
        ..Options::default()
    };
    let review = Review::new(entry, options, &declaration.allowed);
    refuse(if declaration.proved { review.missing_proofs(source) } else { review.errors(source) })?;

    let bindings = binding_fields(declaration, &targets)?;
    let workgroup = entry.workgroup(&override_names);
    let workgroup = workgroup.map_err(|text| vec![Problem::mismatch(None, text)])?;
    let used = bindings.iter().filter(|bound| bound.is_used);
    let kernel = Kernel {
        name: declaration.name,
        source: source.text().to_owned().into(),
        entry: description.entry.into(),
        bindings: used.map(|bound| bound.binding.clone()).collect(),
        overrides: overrides.iter().map(|given| intern(&given.constant.key)).collect(),
        workgroup,
        features: description.features.into(),
        one_workgroup: declaration.one_workgroup,
        flat_axes: review.flat_axes(),
        stack_bytes: stack.bytes,
        stretches: source.stretches().into(),
        allowed: declaration.allowed.clone(),
        subgroup_sizes: declaration.subgroup_sizes.clone(),
        proof: review.proved(&override_names, declaration.proved),
        rewrites: Rewrites::new(entry),
    };
    Ok(Checked {
        kernel,
        bindings,
        overrides,
        constants: declaration.constants.iter().map(|name| Constant::find(name, source)).collect(),
        warnings: review.warnings(source),
    })
}

fn override_fields(targets: &[Target<'_>]) -> Vec<OverrideField> {
    let given = |(field, target): (usize, &Target<'_>)| {
        let constant = match *target {
            Target::Binding { presence, .. } => presence?,
            Target::Override(constant) => constant,
        };
        let is_presence = matches!(target, Target::Binding { .. });
        Some(OverrideField { field, constant: constant.clone(), is_presence })
    };
    targets.iter().enumerate().filter_map(given).collect()
}

fn binding_fields(
    declaration: &Declaration,
    targets: &[Target<'_>],
) -> Result<Vec<BindingField>, Vec<Problem>> {
    let mut bindings = Vec::new();
    for (field, target) in targets.iter().enumerate() {
        let Target::Binding { binding: resource, presence } = *target else { continue };
        let name = declaration.fields[field].name;
        let unbindable =
            |reason| vec![Problem::mismatch(Some(field), format!("`{name}`: {reason}"))];
        bindings.push(BindingField {
            field,
            binding: resource.bind(name).map_err(unbindable)?,
            origin: resource.origin.clone().into(),
            is_used: resource.is_used,
            usage: resource.usage.clone(),
            may_be_absent: presence.is_some() || !resource.is_used,
        });
    }
    // An immediate has no slot, and goes first.
    bindings.sort_by_key(|BindingField { binding, .. }| {
        let has_slot = !matches!(binding.kind, BindingKind::Immediate(_));
        (has_slot, binding.group, binding.number)
    });
    Ok(bindings)
}
