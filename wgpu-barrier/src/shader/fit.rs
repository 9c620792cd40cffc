//! Does for a loaded shader and a struct what the derive and the compiler do together.

use wgpu_barrier_shader::kernel::{self, BindingField, Checked, OverrideField, Problem};
use wgpu_barrier_shader::report::Rule;
use wgpu_barrier_shader::source::{Alias, Source};

use super::binding::{Bindings, usage};
use super::interned;
use crate::error::{Error, Result, ShaderProblem};
use crate::kernel::{
    Argument, Binding, Declaration, Descriptor, Expectation, Identity, field_fault, override_fault,
};

/// A shader that has passed every check against one struct.
#[derive(Debug)]
pub(super) struct Fit {
    pub(super) descriptor: Descriptor,
    pub(super) warnings: Vec<ShaderProblem>,
    /// The position of the field of each of the descriptor's bindings.
    binding_fields: Vec<usize>,
    overrides: Vec<OverrideField>,
}

impl Fit {
    pub(super) fn new(declaration: &'static Declaration, source: &Source) -> Result<Self> {
        let reword = |problems: Vec<Problem>| reword(problems, declaration);
        let refuse = |problems| Error::BadShader {
            kernel: Some(declaration.name),
            problems: reword(problems),
        };
        let checked = kernel::check(&names_only(declaration, source), source).map_err(refuse)?;

        let maker = Bindings::new(&checked.types);
        let binding = |bound: &BindingField| {
            maker.get(declaration.fields[bound.field].name, &bound.binding, &bound.kind)
        };
        let mut problems = type_faults(declaration, &checked, binding);
        problems.extend(drifted_constants(declaration, &checked));
        if !problems.is_empty() {
            return Err(refuse(problems));
        }

        let used = || checked.bindings.iter().filter(|bound| bound.binding.is_used);
        let keys = checked.overrides.iter().map(|given| interned::name(&given.constant.key));
        Ok(Self {
            descriptor: Descriptor {
                identity: Identity::new(),
                name: declaration.name,
                source: checked.source.text().to_owned().into(),
                entry: checked.entry.into(),
                bindings: used().map(binding).collect(),
                overrides: keys.collect(),
                workgroup: checked.workgroup,
                features: checked.features.into(),
                one_workgroup: declaration.one_workgroup,
                flat_axes: checked.flat_axes,
                stack_bytes: checked.stack.bytes,
                stretches: checked.source.stretches().into(),
                allowed: declaration.allowed.into(),
                subgroup_sizes: declaration.subgroup_sizes.into(),
                proof: checked.proof,
                rewrites: checked.rewrites,
            },
            warnings: reword(checked.warnings),
            binding_fields: used().map(|bound| bound.field).collect(),
            overrides: checked.overrides,
        })
    }

    /// The argument of each binding, from the struct's fields.
    pub(super) fn arguments<'a>(&self, fields: &[Argument<'a>]) -> Vec<Argument<'a>> {
        self.binding_fields.iter().map(|&field| fields[field]).collect()
    }

    /// The value of each override, from the struct's fields.
    pub(super) fn overrides(&self, fields: &[Argument<'_>]) -> Vec<f64> {
        let value = |given: &OverrideField| match given.is_presence {
            true => fields[given.field].to_presence(),
            false => fields[given.field].to_override(),
        };
        self.overrides.iter().map(value).collect()
    }
}

fn names_only(declaration: &Declaration, source: &Source) -> kernel::Declaration<'static> {
    let fields = declaration.fields.iter();
    let aliases =
        declaration.aliases.iter().map(|alias| Alias { name: alias.name, scalar: alias.scalar });
    let is_allowed = |rule: &Rule| declaration.allowed.contains(&rule.name());
    kernel::Declaration {
        name: declaration.name,
        fields: fields
            .map(|field| kernel::Field { name: field.name, wgsl_name: field.wgsl_name })
            .collect(),
        // A text that was made for one type needs no alias.
        aliases: aliases.filter(|&alias| source.with_aliases(&[alias]).is_ok()).collect(),
        entry: declaration.entry,
        one_workgroup: declaration.one_workgroup,
        proved: declaration.proved,
        allowed: Rule::ALLOWABLE.into_iter().filter(is_allowed).collect(),
        constants: declaration.constants.iter().map(|constant| constant.name).collect(),
    }
}

fn type_faults(
    declaration: &Declaration,
    checked: &Checked,
    binding: impl Fn(&BindingField) -> Binding,
) -> Vec<Problem> {
    let mut faults = Vec::new();
    for bound in &checked.bindings {
        let evidence = bound.binding.usage.evidence();
        let expected = Expectation {
            binding: &binding(bound),
            origin: &bound.binding.origin,
            usage: usage(&bound.binding.usage, &evidence),
            may_be_absent: bound.may_be_absent,
        };
        let fault = field_fault(declaration.name, &declaration.fields[bound.field], &expected);
        faults.extend(fault.map(|text| Problem::mismatch(Some(bound.field), text.as_str().into())));
    }
    for given in checked.overrides.iter().filter(|given| !given.is_presence) {
        let scalar = given.constant.scalar.name();
        let fault = override_fault(declaration.name, &declaration.fields[given.field], &scalar);
        faults.extend(fault.map(|text| Problem::mismatch(Some(given.field), text.as_str().into())));
    }
    faults
}

/// The program was compiled with the constants of the struct's own shader, and may count on them.
fn drifted_constants(declaration: &Declaration, checked: &Checked) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut compare = |name: &str, ours: String, theirs: String| {
        if ours != theirs {
            let kernel = declaration.name;
            let text = format!(
                "`{kernel}::{name}` is {ours}, but it is {theirs} in this shader; compile the program again, or take it out of `constants`"
            );
            problems.push(Problem::mismatch(None, text));
        }
    };
    for (ours, theirs) in declaration.constants.iter().zip(&checked.constants) {
        if let Ok(theirs) = theirs {
            compare(ours.name, ours.value.into(), theirs.value.to_string());
        }
    }
    if let Some(ours) = declaration.workgroup_size {
        let theirs = checked.workgroup.fixed_size().map(|size| format!("{size:?}"));
        compare("WORKGROUP_SIZE", format!("{ours:?}"), theirs.unwrap_or("set by a field".into()));
    }
    problems
}

fn reword(problems: Vec<Problem>, declaration: &Declaration) -> Vec<ShaderProblem> {
    let reword = |Problem { rule, field, text }| ShaderProblem {
        rule: rule.name(),
        field: field.map(|field| declaration.fields[field].name),
        message: text,
    };
    problems.into_iter().map(reword).collect()
}
