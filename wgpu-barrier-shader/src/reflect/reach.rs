//! Walks over what an entry point can reach.

use std::collections::BTreeSet;

use naga::{
    ArraySize, Block, Expression, Function, Handle, Module, Override, Span, Statement, TypeInner,
};

use super::EntryPoint;

/// Visits every statement of `block`, nested ones too, but not those of the functions it calls.
pub fn visit_statements<'a>(block: &'a Block, visit: &mut dyn FnMut(&'a Statement, Span)) {
    for (statement, &span) in block.span_iter() {
        visit(statement, span);
        match statement {
            Statement::Block(inner) => visit_statements(inner, visit),
            Statement::If { accept: first, reject: second, .. }
            | Statement::Loop { body: first, continuing: second, .. } => {
                visit_statements(first, visit);
                visit_statements(second, visit);
            }
            Statement::Switch { cases, .. } => {
                cases.iter().for_each(|it| visit_statements(&it.body, visit))
            }
            _ => {}
        }
    }
}

/// The variable or argument that a pointer points into.
pub fn pointer_root(function: &Function, mut pointer: Handle<Expression>) -> Handle<Expression> {
    while let Expression::Access { base, .. } | Expression::AccessIndex { base, .. } =
        function.expressions[pointer]
    {
        pointer = base;
    }
    pointer
}

/// The overrides that the workgroup's size and memory depend on, and all that the entry point uses.
pub fn used_overrides(shader: &EntryPoint) -> [BTreeSet<Handle<Override>>; 2] {
    let (module, entry) = (shader.module, shader.ir());
    let mut used = BTreeSet::new();
    for &size in entry.workgroup_size_overrides.iter().flatten().flatten() {
        add_operands(module, size, &mut used);
    }
    let globals =
        || module.global_variables.iter().filter(|(it, _)| !shader.function_info()[*it].is_empty());
    for (_, global) in globals() {
        if let TypeInner::Array { size: ArraySize::Pending(length), .. } =
            module.types[global.ty].inner
        {
            add_override(module, length, &mut used);
        }
    }
    let sizing = used.clone();

    globals()
        .filter_map(|(_, global)| global.init)
        .for_each(|init| add_operands(module, init, &mut used));
    let (mut pending, mut seen) = (vec![&entry.function], BTreeSet::new());
    while let Some(function) = pending.pop() {
        for (_, expression) in function.expressions.iter() {
            if let Expression::Override(handle) = *expression {
                add_override(module, handle, &mut used);
            }
        }
        visit_statements(&function.body, &mut |statement, _| match *statement {
            Statement::Call { function, .. } if seen.insert(function) => {
                pending.push(&module.functions[function])
            }
            _ => {}
        });
    }
    [sizing, used]
}

fn add_override(module: &Module, handle: Handle<Override>, used: &mut BTreeSet<Handle<Override>>) {
    if let (true, Some(init)) = (used.insert(handle), module.overrides[handle].init) {
        add_operands(module, init, used);
    }
}

fn add_operands(
    module: &Module,
    expression: Handle<Expression>,
    used: &mut BTreeSet<Handle<Override>>,
) {
    match module.global_expressions[expression] {
        Expression::Override(handle) => add_override(module, handle, used),
        ref other => operands(other).into_iter().for_each(|it| add_operands(module, it, used)),
    }
}

/// The operands of an expression that only computes, in the order written.
pub fn operands(expression: &Expression) -> Vec<Handle<Expression>> {
    match *expression {
        Expression::Relational { argument: one, .. }
        | Expression::Unary { expr: one, .. }
        | Expression::As { expr: one, .. }
        | Expression::Bitcast { expr: one, .. }
        | Expression::Splat { value: one, .. }
        | Expression::Swizzle { vector: one, .. }
        | Expression::AccessIndex { base: one, .. } => vec![one],
        Expression::Binary { left, right, .. }
        | Expression::Access { base: left, index: right } => vec![left, right],
        Expression::Select { condition, accept, reject } => vec![condition, accept, reject],
        Expression::Math { arg, arg1, arg2, arg3, .. } => {
            [Some(arg), arg1, arg2, arg3].into_iter().flatten().collect()
        }
        Expression::Compose { ref components, .. } => components.clone(),
        _ => Vec::new(),
    }
}
