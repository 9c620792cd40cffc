//! Spells out `dot`, `fma` and the products of matrices, in a shader that has workgroup memory.
//!
//! Where FXC finds one factor of those to be zero, it drops the loads of the other. If they were of
//! workgroup memory, it can then drop later barriers too, in silence. It leaves a plain `*` alone.

use naga::BinaryOperator::{Add, Multiply};
use naga::{AddressSpace, Expression, Handle, MathFunction, Module, TypeInner, VectorSize};

use super::editor::{Editor, edit_functions};

type Value = Handle<Expression>;

pub(super) fn spell_out_products(module: &mut Module) {
    if module.global_variables.iter().any(|(_, global)| global.space == AddressSpace::WorkGroup) {
        edit_functions(module, |editor| {
            for (handle, expression) in editor.expressions() {
                if let Some(plain) = spelled_out(editor, handle, expression) {
                    editor.replace(handle, editor.function.expressions[plain].clone());
                }
            }
        });
    }
}

fn spelled_out(editor: &mut Editor<'_>, handle: Value, expression: Expression) -> Option<Value> {
    use MathFunction::{Dot, Fma};
    use TypeInner::{Matrix, Vector};

    match expression {
        _ if editor.kinds.is_const_or_override(handle) => None,
        Expression::Math { fun: Fma, arg, arg1: Some(factor), arg2: Some(addend), .. } => {
            let product = editor.binary(Multiply, arg, factor);
            Some(editor.binary(Add, product, addend))
        }
        Expression::Math { fun: Dot, arg, arg1: Some(other), .. } => {
            let Vector { size, .. } = *editor.type_of(arg) else { return None };
            Some(combine(editor, arg, other, size))
        }
        Expression::Binary { op: Multiply, left, right } => {
            match (editor.type_of(left), editor.type_of(right)) {
                (Matrix { .. }, &Vector { size, .. }) => Some(combine(editor, left, right, size)),
                (Vector { .. } | Matrix { .. }, &Matrix { columns, rows, .. }) => {
                    let times_column = |index| {
                        let column = editor.add(Expression::AccessIndex { base: right, index });
                        combine(editor, left, column, rows)
                    };
                    let parts = (0..columns as u32).map(times_column).collect();
                    Some(editor.compose_like(handle, parts))
                }
                _ => None,
            }
        }
        _ => None,
    }
}

/// The sum of a vector's components or a matrix's columns, each times its weight.
fn combine(editor: &mut Editor<'_>, parts: Value, weights: Value, size: VectorSize) -> Value {
    let term = |editor: &mut Editor<'_>, index| {
        let part = editor.add(Expression::AccessIndex { base: parts, index });
        let weight = editor.add(Expression::AccessIndex { base: weights, index });
        editor.binary(Multiply, part, weight)
    };
    (1..size as u32).fold(term(editor, 0), |sum, index| {
        let term = term(editor, index);
        editor.binary(Add, sum, term)
    })
}
