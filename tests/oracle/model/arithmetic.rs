//! WGSL's operators and built-in functions.

use wgpu_barrier::f16;
use wgpu_barrier_shader::naga::{
    AtomicFunction, BinaryOperator, MathFunction, Scalar, SubgroupOperation, UnaryOperator,
};

use super::value::Value::{self, Bool, Composite, F32, I32, U32, Vector};

/// Applies `operation` to scalars, or to each component of vectors. A scalar among vectors stands
/// for each component.
pub(super) fn componentwise(operands: &[Value], operation: impl Fn(&[Value]) -> Value) -> Value {
    let Some(vector) = operands.iter().find(|operand| matches!(operand, Vector(_))) else {
        return operation(operands);
    };
    let component = |index: usize| {
        let scalars = operands.iter().map(|operand| match operand {
            Vector(components) => components[index].clone(),
            scalar => scalar.clone(),
        });
        operation(&scalars.collect::<Vec<_>>())
    };
    Vector((0..vector.parts().len()).map(component).collect())
}

/// An operator on scalars, vectors or matrices.
pub(super) fn operate(operator: BinaryOperator, left: Value, right: Value) -> Value {
    let on_column =
        |column: &Value, other: &Value| operate(operator, column.clone(), other.clone());
    match (&left, &right) {
        (Composite(columns), Vector(factors)) => {
            sum(columns.iter().zip(factors).map(|(column, factor)| on_column(column, factor)))
        }
        (Composite(columns), F32(_)) => {
            Composite(columns.iter().map(|column| on_column(column, &right)).collect())
        }
        (Composite(first), Composite(second)) if operator == BinaryOperator::Add => Composite(
            first.iter().zip(second).map(|(first, second)| on_column(first, second)).collect(),
        ),
        _ => componentwise(&[left, right], |x| binary(operator, &x[0], &x[1])),
    }
}

/// A built-in function on scalars, vectors or matrices.
pub(super) fn apply(function: MathFunction, operands: &[Value]) -> Value {
    match (function, operands) {
        (MathFunction::Dot, [x, y]) => {
            sum(operate(BinaryOperator::Multiply, x.clone(), y.clone()).scalars())
        }
        (MathFunction::Transpose, [Composite(columns)]) => {
            let row = |row: usize| {
                Vector(columns.iter().map(|column| column.parts()[row].clone()).collect())
            };
            Composite((0..columns[0].parts().len()).map(row).collect())
        }
        (MathFunction::Unpack2x16float, &[U32(word)]) => {
            Vector([word, word >> 16].map(|bits| F32(f16::from_bits(bits as u16).into())).into())
        }
        _ => componentwise(operands, |x| math(function, x)),
    }
}

fn sum(terms: impl IntoIterator<Item = Value>) -> Value {
    terms.into_iter().reduce(|sum, term| operate(BinaryOperator::Add, sum, term)).unwrap()
}

pub(super) fn unary(operator: UnaryOperator, operand: &Value) -> Value {
    match (operator, operand) {
        (UnaryOperator::Negate, &F32(x)) => F32(-x),
        (UnaryOperator::Negate, &I32(x)) => I32(x.wrapping_neg()),
        (UnaryOperator::BitwiseNot, &U32(x)) => U32(!x),
        (UnaryOperator::LogicalNot, &Bool(x)) => Bool(!x),
        _ => unimplemented!("{operator:?} of {operand:?}"),
    }
}

fn binary(operator: BinaryOperator, left: &Value, right: &Value) -> Value {
    use BinaryOperator::*;

    macro_rules! integer {
        ($x:ident, $y:ident) => {
            match operator {
                Add => $x.wrapping_add($y),
                Subtract => $x.wrapping_sub($y),
                Multiply => $x.wrapping_mul($y),
                Divide => $x.checked_div($y).unwrap_or($x),
                Modulo => $x.checked_rem($y).unwrap_or(0),
                And => $x & $y,
                InclusiveOr => $x | $y,
                ExclusiveOr => $x ^ $y,
                ShiftLeft => $x.wrapping_shl(right.bits()),
                ShiftRight => $x.wrapping_shr(right.bits()),
                _ => unimplemented!("{operator:?} of integers"),
            }
        };
    }
    match (operator, left, right) {
        (Equal, ..) => Bool(number(left) == number(right)),
        (NotEqual, ..) => Bool(number(left) != number(right)),
        (Less, ..) => Bool(number(left) < number(right)),
        (LessEqual, ..) => Bool(number(left) <= number(right)),
        (Greater, ..) => Bool(number(left) > number(right)),
        (GreaterEqual, ..) => Bool(number(left) >= number(right)),
        (And | LogicalAnd, &Bool(x), &Bool(y)) => Bool(x && y),
        (InclusiveOr | LogicalOr, &Bool(x), &Bool(y)) => Bool(x || y),
        (Add, &F32(x), &F32(y)) => F32(x + y),
        (Subtract, &F32(x), &F32(y)) => F32(x - y),
        (Multiply, &F32(x), &F32(y)) => F32(x * y),
        (Divide, &F32(x), &F32(y)) => F32(x / y),
        (_, &U32(x), &U32(y)) => U32(integer!(x, y)),
        (_, &I32(x), &I32(y)) => I32(integer!(x, y)),
        (ShiftLeft, &I32(x), &U32(y)) => I32(x.wrapping_shl(y)),
        (ShiftRight, &I32(x), &U32(y)) => I32(x.wrapping_shr(y)),
        _ => unimplemented!("{operator:?} of {left:?} and {right:?}"),
    }
}

