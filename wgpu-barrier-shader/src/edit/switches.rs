//! Puts the case that is taken in place of a `switch` on a constant, such as an override.
//!
//! FXC loses track of an early `return` in such a `switch`, and says that not all paths return a value.

use naga::compact::{KeepUnused, compact};
use naga::{Arena, Block, Expression, Handle, Literal, Module, Statement, SwitchCase, SwitchValue};

use crate::walk::change_blocks;

pub(super) fn take_constant_cases(module: &mut Module) {
    let Module { constants, global_expressions, functions, entry_points, .. } = module;
    let value_of = |selector: Handle<Expression>, expressions: &Arena<Expression>| {
        let value = match expressions[selector] {
            Expression::Constant(constant) => &global_expressions[constants[constant].init],
            ref other => other,
        };
        match *value {
            Expression::Literal(Literal::U32(value)) => Some(SwitchValue::U32(value)),
            Expression::Literal(Literal::I32(value)) => Some(SwitchValue::I32(value)),
            _ => None,
        }
    };
    let callable = functions.iter_mut().map(|(_, function)| function);
    for function in callable.chain(entry_points.iter_mut().map(|entry| &mut entry.function)) {
        change_blocks(&mut function.body, &mut |block| {
            for statement in block.iter_mut() {
                if let Statement::Switch { selector, cases } = statement
                    && let Some(value) = value_of(*selector, &function.expressions)
                {
                    // A name would keep an expression of another case alive.
                    function.named_expressions.clear();
                    let body = take_body(cases, value);
                    if breaks_out(&body) {
                        let value = SwitchValue::Default;
                        *cases = vec![SwitchCase { value, body, fall_through: false }];
                    } else {
                        *statement = Statement::Block(body);
                    }
                }
            }
        });
    }
    compact(module, KeepUnused::No);
}

fn take_body(cases: &mut [SwitchCase], value: SwitchValue) -> Block {
    let place_of = |value| cases.iter().position(|case| case.value == value);
    let first = place_of(value).or(place_of(SwitchValue::Default)).expect("there is a default");
    // Of the values that share a clause, the last has its body.
    let last = cases[first..].iter_mut().find(|case| !case.fall_through);
    std::mem::take(&mut last.expect("the last case does not fall through").body)
}

/// Whether a case's body has a `break` that needs its `switch`.
fn breaks_out(block: &Block) -> bool {
    block.iter().any(|statement| match statement {
        Statement::Break => true,
        Statement::Block(inner) => breaks_out(inner),
        Statement::If { accept, reject, .. } => breaks_out(accept) || breaks_out(reject),
        _ => false,
    })
}
