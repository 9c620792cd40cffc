//! WGSL's operators and functions on scalars.
//!
//! Each works out the sample as a GPU would, in 32 bits, and the fingerprint as `fingerprint`
//! describes. The result depends on all that the operands do. If they are all exact then so is the
//! result, and its fingerprint is that of its value.

use naga::{BinaryOperator as Op, MathFunction, ScalarKind, UnaryOperator};

use super::{Fingerprint, Meaning, Number, Provenance};

/// The result of an operation. `operands` is a number that depends on all of them.
fn result(kind: ScalarKind, sample: f64, fingerprint: Fingerprint, operands: Number) -> Number {
    let is_exact = operands.provenance.is_exact();
    let fingerprint = if is_exact { Number::exact(kind, sample).fingerprint } else { fingerprint };
    Number { sample, fingerprint, kind, meaning: Meaning::Plain, ..operands }
}

/// The 32-bit integer of `kind` that `value` wraps to.
fn wrap(kind: ScalarKind, value: i64) -> f64 {
    match kind {
        ScalarKind::Sint => f64::from(value as i32),
        _ => f64::from(value as u32),
    }
}

fn zero_like(number: Number) -> Number {
    Number::exact(number.kind, 0.0)
}

pub(crate) fn is_inequality(op: Op) -> bool {
    matches!(op, Op::Less | Op::LessEqual | Op::Greater | Op::GreaterEqual)
}

pub(crate) fn binary(op: Op, left: Number, right: Number) -> Number {
    let operands = left.depending_on(right);
    let hashed = left.fingerprint.salted(op as u64).mix(right.fingerprint);
    if let Some(holds) = truth(op, &left, &right) {
        let meaning = meaning_of_truth(op, &left, &right);
        return Number { meaning, ..result(ScalarKind::Bool, holds.into(), hashed, operands) };
    }
    if matches!(left.kind, ScalarKind::Float) {
        return result(left.kind, float_sample(op, left.sample, right.sample), hashed, operands);
    }
    let sample = wrap(left.kind, integer_sample(op, left.sample as i64, right.sample as i64));
    let fingerprint = polynomial(op, &left, &right).unwrap_or(hashed);
    result(left.kind, sample, fingerprint, operands)
}

/// The sample of an operation that gives a bool. Others give `None`.
fn truth(op: Op, left: &Number, right: &Number) -> Option<bool> {
    let on_bools = matches!(left.kind, ScalarKind::Bool);
    Some(match op {
        Op::Less => left.sample < right.sample,
        Op::LessEqual => left.sample <= right.sample,
        Op::Greater => left.sample > right.sample,
        Op::GreaterEqual => left.sample >= right.sample,
        Op::Equal => left.sample == right.sample,
        Op::NotEqual => left.sample != right.sample,
        Op::And | Op::LogicalAnd if on_bools => left.is_true() && right.is_true(),
        Op::InclusiveOr | Op::LogicalOr if on_bools => left.is_true() || right.is_true(),
        _ => return None,
    })
}

/// An inequality that is combined with something predictable asks no more of the data than it did
/// alone, so `(a > b) == ascending` is still an inequality.
fn meaning_of_truth(op: Op, left: &Number, right: &Number) -> Meaning {
    match (left.meaning, right.meaning) {
        _ if is_inequality(op) => Meaning::Inequality,
        (Meaning::Inequality, _) if right.provenance.is_predictable() => Meaning::Inequality,
        (_, Meaning::Inequality) if left.provenance.is_predictable() => Meaning::Inequality,
        _ => Meaning::Plain,
    }
}

fn float_sample(op: Op, left: f64, right: f64) -> f64 {
    let sample = match op {
        Op::Add => left + right,
        Op::Subtract => left - right,
        Op::Multiply => left * right,
        Op::Divide => left / right,
        _ => left % right,
    };
    f64::from(sample as f32)
}

fn integer_sample(op: Op, left: i64, right: i64) -> i64 {
    match op {
        Op::Add => left.wrapping_add(right),
        Op::Subtract => left.wrapping_sub(right),
        Op::Multiply => left.wrapping_mul(right),
        // WGSL defines what a division by zero gives.
        Op::Divide => left.checked_div(right).unwrap_or(left),
        Op::Modulo => left.checked_rem(right).unwrap_or(0),
        Op::ShiftLeft => left << (right & 31),
        Op::ShiftRight => left >> (right & 31),
        Op::And => left & right,
        Op::InclusiveOr => left | right,
        _ => left ^ right,
    }
}

