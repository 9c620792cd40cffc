//! Has the shader crate put checks into a kernel, and wgpu compile that.

use std::panic::{AssertUnwindSafe, catch_unwind};

use wgpu::{BindingType, BufferBindingType};
use wgpu_barrier_shader::edit::Changes;
use wgpu_barrier_shader::model::sanitizer::{self, Plan};
use wgpu_barrier_shader::model::{Prints, Rule, Subject};
use wgpu_barrier_shader::naga::{Module, ResourceBinding};
use wgpu_barrier_shader::sanitize::{Options, Sanitized, sanitize};

use super::{Checked, HiddenBinding, SanitizerInfo};
use crate::bind::Pipeline;
use crate::bind::compile::{Layouts, layout_entries};
use crate::bind::unchecked::{ElidedChecks, Shader};
use crate::bind::unmet::Unmet;
use crate::error::{Error, Result};
use crate::kernel::{Code, compiler};
use crate::sanitizer::Check;

/// The kernel with checks of these subjects. One that has no room for them runs unwatched, if it can.
pub(in crate::bind) fn compile(
    pipeline: &Pipeline,
    unmet: Unmet,
    elided: ElidedChecks,
    subjects: &[Subject],
) -> Result<Checked> {
    let rewrite = || rewrite(pipeline, unmet, elided, subjects);
    // Natively every kernel compiles on a deep stack. In a browser only this rewrite runs naga.
    #[cfg(target_family = "wasm")]
    let rewrite = || wgpu_barrier_shader::stack::run_here(pipeline.kernel.stack_bytes, rewrite);
    let kernel = pipeline.kernel.name;
    rewrite().or_else(|failure| match failure {
        Failure::Device(error) => Err(error),
        Failure::NoRoom(reason) | Failure::Refused(reason) if unmet.is_folded => {
            let reason = format!("its count cannot be spread over two axes, because {reason}");
            Err(Error::BadGrid { kernel, reason })
        }
        Failure::Refused(reason) if subjects.iter().any(Subject::is_hazard) => {
            let message = format!("{reason}\nProve it, or `allow` what is not proved.");
            Err(Error::Validation { what: format!("kernel `{kernel}`, with its checks"), message })
        }
        Failure::NoRoom(reason) | Failure::Refused(reason) => {
            Ok(Checked::unwatched(format!("anything, because {reason}")))
        }
    })
}

enum Failure {
    /// The device's limits leave none for the checks.
    NoRoom(String),
    /// Our rewrite has failed, or the back end's compiler does not take what came of it.
    Refused(String),
    /// One that may pass, such as want of memory.
    Device(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Validation { message, .. } => not_rewritten(message),
            other => Self::Device(other),
        }
    }
}

fn not_rewritten(message: String) -> Failure {
    Failure::Refused(format!("it could not be rewritten: {message}"))
}

fn rewrite(
    pipeline: &Pipeline,
    unmet: Unmet,
    elided: ElidedChecks,
    subjects: &[Subject],
) -> Result<Checked, Failure> {
    let Pipeline { kernel, device, specialisation, .. } = pipeline;
    let limits = device.raw.limits();
    let mut groups = layout_entries(kernel, &specialisation.types);
    let binding = free_binding(&groups, &limits);
    let overrides = specialisation.overrides();
    let used_bytes = kernel.workgroup.evaluate(&overrides).memory as u32;
    let may_stray =
        subjects.iter().any(|subject| matches!(subject, Subject::Index(_) | Subject::Everything));
    let cannot_overflow = !may_stray && !kernel.proof.indices_may_wrap;
    let prints = if device.is_sanitized { Prints::Kept } else { device.prints() };
    let allowed = &kernel.allowed[..];
    #[cfg(feature = "simulation")]
    let allowed = if device.simulation.ignores_allow { &[] } else { allowed };
    let options = Options {
        changes: Changes {
            entry: &kernel.entry,
            constants: &kernel.constants(&overrides),
            guarded_loops: elided.loops_to_guard(kernel),
            compiler: compiler(device.backend),
            edits: kernel.edits(&specialisation.variant, prints),
        },
        subjects,
        allowed: &[allowed, cannot_overflow.then_some(Rule::IndexOverflow).as_slice()].concat(),
        is_thorough: device.is_sanitized,
        padded: &kernel.binding_names(&specialisation.variant.padded),
        binding,
        spare_workgroup_bytes: limits.max_compute_workgroup_storage_size.saturating_sub(used_bytes),
        has_one_subgroup_size: device.subgroup_sizes.start() == device.subgroup_sizes.end(),
        is_folded: unmet.is_folded,
    };
    // naga is not proof against every input.
    let sanitized = catch_unwind(AssertUnwindSafe(|| sanitize(&kernel.source, &options)))
        .unwrap_or_else(|_| Err("it panicked".into()));
    let Sanitized { module, plan } = sanitized.map_err(not_rewritten)?;

    let is_bound = plan.reports() || unmet.is_folded;
    let group = binding.group as usize;
    if is_bound {
        check_room(&groups, &limits)?;
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(HiddenBinding::entry(binding.binding));
    }
    let layouts = Layouts::new(device, kernel, &groups)?;
    let compile = |module| {
        let code = Code::specialised(source(pipeline, module).map_err(not_rewritten)?);
        Ok::<_, Failure>(layouts.compile(device, kernel, Shader::new(code, elided))?)
    };
    let raw = module.map(compile).transpose()?;
    let binding = is_bound.then(|| HiddenBinding {
        group: binding.group,
        number: binding.binding,
        shared_layout: layouts.groups[group].clone().filter(|_| groups[group].len() > 1),
    });
    let checks = explain(pipeline, unmet, &plan);
    let info = (is_bound || !plan.gaps.is_empty()).then_some(SanitizerInfo {
        binding,
        plan,
        is_folded: unmet.is_folded,
        checks,
    });
    Ok(Checked { raw, info })
}

