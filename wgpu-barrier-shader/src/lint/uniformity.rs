//! Barriers and subgroup operations that depend on something that a browser takes to differ
//! between invocations. See <https://www.w3.org/TR/WGSL/#uniformity>.

use naga::{
    AddressSpace, Binding, BuiltIn, FunctionArgument, GlobalVariable, ImageClass, Module,
    StorageAccess, TypeInner,
};

use crate::reflect::{Cause, EntryPoint, Scope, uniformity_needs};
use crate::report::{Diagnostic, Rule};

pub(super) fn check(entry: &EntryPoint<'_>) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let mut reported = Vec::new();
    for scope in [Scope::Workgroup, Scope::Subgroup] {
        for (cause, span) in uniformity_needs(entry, scope) {
            if let Some(cause) = describe_if_varying(entry.module, cause, scope)
                && !reported.contains(&span)
            {
                reported.push(span);
                warnings.push(warning(&cause, scope).with_label(span, ""));
            }
        }
    }
    warnings
}

fn warning(cause: &str, scope: Scope) -> Diagnostic {
    let (statement, help) = match scope {
        Scope::Workgroup => (
            "barrier",
            "let every invocation reach it, or pass the value through `workgroupUniformLoad`",
        ),
        Scope::Subgroup => (
            "subgroup operation",
            "let every invocation reach it, or begin the shader with \
             `diagnostic(off, subgroup_uniformity);`",
        ),
    };
    let message = format!(
        "a browser refuses this {statement}, because it depends on {cause}, which may differ \
         between invocations"
    );
    Diagnostic::warning(Rule::NonUniform, message).with_help(help)
}

fn describe_if_varying(module: &Module, cause: Cause<'_>, scope: Scope) -> Option<String> {
    match cause {
        Cause::Global(global) => {
            let global = &module.global_variables[global];
            let name = global.name.as_deref().unwrap_or_default();
            varying_memory(module, global).map(|memory| format!("the {memory} `{name}`"))
        }
        Cause::Argument(argument) => {
            let name = argument.name.as_deref().unwrap_or_default();
            (!is_uniform(module, argument, scope)).then(|| format!("`{name}`"))
        }
        Cause::SubgroupResult => {
            (scope == Scope::Workgroup).then(|| "the result of a subgroup operation".into())
        }
    }
}

/// What to call a variable, if it can be written. Nothing that is read from one is uniform.
fn varying_memory(module: &Module, global: &GlobalVariable) -> Option<&'static str> {
    let is_writable = |access: StorageAccess| access.contains(StorageAccess::STORE);
    match global.space {
        AddressSpace::Private => Some("private variable"),
        AddressSpace::WorkGroup => Some("workgroup variable"),
        AddressSpace::Storage { access } => is_writable(access).then_some("`read_write` buffer"),
        AddressSpace::Handle => match module.types[global.ty].inner {
            TypeInner::Image { class: ImageClass::Storage { access, .. }, .. } => {
                is_writable(access).then_some("`read_write` texture")
            }
            _ => None,
        },
        AddressSpace::Function
        | AddressSpace::Uniform
        | AddressSpace::Immediate
        | AddressSpace::TaskPayload
        | AddressSpace::RayPayload
        | AddressSpace::IncomingRayPayload => None,
    }
}

/// A struct of built-ins is uniform only if all of its members are.
fn is_uniform(module: &Module, argument: &FunctionArgument, scope: Scope) -> bool {
    let is_uniform = |binding: &Option<Binding>| match binding {
        Some(Binding::BuiltIn(
            BuiltIn::WorkGroupId
            | BuiltIn::NumWorkGroups
            | BuiltIn::NumSubgroups
            | BuiltIn::SubgroupSize,
        )) => true,
        Some(Binding::BuiltIn(BuiltIn::SubgroupId)) => scope == Scope::Subgroup,
        _ => false,
    };
    match &module.types[argument.ty].inner {
        TypeInner::Struct { members, .. } => {
            members.iter().all(|member| is_uniform(&member.binding))
        }
        _ => is_uniform(&argument.binding),
    }
}