/// The fingerprint of an integer operation whose result is a polynomial in its operands.
fn polynomial(op: Op, left: &Number, right: &Number) -> Option<Fingerprint> {
    let is_below_divisor = || (0..right.sample as i64).contains(&(left.sample as i64));
    Some(match op {
        Op::Add => left.fingerprint + right.fingerprint,
        Op::Subtract => left.fingerprint - right.fingerprint,
        Op::Multiply => left.fingerprint * right.fingerprint,
        Op::ShiftLeft if right.provenance.is_exact() => {
            left.fingerprint << (right.sample as i64 & 31)
        }
        // In `i % length`, the length is taken to be too long for the first few indices to wrap.
        Op::Modulo if left.provenance.is_exact() && is_below_divisor() => left.fingerprint,
        _ => return None,
    })
}

pub(crate) fn unary(op: UnaryOperator, operand: Number) -> Number {
    match op {
        UnaryOperator::Negate => binary(Op::Subtract, zero_like(operand), operand),
        UnaryOperator::LogicalNot => binary(Op::Equal, operand, zero_like(operand)),
        UnaryOperator::BitwiseNot => {
            let all_ones = Number::exact(operand.kind, wrap(operand.kind, -1));
            binary(Op::Subtract, all_ones, operand)
        }
    }
}

pub(crate) fn convert(operand: Number, kind: ScalarKind) -> Number {
    let hashed = operand.fingerprint.salted(kind as u64);
    let sample = match (operand.kind, kind) {
        (_, ScalarKind::Bool) => return binary(Op::NotEqual, operand, zero_like(operand)),
        (_, ScalarKind::Float) => operand.sample,
        (ScalarKind::Float, ScalarKind::Uint) => f64::from(operand.sample as u32),
        (ScalarKind::Float, _) => f64::from(operand.sample as i32),
        _ => return relabel_integer(operand, kind),
    };
    result(kind, sample, hashed, operand)
}

pub(crate) fn bitcast(operand: Number, kind: ScalarKind) -> Number {
    let hashed = operand.fingerprint.salted(!(kind as u64));
    match (operand.kind, kind) {
        (ScalarKind::Float, ScalarKind::Float) => operand,
        (ScalarKind::Float, _) => {
            let bits = wrap(kind, (operand.sample as f32).to_bits().into());
            Number { meaning: Meaning::FloatBits, ..result(kind, bits, hashed, operand) }
        }
        (_, ScalarKind::Float) => {
            let float = f32::from_bits(operand.sample as i64 as u32);
            result(kind, float.into(), hashed, operand)
        }
        _ => convert(operand, kind),
    }
}

/// The same bits as another kind of integer, which keep their fingerprint and their meaning.
fn relabel_integer(operand: Number, kind: ScalarKind) -> Number {
    let sample = wrap(kind, operand.sample as i64);
    Number { meaning: operand.meaning, ..result(kind, sample, operand.fingerprint, operand) }
}

/// Follows the sample of `condition`, as a branch does.
pub(crate) fn select(condition: Number, accept: Number, reject: Number) -> Number {
    let chosen = if condition.is_true() { accept } else { reject };
    match condition.provenance {
        // The host can ask for this very case, so the choice leaves no doubt in the value.
        Provenance::Parameter if condition.ids.is_empty() => chosen,
        Provenance::Exact | Provenance::Parameter => chosen.depending_on(condition),
        Provenance::Data | Provenance::Lost | Provenance::Arbitrated => {
            chosen.mixed_with(condition)
        }
    }
}

fn min(left: Number, right: Number) -> Number {
    select(binary(Op::Less, left, right), left, right)
}

fn max(left: Number, right: Number) -> Number {
    select(binary(Op::Less, left, right), right, left)
}

/// The functions that indices are made with. Others give `None`.
pub(crate) fn math(function: MathFunction, [first, second, third]: [Number; 3]) -> Option<Number> {
    let bits = first.sample as i64 as u32;
    let sample = match function {
        MathFunction::Min => return Some(min(first, second)),
        MathFunction::Max => return Some(max(first, second)),
        MathFunction::Clamp => return Some(min(max(first, second), third)),
        MathFunction::Abs => first.sample.abs(),
        MathFunction::Floor => first.sample.floor(),
        MathFunction::Ceil => first.sample.ceil(),
        MathFunction::Trunc => first.sample.trunc(),
        MathFunction::CountOneBits => bits.count_ones().into(),
        MathFunction::CountLeadingZeros => bits.leading_zeros().into(),
        MathFunction::CountTrailingZeros => bits.trailing_zeros().into(),
        MathFunction::ReverseBits => wrap(first.kind, bits.reverse_bits().into()),
        MathFunction::FirstLeadingBit if first.sample > 0.0 => bits.checked_ilog2()?.into(),
        _ => return None,
    };
    Some(result(first.kind, sample, first.fingerprint.salted(function as u64), first))
}
