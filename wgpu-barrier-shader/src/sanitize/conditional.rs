//! Finds the values that matter only where a `select` chooses them.
//!
//! WGSL has no conditional operator, so `select(0.0, x[i - 1u], i > 0u)` reads out of bounds and is
//! right. Such a read is a fault only if its value gets past the `select`.

use std::collections::BTreeSet;

use naga::valid::FunctionInfo;
use naga::{Expression, Function};

use super::program::Value;
use crate::edit::handles::named_by;

/// The values whose every use is in an arm of a `select`, or in another such value.
pub(super) fn conditional_values(function: &Function, info: &FunctionInfo) -> BTreeSet<Value> {
    let mut conditional = BTreeSet::new();
    let mut conditional_uses = vec![0; function.expressions.len()];
    for (value, expression) in function.expressions.iter().rev() {
        let uses = info[value].ref_count;
        let operands = match *expression {
            _ if uses > 0 && conditional_uses[value.index()] == uses => {
                conditional.insert(value);
                named_by(expression)
            }
            Expression::Select { accept, reject, .. } => vec![accept, reject],
            _ => Vec::new(),
        };
        operands.into_iter().for_each(|operand| conditional_uses[operand.index()] += 1);
    }
    conditional
}
