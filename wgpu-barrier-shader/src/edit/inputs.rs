//! Gives an entry point each of its built-in values as an argument of its own.
//!
//! naga's HLSL does not look inside a struct of them. It then leaves out the ids of a subgroup, and
//! declares the local index twice.

use naga::{
    Expression, Function, FunctionArgument, Handle, Module, Range, Span, Statement, TypeInner,
};

/// The entry point becomes a function, and a new one puts its structs together and calls it.
pub(super) fn take_structs_apart(module: &mut Module) {
    let entry = &mut module.entry_points[0].function;
    if entry.arguments.iter().all(|argument| argument.binding.is_some()) {
        return;
    }
    let mut inner = std::mem::take(entry);
    entry.name = inner.name.take();
    let mut arguments = Vec::new();
    for given in &mut inner.arguments {
        let TypeInner::Struct { members, .. } = &module.types[given.ty].inner else {
            arguments.push(add_input(entry, given.clone()));
            given.binding = None;
            continue;
        };
        let components = Vec::from_iter(members.iter().cloned().map(|member| {
            let input =
                FunctionArgument { name: member.name, ty: member.ty, binding: member.binding };
            add_input(entry, input)
        }));
        let whole = Expression::Compose { ty: given.ty, components };
        let whole = entry.expressions.append(whole, Span::UNDEFINED);
        let emit = Statement::Emit(Range::new_from_bounds(whole, whole));
        entry.body.push(emit, Span::UNDEFINED);
        arguments.push(whole);
    }
    let function = module.functions.append(inner, Span::UNDEFINED);
    entry.body.push(Statement::Call { function, arguments, result: None }, Span::UNDEFINED);
}

fn add_input(entry: &mut Function, input: FunctionArgument) -> Handle<Expression> {
    let value = Expression::FunctionArgument(entry.arguments.len() as u32);
    entry.arguments.push(input);
    entry.expressions.append(value, Span::UNDEFINED)
}
