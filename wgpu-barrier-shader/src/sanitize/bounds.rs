//! Checks each index that is in doubt against its length, where the access happens.
//!
//! A pointer with a wrong index is no fault until it is used. A read out of bounds goes ahead, since
//! WebGPU makes it harmless. A write may be moved onto another element, and so is dropped.

use naga::{
    AtomicFunction, BinaryOperator, Expression, Literal, MathFunction, Scalar, ScalarKind, Span,
    TypeInner, UnaryOperator,
};

use super::cells::array_len;
use super::code::{Code, Value};
use super::overflow;
use crate::model::sanitizer::SiteKind;
use crate::model::sanitizer::layout::CLASS_BOUNDS;
use crate::model::{Rule, Subject};

/// What a pointer points to.
pub(super) struct Place {
    pub(super) pointer: Value,
    /// The way there from its variable, outermost first.
    pub(super) steps: Vec<Step>,
    /// Whether every index is in bounds, unless that is certain.
    pub(super) in_bounds: Option<Value>,
    pub(super) strays: Vec<Stray>,
}

/// One index or member of a pointer.
pub(super) struct Step {
    /// The type that is indexed.
    pub(super) base: TypeInner,
    pub(super) index: Index,
}

#[derive(Clone, Copy)]
pub(super) enum Index {
    Fixed(u32),
    /// This is a `u32`, in which a negative index is a huge one.
    Computed(Value),
}

/// An index that has been compared with its length, and is yet to be reported.
#[derive(Clone, Copy)]
pub(super) struct Stray {
    pub(super) site: Value,
    /// Whether it is a fault.
    pub(super) holds: Value,
    index: Value,
    len: Value,
}

pub(super) fn report(code: &mut Code<'_, '_>, strays: &[Stray]) {
    for stray in strays {
        code.call("note_stray", &[stray.site, stray.holds, stray.index, stray.len]);
    }
}

/// One index, and what a finding is to say about it.
pub(super) struct Check {
    /// The span that the analysis knows it by.
    pub(super) span: Span,
    pub(super) variable: String,
    pub(super) axis: Option<&'static str>,
    pub(super) is_write: bool,
    pub(super) is_signed: bool,
}

impl Check {
    fn subject(&self, code: &Code<'_, '_>) -> Subject {
        Subject::Index(code.kernel.options.end(self.span))
    }

    pub(super) fn is_doubted(&self, code: &Code<'_, '_>) -> bool {
        code.kernel.options.doubts(&self.subject(code))
    }

    /// Gives whether `index` is below `len`, which are both `u32`s, and adds to `strays` if it must be.
    pub(super) fn run(
        self,
        code: &mut Code<'_, '_>,
        [index, len]: [Value; 2],
        strays: &mut Vec<Stray>,
    ) -> Value {
        let in_bounds = code.binary(BinaryOperator::Less, index, len);
        let subject = self.subject(code);
        match (self.is_doubted(code), code.allows(Rule::OutOfBounds)) {
            (false, _) => {}
            (true, true) => code.kernel.guarded.extend(self.is_write.then_some(subject)),
            (true, false) => {
                let Self { variable, axis, is_write, is_signed, .. } = self;
                code.check(subject, &variable);
                let site = code
                    .site(CLASS_BOUNDS, SiteKind::Index { variable, axis, is_write, is_signed });
                strays.push(Stray { site, holds: code.not(in_bounds), index, len });
            }
        }
        in_bounds
    }
}

impl Index {
    pub(super) fn value(self, code: &mut Code<'_, '_>) -> Value {
        match self {
            Self::Fixed(index) => code.uint(index),
            Self::Computed(index) => index,
        }
    }
}

/// The length of a runtime-sized array in the binding `root`, without any padding.
fn true_len(code: &mut Code<'_, '_>, root: Value, array: Value) -> Value {
    let len = code.add(Expression::ArrayLength(array));
    if !code.kernel.options.padded.contains(&code.name_of(root).as_str()) {
        return len;
    }
    let padding = code.uint(1);
    code.binary(BinaryOperator::Subtract, len, padding)
}

