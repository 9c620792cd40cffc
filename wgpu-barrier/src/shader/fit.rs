//! Does for a loaded shader and a struct what the derive and the compiler do together.

use wgpu_barrier_shader::kernel::{Checked, OverrideField, Problem, check};
use wgpu_barrier_shader::model::Declaration;
use wgpu_barrier_shader::source::Source;

use crate::error::{Error, Result, ShaderProblem};
use crate::kernel::{Argument, Descriptor, Identity, Signature, field_fault, override_fault};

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
    pub(super) fn new(signature: &Signature, source: &Source) -> Result<Self> {
        let mut declaration = signature.declaration.clone();
        // A text that was made for one type needs no alias.
        declaration.aliases.to_mut().retain(|&alias| source.specialised(&[alias], &[]).is_ok());
        let refuse = |problems| Error::BadShader {
            kernel: Some(declaration.name),
            problems: reword(problems, &declaration),
        };
        let checked = check(&declaration, source).map_err(refuse)?;

        let mut problems = type_faults(signature, &checked);
        problems.extend(drifted_constants(signature, &checked));
        if !problems.is_empty() {
            return Err(refuse(problems));
        }
        Ok(Self {
            binding_fields: checked.bound_fields().collect(),
            descriptor: Descriptor { identity: Identity::new(), kernel: checked.kernel },
            warnings: reword(checked.warnings, &declaration),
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

fn type_faults(signature: &Signature, checked: &Checked) -> Vec<Problem> {
    let Signature { declaration, types, .. } = signature;
    let mut faults = Vec::new();
    for bound in &checked.bindings {
        let fault = field_fault(declaration.name, &types[bound.field], bound);
        faults.extend(fault.map(|text| Problem::mismatch(Some(bound.field), text.as_str().into())));
    }
    for given in checked.overrides.iter().filter(|given| !given.is_presence) {
        let name = declaration.fields[given.field].name;
        let ty = types[given.field].ty;
        let fault = override_fault(declaration.name, name, ty, &given.constant.scalar);
        faults.extend(fault.map(|text| Problem::mismatch(Some(given.field), text.as_str().into())));
    }
    faults
}

/// The program was compiled with the constants of the struct's own shader, and may count on them.
fn drifted_constants(signature: &Signature, checked: &Checked) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut compare = |name: &str, ours: String, theirs: String| {
        if ours != theirs {
            let kernel = signature.declaration.name;
            let text = format!(
                "`{kernel}::{name}` is {ours}, but it is {theirs} in this shader; compile the program again, or take it out of `constants`"
            );
            problems.push(Problem::mismatch(None, text));
        }
    };
    for (&ours, theirs) in signature.constants.iter().zip(&checked.constants) {
        if let Ok(theirs) = theirs {
            compare(&theirs.name, ours.into(), theirs.value.to_string());
        }
    }
    if let Some(ours) = signature.workgroup_size {
        let theirs = checked.kernel.workgroup.fixed_size().map(|size| format!("{size:?}"));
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
