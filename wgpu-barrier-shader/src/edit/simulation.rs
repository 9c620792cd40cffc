//! Makes a shader's floats behave as badly as some back end's may. Only the project's tests use it.

use naga::{BinaryOperator, Expression, Handle, Literal, MathFunction, Module, Scalar};

use super::editor::{Editor, edit_functions};

type Value = Handle<Expression>;

/// A way to be careless with floats.
#[derive(Clone, Copy, Debug)]
pub enum Arithmetic {
    /// As Direct3D: a finite number that is too large for an `f16` becomes 65,504.
    SaturatingHalves,
    /// The worst that Metal's fast math allows: products are regrouped, and arithmetic on what is not
    /// finite gives 1.
    FastMath,
}

impl Arithmetic {
    /// The module must have no overrides.
    pub fn simulate(self, module: &mut Module) {
        match self {
            Self::SaturatingHalves => edit_functions(module, saturate),
            Self::FastMath => {
                edit_functions(module, regroup) | edit_functions(module, assume_finite)
            }
        };
    }
}

fn saturate(editor: &mut Editor<'_>) {
    for (handle, expression) in editor.expressions() {
        if let Expression::As { expr, target } = expression
            && editor.type_of(handle).scalar() == Some(Scalar::F16)
            && is_f32(editor, expr)
        {
            let [least, most] =
                [-65504.0, 65504.0].map(|end| editor.literal(Literal::F32(end), expr));
            let (arg1, arg2) = (Some(least), Some(most));
            let clamp =
                Expression::Math { fun: MathFunction::Clamp, arg: expr, arg1, arg2, arg3: None };
            let accept = editor.add(clamp);
            let condition = is_finite(editor, expr);
            let expr = editor.add(Expression::Select { condition, accept, reject: expr });
            editor.replace(handle, Expression::As { expr, target });
        }
    }
}

fn regroup(editor: &mut Editor<'_>) {
    use BinaryOperator::Multiply;

    for (handle, expression) in editor.expressions() {
        if let Expression::Binary { op: Multiply, left: product, right: third } = expression
            && let Expression::Binary { op: Multiply, left, right: second } =
                editor.function.expressions[product]
            && is_f32(editor, handle)
        {
            let right = editor.binary(Multiply, second, third);
            editor.replace(handle, Expression::Binary { op: Multiply, left, right });
        }
    }
}

fn assume_finite(editor: &mut Editor<'_>) {
    for (handle, expression) in editor.expressions() {
        let operands = match expression {
            Expression::Binary { left, right, .. } => vec![left, right],
            Expression::Math { arg, arg1, .. } => Vec::from_iter([arg].into_iter().chain(arg1)),
            _ => continue,
        };
        let is_alike = |&operand: &Value| editor.type_of(operand) == editor.type_of(handle);
        let operands = Vec::from_iter(operands.into_iter().filter(is_alike));
        if is_f32(editor, handle) && !editor.kinds.is_const(handle) {
            let mut result = expression;
            for operand in operands {
                let condition = is_finite(editor, operand);
                let reject = editor.literal(Literal::F32(1.0), handle);
                result = Expression::Select { condition, accept: editor.add(result), reject };
            }
            editor.replace(handle, result);
        }
    }
}

fn is_f32(editor: &Editor<'_>, value: Value) -> bool {
    let ty = editor.type_of(value);
    ty.vector_size_and_scalar().is_some_and(|(_, scalar)| scalar == Scalar::F32)
}

fn is_finite(editor: &mut Editor<'_>, value: Value) -> Value {
    let size =
        Expression::Math { fun: MathFunction::Abs, arg: value, arg1: None, arg2: None, arg3: None };
    let size = editor.add(size);
    let largest = editor.literal(Literal::F32(f32::MAX), value);
    editor.binary(BinaryOperator::LessEqual, size, largest)
}
