//! Finds the operation that makes a NaN or an infinity.
//!
//! An operation is at fault if its result is worse than all its operands: an infinity from finite
//! numbers, or a NaN from any others. So one that is loaded, or made from bits, can pass through a
//! kernel as a mask, and what follows from the first fault is not reported again.

use std::collections::BTreeSet;

use naga::valid::FunctionInfo;
use naga::{
    BinaryOperator as Op, Expression, Function, MathFunction, Scalar, ScalarKind,
    SubgroupOperation, TypeInner, VectorSize,
};

use super::choices::Choice;
use super::code::{Code, Value};
use super::operations::{is_componentwise, name, symbol};
use crate::model::sanitizer::SiteKind;
use crate::model::sanitizer::layout::CLASS_FLOAT;
use crate::report::Rule;

/// The products whose only use is in a sum. They are checked with that sum, because a compiler may
/// fuse the two, and looking at the product could stop it and so change the rounding.
pub(super) type Fused = BTreeSet<Value>;

/// An operation as a finding shows it.
struct Operation {
    /// This has a `{}` for each operand.
    text: String,
    operands: Vec<Value>,
    /// Whether each component of the result depends only on that component of each operand.
    is_componentwise: bool,
}

pub(super) fn fused_products(function: &Function, info: &FunctionInfo) -> Fused {
    let mut fused = Fused::new();
    for (_, expression) in function.expressions.iter() {
        if let Expression::Binary { op: Op::Add | Op::Subtract, left, right } = *expression {
            let is_fused = |&term: &Value| {
                matches!(function.expressions[term], Expression::Binary { op: Op::Multiply, .. })
                    && info[term].ref_count == 1
            };
            fused.extend([left, right].into_iter().filter(is_fused));
        }
    }
    fused
}

/// Checks the operation that gives `result`. Under a `choice`, only what is chosen counts.
pub(super) fn check(
    code: &mut Code<'_, '_>,
    result: Value,
    fused: &Fused,
    choice: Option<&Choice>,
) {
    let is_float = code.type_of(result).scalar_kind() == Some(ScalarKind::Float);
    if !is_float || fused.contains(&result) || code.allows(Rule::NotFinite) {
        return;
    }
    let Some(operation) = operation(code, result, fused) else { return };
    if operation
        .operands
        .iter()
        .chain([&result])
        .any(|&value| code.type_of(value).scalar() == Some(Scalar::F64))
    {
        return code.gap("NaNs and infinities in `f64`");
    }
    let site = code.site(CLASS_FLOAT, SiteKind::Float { operation: operation.text });
    let ty = code.type_of(result);
    let result = as_on_a_gpu(code, result, &ty);
    let result = choice.map_or(result, |choice| choice.mask(code, result, &ty));
    if operation.is_componentwise && matches!(ty, TypeInner::Vector { .. }) {
        let quad = TypeInner::Vector { size: VectorSize::Quad, scalar: Scalar::F32 };
        let mut components = Vec::from_iter(
            operation
                .operands
                .iter()
                .map(|&operand| as_quad(code, operand, &code.type_of(operand))),
        );
        components.resize(4, code.zero(quad));
        let matrix = TypeInner::Matrix {
            columns: VectorSize::Quad,
            rows: VectorSize::Quad,
            scalar: Scalar::F32,
        };
        let result = as_quad(code, result, &ty);
        let ty = code.kernel.add_type(matrix);
        let arguments = [site, result, code.add(Expression::Compose { ty, components })];
        code.call("check_floats", &arguments);
    } else {
        let operands = Vec::from_iter(
            operation.operands.iter().map(|&operand| worst(code, operand, &code.type_of(operand))),
        );
        let arguments =
            [site, worst(code, result, &ty), code.vector(VectorSize::Quad, Scalar::F32, &operands)];
        code.call("check_float", &arguments);
    }
}

