//! WGSL's operators on samples and fingerprints.

use naga::{BinaryOperator as Op, MathFunction, ScalarKind, UnaryOperator};

use super::value::{Mark, Number, Origin, mix};

/// The 32-bit value of `kind` that `value` wraps to.
fn wrap(kind: ScalarKind, value: i64) -> f64 {
    match kind {
        ScalarKind::Sint => f64::from(value as i32),
        _ => f64::from(value as u32),
    }
}

/// The result of an operation on `sources`. `print` counts only if they are not exact.
fn result(kind: ScalarKind, sample: f64, print: u64, sources: Number) -> Number {
    let print =
        if sources.origin == Origin::Exact { Number::exact(kind, sample).print } else { print };
    Number { sample, print, kind, mark: Mark::None, ..sources }
}

pub(super) fn binary(op: Op, a: Number, b: Number) -> Number {
    let (x, y, sources) = (a.sample, b.sample, a.with(b));
    let opaque = mix(mix(a.print, op as u64), b.print);
    let truth = |holds: bool, mark| Number {
        mark,
        ..result(ScalarKind::Bool, holds.into(), opaque, sources)
    };
    // Combined with something known, a comparison of data is still just that.
    let kept = match (a.mark, b.mark) {
        (Mark::Ordering, _) if b.origin < Origin::Data => Mark::Ordering,
        (_, Mark::Ordering) if a.origin < Origin::Data => Mark::Ordering,
        _ => Mark::None,
    };
    let logical = a.kind == ScalarKind::Bool;
    match op {
        Op::Less => return truth(x < y, Mark::Ordering),
        Op::LessEqual => return truth(x <= y, Mark::Ordering),
        Op::Greater => return truth(x > y, Mark::Ordering),
        Op::GreaterEqual => return truth(x >= y, Mark::Ordering),
        Op::Equal => return truth(x == y, kept),
        Op::NotEqual => return truth(x != y, kept),
        Op::And | Op::LogicalAnd if logical => return truth(a.is_true() && b.is_true(), kept),
        Op::InclusiveOr | Op::LogicalOr if logical => {
            return truth(a.is_true() || b.is_true(), kept);
        }
        _ => {}
    }
    if a.kind == ScalarKind::Float {
        let sample = match op {
            Op::Add => x + y,
            Op::Subtract => x - y,
            Op::Multiply => x * y,
            Op::Divide => x / y,
            _ => x % y,
        };
        return result(a.kind, f64::from(sample as f32), opaque, sources);
    }
    let (x, y) = (x as i64, y as i64);
    let (sample, print) = match op {
        Op::Add => (x.wrapping_add(y), a.print.wrapping_add(b.print)),
        Op::Subtract => (x.wrapping_sub(y), a.print.wrapping_sub(b.print)),
        Op::Multiply => (x.wrapping_mul(y), a.print.wrapping_mul(b.print)),
        Op::ShiftLeft if b.origin == Origin::Exact => (x << (y & 31), a.print << (y & 31)),
        Op::ShiftLeft => (x << (y & 31), opaque),
        Op::ShiftRight => (x >> (y & 31), opaque),
        Op::Divide => (x.checked_div(y).unwrap_or(x), opaque),
        // A length is taken to be long enough for the first few indices not to wrap round it.
        Op::Modulo if a.origin == Origin::Exact && (0..y).contains(&x) => (x, a.print),
        Op::Modulo => (x.checked_rem(y).unwrap_or(0), opaque),
        Op::And => (x & y, opaque),
        Op::InclusiveOr => (x | y, opaque),
        _ => (x ^ y, opaque),
    };
    result(a.kind, wrap(a.kind, sample), print, sources)
}

pub(super) fn unary(op: UnaryOperator, a: Number) -> Number {
    match op {
        UnaryOperator::Negate => binary(Op::Subtract, Number::exact(a.kind, 0.0), a),
        UnaryOperator::LogicalNot => binary(Op::Equal, a, Number::exact(a.kind, 0.0)),
        UnaryOperator::BitwiseNot => {
            binary(Op::Subtract, Number::exact(a.kind, wrap(a.kind, -1)), a)
        }
    }
}

pub(super) fn convert(a: Number, kind: ScalarKind) -> Number {
    let opaque = mix(a.print, kind as u64);
    match (a.kind, kind) {
        (_, ScalarKind::Bool) => binary(Op::NotEqual, a, Number::exact(a.kind, 0.0)),
        (_, ScalarKind::Float) => result(kind, a.sample, opaque, a),
        (ScalarKind::Float, ScalarKind::Uint) => result(kind, (a.sample as u32).into(), opaque, a),
        (ScalarKind::Float, _) => result(kind, (a.sample as i32).into(), opaque, a),
        _ => Number { mark: a.mark, ..result(kind, wrap(kind, a.sample as i64), a.print, a) },
    }
}

pub(super) fn bitcast(a: Number, kind: ScalarKind) -> Number {
    let opaque = mix(a.print, !(kind as u64));
    match (a.kind, kind) {
        (ScalarKind::Float, ScalarKind::Float) => a,
        (ScalarKind::Float, _) => Number {
            mark: Mark::FloatBits,
            ..result(kind, wrap(kind, (a.sample as f32).to_bits().into()), opaque, a)
        },
        (_, ScalarKind::Float) => {
            result(kind, f32::from_bits(a.sample as i64 as u32).into(), opaque, a)
        }
        _ => convert(a, kind),
    }
}

/// `select`, which follows the sample as a branch does.
pub(super) fn choose(condition: Number, accept: Number, reject: Number) -> Number {
    let chosen = if condition.is_true() { accept } else { reject };
    match condition.origin {
        // One of the cases that the host can ask for, so its value stands.
        Origin::Uniform if condition.varies == 0 => chosen,
        Origin::Exact | Origin::Uniform => chosen.with(condition),
        _ => chosen.mixed(condition),
    }
}

/// The functions that indices are made with. Others give `None`.
pub(super) fn math(function: MathFunction, [a, b, c]: [Number; 3]) -> Option<Number> {
    let least = |a, b| choose(binary(Op::Less, a, b), a, b);
    let most = |a, b| choose(binary(Op::Less, a, b), b, a);
    let bits = a.sample as i64 as u32;
    let sample = match function {
        MathFunction::Min => return Some(least(a, b)),
        MathFunction::Max => return Some(most(a, b)),
        MathFunction::Clamp => return Some(least(most(a, b), c)),
        MathFunction::Abs => a.sample.abs(),
        MathFunction::Floor => a.sample.floor(),
        MathFunction::Ceil => a.sample.ceil(),
        MathFunction::Trunc => a.sample.trunc(),
        MathFunction::CountOneBits => bits.count_ones().into(),
        MathFunction::CountLeadingZeros => bits.leading_zeros().into(),
        MathFunction::CountTrailingZeros => bits.trailing_zeros().into(),
        MathFunction::ReverseBits => wrap(a.kind, bits.reverse_bits().into()),
        MathFunction::FirstLeadingBit if a.sample > 0.0 => bits.ilog2().into(),
        _ => return None,
    };
    Some(result(a.kind, sample, mix(a.print, function as u64), a))
}