pub(super) fn check_pointer(code: &mut Code<'_, '_>, pointer: Value, is_write: bool) -> Place {
    let mut chain = Vec::new();
    let mut root = pointer;
    while let Expression::Access { base, .. } | Expression::AccessIndex { base, .. } =
        code.expression(root)
    {
        chain.push(root);
        root = base;
    }
    let mut place = Place { pointer, steps: Vec::new(), in_bounds: None, strays: Vec::new() };
    // A shadow must never be touched out of bounds.
    let has_shadow =
        code.global_of(root).is_some_and(|global| code.kernel.survey.has_shadow(global));
    let mut variable = code.name_of(root);
    for link in chain.into_iter().rev() {
        let (base, index, is_signed) = match code.expression(link) {
            Expression::Access { base, index } => {
                overflow::check_index(code, index);
                (base, Index::Computed(narrowed(code, index)), is_signed(code, index))
            }
            Expression::AccessIndex { base, index } => (base, Index::Fixed(index), false),
            _ => unreachable!("the chain holds only these"),
        };
        let ty = code.pointee_of(base);
        let span = code.function.expressions.get_span(link);
        let check = Check { span, variable: variable.clone(), axis: None, is_write, is_signed };
        let len = match (fixed_len(code, &ty), index) {
            _ if !has_shadow && !check.is_doubted(code) => None,
            // naga has checked these.
            (Some(_), Index::Fixed(_)) => None,
            (Some(len), Index::Computed(_)) => Some(code.uint(len)),
            (None, _) => Some(true_len(code, root, base)),
        };
        if let Some(len) = len {
            let index = index.value(code);
            let in_bounds = check.run(code, [index, len], &mut place.strays);
            place.in_bounds = code.both(place.in_bounds, Some(in_bounds));
        }
        match (&ty, index) {
            (TypeInner::Struct { members, .. }, Index::Fixed(member)) => {
                variable +=
                    &format!(".{}", members[member as usize].name.as_deref().unwrap_or_default());
            }
            _ => variable += "[]",
        }
        place.steps.push(Step { base: ty, index });
    }
    place
}

/// Checks `value`, which is `base[index]`, if `base` is a value and not in memory.
pub(super) fn check_value(
    code: &mut Code<'_, '_>,
    value: Value,
    base: Value,
    index: Value,
) -> Vec<Stray> {
    let mut strays = Vec::new();
    if let Some(len) = fixed_len(code, &code.type_of(base)) {
        overflow::check_index(code, index);
        let check = Check {
            span: code.function.expressions.get_span(value),
            variable: code.name_of(base),
            axis: None,
            is_write: false,
            is_signed: is_signed(code, index),
        };
        let sides = [narrowed(code, index), code.uint(len)];
        check.run(code, sides, &mut strays);
    }
    strays
}

/// An index as a `u32`. One of 64 bits that does not fit becomes the largest.
fn narrowed(code: &mut Code<'_, '_>, index: Value) -> Value {
    if code.type_of(index).scalar_width() != Some(Scalar::U64.width) {
        return code.convert(index, Scalar::U32);
    }
    let wide = code.convert(index, Scalar::U64);
    let most = code.add(Expression::Literal(Literal::U64(u32::MAX.into())));
    let capped = code.math(MathFunction::Min, wide, Some(most));
    code.convert(capped, Scalar::U32)
}

pub(super) fn is_signed(code: &Code<'_, '_>, index: Value) -> bool {
    code.type_of(index).scalar_kind() == Some(ScalarKind::Sint)
}

fn fixed_len(code: &Code<'_, '_>, ty: &TypeInner) -> Option<u32> {
    match *ty {
        TypeInner::Vector { size, .. } | TypeInner::Matrix { columns: size, .. } => {
            Some(size.into())
        }
        TypeInner::Array { size, .. } => array_len(&code.kernel.module, size),
        TypeInner::Struct { ref members, .. } => Some(members.len() as u32),
        _ => None,
    }
}

/// The operand for an atomic operation: `value` in bounds, and else one that changes nothing.
pub(super) fn harmless_operand(
    code: &mut Code<'_, '_>,
    place: &Place,
    fun: AtomicFunction,
    value: Value,
) -> Value {
    let Some(condition) = place.in_bounds else { return value };
    let ty = code.type_of(value);
    let reject = match fun {
        AtomicFunction::Add
        | AtomicFunction::Subtract
        | AtomicFunction::InclusiveOr
        | AtomicFunction::ExclusiveOr => code.zero(ty),
        AtomicFunction::And => {
            let expr = code.zero(ty);
            code.add(Expression::Unary { op: UnaryOperator::BitwiseNot, expr })
        }
        AtomicFunction::Min | AtomicFunction::Max => {
            let (least, greatest) = match ty.scalar() {
                Some(Scalar::I32) => (Literal::I32(i32::MIN), Literal::I32(i32::MAX)),
                Some(Scalar::I64) => (Literal::I64(i64::MIN), Literal::I64(i64::MAX)),
                Some(Scalar::U64) => (Literal::U64(0), Literal::U64(u64::MAX)),
                _ => (Literal::U32(0), Literal::U32(u32::MAX)),
            };
            code.add(Expression::Literal(if fun == AtomicFunction::Min { greatest } else { least }))
        }
        AtomicFunction::Exchange { compare: Some(expected) } => expected,
        AtomicFunction::Exchange { compare: None } => {
            code.add(Expression::Load { pointer: place.pointer })
        }
    };
    code.add(Expression::Select { condition, accept: value, reject })
}
