//! Asks the shader crate for all that the derive needs to know.

use syn::Result;
use wgpu_barrier_shader::find::{Findings, find};
use wgpu_barrier_shader::lint::lint;
use wgpu_barrier_shader::prove::{Options, Proof, prove};
use wgpu_barrier_shader::reflect::{Description, Shader, Stack};
use wgpu_barrier_shader::report::Diagnostic;
use wgpu_barrier_shader::source::Source;
use wgpu_barrier_shader::transform::browser::Rewrites;

use super::model::Declaration;
use crate::syntax::snake_case;

pub(super) struct Analysis {
    pub(super) source: Source,
    pub(super) stack: Stack,
    pub(super) description: Description,
    pub(super) findings: Findings,
    pub(super) proof: Proof,
    pub(super) lints: Vec<Diagnostic>,
    pub(super) browser: Rewrites,
}

impl Analysis {
    pub(super) fn run(declaration: &Declaration<'_>) -> Result<Self> {
        let source = declaration.attributes.read_source()?;
        let explain = |error: Diagnostic| declaration.shader_error(error.to_plain_text(&source));
        // The analysis runs on another thread, where no token of the compiler's may go.
        let entry_name = declaration.attributes.entry.as_deref();
        let one_workgroup = declaration.attributes.one_workgroup;
        let field_names: Vec<_> = declaration.fields.iter().map(|field| &field.wgsl_name).collect();

        let stack = Stack::for_source(&source).map_err(explain)?;
        let outcome = Shader::analyse_on(stack, &source, |shader| {
            let entry = shader.entry_point(entry_name)?;
            let description = entry.describe();
            let findings = find(&entry, one_workgroup);
            let has_field = |name: &&str| {
                field_names.iter().any(|field| *field == name || **field == snake_case(name))
            };
            let overrides = description.overrides.iter().map(|constant| constant.name.as_str());
            let set_overrides = &Vec::from_iter(overrides.filter(has_field));
            let flat_axes = findings.flat_axes.map(|is_flat| is_flat || one_workgroup);
            let proof = prove(&entry, Options { set_overrides, flat_axes });
            Ok((description, findings, proof, lint(&entry), Rewrites::new(&entry)))
        });
        let (description, findings, proof, lints, browser) = outcome.flatten().map_err(explain)?;
        Ok(Self { source, stack, description, findings, proof, lints, browser })
    }
}
