//! What a browser needs to be uniform: the same for all the invocations of a workgroup.
//!
//! A browser refuses a shader unless it can prove that a whole workgroup reaches each barrier
//! together, and a whole subgroup each subgroup operation. In that proof, a load from a `read`
//! binding is as uniform as its address, and a load from a `read_write` one is never uniform. So a
//! binding cannot be widened there if a barrier depends on what is loaded from it.
//!
//! This follows <https://www.w3.org/TR/WGSL/#uniformity>. Each function becomes a graph. A *node*
//! stands for a value, or for the fact that control reaches some point, and has an edge to each
//! node that it depends on. A variable gets a new node with each store and wherever paths meet.
//! The leaves are the [`Input`]s. The inputs that a function's barriers and results reach are its
//! [`Summary`](summary::Summary), which stands in for it at each call.
//!
//! A missing edge is the safe mistake, for it leaves the refusal to the browser, and never refuses
//! what a browser would run.

mod graph;
mod summary;

use std::collections::BTreeMap;

use naga::{Barrier, Function, GlobalVariable, Handle, Span, Statement};

use self::graph::Input;
use self::summary::Analysis;
use super::EntryPoint;
use crate::walk::{functions, visit_statements};

/// The invocations that must reach a statement together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// Those of a barrier.
    Workgroup,
    /// Those of a subgroup operation.
    Subgroup,
}

/// Something that a statement depends on, and that may differ between invocations.
#[derive(Clone, Copy)]
pub(crate) enum Cause<'a> {
    /// What is read from a module-scope variable.
    Global(Handle<GlobalVariable>),
    /// An argument of an entry point.
    Argument(&'a naga::FunctionArgument),
    /// The result of a subgroup operation, which is at best the same within a subgroup.
    SubgroupResult,
}

/// Each thing that must be uniform in `scope`, and a statement that needs it to be.
///
/// A browser checks the whole module, so this does not depend on which entry point is run.
pub(crate) fn uniformity_needs<'a>(entry: &EntryPoint<'a>, scope: Scope) -> Vec<(Cause<'a>, Span)> {
    let mut needs = Vec::new();
    // A diagnostic filter can turn this check off, and naga does not record the filter.
    let is_off = scope == Scope::Subgroup && entry.source.text().contains("subgroup_uniformity");
    if is_off || !functions(entry.module).any(|(_, function)| has_collective(function, scope)) {
        return needs;
    }
    let mut analysis = Analysis { module: entry.module, scope, summaries: BTreeMap::new() };
    for (handle, function) in functions(entry.module) {
        let mut summary = analysis.summarise(function);
        // What is the same for every caller is not passed on to them.
        summary.required.retain(|&input, &mut span| {
            let cause = match input {
                Input::Global(global) => Cause::Global(global),
                Input::SubgroupResult => Cause::SubgroupResult,
                Input::Argument(position) if handle.is_none() => {
                    Cause::Argument(&function.arguments[position])
                }
                Input::Call | Input::Argument(_) | Input::Pointee(_) => return true,
            };
            needs.push((cause, span));
            false
        });
        if let Some(handle) = handle {
            analysis.summaries.insert(handle, summary);
        }
    }
    needs
}

/// Each module-scope variable whose contents must be uniform, and a statement that needs them to be.
pub(crate) fn bindings_that_must_be_uniform(
    entry: &EntryPoint<'_>,
) -> BTreeMap<Handle<GlobalVariable>, Span> {
    let mut found = BTreeMap::new();
    for scope in [Scope::Workgroup, Scope::Subgroup] {
        for (cause, span) in uniformity_needs(entry, scope) {
            if let Cause::Global(global) = cause {
                found.entry(global).or_insert(span);
            }
        }
    }
    found
}

/// Most shaders have nothing that must be uniform, and need no graph.
fn has_collective(function: &Function, scope: Scope) -> bool {
    let mut found = false;
    visit_statements(&function.body, &mut |statement, _| {
        found |= scope_of(statement) == Some(scope);
    });
    found
}

/// Who must reach a statement together, if anybody must.
fn scope_of(statement: &Statement) -> Option<Scope> {
    match statement {
        Statement::ControlBarrier(Barrier::SUB_GROUP)
        | Statement::SubgroupBallot { .. }
        | Statement::SubgroupGather { .. }
        | Statement::SubgroupCollectiveOperation { .. } => Some(Scope::Subgroup),
        Statement::ControlBarrier(_) | Statement::WorkGroupUniformLoad { .. } => {
            Some(Scope::Workgroup)
        }
        _ => None,
    }
}
