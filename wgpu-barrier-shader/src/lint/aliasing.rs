//! Calls that give a function two ways to one variable, when it writes through either. See
//! <https://www.w3.org/TR/WGSL/#alias-analysis>.
//!
//! The *root* of a pointer is the variable or argument that it points into. Each function is
//! summarised by the roots that it reads and writes, its callees included. At a call, each root of
//! the callee stands for one of the caller, and two that stand for the same one are aliases.

use std::collections::BTreeMap;

use naga::{Expression, Function, GlobalVariable, Handle, LocalVariable, Module, Span, Statement};

use crate::report::{Diagnostic, Rule};
use crate::walk::{functions, pointer_root, visit_statements};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Root {
    Argument(usize),
    Global(Handle<GlobalVariable>),
    Local(Handle<LocalVariable>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Read,
    Written,
}

/// The most that is done to each root.
type Uses = BTreeMap<Root, Use>;

pub(super) fn check(module: &Module) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let mut summaries = BTreeMap::<Handle<Function>, Uses>::new();
    for (handle, function) in functions(module) {
        let mut uses = Uses::new();
        for (_, expression) in function.expressions.iter() {
            if let Expression::Load { pointer } = *expression {
                uses.extend(root(function, pointer).map(|root| (root, Use::Read)));
            }
        }
        visit_statements(&function.body, &mut |statement, span| match *statement {
            Statement::Store { pointer, .. } => {
                uses.extend(root(function, pointer).map(|root| (root, Use::Written)));
            }
            Statement::Call { function: callee, ref arguments, .. } => {
                let (passed, alias) = pass(function, arguments, &summaries[&callee]);
                warnings.extend(alias.map(|root| warning(module, function, callee, root, span)));
                for (root, usage) in passed {
                    add(&mut uses, root, usage);
                }
            }
            // Nothing else can touch memory that a pointer argument can point into.
            _ => {}
        });
        if let Some(handle) = handle {
            uses.retain(|root, _| !matches!(root, Root::Local(_)));
            summaries.insert(handle, uses);
        }
    }
    warnings
}

/// What a callee does to the roots of its caller, and one of those that it has an alias of.
fn pass(
    caller: &Function,
    arguments: &[Handle<Expression>],
    callee: &Uses,
) -> (Uses, Option<Root>) {
    let mut passed = Uses::new();
    let mut alias = None;
    for (&inner, &usage) in callee {
        let outer = match inner {
            Root::Argument(position) => root(caller, arguments[position]),
            Root::Global(_) | Root::Local(_) => Some(inner),
        };
        let Some(outer) = outer else { continue };
        if passed.get(&outer).is_some_and(|&other| usage.max(other) == Use::Written) {
            alias = Some(outer);
        }
        add(&mut passed, outer, usage);
    }
    (passed, alias)
}

fn add(uses: &mut Uses, root: Root, usage: Use) {
    let most = uses.entry(root).or_insert(usage);
    *most = usage.max(*most);
}

fn root(function: &Function, pointer: Handle<Expression>) -> Option<Root> {
    match function.expressions[pointer_root(function, pointer)] {
        Expression::FunctionArgument(position) => Some(Root::Argument(position as usize)),
        Expression::GlobalVariable(global) => Some(Root::Global(global)),
        Expression::LocalVariable(local) => Some(Root::Local(local)),
        _ => None,
    }
}

fn warning(
    module: &Module,
    caller: &Function,
    callee: Handle<Function>,
    root: Root,
    call: Span,
) -> Diagnostic {
    let variable = match root {
        Root::Argument(position) => &caller.arguments[position].name,
        Root::Global(global) => &module.global_variables[global].name,
        Root::Local(local) => &caller.local_variables[local].name,
    };
    let variable = variable.as_deref().unwrap_or_default();
    let callee = module.functions[callee].name.as_deref().unwrap_or_default();
    let message = format!(
        "a browser refuses this call, because `{callee}` reaches `{variable}` in two ways and \
         writes through one"
    );
    Diagnostic::warning(Rule::AliasedPointers, message)
        .with_label(call, "")
        .with_help("pass a pointer to a copy, or pass the value")
}
