//! Cuts a long chain of `else if`s into short ones.
//!
//! naga writes each `else if` inside the last one's braces. FXC takes 64 levels of those, a parser of
//! WGSL 127, and DXC and Metal 256. So a chain ends early by setting a flag, and its rest comes after
//! it, under that flag.

use std::collections::BTreeSet;

use naga::{Block, Expression, Handle, Literal, Scalar, Span, Statement};

use super::editor::Editor;
use super::handles;
use crate::walk::change_blocks;

const MOST_LINKS: usize = 16;

pub(super) fn cut_chains(editor: &mut Editor<'_>) {
    let mut body = std::mem::take(&mut editor.function.body);
    let mut is_cut = false;
    change_blocks(&mut body, &mut |block| {
        for (statement, span) in std::mem::take(block).span_into_iter() {
            block.push(statement, span);
            is_cut |= cut_last(editor, block);
        }
    });
    // Where every branch returns, a compiler can no longer see that.
    if let Some(result) = editor.function.result.as_ref().filter(|_| is_cut)
        && !matches!(body.last(), Some(Statement::Return { .. }))
    {
        let value = Some(editor.add(Expression::ZeroValue(result.ty)));
        body.push(Statement::Return { value }, Span::UNDEFINED);
    }
    editor.function.body = body;
}

/// Cuts the chain that `block` ends with, and says whether there was a long one.
fn cut_last(editor: &mut Editor<'_>, block: &mut Block) -> bool {
    let mut is_cut = false;
    while let Some(rest) = block.last_mut().and_then(|last| rest_of(editor, last, is_cut)) {
        let pointer = editor.scalar_variable(Scalar::BOOL);
        let [no, yes] = [false, true].map(|value| {
            let value = editor.add(Expression::Literal(Literal::Bool(value)));
            Statement::Store { pointer, value }
        });
        let accept = std::mem::replace(rest, Block::from_vec(vec![yes]));
        // A loop may come back here, so the flag is lowered again at once.
        let mut lowered = Block::from_vec(vec![no]);
        lowered.extend_block(accept);
        let condition = editor.add(Expression::Load { pointer });
        block.push(
            Statement::If { condition, accept: lowered, reject: Block::new() },
            Span::UNDEFINED,
        );
        is_cut = true;
    }
    is_cut
}

/// The `else` block that is [`MOST_LINKS`] deep, if the chain goes on there and can be cut.
/// `is_continued` says that the chain is inside the statement, which tests an earlier cut's flag.
fn rest_of<'a>(
    editor: &Editor<'_>,
    statement: &'a mut Statement,
    is_continued: bool,
) -> Option<&'a mut Block> {
    let Statement::If { accept, reject, .. } = statement else { return None };
    let mut rest = if is_continued { accept } else { reject };
    let mut left_behind = BTreeSet::new();
    for _ in 0..MOST_LINKS {
        left_behind.extend(rest.iter_mut().flat_map(handles::values_of));
        let Statement::If { reject, .. } = rest.last_mut()? else { return None };
        rest = reject;
    }
    let goes_on = matches!(rest.last(), Some(Statement::If { .. }));
    (goes_on && left_behind.is_disjoint(&used_by(editor, rest))).then_some(rest)
}

fn used_by(editor: &Editor<'_>, block: &mut Block) -> BTreeSet<Handle<Expression>> {
    let mut used = BTreeSet::new();
    change_blocks(block, &mut |block| {
        for statement in block.iter_mut() {
            used.extend(handles::of_statement(statement).into_iter().map(|slot| *slot));
            if let Statement::Loop { break_if, .. } = statement {
                used.extend(*break_if);
            }
            for value in handles::values_of(statement) {
                used.extend(handles::named_by(&editor.function.expressions[value]));
            }
        }
    });
    used
}