/// WGSL leaves these functions undefined below zero, and some at zero. A GPU gives a NaN or an infinity
/// there. A software adapter may give a number, which would hide the fault.
fn as_on_a_gpu(code: &mut Code<'_, '_>, result: Value, ty: &TypeInner) -> Value {
    let Expression::Math { fun, arg, .. } = code.expression(result) else { return result };
    let at_zero = match fun {
        MathFunction::Log | MathFunction::Log2 => Some(f32::NEG_INFINITY),
        MathFunction::InverseSqrt => Some(f32::INFINITY),
        MathFunction::Pow | MathFunction::Sqrt => None,
        _ => return result,
    };
    let zero = code.zero(ty.clone());
    let cases = [Some((Op::Less, f32::NAN)), at_zero.map(|value| (Op::Equal, value))];
    cases.into_iter().flatten().fold(result, |reject, (comparison, value)| {
        let bits = code.uint(value.to_bits());
        let value = code.call_for_result("from_bits", &[bits]);
        let mut accept = code.convert(value, ty.scalar().unwrap_or(Scalar::F32));
        if let TypeInner::Vector { size, .. } = *ty {
            accept = code.add(Expression::Splat { size, value: accept });
        }
        let condition = code.binary(comparison, arg, zero);
        code.add(Expression::Select { condition, accept, reject })
    })
}

/// The operands are spread over the subgroup, and only a collective operation could gather them.
pub(super) fn check_subgroup_operation(
    code: &mut Code<'_, '_>,
    op: SubgroupOperation,
    argument: Value,
) {
    let is_float = code.type_of(argument).scalar_kind() == Some(ScalarKind::Float);
    if is_float
        && matches!(op, SubgroupOperation::Add | SubgroupOperation::Mul)
        && !code.allows(Rule::NotFinite)
    {
        code.gap("NaNs and infinities that a subgroup's sum or product makes");
    }
}

/// What gives `result`, if that can make a float that is not finite.
fn operation(code: &Code<'_, '_>, result: Value, fused: &Fused) -> Option<Operation> {
    let mut operation = match code.expression(result) {
        Expression::Binary { op, left, right } => {
            let term = |value| match code.expression(value) {
                Expression::Binary { left, right, .. } if fused.contains(&value) => {
                    ("{} * {}", vec![left, right])
                }
                _ => ("{}", vec![value]),
            };
            let (left_text, left) = term(left);
            let (right_text, right) = term(right);
            let text = format!("{left_text} {} {right_text}", symbol(op)?);
            Operation { text, operands: [left, right].concat(), is_componentwise: true }
        }
        Expression::Math { fun, arg, arg1, arg2, arg3 } => {
            let operands = Vec::from_iter([Some(arg), arg1, arg2, arg3].into_iter().flatten());
            let text = format!("{}({})", name(fun), vec!["{}"; operands.len()].join(", "));
            Operation { text, operands, is_componentwise: is_componentwise(fun)? }
        }
        Expression::As { expr, target } if target.width < code.type_of(expr).scalar()?.width => {
            Operation {
                text: format!("f{}({{}})", 8 * target.width),
                operands: vec![expr],
                is_componentwise: true,
            }
        }
        _ => return None,
    };
    let is_matrix = |&operand: &Value| matches!(code.type_of(operand), TypeInner::Matrix { .. });
    operation.is_componentwise &= !operation.operands.iter().any(is_matrix);
    let is_cooperative = matches!(code.type_of(result), TypeInner::CooperativeMatrix { .. });
    (!is_cooperative).then_some(operation)
}

/// The scalars of a number, a vector or a matrix, as `f32`s.
fn scalars(code: &mut Code<'_, '_>, value: Value, ty: &TypeInner) -> Vec<Value> {
    let components = |code: &mut Code<'_, '_>, of, size: VectorSize| {
        Vec::from_iter((0..size.into()).map(|index| code.component(of, index)))
    };
    let scalars = match *ty {
        TypeInner::Vector { size, .. } => components(code, value, size),
        TypeInner::Matrix { columns, rows, .. } => {
            let columns = components(code, value, columns);
            columns.into_iter().flat_map(|column| components(code, column, rows)).collect()
        }
        _ => vec![value],
    };
    scalars.into_iter().map(|scalar| code.convert(scalar, Scalar::F32)).collect()
}

/// The scalar of a value that is furthest from being finite.
fn worst(code: &mut Code<'_, '_>, value: Value, ty: &TypeInner) -> Value {
    let scalars = scalars(code, value, ty);
    let worse = |worst, &next| code.call_for_result("worse", &[worst, next]);
    scalars[1..].iter().fold(scalars[0], worse)
}

/// A vector filled up with zeros, or a scalar four times.
fn as_quad(code: &mut Code<'_, '_>, value: Value, ty: &TypeInner) -> Value {
    match scalars(code, value, ty)[..] {
        [value] => code.add(Expression::Splat { size: VectorSize::Quad, value }),
        ref components => code.vector(VectorSize::Quad, Scalar::F32, components),
    }
}
