//! Stores to a vector's component or a matrix's column only by constant indices.
//!
//! FXC has no other way to, so it tries to unroll every loop around such a store. That takes minutes,
//! or fails. Here the store is made once for each value that its indices can have, if they have it.

use naga::{
    AddressSpace, BinaryOperator, Block, Expression, Handle, Literal, Statement, TypeInner,
};

use super::editor::Editor;
use crate::walk::change_blocks;

type Value = Handle<Expression>;

/// One of the places that a pointer may stand for.
struct Candidate {
    pointer: Value,
    /// Whether it is the one. There is none if it always is.
    condition: Option<Value>,
}

pub(super) fn store_by_constants(editor: &mut Editor<'_>) {
    let mut body = std::mem::take(&mut editor.function.body);
    let added = editor.function.expressions.len()..;
    change_blocks(&mut body, &mut |block| {
        for (statement, span) in std::mem::take(block).span_into_iter() {
            match statement {
                Statement::Store { pointer, value } if !added.contains(&pointer.index()) => {
                    for store in stores(editor, pointer, value) {
                        block.push(store, span);
                    }
                }
                other => block.push(other, span),
            }
        }
    });
    editor.function.body = body;
}

fn stores(editor: &mut Editor<'_>, pointer: Value, value: Value) -> Vec<Statement> {
    let space = editor.type_of(pointer).pointer_space();
    // A buffer is addressed by bytes.
    if let Some(AddressSpace::Storage { .. }) = space {
        return vec![Statement::Store { pointer, value }];
    }
    let all = candidates(editor, pointer);
    let store = |Candidate { pointer, condition }| match condition {
        None => Statement::Store { pointer, value },
        // The other components may be other invocations'.
        Some(condition) if space == Some(AddressSpace::WorkGroup) => Statement::If {
            condition,
            accept: Block::from_vec(vec![Statement::Store { pointer, value }]),
            reject: Block::new(),
        },
        // FXC compiles this sooner than a branch.
        Some(condition) => {
            let reject = editor.add(Expression::Load { pointer });
            let value = editor.add(Expression::Select { condition, accept: value, reject });
            Statement::Store { pointer, value }
        }
    };
    all.into_iter().map(store).collect()
}

fn candidates(editor: &mut Editor<'_>, pointer: Value) -> Vec<Candidate> {
    let itself = || vec![Candidate { pointer, condition: None }];
    let expression = editor.function.expressions[pointer].clone();
    let (Expression::Access { base, .. } | Expression::AccessIndex { base, .. }) = expression
    else {
        return itself();
    };
    let size = match editor.pointee_of(base) {
        Some(TypeInner::Vector { size, .. } | TypeInner::Matrix { columns: size, .. }) => size,
        _ => return itself(),
    };
    let mut all = Vec::new();
    for outer in candidates(editor, base) {
        match expression {
            Expression::Access { index, .. } => {
                all.extend((0..size as u32).map(|value| outer.if_equal(editor, index, value)));
            }
            Expression::AccessIndex { index, .. } if outer.condition.is_some() => {
                all.push(outer.component(editor, index));
            }
            _ => return itself(),
        }
    }
    all
}

impl Candidate {
    fn component(&self, editor: &mut Editor<'_>, index: u32) -> Self {
        Self { pointer: editor.add(Expression::AccessIndex { base: self.pointer, index }), ..*self }
    }

    /// Its component number `value`, which is meant if `index` has that value.
    fn if_equal(&self, editor: &mut Editor<'_>, index: Value, value: u32) -> Self {
        let scalar = editor.type_of(index).scalar().expect("an index is a scalar");
        let literal = Literal::new(value as u8, scalar).expect("an index is an integer");
        let literal = editor.add(Expression::Literal(literal));
        let is_equal = editor.binary(BinaryOperator::Equal, index, literal);
        let both = self.condition.map(|outer| editor.binary(BinaryOperator::And, outer, is_equal));
        Self { condition: both.or(Some(is_equal)), ..self.component(editor, value) }
    }
}
