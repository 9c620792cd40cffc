//! What the checks know of WGSL's operators and built-in functions.

use naga::{BinaryOperator as Op, MathFunction};

pub(super) fn symbol(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::Add => "+",
        Op::Subtract => "-",
        Op::Multiply => "*",
        Op::Divide => "/",
        Op::Modulo => "%",
        Op::ShiftLeft => "<<",
        _ => return None,
    })
}

pub(super) fn comparison(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::Equal => "==",
        Op::NotEqual => "!=",
        Op::Less => "<",
        Op::LessEqual => "<=",
        Op::Greater => ">",
        Op::GreaterEqual => ">=",
        _ => return None,
    })
}

/// A function's name in WGSL.
pub(super) fn name(fun: MathFunction) -> String {
    match fun {
        MathFunction::SmoothStep => "smoothstep".into(),
        _ => {
            let name = format!("{fun:?}");
            name[..1].to_lowercase() + &name[1..]
        }
    }
}

/// This is `None` for a function whose result is never worse than its operands.
pub(super) fn is_componentwise(fun: MathFunction) -> Option<bool> {
    use MathFunction::*;

    match fun {
        Cos | Cosh | Sin | Sinh | Tan | Tanh | Acos | Asin | Atan | Atan2 | Asinh | Acosh
        | Atanh | Degrees | Fract | Ldexp | Exp | Exp2 | Log | Log2 | Pow | Fma | Mix
        | SmoothStep | Sqrt | InverseSqrt | QuantizeToF16 => Some(true),
        Dot | Outer | Cross | Distance | Length | Normalize | FaceForward | Reflect | Refract
        | Inverse | Determinant => Some(false),
        Abs | Min | Max | Clamp | Saturate | Radians | Ceil | Floor | Round | Trunc | Modf
        | Frexp | Sign | Step | Transpose | Dot4I8Packed | Dot4U8Packed | CountTrailingZeros
        | CountLeadingZeros | CountOneBits | ReverseBits | ExtractBits | InsertBits
        | FirstTrailingBit | FirstLeadingBit | Pack4x8snorm | Pack4x8unorm | Pack2x16snorm
        | Pack2x16unorm | Pack2x16float | Pack4xI8 | Pack4xU8 | Pack4xI8Clamp | Pack4xU8Clamp
        | Unpack4x8snorm | Unpack4x8unorm | Unpack2x16snorm | Unpack2x16unorm | Unpack2x16float
        | Unpack4xI8 | Unpack4xU8 => None,
    }
}