#[cfg(not(target_family = "wasm"))]
fn source(_: &Pipeline, module: Module) -> Result<wgpu::ShaderSource<'static>, String> {
    crate::kernel::from_module(module)
}

#[cfg(target_family = "wasm")]
fn source(pipeline: &Pipeline, module: Module) -> Result<wgpu::ShaderSource<'static>, String> {
    let has_subgroups = pipeline.kernel.features.contains(&"SUBGROUP");
    let text = wgpu_barrier_shader::edit::to_wgsl(module, has_subgroups)?;
    Ok(wgpu::ShaderSource::Wgsl(text.into()))
}

/// The first bind group that the kernel does not use, or else the end of its first.
fn free_binding(
    groups: &[Vec<wgpu::BindGroupLayoutEntry>],
    limits: &wgpu::Limits,
) -> ResourceBinding {
    let is_free = |&group: &u32| groups.get(group as usize).is_none_or(Vec::is_empty);
    match (0..limits.max_bind_groups).find(is_free) {
        Some(group) => ResourceBinding { group, binding: 0 },
        None => {
            let last = groups[0].iter().map(|entry| entry.binding).max();
            ResourceBinding { group: 0, binding: last.map_or(0, |last| last + 1) }
        }
    }
}

fn check_room(
    groups: &[Vec<wgpu::BindGroupLayoutEntry>],
    limits: &wgpu::Limits,
) -> Result<(), Failure> {
    let is_storage = |entry: &&wgpu::BindGroupLayoutEntry| {
        matches!(entry.ty, BindingType::Buffer { ty: BufferBindingType::Storage { .. }, .. })
    };
    let most = limits.max_storage_buffers_per_shader_stage;
    if groups.iter().flatten().filter(is_storage).count() >= most as usize {
        return Err(Failure::NoRoom(format!("it uses all {most} of the device's storage buffers")));
    }
    Ok(())
}

fn explain(pipeline: &Pipeline, unmet: Unmet, plan: &Plan) -> Vec<Check> {
    let kernel = &pipeline.kernel;
    let reason = |subject: &Subject| {
        let doubt = kernel.proof.doubts.iter().find(|doubt| doubt.subject == *subject);
        let mut needs = doubt.and_then(|doubt| doubt.unless.as_deref()).into_iter().flatten();
        match (subject, needs.find(|&&condition| unmet.fails(condition))) {
            (Subject::Assertions, _) => "the shader asks for it".into(),
            (Subject::Driver, _) => {
                "llvmpipe cuts long loops short, and loses deep branches".into()
            }
            (_, Some(&failed)) => {
                format!("the call fails `{}`", kernel.proof.conditions.list[failed])
            }
            _ if unmet.is_too_large => "the call is larger than any proof covers".into(),
            (Subject::Output(_), _) if unmet.may_skip_outputs => "the grid is indirect".into(),
            _ => "it is not proved".into(),
        }
    };
    let check = |check: &sanitizer::Check| Check {
        what: check.to_string(),
        line: kernel.line(check.offset),
        reason: reason(&check.subject),
        is_once_for_each_shape: check.is_once,
    };
    plan.checks.iter().map(check).collect()
}
