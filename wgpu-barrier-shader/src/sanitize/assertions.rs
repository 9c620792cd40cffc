//! Makes a call of `assert` with `false` a fault.

use naga::Expression;

use super::code::{Code, Value};
use super::operations::comparison;
use super::prints::{printed_as, words_of};
use crate::model::Subject;
use crate::model::sanitizer::SiteKind;
use crate::model::sanitizer::layout::CLASS_ASSERTION;

pub(super) fn check(code: &mut Code<'_, '_>, holds: Value) {
    if !code.kernel.options.doubts(&Subject::Assertions) {
        return;
    }
    code.check(Subject::Assertions, "");
    let (comparison, sides) = match code.expression(holds) {
        Expression::Binary { op, left, right }
            if let (Some(symbol), Some(scalar)) = (comparison(op), code.type_of(left).scalar())
                && matches!(scalar.width, 2 | 4) =>
        {
            (Some((symbol, printed_as(scalar))), [left, right].map(|side| words_of(code, side)[0]))
        }
        _ => (None, [code.uint(0); 2]),
    };
    let site = code.site(CLASS_ASSERTION, SiteKind::Assertion { comparison });
    code.call("check_assertion", &[site, holds, sides[0], sides[1]]);
}
