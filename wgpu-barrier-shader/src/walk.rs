//! Walks over naga's IR.

use naga::{
    Block, Expression, Function, GlobalVariable, Handle, Module, Scalar, Span, Statement, TypeInner,
};

/// Every function of a module, each after those that it calls. Entry points have no handle.
pub(crate) fn functions(
    module: &Module,
) -> impl Iterator<Item = (Option<Handle<Function>>, &Function)> {
    let callable = module.functions.iter().map(|(handle, function)| (Some(handle), function));
    callable.chain(module.entry_points.iter().map(|entry| (None, &entry.function)))
}

pub(crate) fn functions_mut(module: &mut Module) -> impl Iterator<Item = &mut Function> {
    let callable = module.functions.iter_mut().map(|(_, function)| function);
    callable.chain(module.entry_points.iter_mut().map(|entry| &mut entry.function))
}

/// Visits every statement of `block`, nested ones too, but not those of the functions it calls.
pub(crate) fn visit_statements<'a>(block: &'a Block, visit: &mut dyn FnMut(&'a Statement, Span)) {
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
                for case in cases {
                    visit_statements(&case.body, visit);
                }
            }
            statement_without_blocks!() => {}
        }
    }
}

/// A pattern for each statement that holds no other, so that a walk can be exhaustive.
macro_rules! statement_without_blocks {
    () => {
        Statement::Emit(_)
            | Statement::Break
            | Statement::Continue
            | Statement::Return { .. }
            | Statement::Kill
            | Statement::ControlBarrier(_)
            | Statement::MemoryBarrier(_)
            | Statement::Store { .. }
            | Statement::ImageStore { .. }
            | Statement::Atomic { .. }
            | Statement::ImageAtomic { .. }
            | Statement::WorkGroupUniformLoad { .. }
            | Statement::Call { .. }
            | Statement::RayQuery { .. }
            | Statement::RayPipelineFunction(_)
            | Statement::HitObject { .. }
            | Statement::SubgroupBallot { .. }
            | Statement::SubgroupGather { .. }
            | Statement::SubgroupCollectiveOperation { .. }
            | Statement::SubgroupBallotFindBit { .. }
            | Statement::CooperativeStore { .. }
            | Statement::DebugPrintf { .. }
    };
}
pub(crate) use statement_without_blocks;

/// The variable or argument that a pointer points into.
pub(crate) fn pointer_root(
    function: &Function,
    mut pointer: Handle<Expression>,
) -> Handle<Expression> {
    while let Expression::Access { base, .. } | Expression::AccessIndex { base, .. } =
        function.expressions[pointer]
    {
        pointer = base;
    }
    pointer
}

/// The global that a pointer points into, unless it is a local or came in as an argument.
///
/// naga takes only pointers to function and private memory as arguments. So this finds the
/// binding of every pointer into a buffer.
pub(crate) fn pointer_global(
    function: &Function,
    pointer: Handle<Expression>,
) -> Option<Handle<GlobalVariable>> {
    match function.expressions[pointer_root(function, pointer)] {
        Expression::GlobalVariable(global) => Some(global),
        _ => None,
    }
}

/// The operands of an expression that only computes, in the order written. One that names
/// something, reads memory or is a statement's result has none.
pub(crate) fn operands(expression: &Expression) -> Vec<Handle<Expression>> {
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
        Expression::Literal(_)
        | Expression::Constant(_)
        | Expression::Override(_)
        | Expression::ZeroValue(_)
        | Expression::FunctionArgument(_)
        | Expression::GlobalVariable(_)
        | Expression::LocalVariable(_)
        | Expression::Load { .. }
        | Expression::ImageSample { .. }
        | Expression::ImageLoad { .. }
        | Expression::ImageQuery { .. }
        | Expression::Derivative { .. }
        | Expression::CallResult(_)
        | Expression::AtomicResult { .. }
        | Expression::WorkGroupUniformLoadResult { .. }
        | Expression::ArrayLength(_)
        | Expression::RayQueryVertexPositions { .. }
        | Expression::RayQueryProceedResult
        | Expression::RayQueryGetIntersection { .. }
        | Expression::HitObjectQuery { .. }
        | Expression::SubgroupBallotResult
        | Expression::SubgroupOperationResult { .. }
        | Expression::CooperativeLoad { .. }
        | Expression::CooperativeMultiplyAdd { .. } => Vec::new(),
    }
}

/// Has `change` see every block within `block`, each before the blocks within it.
pub(crate) fn change_blocks(block: &mut Block, change: &mut dyn FnMut(&mut Block)) {
    change(block);
    for statement in block.iter_mut() {
        match statement {
            Statement::Block(inner) => change_blocks(inner, change),
            Statement::If { accept: first, reject: second, .. }
            | Statement::Loop { body: first, continuing: second, .. } => {
                change_blocks(first, change);
                change_blocks(second, change);
            }
            Statement::Switch { cases, .. } => {
                for case in cases {
                    change_blocks(&mut case.body, change);
                }
            }
            statement_without_blocks!() => {}
        }
    }
}

/// The offset of a span's last byte. No two indices share that, as `a[i]` and `a[i][j]` do their first.
pub(crate) fn last_byte(span: Span) -> usize {
    ends(span).1.saturating_sub(1)
}

/// Whether this is `fn assert(holds: bool) {}`.
pub(crate) fn is_assert(module: &Module, function: &Function) -> bool {
    let takes_a_bool = match &function.arguments[..] {
        [only] => module.types[only.ty].inner == TypeInner::Scalar(Scalar::BOOL),
        _ => false,
    };
    function.name.as_deref() == Some("assert")
        && takes_a_bool
        && function
            .body
            .iter()
            .all(|statement| matches!(statement, Statement::Return { value: None }))
}

/// A span in a form that can be a key.
pub(crate) fn ends(span: Span) -> (usize, usize) {
    span.to_range().map_or((0, 0), |range| (range.start, range.end))
}
