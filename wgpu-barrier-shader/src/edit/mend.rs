//! Rewrites what naga would compile to something else than WGSL says, and so than a proof covers.

use std::collections::BTreeMap;

use naga::{
    BinaryOperator, Block, Expression, Handle, Literal, Module, Scalar, ScalarKind, Span,
    Statement, TypeInner,
};

use super::editor::{Editor, edit_functions, edit_globals};
use super::handles::{self, values_of};
use crate::walk::change_blocks;

/// Builds each vector that naga will fold from scalars alone. It counts a part that is a zero value
/// as one component, whatever its size, and its `select` panics on any part that is a vector.
///
/// [`Source`](crate::source::Source) sees to the zero values that naga folds as it parses.
pub(super) fn flatten_vectors(module: &mut Module) -> bool {
    let constants = Vec::from_iter(module.constants.iter().map(|(_, constant)| constant.init));
    let is_outside_changed = edit_globals(module, |editor| flatten(editor, &constants));
    edit_functions(module, |editor| flatten(editor, &[])) || is_outside_changed
}

/// `constants` has the value of each, if those are among the editor's expressions.
fn flatten(editor: &mut Editor<'_>, constants: &[Handle<Expression>]) {
    for (handle, expression) in editor.expressions() {
        if let Expression::Compose { ty, components } = expression
            && matches!(editor.type_of(handle), TypeInner::Vector { .. })
            && editor.kinds.is_const_or_override(handle)
        {
            let scalars = |part| scalars_of(editor, part, constants);
            let components = components.into_iter().flat_map(scalars).collect();
            editor.replace(handle, Expression::Compose { ty, components });
        }
    }
}

fn scalars_of(
    editor: &mut Editor<'_>,
    part: Handle<Expression>,
    constants: &[Handle<Expression>],
) -> Vec<Handle<Expression>> {
    let TypeInner::Vector { size, scalar } = *editor.type_of(part) else { return vec![part] };
    match editor.function.expressions[part].clone() {
        // It comes earlier, so it is flat already.
        Expression::Compose { components, .. } => components,
        Expression::Splat { value, .. } => vec![value; size as usize],
        Expression::ZeroValue(_) if let Some(zero) = Literal::zero(scalar) => {
            vec![editor.add(Expression::Literal(zero)); size as usize]
        }
        Expression::Constant(constant) if let Some(&value) = constants.get(constant.index()) => {
            scalars_of(editor, value, constants)
        }
        _ => {
            let component = |index| editor.add(Expression::AccessIndex { base: part, index });
            (0..size as u32).map(component).collect()
        }
    }
}

/// WGSL takes a shift's count modulo the width. SPIR-V and GLSL leave a larger one undefined.
pub(super) fn mask_shifts(editor: &mut Editor<'_>) {
    use BinaryOperator::{And, ShiftLeft, ShiftRight};

    for (handle, expression) in editor.expressions() {
        // A count that is known sooner is an error if it is too large.
        if let Expression::Binary { op: op @ (ShiftLeft | ShiftRight), left, right } = expression
            && !editor.kinds.is_const_or_override(right)
            && let Some(scalar) = editor.type_of(left).scalar()
        {
            let mask = editor.literal(Literal::U32(8 * u32::from(scalar.width) - 1), right);
            let right = editor.binary(And, right, mask);
            editor.replace(handle, Expression::Binary { op, left, right });
        }
    }
}

/// Where a division of integers has no result, WGSL divides by 1. naga sees to that except in GLSL.
pub(super) fn guard_divisions(editor: &mut Editor<'_>) {
    use BinaryOperator::{And, Divide, Equal, InclusiveOr, Modulo};

    for (handle, expression) in editor.expressions() {
        if let Expression::Binary { op: op @ (Divide | Modulo), left, right } = expression
            && !editor.kinds.is_const_or_override(right)
            && let Some(scalar) = editor.type_of(right).scalar()
            && matches!(scalar.kind, ScalarKind::Sint | ScalarKind::Uint)
            && let (Some(zero), Some(one)) = (Literal::zero(scalar), Literal::one(scalar))
        {
            let equals = |editor: &mut Editor<'_>, operand, literal| {
                let literal = editor.literal(literal, operand);
                editor.binary(Equal, operand, literal)
            };
            let mut has_no_result = equals(editor, right, zero);
            if scalar == Scalar::I32 {
                let is_least = equals(editor, left, Literal::I32(i32::MIN));
                let negates = equals(editor, right, Literal::I32(-1));
                let overflows = editor.binary(And, is_least, negates);
                has_no_result = editor.binary(InclusiveOr, has_no_result, overflows);
            }
            let accept = editor.literal(one, right);
            let right =
                editor.add(Expression::Select { condition: has_no_result, accept, reject: right });
            editor.replace(handle, Expression::Binary { op, left, right });
        }
    }
}

