//! What the runs so far suggest for the next: which scenarios are worth a look.
//!
//! With large parameters, a shader's bounds checks pass but much else stays hidden. These patterns
//! each suggest a scenario, and the first four suggestions are taken up:
//!
//! | seen | scenario |
//! |---|---|
//! | a branch on data | small data |
//! | `if flag`, `mode == 2`, `switch mode` | that parameter has the other value, or the constant |
//! | `size > 64` | `size` is 63 |
//! | `i >= start` made the invocation skip work | `start` is 1 |
//! | `i - distance` | `distance` is 1 |
//! | `n - i` or `n - 1 - i`, after `i < n` | `n` is 3 |
//!
//! A hint decides only where the finder looks. What it then reports, it has seen.

use std::collections::HashSet;

use naga::BinaryOperator as Op;

use super::scenario::{Pin, PinRole, Scenario};
use super::value::arithmetic::is_inequality;
use super::value::{Fingerprint, Ids, Number};

/// How many scenarios may be suggested, beside the first.
const MAX_SUGGESTIONS: usize = 4;
/// How many comparisons with a possible length are remembered.
const MAX_LENGTHS: usize = 4;
/// The least size that leaves work for the first three invocations, which are always run.
const SMALL_SIZE: f64 = 3.0;

#[derive(Default)]
pub(super) struct Hints {
    suggestions: Vec<Scenario>,
    /// How many of the suggestions were handed out or passed over.
    taken: usize,
    /// The first constant that `global_invocation_id.x` was compared with.
    bound: Option<u32>,
    /// The parameter that a position was last compared with, until the next `if` takes it.
    threshold: Option<Number>,
    /// The first few parameters that a position was compared with.
    lengths: Vec<Number>,
    /// The parameters that were factors of a product.
    strides: HashSet<Fingerprint>,
}

impl Hints {
    pub(super) fn next_scenario(&mut self) -> Option<Scenario> {
        while let Some(&scenario) = self.suggestions.get(self.taken) {
            self.taken += 1;
            // Other parameters must agree with a stride, so none can be made exact on its own.
            let fixes_a_stride = scenario.pin.is_some_and(|pin| {
                pin.role != PinRole::Mode && self.strides.contains(&pin.parameter)
            });
            if !fixes_a_stride {
                return Some(scenario);
            }
        }
        None
    }

    /// A constant at which invocations of one workgroup may part ways.
    pub(super) fn bound(&self) -> Option<u32> {
        self.bound
    }

    /// Notes a branch whose condition is not exact.
    pub(super) fn note_branch(&mut self, condition: Number) {
        if !condition.provenance.is_predictable() {
            self.suggest(Scenario { small_data: true, pin: None });
        }
        let opposite = !condition.is_true();
        self.note_mode(condition, opposite.into());
    }

    /// Notes that something else would happen if `selector` were `value`.
    pub(super) fn note_mode(&mut self, selector: Number, value: f64) {
        if selector.is_parameter() {
            self.suggest_pin(selector, value, PinRole::Mode);
        }
    }

    /// The parameter that the condition of an `if` compared a position with.
    pub(super) fn take_threshold(&mut self) -> Option<Number> {
        self.threshold.take()
    }

    /// Work that only the invocations past a threshold do is seen once the threshold is low.
    pub(super) fn note_work_skipped_at(&mut self, threshold: Number) {
        self.note_mode(threshold, 1.0);
    }

    pub(super) fn note_operation(&mut self, op: Op, left: &Number, right: &Number) {
        match op {
            Op::Equal | Op::NotEqual if right.is_constant() => self.note_mode(*left, right.sample),
            Op::Subtract => self.note_difference(left, right),
            Op::Multiply => {
                self.note_factor(left);
                self.note_factor(right);
            }
            _ if is_inequality(op) => self.note_inequality(left, right),
            _ => {}
        }
    }

    fn note_factor(&mut self, factor: &Number) {
        if factor.is_parameter() {
            self.strides.insert(factor.fingerprint);
        }
    }

    fn note_difference(&mut self, left: &Number, right: &Number) {
        if left.is_position() && right.is_parameter() {
            self.suggest_pin(*right, 1.0, PinRole::Distance);
        } else if right.is_position() {
            let ends_at_left = |length: &&Number| {
                length.fingerprint == left.fingerprint
                    || length.fingerprint - Fingerprint::ONE == left.fingerprint
            };
            if let Some(&length) = self.lengths.iter().find(ends_at_left) {
                self.suggest_pin(length, SMALL_SIZE, PinRole::Length);
            }
        }
    }

    fn note_inequality(&mut self, left: &Number, right: &Number) {
        if left.is_position() && right.is_parameter() {
            self.threshold = Some(*right);
            if self.lengths.len() < MAX_LENGTHS {
                self.lengths.push(*right);
            }
        } else if left.is_parameter() && right.is_constant() {
            // The shader may do nothing unless this size is below the constant.
            if (SMALL_SIZE..left.sample).contains(&right.sample) {
                self.note_mode(*left, right.sample - 1.0);
            }
        } else if left.is_position() && left.ids == Ids::global(0) && right.is_constant() {
            self.bound.get_or_insert(right.sample as u32);
        }
    }

    fn suggest_pin(&mut self, parameter: Number, value: f64, role: PinRole) {
        let pin = Pin { parameter: parameter.fingerprint, value, role };
        self.suggest(Scenario { small_data: false, pin: Some(pin) });
    }

    fn suggest(&mut self, scenario: Scenario) {
        if self.suggestions.len() < MAX_SUGGESTIONS && !self.suggestions.contains(&scenario) {
            self.suggestions.push(scenario);
        }
    }
}
