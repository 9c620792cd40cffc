//! Bounds the work of a search by counting it, so that the result is the same on every machine.
//!
//! A *step* is one statement or expression. Most take a constant time, but some go through a list
//! that is as long as the shader likes: the parts of a struct, the cases of a switch, the
//! expressions of a function that is called. That is *bulk* work, and is counted apart. Each limit
//! is a constant plus a multiple of the shader's length, so time and memory are both linear in that
//! length. What a run does only once, such as working out a constant, needs no counting, because
//! the number of runs is bounded.

use std::cell::Cell;

/// A limit that grows with the shader.
struct Allowance {
    base: usize,
    per_expression: usize,
}

impl Allowance {
    fn for_length(&self, length: usize) -> usize {
        self.base + self.per_expression * length
    }
}

/// A run stops after this many steps.
const RUN_STEPS: Allowance = Allowance { base: 3000, per_expression: 2 };
/// No scenario starts once all the runs together have taken this many steps.
const SEARCH_STEPS: Allowance = Allowance { base: 20_000, per_expression: 4 };
/// Every run stops once the search has done this much bulk work.
const SEARCH_BULK: Allowance = Allowance { base: 16_000_000, per_expression: 512 };

/// How much longer it takes to work out a number anew than to copy one.
const COPIES_PER_CHANGE: usize = 8;

/// Work that the finder has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// Statements and expressions that were interpreted.
    pub steps: usize,
    /// Work on lists of any length, in units of one item copied.
    pub bulk: usize,
}

/// The work that one search has done and may do.
pub(super) struct Budget {
    shader_length: usize,
    steps: Cell<usize>,
    last_step_of_run: Cell<usize>,
    bulk: Cell<usize>,
    max_bulk: usize,
}

impl Budget {
    pub(super) fn new(shader_length: usize) -> Self {
        Self {
            shader_length,
            steps: Cell::new(0),
            last_step_of_run: Cell::new(0),
            bulk: Cell::new(0),
            max_bulk: SEARCH_BULK.for_length(shader_length),
        }
    }

    pub(super) fn spent(&self) -> Work {
        Work { steps: self.steps.get(), bulk: self.bulk.get() }
    }

    pub(super) fn allows_another_scenario(&self) -> bool {
        self.steps.get() < SEARCH_STEPS.for_length(self.shader_length)
    }

    pub(super) fn start_run(&self) {
        self.last_step_of_run.set(self.steps.get() + RUN_STEPS.for_length(self.shader_length));
    }

    pub(super) fn count_step(&self) {
        self.steps.set(self.steps.get() + 1);
    }

    pub(super) fn count_copies(&self, count: usize) {
        self.bulk.set(self.bulk.get().saturating_add(count));
    }

    pub(super) fn count_changes(&self, count: usize) {
        self.count_copies(count.saturating_mul(COPIES_PER_CHANGE));
    }

    pub(super) fn is_out_of_bulk(&self) -> bool {
        self.bulk.get() > self.max_bulk
    }

    pub(super) fn run_must_stop(&self) -> bool {
        self.steps.get() > self.last_step_of_run.get() || self.is_out_of_bulk()
    }
}
