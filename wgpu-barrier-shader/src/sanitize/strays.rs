//! Reports a stray read at once, or follows its value to the `select` that decides whether it matters.

use std::collections::{BTreeMap, BTreeSet};

use naga::{BinaryOperator, Expression, RelationalFunction, TypeInner};

use super::bounds::{Stray, report};
use super::code::{Code, Value};
use crate::edit::handles::named_by;

pub(super) struct Strays {
    conditional: BTreeSet<Value>,
    /// The reads that each conditional value may have come from.
    behind: BTreeMap<Value, Vec<Stray>>,
}

impl Strays {
    pub(super) fn new(conditional: BTreeSet<Value>) -> Self {
        Self { conditional, behind: BTreeMap::new() }
    }

    /// Call this for each value that is emitted, with the indices that it has read by itself.
    pub(super) fn follow(&mut self, code: &mut Code<'_, '_>, value: Value, own: Vec<Stray>) {
        let inherited = match code.expression(value) {
            Expression::Select { condition, accept, reject } => [
                self.behind(condition),
                self.chosen(code, accept, condition, true),
                self.chosen(code, reject, condition, false),
            ]
            .concat(),
            other => {
                named_by(&other).into_iter().flat_map(|operand| self.behind(operand)).collect()
            }
        };
        let mut strays = Vec::<Stray>::new();
        for stray in inherited.into_iter().chain(own) {
            match strays.iter_mut().find(|other| other.site == stray.site) {
                None => strays.push(stray),
                Some(other) if other.holds == stray.holds => {}
                Some(other) => {
                    other.holds = code.binary(BinaryOperator::InclusiveOr, other.holds, stray.holds)
                }
            }
        }
        if self.conditional.contains(&value) {
            self.behind.insert(value, strays);
        } else {
            report(code, &strays);
        }
    }

    fn behind(&self, value: Value) -> Vec<Stray> {
        self.behind.get(&value).cloned().unwrap_or_default()
    }

    /// The reads behind an arm, as faults only where `condition` is `wanted`.
    fn chosen(
        &self,
        code: &mut Code<'_, '_>,
        arm: Value,
        condition: Value,
        wanted: bool,
    ) -> Vec<Stray> {
        if self.behind(arm).is_empty() {
            return Vec::new();
        }
        let is_chosen = if wanted { condition } else { code.not(condition) };
        let parts = match (code.type_of(condition), code.expression(arm)) {
            (TypeInner::Vector { size, .. }, Expression::Compose { components, .. })
                if components.len() == size as usize =>
            {
                let part = |(index, part)| (part, code.component(is_chosen, index));
                (0..).zip(components).map(part).collect()
            }
            (TypeInner::Vector { .. }, _) => {
                let any =
                    Expression::Relational { fun: RelationalFunction::Any, argument: is_chosen };
                vec![(arm, code.add(any))]
            }
            _ => vec![(arm, is_chosen)],
        };
        let mut strays = Vec::new();
        for (part, is_chosen) in parts {
            for mut stray in self.behind(part) {
                stray.holds = code.binary(BinaryOperator::And, stray.holds, is_chosen);
                strays.push(stray);
            }
        }
        strays
    }
}