/// GLSL leaves the remainder of a negative number undefined, and naga 30 does not see to that.
pub(super) fn expand_remainders(editor: &mut Editor<'_>) {
    use BinaryOperator::{Divide, Modulo, Multiply, Subtract};

    for (handle, expression) in editor.expressions() {
        if let Expression::Binary { op: Modulo, left, right } = expression
            && editor.type_of(handle).scalar_kind() == Some(ScalarKind::Sint)
            && !editor.kinds.is_const_or_override(handle)
        {
            let quotient = editor.binary(Divide, left, right);
            let multiple = editor.binary(Multiply, quotient, right);
            editor.replace(handle, Expression::Binary { op: Subtract, left, right: multiple });
        }
    }
}

/// Hands the values of a loop's body to its `continuing` block in variables. In GLSL, HLSL and
/// Metal, naga writes that block ahead of the body, and works such a value out anew from what may
/// have changed.
pub(super) fn keep_values_for_continuing(editor: &mut Editor<'_>) {
    let mut whole = std::mem::take(&mut editor.function.body);
    change_blocks(&mut whole, &mut |block| {
        for statement in block.iter_mut() {
            if let Statement::Loop { body, continuing, break_if } = statement {
                let values = body.iter_mut().flat_map(values_of);
                let variables = values.map(|value| (value, None)).collect();
                let mut kept = Kept { editor, variables };
                kept.load_in(continuing);
                break_if.iter_mut().for_each(|condition| kept.load(condition));
                kept.store_in(body);
            }
        }
    });
    editor.function.body = whole;
}

/// The values of one loop's body, each with a pointer to its variable if it needs one.
struct Kept<'a, 'e> {
    editor: &'a mut Editor<'e>,
    variables: BTreeMap<Handle<Expression>, Option<Handle<Expression>>>,
}

impl Kept<'_, '_> {
    fn load_in(&mut self, continuing: &mut Block) {
        change_blocks(continuing, &mut |block| {
            for statement in block.iter_mut() {
                handles::of_statement(statement).into_iter().for_each(|slot| self.load(slot));
                if let Statement::Loop { break_if: Some(condition), .. } = statement {
                    self.load(condition);
                }
                for value in values_of(statement) {
                    let loaded = self.with_loaded_operands(value);
                    self.editor.replace(value, loaded);
                }
            }
        });
    }

    fn with_loaded_operands(&mut self, value: Handle<Expression>) -> Expression {
        let mut expression = self.editor.function.expressions[value].clone();
        handles::of_expression(&mut expression).into_iter().for_each(|slot| self.load(slot));
        expression
    }

    fn load(&mut self, slot: &mut Handle<Expression>) {
        let value = *slot;
        if !self.variables.contains_key(&value) || self.editor.kinds.is_const_or_override(value) {
            return;
        }
        let ty = self.editor.type_of(value);
        // No variable can hold a pointer or a texture, so the way to it is gone again.
        let loaded = if ty.pointer_space().is_some() || ty.is_handle() {
            self.with_loaded_operands(value)
        } else {
            let variable = self.variables.entry(value).or_default();
            Expression::Load {
                pointer: *variable.get_or_insert_with(|| self.editor.variable_for(value)),
            }
        };
        *slot = self.editor.add(loaded);
    }

    fn store_in(&self, body: &mut Block) {
        for (mut statement, span) in std::mem::take(body).span_into_iter() {
            let values = values_of(&mut statement);
            body.push(statement, span);
            for value in values {
                if let Some(pointer) = self.variables[&value] {
                    body.push(Statement::Store { pointer, value }, Span::UNDEFINED);
                }
            }
        }
    }
}
