//! Reaches a vector's component or a matrix's column only by constant indices, as FXC needs.
//!
//! For a store by any other index, it tries to unroll every loop around it. That takes minutes, or
//! fails. For a load, it multiplies the other components by 0, so an infinity among them gives NaN.
//! Here each is made once for each value that its indices can have, and counts if they have it.

use naga::{
    AddressSpace, BinaryOperator, Block, Expression, Handle, Literal, ScalarKind, Statement,
    TypeInner,
};

use super::editor::Editor;
use crate::walk::change_blocks;

type Value = Handle<Expression>;

/// One of the parts that a pointer or a value may stand for.
struct Candidate {
    part: Value,
    /// Whether it is the one. There is none if it always is.
    condition: Option<Value>,
}

pub(super) fn load_by_constants(editor: &mut Editor<'_>) {
    for (handle, expression) in editor.expressions() {
        let is_float = editor.type_of(handle).scalar_kind() == Some(ScalarKind::Float);
        let mut all = match expression {
            Expression::Access { .. } if is_float => candidates(editor, handle),
            Expression::Load { pointer } if is_float => candidates(editor, pointer),
            _ => continue,
        };
        all.retain(|candidate| candidate.condition.is_some());
        if let Expression::Load { .. } = expression {
            for Candidate { part, .. } in &mut all {
                *part = editor.add(Expression::Load { pointer: *part });
            }
        }
        let Some((first, others)) = all.split_first() else { continue };
        let chosen = others.iter().fold(first.part, |reject, other| other.or(editor, reject));
        editor.replace(handle, editor.function.expressions[chosen].clone());
    }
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
    let all = candidates(editor, pointer);
    let store = |Candidate { part: pointer, condition }| match condition {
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

fn candidates(editor: &mut Editor<'_>, part: Value) -> Vec<Candidate> {
    let itself = || vec![Candidate { part, condition: None }];
    // A buffer is addressed by bytes.
    if let Some(AddressSpace::Storage { .. }) = editor.type_of(part).pointer_space() {
        return itself();
    }
    let expression = editor.function.expressions[part].clone();
    let (Expression::Access { base, .. } | Expression::AccessIndex { base, .. }) = expression
    else {
        return itself();
    };
    let size = match editor.pointee_of(base).as_ref().unwrap_or(editor.type_of(base)) {
        &TypeInner::Vector { size, .. } | &TypeInner::Matrix { columns: size, .. } => size,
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
        Self { part: editor.add(Expression::AccessIndex { base: self.part, index }), ..*self }
    }

    /// Its value if it is the one, and otherwise `reject`.
    fn or(&self, editor: &mut Editor<'_>, reject: Value) -> Value {
        let select = |condition| Expression::Select { condition, accept: self.part, reject };
        self.condition.map_or(self.part, |condition| editor.add(select(condition)))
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
