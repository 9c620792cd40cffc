//! Finds the values that an entry point works out in vain. Generators such as three.js give every kernel
//! an index made of all three axes, which must not count as a use of them if nothing reads it.

use std::collections::BTreeSet;

use naga::valid::GlobalUse;
use naga::{AddressSpace, Expression, Handle, Statement};

use crate::reflect::EntryPoint;
use crate::walk::operands;

/// The values that end only in private variables which are never read.
pub(super) fn discarded_values(entry: &EntryPoint<'_>) -> BTreeSet<Handle<Expression>> {
    let function = &entry.ir().function;
    let info = entry.function_info();
    let mut pending = Vec::new();
    for statement in &function.body {
        if let Statement::Store { pointer, value } = *statement
            && let Expression::GlobalVariable(global) = function.expressions[pointer]
            && entry.module.global_variables[global].space == AddressSpace::Private
            && info[global] == GlobalUse::WRITE
        {
            pending.push(value);
        }
    }
    let mut discarded = BTreeSet::new();
    while let Some(value) = pending.pop() {
        if info[value].ref_count == 1 {
            discarded.insert(value);
            pending.extend(operands(&function.expressions[value]));
        }
    }
    discarded
}
