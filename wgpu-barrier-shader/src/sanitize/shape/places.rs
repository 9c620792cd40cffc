//! Tells whether two pointers of one function lead to the same place.

use std::collections::BTreeMap;

use naga::{AddressSpace, Expression, Function, Module};

use crate::sanitize::program::Value;
use crate::walk::{operands, pointer_root};

/// Longer expressions than this are not compared.
const MOST_STEPS: u32 = 256;

/// It must be told of each load and store in the order of the text.
pub(super) struct Places<'a> {
    module: &'a Module,
    function: &'a Function,
    /// This counts the stores and the starts of loops.
    time: usize,
    /// When each local was last stored to, and when a loop last started.
    stored: BTreeMap<Value, usize>,
    looped: usize,
    /// When the local that each load reads may last have changed.
    versions: BTreeMap<Value, usize>,
}

impl<'a> Places<'a> {
    pub(super) fn new(module: &'a Module, function: &'a Function) -> Self {
        Self {
            module,
            function,
            time: 0,
            stored: BTreeMap::new(),
            looped: 0,
            versions: BTreeMap::new(),
        }
    }

    pub(super) fn store(&mut self, pointer: Value) {
        self.time += 1;
        self.stored.insert(pointer_root(self.function, pointer), self.time);
    }

    pub(super) fn start_loop(&mut self) {
        self.time += 1;
        self.looped = self.time;
    }

    pub(super) fn load(&mut self, value: Value, pointer: Value) {
        let root = pointer_root(self.function, pointer);
        let version = match self.function.expressions[root] {
            Expression::LocalVariable(_) => {
                self.looped.max(self.stored.get(&root).copied().unwrap_or(0))
            }
            Expression::GlobalVariable(global)
                if self.module.global_variables[global].space == AddressSpace::Uniform =>
            {
                0
            }
            _ => return,
        };
        self.versions.insert(value, version);
    }

    pub(super) fn are_same(&self, one: Value, other: Value) -> bool {
        self.are_equal(one, other, &mut { MOST_STEPS })
    }

    fn are_equal(&self, one: Value, other: Value, steps: &mut u32) -> bool {
        use Expression::{Access, AccessIndex, As, Binary, GlobalVariable, Literal, Load};

        *steps = steps.saturating_sub(1);
        if one == other || *steps == 0 {
            return one == other;
        }
        let [first, second] = [one, other].map(|value| &self.function.expressions[value]);
        let is_same_operation = match (first, second) {
            (Literal(_), _) | (GlobalVariable(_), _) | (Expression::Constant(_), _) => {
                return first == second;
            }
            (&Load { pointer: a }, &Load { pointer: b }) => {
                let version = self.versions.get(&one);
                return version.is_some()
                    && version == self.versions.get(&other)
                    && self.are_equal(a, b, steps);
            }
            (Access { .. }, Access { .. }) => true,
            (AccessIndex { index: a, .. }, AccessIndex { index: b, .. }) => a == b,
            (Binary { op: a, .. }, Binary { op: b, .. }) => a == b,
            (As { target: a, .. }, As { target: b, .. }) => a == b,
            _ => false,
        };
        let mut pairs = operands(first).into_iter().zip(operands(second));
        is_same_operation && pairs.all(|(a, b)| self.are_equal(a, b, steps))
    }
}
