//! Finds integer overflow in what becomes an index, and division by zero.
//!
//! Much wraps on purpose. A hash does, and so does `i - 1u` before a guard or before `+ n`. So an
//! overflow is a fault only if an index comes of it that differs from what exact arithmetic gives.
//! To tell, each integer that can flow into an index travels with a float near its exact value.

use naga::{
    AddressSpace, BinaryOperator as Op, Expression, Function, GlobalVariable, Handle, MathFunction,
    RelationalFunction, Scalar, ScalarKind, Span, Statement, TypeInner, VectorSize,
};

use super::code::{Code, Value};
use super::index_flow::{Holder, local};
use super::operations::symbol;
use crate::model::sanitizer::SiteKind;
use crate::model::sanitizer::layout::CLASS_INTEGER;
use crate::report::Rule;

const EXACT: TypeInner = TypeInner::Vector { size: VectorSize::Bi, scalar: Scalar::F32 };

/// A pointer to where a local, an argument or a result keeps its exact value, if it is tracked.
fn home(code: &mut Code<'_, '_>, holder: Holder) -> Option<Value> {
    if !code.kernel.tracked.holders.contains(&holder) {
        return None;
    }
    let ty = code.kernel.add_type(EXACT);
    let globals = &mut code.kernel.module.global_variables;
    let global = *code.kernel.tracked.homes.entry(holder).or_insert_with(|| {
        let global = GlobalVariable {
            name: Some("exact".into()),
            space: AddressSpace::Private,
            binding: None,
            ty,
            init: None,
            memory_decorations: naga::MemoryDecorations::empty(),
        };
        globals.append(global, Span::UNDEFINED)
    });
    Some(code.add(Expression::GlobalVariable(global)))
}

/// The exact value of an integer. One with no trail behind it is taken to be right.
fn exact(code: &mut Code<'_, '_>, value: Value) -> Value {
    code.exact.get(&value).copied().unwrap_or_else(|| {
        let bits = code.convert(value, Scalar::U32);
        code.call_for_result("exact_of", &[bits])
    })
}

fn put(code: &mut Code<'_, '_>, holder: Holder, value: Value) {
    if let Some(pointer) = home(code, holder) {
        let value = exact(code, value);
        code.push(Statement::Store { pointer, value });
    }
}

fn get(code: &mut Code<'_, '_>, holder: Holder, value: Value) {
    if let Some(pointer) = home(code, holder) {
        let exact = code.add(Expression::Load { pointer });
        code.exact.insert(value, exact);
    }
}

pub(super) fn enter_function(code: &mut Code<'_, '_>) {
    let expressions = Vec::from_iter(code.function.expressions.iter().map(|(value, _)| value));
    for value in expressions {
        if let (Expression::FunctionArgument(index), Some(owner)) =
            (code.expression(value), code.handle)
        {
            get(code, Holder::Argument(owner, index), value);
        }
    }
    for variable in
        Vec::from_iter(code.function.local_variables.iter().map(|(variable, _)| variable))
    {
        let holder = Holder::Local(code.handle, variable);
        if code.kernel.tracked.holders.contains(&holder) {
            let pointer = code.add(Expression::LocalVariable(variable));
            let initial = code.add(Expression::Load { pointer });
            put(code, holder, initial);
        }
    }
}

pub(super) fn store(code: &mut Code<'_, '_>, pointer: Value, value: Value) {
    if let Some(local) = local(code.handle, &code.function, pointer) {
        put(code, local, value);
    }
}

pub(super) fn pass_arguments(
    code: &mut Code<'_, '_>,
    callee: Handle<Function>,
    arguments: &[Value],
) {
    for (index, &argument) in (0..).zip(arguments) {
        put(code, Holder::Argument(callee, index), argument);
    }
}

pub(super) fn return_value(code: &mut Code<'_, '_>, value: Option<Value>) {
    if let (Some(owner), Some(value)) = (code.handle, value) {
        put(code, Holder::Result(owner), value);
    }
}

