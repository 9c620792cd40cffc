//! Turns `debugPrintf` into stores of its arguments, which the host formats.

use naga::{BinaryOperator, Scalar, ScalarKind};

use super::code::{Code, Value};
use crate::model;
use crate::model::sanitizer::SiteKind;

pub(super) fn print(code: &mut Code<'_, '_>, format: String, arguments: &[Value]) {
    let words = Vec::from_iter(arguments.iter().flat_map(|&argument| words_of(code, argument)));
    let scalars = arguments.iter().filter_map(|&argument| code.type_of(argument).scalar());
    let arguments = scalars.map(printed_as).collect();
    let site = code.unclassified_site(SiteKind::Print { format, arguments });
    let count = code.uint(words.len());
    let at = code.call_for_result("begin_print", &[site, count]);
    for (position, word) in words.into_iter().enumerate() {
        let position = code.uint(position);
        code.call("print_word", &[at, position, word]);
    }
}

/// The type of the words that [`words_of`] gives.
pub(super) fn printed_as(scalar: Scalar) -> model::Scalar {
    match (scalar.kind, scalar.width) {
        (ScalarKind::Float, _) => model::Scalar::F32,
        (ScalarKind::Sint, 8) => model::Scalar::I64,
        (ScalarKind::Sint, _) => model::Scalar::I32,
        (_, 8) => model::Scalar::U64,
        _ => model::Scalar::U32,
    }
}

pub(super) fn words_of(code: &mut Code<'_, '_>, argument: Value) -> Vec<Value> {
    match code.type_of(argument).scalar() {
        Some(Scalar { kind: ScalarKind::Float, .. }) => {
            let float = code.convert(argument, Scalar::F32);
            vec![code.bits(float)]
        }
        Some(Scalar { width: 8, .. }) => {
            let shift = code.uint(32);
            let high = code.binary(BinaryOperator::ShiftRight, argument, shift);
            vec![code.convert(argument, Scalar::U32), code.convert(high, Scalar::U32)]
        }
        _ => vec![code.convert(argument, Scalar::U32)],
    }
}
