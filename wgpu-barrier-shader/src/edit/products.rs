//! Spells out the built-in sums of products, such as `dot`, in a shader that has workgroup memory.
//!
//! Where FXC finds one factor of those to be zero, it drops the loads of the other. If they were of
//! workgroup memory, it can then drop later barriers too, in silence. It leaves a plain `*` alone.

use naga::BinaryOperator::{Add, Less, Multiply, Subtract};
use naga::{
    AddressSpace, Expression, Handle, Literal, MathFunction, Module, TypeInner, UnaryOperator,
    VectorSize,
};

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
    use MathFunction::{Determinant, Dot, FaceForward, Fma, Length, Sqrt};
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
        Expression::Math { fun: Length, arg, .. } => {
            let Vector { size, .. } = *editor.type_of(arg) else { return None };
            let arg = combine(editor, arg, arg, size);
            Some(editor.add(Expression::Math {
                fun: Sqrt,
                arg,
                arg1: None,
                arg2: None,
                arg3: None,
            }))
        }
        Expression::Math { fun: FaceForward, arg, arg1: Some(ray), arg2: Some(normal), .. } => {
            let Vector { size, scalar } = *editor.type_of(arg) else { return None };
            let cosine = combine(editor, ray, normal, size);
            let zero = editor.add(Expression::Literal(Literal::zero(scalar)?));
            let condition = editor.binary(Less, cosine, zero);
            let reject = editor.add(Expression::Unary { op: UnaryOperator::Negate, expr: arg });
            Some(editor.add(Expression::Select { condition, accept: arg, reject }))
        }
        Expression::Math { fun: Determinant, arg, .. } => {
            let Matrix { rows, .. } = *editor.type_of(arg) else { return None };
            Some(minor(editor, arg, &Vec::from_iter(0..rows as u32)))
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

/// The determinant of these rows in as many of the matrix's first columns, by Laplace's expansion.
fn minor(editor: &mut Editor<'_>, matrix: Value, rows: &[u32]) -> Value {
    let last = rows.len() - 1;
    let column = editor.add(Expression::AccessIndex { base: matrix, index: last as u32 });
    let term = |editor: &mut Editor<'_>, place| {
        let mut others = rows.to_vec();
        let entry =
            editor.add(Expression::AccessIndex { base: column, index: others.remove(place) });
        if others.is_empty() {
            return entry;
        }
        let cofactor = minor(editor, matrix, &others);
        editor.binary(Multiply, entry, cofactor)
    };
    let signed = (0..last).rev().zip([Subtract, Add].into_iter().cycle());
    signed.fold(term(editor, last), |sum, (place, sign)| {
        let term = term(editor, place);
        editor.binary(sign, sum, term)
    })
}
