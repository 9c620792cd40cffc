//! Finds where llvmpipe, and so lavapipe, may run something else than the shader says.
//!
//! It gives an invocation 65,535 iterations for all its loops together, and after that runs each loop
//! once. So a short loop of our own shows whether an earlier one was cut. And it keeps the masks of
//! only so many nested branches. Deeper than that, it takes every branch.

use std::collections::BTreeSet;

use naga::{Block, Module, Span, Statement};

use super::program::Owner;
use crate::walk::{ends, statement_without_blocks};

/// llvmpipe keeps 80 masks, and a check may need a few of those.
const MOST_NESTED_BRANCHES: u32 = 72;

/// Each set has statements, by their spans.
#[derive(Default)]
pub(super) struct Driver {
    /// The loops that can run outside any other, and those that can run inside one.
    outer_loops: BTreeSet<(usize, usize)>,
    inner_loops: BTreeSet<(usize, usize)>,
    too_deep: BTreeSet<(usize, usize)>,
    walked: BTreeSet<(Owner, Nesting)>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Nesting {
    branches: u32,
    is_in_a_loop: bool,
}

impl Driver {
    pub(super) fn new(module: &Module) -> Self {
        let mut driver = Self::default();
        driver.block(module, &module.entry_points[0].function.body, Nesting::default());
        driver
    }

    pub(super) fn has_loops(&self) -> bool {
        !self.outer_loops.is_empty()
    }

    /// There is an answer for a loop that can be outermost: whether it always is.
    pub(super) fn is_always_outermost(&self, span: Span) -> Option<bool> {
        let span = ends(span);
        self.outer_loops.contains(&span).then(|| !self.inner_loops.contains(&span))
    }

    pub(super) fn is_too_deep(&self, span: Span) -> bool {
        self.too_deep.contains(&ends(span))
    }

    /// Says whether the block may return.
    fn block(&mut self, module: &Module, block: &Block, mut nesting: Nesting) -> bool {
        let mut has_returned = false;
        for (statement, &span) in block.span_iter() {
            let deeper = Nesting { branches: nesting.branches + 1, ..nesting };
            let mut walk = |blocks: &[&Block], nesting| {
                blocks.iter().filter(|block| self.block(module, block, nesting)).count() > 0
            };
            let may_return = match statement {
                Statement::If { .. } | Statement::Switch { .. }
                    if deeper.branches > MOST_NESTED_BRANCHES =>
                {
                    self.too_deep.insert(ends(span));
                    break;
                }
                Statement::If { accept, reject, .. } => walk(&[accept, reject], deeper),
                Statement::Switch { cases, .. } => {
                    walk(&Vec::from_iter(cases.iter().map(|case| &case.body)), deeper)
                }
                Statement::Block(inner) => walk(&[inner], nesting),
                Statement::Loop { body, continuing, .. } => {
                    let may_return =
                        walk(&[body, continuing], Nesting { is_in_a_loop: true, ..nesting });
                    match nesting.is_in_a_loop {
                        true => self.inner_loops.insert(ends(span)),
                        false => self.outer_loops.insert(ends(span)),
                    };
                    may_return
                }
                &Statement::Call { function, .. }
                    if self.walked.insert((Some(function), nesting)) =>
                {
                    self.block(module, &module.functions[function].body, nesting);
                    false
                }
                statement_without_blocks!() => matches!(statement, Statement::Return { .. }),
            };
            // The driver puts all that follows an early return in a branch.
            if may_return {
                nesting = deeper;
                has_returned = true;
            }
        }
        has_returned
    }
}
