//! Checks the loads and stores of texels. A sampler has no bounds to leave.

use naga::{BinaryOperator, Expression, ImageQuery, MathFunction, Scalar, TypeInner};

use super::bounds::{Check, Stray, is_signed};
use super::code::{Code, Value};
use super::places::Cells;
use super::{outputs, races};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operation {
    Load,
    Store,
    Atomic,
}

#[derive(Clone, Copy)]
pub(super) struct Texel {
    pub(super) image: Value,
    pub(super) coordinate: Value,
    pub(super) array_index: Option<Value>,
    pub(super) level: Option<Value>,
    pub(super) sample: Option<Value>,
}

/// An index and a length, both as `u32`s.
struct Axis {
    name: &'static str,
    index: Value,
    len: Value,
    is_signed: bool,
}

/// WGSL says that a store to a texel that is not there does nothing, so only a thorough run reports one.
pub(super) fn check(code: &mut Code<'_, '_>, texel: Texel, operation: Operation) -> Vec<Stray> {
    let is_write = operation != Operation::Load;
    let image = texel.image;
    let level = texel
        .level
        .map(|level| counted_axis(code, image, "mip level", level, ImageQuery::NumLevels));
    let mut axes = coordinates(code, texel, level.as_ref());
    axes.extend(
        texel
            .array_index
            .map(|layer| counted_axis(code, image, "layer", layer, ImageQuery::NumLayers)),
    );
    let sample = texel
        .sample
        .map(|sample| counted_axis(code, image, "sample", sample, ImageQuery::NumSamples));

    let mut in_bounds = None;
    let mut strays = Vec::new();
    for axis in level.iter().chain(&axes).chain(&sample) {
        let fits = if operation == Operation::Store && !code.kernel.options.is_thorough {
            code.binary(BinaryOperator::Less, axis.index, axis.len)
        } else {
            let check = Check {
                span: code.span,
                variable: code.name_of(image),
                axis: Some(axis.name),
                is_write,
                is_signed: axis.is_signed,
            };
            check.run(code, [axis.index, axis.len], &mut strays)
        };
        in_bounds = code.both(in_bounds, Some(fits));
    }

    let has_shadow =
        code.global_of(image).is_some_and(|global| code.kernel.survey.has_shadow(global));
    if has_shadow && operation != Operation::Atomic {
        code.only_if(in_bounds, |code| {
            let mut first = code.uint(0);
            for axis in axes.iter().rev() {
                let rows = code.binary(BinaryOperator::Multiply, first, axis.len);
                first = code.binary(BinaryOperator::Add, rows, axis.index);
            }
            let position = axes.iter().map(|axis| axis.index).collect();
            let cells = Cells { first, count: 1, position };
            races::touch_plain(code, image, &cells, is_write);
            if is_write {
                outputs::fill(code, image, &cells);
            }
        });
    }
    strays
}

fn counted_axis(
    code: &mut Code<'_, '_>,
    image: Value,
    name: &'static str,
    index: Value,
    query: ImageQuery,
) -> Axis {
    Axis {
        name,
        is_signed: is_signed(code, index),
        index: code.convert(index, Scalar::U32),
        len: code.add(Expression::ImageQuery { image, query }),
    }
}

fn coordinates(code: &mut Code<'_, '_>, texel: Texel, level: Option<&Axis>) -> Vec<Axis> {
    // A level that is out of bounds has no size.
    let level = level.map(|level| {
        let one = code.uint(1);
        let last = code.binary(BinaryOperator::Subtract, level.len, one);
        code.math(MathFunction::Min, level.index, Some(last))
    });
    let size =
        code.add(Expression::ImageQuery { image: texel.image, query: ImageQuery::Size { level } });
    let is_signed = is_signed(code, texel.coordinate);
    let coordinate = code.convert(texel.coordinate, Scalar::U32);
    let TypeInner::Vector { size: rank, .. } = code.type_of(texel.coordinate) else {
        return vec![Axis { name: "x", index: coordinate, len: size, is_signed }];
    };
    let axis = |(name, position)| Axis {
        name,
        index: code.component(coordinate, position),
        len: code.component(size, position),
        is_signed,
    };
    ["x", "y", "z"].into_iter().zip(0..rank.into()).map(axis).collect()
}
