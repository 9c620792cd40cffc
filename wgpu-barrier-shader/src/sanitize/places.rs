//! Works out which cells of a variable an access covers.

use naga::{BinaryOperator, TypeInner};

use super::bounds::{Index, Place};
use super::cells::Grain;
use super::code::{Code, Value};

/// An access to more cells than this is checked in a loop.
const MOST_UNROLLED: u64 = 8;

pub(super) struct Cells {
    pub(super) first: Value,
    pub(super) count: u64,
    /// The indices that a finding shows, of which there are at most three.
    pub(super) position: Vec<Value>,
}

impl Cells {
    /// `start` is the number of the variable's first cell.
    pub(super) fn of(code: &mut Code<'_, '_>, place: &Place, grain: Grain, start: u32) -> Self {
        let cells_of = |code: &Code<'_, '_>, ty| {
            let module = &code.kernel.module;
            grain.cells(module, &module.types[ty].inner)
        };
        let mut fixed = u64::from(start);
        let mut terms = Vec::new();
        let mut position = Vec::new();
        for step in &place.steps {
            let stride = match (&step.base, step.index, grain) {
                (TypeInner::Struct { members, .. }, Index::Fixed(member), _) => {
                    let before = members[..member as usize].iter();
                    fixed += before.map(|member| cells_of(code, member.ty)).sum::<u64>();
                    continue;
                }
                (TypeInner::Array { base, .. }, ..) => cells_of(code, *base),
                (TypeInner::Matrix { rows, .. }, _, Grain::Scalar) => *rows as u64,
                (TypeInner::Matrix { .. }, ..) | (_, _, Grain::Scalar) => 1,
                // A component lies in its vector's cell.
                (_, _, Grain::Vector) => continue,
            };
            let index = step.index.value(code);
            position.push(index);
            match step.index {
                Index::Fixed(index) => fixed += u64::from(index) * stride,
                Index::Computed(index) => {
                    let stride = code.uint(stride);
                    terms.push(code.binary(BinaryOperator::Multiply, index, stride));
                }
            }
        }
        position.truncate(3);
        let fixed = code.uint(fixed);
        let first =
            terms.into_iter().fold(fixed, |sum, term| code.binary(BinaryOperator::Add, sum, term));
        let count = grain.cells(&code.kernel.module, &code.pointee_of(place.pointer));
        Self { first, count, position }
    }

    /// Calls a function of the library for each cell. That has a twin for many, whose name ends in `s`.
    pub(super) fn visit(&self, code: &mut Code<'_, '_>, function: &str, argument: Value) {
        if self.count > MOST_UNROLLED {
            let count = code.uint(self.count);
            return code.call(&format!("{function}s"), &[argument, self.first, count]);
        }
        for offset in 0..self.count {
            let offset = code.uint(offset);
            let cell = code.binary(BinaryOperator::Add, self.first, offset);
            code.call(function, &[argument, cell]);
        }
    }
}
