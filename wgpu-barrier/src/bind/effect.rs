//! Says whether two dispatches that overlap give the same result in either order.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::call::Token;
use crate::kernel::BindingKind;
use crate::layout::{Kind, Layout, Scalar};
use crate::resource::{Access, Operation};

/// What a dispatch does to a range of memory.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    Read,
    Write,
    /// `operands` tells apart the ways to read the bytes as numbers, as far as they matter to the
    /// operation. A signed and an unsigned maximum do not commute, though their sums do.
    Atomic {
        operation: Operation,
        operands: u64,
    },
}

impl Effect {
    pub(super) fn commutes_with(self, other: Self) -> bool {
        self == other && self != Self::Write
    }

    pub(super) fn of(token: Token<'_>) -> Self {
        match (token.access, token.binding.kind) {
            (Access::Read, _) => Self::Read,
            (Access::Atomic(operation), BindingKind::Storage { layout, .. }) => {
                let operands = operands(operation, layout, token.region.start);
                Self::Atomic { operation, operands }
            }
            (Access::Write | Access::Out | Access::Atomic(_), _) => Self::Write,
        }
    }
}

/// What matters to an operation about a number that it can be applied to.
#[derive(Clone, Copy, PartialEq, Hash)]
struct Operand {
    bytes: u8,
    signed: bool,
}

/// A hash that is equal for two bindings if `operation` treats each byte alike in both.
fn operands(operation: Operation, layout: &Layout, start: u64) -> u64 {
    let sign_matters = match operation {
        // These work on each bit by itself, so the type does not matter.
        Operation::And | Operation::Or | Operation::Xor => return 0,
        Operation::Add => false,
        Operation::Min | Operation::Max => true,
    };
    let mut found = Vec::new();
    find_operands(layout, 0, sign_matters, &mut found);
    let mut hasher = DefaultHasher::new();
    match found.first() {
        Some(first) if found.iter().all(|other| other.operand == first.operand) => {
            first.operand.hash(&mut hasher);
        }
        // Where the numbers are of several types, they must also lie in the same places.
        _ => {
            let period = if layout.size == 0 { layout.tail_stride() } else { None };
            period.map_or(start, |period| start % period as u64).hash(&mut hasher);
            found.hash(&mut hasher);
            layout.tail_stride().hash(&mut hasher);
        }
    }
    hasher.finish()
}

#[derive(Hash)]
struct PlacedOperand {
    offset: usize,
    operand: Operand,
}

/// Lists the integers of a type that could be atomics, with the first element for each array.
fn find_operands(
    layout: &Layout,
    offset: usize,
    sign_matters: bool,
    found: &mut Vec<PlacedOperand>,
) {
    match layout.kind {
        Kind::Scalar(scalar @ (Scalar::I32 | Scalar::U32 | Scalar::I64 | Scalar::U64)) => {
            let signed = sign_matters && matches!(scalar, Scalar::I32 | Scalar::I64);
            let operand = Operand { bytes: layout.size as u8, signed };
            found.push(PlacedOperand { offset, operand });
        }
        Kind::Array { element, .. } => find_operands(element, offset, sign_matters, found),
        Kind::Struct { members, .. } => {
            for member in members {
                find_operands(member.layout, offset + member.offset, sign_matters, found);
            }
        }
        Kind::Scalar(_) | Kind::Vector { .. } | Kind::Matrix { .. } | Kind::Outline(_) => {}
    }
}
