//! Runs one invocation in one scenario.
//!
//! The `interpreter` follows the control flow. It has the `machine` evaluate expressions and carry
//! out loads and stores, and the machine tells the `recorder` of those that others can see.

// Each module uses only those above it.
mod guards;

mod effects;

mod inputs;

mod recorder;

mod machine;

mod interpreter;

use std::collections::BTreeSet;

use naga::{GlobalVariable, Handle};

use super::budget::Budget;
use super::compute::Calculator;
use super::hints::Hints;
use super::scenario::Scenario;
use super::sizes::Sizes;
use super::subject::Subject;
use super::trace::{Invocation, Trace};
use effects::EffectTable;
use inputs::Inputs;
use interpreter::Interpreter;
use machine::Machine;
pub(super) use recorder::MAX_ELEMENTS_READ;
use recorder::Recorder;

/// Makes the runs of one search, and holds what each passes on to the next.
pub(super) struct Runner<'a> {
    subject: Subject<'a>,
    sizes: &'a Sizes,
    effects: EffectTable,
    /// The variables that were seen to pass on what an atomic decided.
    arbitrated: BTreeSet<Handle<GlobalVariable>>,
    pub(super) budget: Budget,
    pub(super) hints: Hints,
}

impl<'a> Runner<'a> {
    pub(super) fn new(subject: Subject<'a>, sizes: &'a Sizes) -> Self {
        Self {
            subject,
            sizes,
            effects: EffectTable::new(subject.module),
            arbitrated: BTreeSet::new(),
            budget: Budget::new(subject.length()),
            hints: Hints::default(),
        }
    }

    pub(super) fn run(&mut self, scenario: &Scenario, invocation: Invocation) -> Trace {
        let Self { subject, sizes, .. } = *self;
        self.budget.start_run();
        let calculator = Calculator { scenario, budget: &self.budget };
        let arguments = Inputs { subject, sizes, calculator, invocation }.arguments();
        let recorder = Recorder::new(subject, sizes, invocation, &mut self.arbitrated);
        let machine = Machine::new(subject, sizes, calculator, recorder, &mut self.hints);
        Interpreter::new(subject, machine, &mut self.effects).run(arguments)
    }
}
