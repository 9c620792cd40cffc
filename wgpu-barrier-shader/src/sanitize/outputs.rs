//! Counts the cells of an `Out` that a dispatch writes. The host then compares that with its length.
//!
//! Each cell has a bit, so that only its first write counts.

use super::bounds::Place;
use super::code::{Code, Value};
use super::places::Cells;
use super::survey::Output;

pub(super) fn store(code: &mut Code<'_, '_>, place: &Place) {
    if let Some(output) = output(code, place.pointer) {
        let cells = Cells::of(code, place, output.grain, 0);
        fill(code, place.pointer, &cells);
    }
}

/// `target` is a pointer or a texture.
pub(super) fn fill(code: &mut Code<'_, '_>, target: Value, cells: &Cells) {
    if let Some(output) = output(code, target) {
        let variable = code.uint(output.index);
        cells.visit(code, "fill_cell", variable);
    }
}

fn output(code: &Code<'_, '_>, target: Value) -> Option<Output> {
    code.kernel.survey.outputs.get(&code.global_of(target)?).copied()
}