fn math(function: MathFunction, operands: &[Value]) -> Value {
    use MathFunction::*;

    match (function, operands) {
        (Min, [x, y]) => if number(y) < number(x) { y } else { x }.clone(),
        (Max, [x, y]) => if number(x) < number(y) { y } else { x }.clone(),
        (Clamp, [x, low, high]) => math(Min, &[math(Max, &[x.clone(), low.clone()]), high.clone()]),
        (Abs, &[F32(x)]) => F32(x.abs()),
        (Abs, &[I32(x)]) => I32(x.wrapping_abs()),
        (Floor, &[F32(x)]) => F32(x.floor()),
        (Ceil, &[F32(x)]) => F32(x.ceil()),
        (Fma, &[F32(x), F32(y), F32(z)]) => F32(x.mul_add(y, z)),
        (Round, &[F32(x)]) => F32(x.round_ties_even()),
        (Exp, &[F32(x)]) => F32(x.exp()),
        (Log, &[F32(x)]) => F32(x.ln()),
        (Tanh, &[F32(x)]) => F32(x.tanh()),
        (Sqrt, &[F32(x)]) => F32(x.sqrt()),
        (InverseSqrt, &[F32(x)]) => F32(x.sqrt().recip()),
        (Ldexp, &[F32(x), I32(exponent)]) => F32((f64::from(x) * 2f64.powi(exponent)) as f32),
        (Frexp, &[F32(x)]) if x.is_normal() => {
            let exponent = (x.abs().to_bits() >> 23).cast_signed() - 126;
            Composite(vec![math(Ldexp, &[F32(x), I32(-exponent)]), I32(exponent)])
        }
        (ExtractBits, &[U32(x), U32(offset), U32(count)]) => U32(x >> offset & ((1 << count) - 1)),
        (InsertBits, &[U32(x), U32(new), U32(offset), U32(count)]) => {
            let mask = ((1 << count) - 1) << offset;
            U32((x & !mask) | ((new << offset) & mask))
        }
        (CountOneBits, &[U32(x)]) => U32(x.count_ones()),
        _ => unimplemented!("{function:?} of {operands:?}"),
    }
}

/// What an atomic holds after the operation. A compare-exchange is taken to succeed.
pub(super) fn atomic(function: AtomicFunction, old: &Value, operand: &Value) -> Value {
    match function {
        AtomicFunction::Add => binary(BinaryOperator::Add, old, operand),
        AtomicFunction::Subtract => binary(BinaryOperator::Subtract, old, operand),
        AtomicFunction::And => binary(BinaryOperator::And, old, operand),
        AtomicFunction::InclusiveOr => binary(BinaryOperator::InclusiveOr, old, operand),
        AtomicFunction::ExclusiveOr => binary(BinaryOperator::ExclusiveOr, old, operand),
        AtomicFunction::Min => math(MathFunction::Min, &[old.clone(), operand.clone()]),
        AtomicFunction::Max => math(MathFunction::Max, &[old.clone(), operand.clone()]),
        AtomicFunction::Exchange { .. } => operand.clone(),
    }
}

/// Reduces the operands of a subgroup's invocations.
pub(super) fn reduce(operation: SubgroupOperation, operands: Vec<Value>) -> Value {
    let combine = |pair: &[Value]| match operation {
        SubgroupOperation::Add => binary(BinaryOperator::Add, &pair[0], &pair[1]),
        SubgroupOperation::Min => math(MathFunction::Min, pair),
        SubgroupOperation::Max => math(MathFunction::Max, pair),
        _ => unimplemented!("{operation:?}"),
    };
    operands.into_iter().reduce(|so_far, next| componentwise(&[so_far, next], combine)).unwrap()
}

pub(super) fn convert(value: &Value, target: Scalar) -> Value {
    match (value, target) {
        (_, Scalar::F32) => F32(number(value) as f32),
        (Bool(_) | U32(_) | I32(_), _) => Value::from_bits(target, value.bits()),
        // WGSL clamps to the largest integer that an `f32` holds too.
        (&F32(x), Scalar::U32) => U32((x as u32).min(0xffff_ff00)),
        (&F32(x), Scalar::I32) => I32((x as i32).min(0x7fff_ff80)),
        _ => unimplemented!("{value:?} as {target:?}"),
    }
}

/// An `f64` holds each of the scalars exactly.
fn number(value: &Value) -> f64 {
    match *value {
        Bool(x) => x.into(),
        U32(x) => x.into(),
        I32(x) => x.into(),
        F32(x) => x.into(),
        _ => panic!("{value:?} is not a scalar"),
    }
}
