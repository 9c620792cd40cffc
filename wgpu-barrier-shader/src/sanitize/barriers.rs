//! Finds a barrier that only a part of a workgroup reaches.
//!
//! To count arrivals is not enough, since two halves may come to one barrier through different calls, or
//! in different turns of a loop. So each invocation hashes its paths there, and compares that as it ends.

use naga::Statement;

use super::code::{Code, Value};
use crate::model::Subject;
use crate::model::sanitizer::SiteKind;
use crate::model::sanitizer::layout::CLASS_CONTROL;

/// Makes the place at hand a step of the path, if any barrier is in doubt. Gives the path as it was.
pub(super) fn extend_path(code: &mut Code<'_, '_>) -> Option<Value> {
    if code.kernel.survey.doubted_barriers.is_empty() {
        return None;
    }
    let step = code.uint(code.kernel.options.end(code.span));
    Some(code.call_for_result("extend_path", &[step]))
}

/// Adds a call or a loop, which is a step of the path while it runs.
pub(super) fn push_on_a_path(code: &mut Code<'_, '_>, statement: Statement) {
    let before = extend_path(code);
    code.push(statement);
    if let Some(before) = before {
        code.call("restore_path", &[before]);
    }
}

pub(super) fn arrive(code: &mut Code<'_, '_>) {
    let doubted = &code.kernel.survey.doubted_barriers;
    if let Some(position) = doubted.iter().position(|&span| span == code.span) {
        let position = code.uint(position);
        code.call("arrive", &[position]);
    }
}

pub(super) fn compare_arrivals(code: &mut Code<'_, '_>) {
    for (position, span) in code.kernel.survey.doubted_barriers.clone().into_iter().enumerate() {
        code.span = span;
        code.check(Subject::Barrier(code.kernel.options.end(span)), "");
        let arguments = [code.site(CLASS_CONTROL, SiteKind::DivergentBarrier), code.uint(position)];
        code.call("compare_arrivals", &arguments);
    }
}
