//! Floats that are compared with themselves, as a test for NaN or infinity.
//!
//! WGSL lets a driver assume that there are no such values, and so fold the test to a constant. See
//! <https://www.w3.org/TR/WGSL/#differences-from-ieee754>.

use naga::{BinaryOperator, Expression, Function, Handle, ScalarKind};

use crate::reflect::EntryPoint;
use crate::report::{Diagnostic, Rule};
use crate::source::tokens;

pub(super) fn check(entry: &EntryPoint<'_>) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for reached in entry.reached_functions() {
        let function = reached.function;
        let has_twins = |handle| has_twin_operands(entry.source.text(), function, handle);
        let is_self_difference = |handle| {
            matches!(
                function.expressions[handle],
                Expression::Binary { op: BinaryOperator::Subtract, .. }
            ) && has_twins(handle)
        };
        for (handle, expression) in function.expressions.iter() {
            if let Expression::Binary { op, left, right } = *expression
                && is_comparison(op)
                && reached.info[left].ty.inner_with(&entry.module.types).scalar_kind()
                    == Some(ScalarKind::Float)
                && (has_twins(handle) || is_self_difference(left) || is_self_difference(right))
            {
                warnings.push(warning().with_label(function.expressions.get_span(handle), ""));
            }
        }
    }
    warnings
}

fn warning() -> Diagnostic {
    let message = "a driver may assume that no float is a NaN or infinite, and so give this \
                   test the same answer for every value";
    Diagnostic::warning(Rule::NanTest, message).with_help(
        "test the bits: an `f32` is a NaN if `(bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u`",
    )
}

fn is_comparison(operator: BinaryOperator) -> bool {
    use BinaryOperator::{Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual};
    matches!(operator, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual)
}

/// Whether a binary expression has one value on both sides: one `let`, or the same words with no
/// call between them that could have an effect.
fn has_twin_operands(text: &str, function: &Function, binary: Handle<Expression>) -> bool {
    let Expression::Binary { left, right, .. } = function.expressions[binary] else { return false };
    if left == right {
        return true;
    }
    let Some(range) = function.expressions.get_span(binary).to_range() else { return false };
    let words: Vec<_> = tokens(&text[range], 0).map(|token| token.text).collect();
    // The operator is one or two tokens, and so this is the length of each side.
    let side = words.len().saturating_sub(1) / 2;
    if side == 0 || words[..side] != words[words.len() - side..] {
        return false;
    }
    let mut between = function.expressions.iter().take(binary.index()).skip(left.index());
    !between.any(|(_, expression)| {
        matches!(expression, Expression::CallResult(_) | Expression::AtomicResult { .. })
    })
}