pub(super) fn take_result(
    code: &mut Code<'_, '_>,
    callee: Handle<Function>,
    result: Option<Value>,
) {
    if let Some(result) = result {
        get(code, Holder::Result(callee), result);
    }
}

/// Works out the exact value of an expression that was just emitted, if it is tracked.
pub(super) fn follow(code: &mut Code<'_, '_>, value: Value) {
    if !code.kernel.tracked.holders.contains(&Holder::Expression(code.handle, value)) {
        return;
    }
    let result = match code.expression(value) {
        Expression::Binary {
            op: op @ (Op::Add | Op::Subtract | Op::Multiply | Op::ShiftLeft),
            left,
            right,
        } => arithmetic(code, op, left, right, value),
        Expression::Binary { op: Op::Divide, left, right } => {
            let arguments =
                [exact(code, left), exact(code, right), code.convert(value, Scalar::U32)];
            code.call_for_result("exact_quotient", &arguments)
        }
        Expression::Select { condition, accept, reject } => {
            let accept = exact(code, accept);
            let reject = exact(code, reject);
            code.add(Expression::Select { condition, accept, reject })
        }
        Expression::As { expr, .. } if code.exact.contains_key(&expr) => code.exact[&expr],
        Expression::Load { pointer } => {
            if let Some(local) = local(code.handle, &code.function, pointer) {
                get(code, local, value);
            }
            return;
        }
        _ => return,
    };
    code.exact.insert(value, result);
}

fn arithmetic(code: &mut Code<'_, '_>, op: Op, left: Value, right: Value, value: Value) -> Value {
    let is_signed = code.type_of(value).scalar() == Some(Scalar::I32);
    let operator = symbol(op).unwrap_or_default();
    let site = code.site(CLASS_INTEGER, SiteKind::Overflow { operator, is_signed });
    let left_exact = exact(code, left);
    let right_exact = exact(code, right);
    let first = code.component(left_exact, 0);
    let estimate = if op == Op::ShiftLeft {
        // WGSL shifts by the low five bits.
        let mask = code.uint(31);
        let bits = code.binary(Op::And, right, mask);
        let bits = code.convert(bits, Scalar::F32);
        let factor = code.math(MathFunction::Exp2, bits, None);
        code.binary(Op::Multiply, first, factor)
    } else {
        let second = code.component(right_exact, 0);
        code.binary(op, first, second)
    };
    let bits = code.convert(value, Scalar::U32);
    let arguments = [estimate, left_exact, right_exact, bits, code.flag(is_signed), site];
    code.call_for_result("exact_result", &arguments)
}

pub(super) fn check_index(code: &mut Code<'_, '_>, index: Value) {
    if let Some(&exact) = code.exact.get(&index) {
        let bits = code.convert(index, Scalar::U32);
        code.call("check_exact", &[exact, bits]);
    }
}

pub(super) fn check_divisor(code: &mut Code<'_, '_>, op: Op, divisor: Value) {
    let ty = code.type_of(divisor);
    let is_integer = matches!(ty.scalar_kind(), Some(ScalarKind::Sint | ScalarKind::Uint));
    let divides = matches!(op, Op::Divide | Op::Modulo);
    if !divides || !is_integer || code.is_constant(divisor) || code.allows(Rule::DivisionByZero) {
        return;
    }
    let is_vector = matches!(ty, TypeInner::Vector { .. });
    let zero = code.zero(ty);
    let mut is_zero = code.binary(Op::Equal, divisor, zero);
    if is_vector {
        is_zero =
            code.add(Expression::Relational { fun: RelationalFunction::Any, argument: is_zero });
    }
    let site = code.site(CLASS_INTEGER, SiteKind::DivisionByZero);
    code.call("check_divisor", &[site, is_zero]);
}
