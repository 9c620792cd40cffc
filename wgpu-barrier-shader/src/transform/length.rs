//! Makes `arrayLength` of a padded binding give one less.
//!
//! An expression must come after its operands, so a subtraction cannot be put in without
//! renumbering the whole function. A call's result has no operands, and can take the place of the
//! old expression. So each padded binding gets a function that returns its true length, and each
//! `arrayLength` of it becomes a call of that function.

use std::collections::BTreeMap;

use naga::{
    BinaryOperator, Block, Expression, Function, FunctionResult, GlobalVariable, Handle, Literal,
    Module, Range, Scalar, Span, Statement, Type, TypeInner,
};

use crate::walk::{change_blocks, pointer_global, redirect_calls};

pub(super) fn shorten(module: &mut Module, padded: &[Handle<GlobalVariable>]) {
    // A function must come after those that it calls, so the new ones go first.
    let mut old_functions = module.functions.take();
    let mut rewriter = Rewriter { true_lengths: BTreeMap::new(), moved: BTreeMap::new() };
    for &global in padded {
        let function = true_length(module, global);
        rewriter.true_lengths.insert(global, module.functions.append(function, Span::UNDEFINED));
    }
    for (old_handle, mut function, span) in old_functions.drain() {
        rewriter.rewrite_function(&mut function);
        rewriter.moved.insert(old_handle, module.functions.append(function, span));
    }
    for entry in &mut module.entry_points {
        rewriter.rewrite_function(&mut entry.function);
    }
}

/// `fn true_length() -> u32 { return arrayLength(&global) - 1u; }`, or the same of its last member.
fn true_length(module: &mut Module, global: Handle<GlobalVariable>) -> Function {
    let span = Span::UNDEFINED;
    let ty = module.types.insert(Type { name: None, inner: TypeInner::Scalar(Scalar::U32) }, span);
    let mut function = Function {
        name: Some("true_length".into()),
        result: Some(FunctionResult { ty, binding: None }),
        ..Function::default()
    };
    let expressions = &mut function.expressions;
    let one = expressions.append(Expression::Literal(Literal::U32(1)), span);
    let mut array = expressions.append(Expression::GlobalVariable(global), span);

    let first_emitted = expressions.len();
    let global_type = &module.types[module.global_variables[global].ty];
    if let TypeInner::Struct { members, .. } = &global_type.inner {
        let index = members.len() as u32 - 1;
        array = expressions.append(Expression::AccessIndex { base: array, index }, span);
    }
    let left = expressions.append(Expression::ArrayLength(array), span);
    let difference = Expression::Binary { op: BinaryOperator::Subtract, left, right: one };
    let length = expressions.append(difference, span);

    function.body.push(Statement::Emit(expressions.range_from(first_emitted)), span);
    function.body.push(Statement::Return { value: Some(length) }, span);
    function
}

struct Rewriter {
    true_lengths: BTreeMap<Handle<GlobalVariable>, Handle<Function>>,
    /// The new handle of each old function that has been rewritten.
    moved: BTreeMap<Handle<Function>, Handle<Function>>,
}

/// The expressions that have become results of calls, and the function that each calls.
type NewCalls = BTreeMap<Handle<Expression>, Handle<Function>>;

impl Rewriter {
    fn rewrite_function(&self, function: &mut Function) {
        let mut new_calls = NewCalls::new();
        for (handle, expression) in function.expressions.iter() {
            if let Expression::ArrayLength(array) = *expression
                && let Some(global) = pointer_global(function, array)
                && let Some(&callee) = self.true_lengths.get(&global)
            {
                new_calls.insert(handle, callee);
            }
        }
        redirect_calls(function, &self.moved);
        for (&handle, &callee) in &new_calls {
            function.expressions[handle] = Expression::CallResult(callee);
        }
        change_blocks(&mut function.body, &mut |block| {
            for (statement, span) in std::mem::take(block).span_into_iter() {
                match statement {
                    Statement::Emit(range) => emit_around_calls(block, range, span, &new_calls),
                    other => block.push(other, span),
                }
            }
        });
    }
}

/// Evaluates the expressions of `range` in order: each new result by its call, and any other by
/// emitting it.
fn emit_around_calls(
    block: &mut Block,
    range: Range<Expression>,
    span: Span,
    new_calls: &NewCalls,
) {
    for handle in range {
        let statement = match new_calls.get(&handle) {
            Some(&function) => {
                Statement::Call { function, arguments: Vec::new(), result: Some(handle) }
            }
            None => Statement::Emit(Range::new_from_bounds(handle, handle)),
        };
        block.push(statement, span);
    }
}
