//! Walks a function, and has the checks added around each thing that it does.

use std::collections::BTreeMap;

use naga::valid::FunctionInfo;
use naga::{Block, Expression, Function, Handle, Range, Span, Statement};

use super::choices::Choices;
use super::code::{Code, Kernel, Value};
use super::conditional::conditional_values;
use super::library::redirect_calls;
use super::strays::Strays;
use super::textures::{Operation, Texel};
use super::uses::Change;
use super::{assertions, barriers, bounds, floats, outputs, overflow, prints, races, textures};
use crate::model::sanitizer::SiteKind;
use crate::model::sanitizer::layout::CLASS_CONTROL;
use crate::model::{Rule, Subject};
use crate::walk::is_assert;

/// `moved` has the new handle of each function that this one calls.
pub(super) fn rewrite(
    kernel: &mut Kernel<'_>,
    mut function: Function,
    handle: Option<Handle<Function>>,
    info: &FunctionInfo,
    moved: &BTreeMap<Handle<Function>, Handle<Function>>,
) -> Function {
    redirect_calls(&mut function, moved);
    let body = std::mem::take(&mut function.body);
    let mut walk = Walk {
        fused: floats::fused_products(&function, info),
        choices: Choices::new(&kernel.module, &function, info),
        strays: Strays::new(conditional_values(&function, info)),
        code: Code { handle, info: Some(info), ..Code::new(kernel, function) },
        callees: moved.iter().map(|(&old, &new)| (new, old)).collect(),
    };
    overflow::enter_function(&mut walk.code);
    walk.block(body);
    Function { body: walk.code.block, ..walk.code.function }
}

struct Walk<'k, 'a> {
    code: Code<'k, 'a>,
    fused: floats::Fused,
    choices: Choices,
    /// The handle that each callee had before the rewrite.
    callees: BTreeMap<Handle<Function>, Handle<Function>>,
    strays: Strays,
}

impl Walk<'_, '_> {
    fn block(&mut self, block: Block) {
        let statements: Vec<_> = block.span_into_iter().collect();
        // A read that is written back at once, as by `+=`, is checked as that write.
        let mut next_store = None;
        let mut next_stores = Vec::from_iter(statements.iter().rev().map(|(statement, span)| {
            match *statement {
                Statement::Emit(_) => {}
                Statement::Store { pointer, .. }
                    if !races::stores_a_constant(&mut self.code, pointer, *span) =>
                {
                    next_store = Some(pointer)
                }
                _ => next_store = None,
            }
            next_store
        }));
        for (statement, span) in statements {
            self.code.span = span;
            self.statement(statement, next_stores.pop().flatten());
        }
    }

    fn nested(&mut self, block: Block) -> Block {
        let span = self.code.span;
        let outer = std::mem::take(&mut self.code.block);
        self.block(block);
        self.code.span = span;
        std::mem::replace(&mut self.code.block, outer)
    }

    fn statement(&mut self, statement: Statement, next_store: Option<Value>) {
        let code = &mut self.code;
        match statement {
            Statement::Emit(range) => self.expressions(range, next_store),
            Statement::Block(inner) => {
                let inner = self.nested(inner);
                self.code.push(Statement::Block(inner));
            }
            Statement::If { condition, accept, reject } => {
                check_depth(code);
                let accept = self.nested(accept);
                let reject = self.nested(reject);
                self.code.push(Statement::If { condition, accept, reject });
            }
            Statement::Switch { selector, mut cases } => {
                check_depth(code);
                for case in &mut cases {
                    case.body = self.nested(std::mem::take(&mut case.body));
                }
                self.code.push(Statement::Switch { selector, cases });
            }
            Statement::Loop { body, continuing, break_if } => {
                enter_loop(code);
                let mut turn = code.nested(|code| _ = barriers::extend_path(code));
                turn.extend_block(self.nested(body));
                let continuing = self.nested(continuing);
                let statement = Statement::Loop { body: turn, continuing, break_if };
                barriers::push_on_a_path(&mut self.code, statement);
            }
            Statement::Return { value } => {
                overflow::return_value(code, value);
                code.push(statement);
            }
            Statement::Store { pointer, value } => {
                let place = check_pointer(code, pointer, true);
                code.only_if(place.in_bounds, |code| {
                    code.push(statement);
                    races::store(code, &place);
                    outputs::store(code, &place);
                });
                overflow::store(code, pointer, value);
            }
            Statement::Atomic { pointer, fun, value, result } => {
                let place = check_pointer(code, pointer, true);
                let change = Change::of_atomic(&code.function, code.info(), fun, value, result);
                code.only_if(place.in_bounds, |code| {
                    races::atomic(code, &place, change);
                    if let Change::Replace { .. } = change {
                        outputs::store(code, &place);
                    }
                });
                let Some(old) = result else {
                    return code.only_if(place.in_bounds, |code| code.push(statement));
                };
                // The result would be out of scope after an `if`.
                let value = bounds::harmless_operand(code, &place, fun, value);
                code.push(Statement::Atomic { pointer, fun, value, result });
                code.only_if(place.in_bounds, |code| {
                    races::take_lock(code, &place, fun, value, old)
                });
            }
            Statement::ImageStore { image, coordinate, array_index, .. }
            | Statement::ImageAtomic { image, coordinate, array_index, .. } => {
                let texel = Texel { image, coordinate, array_index, level: None, sample: None };
                let is_atomic = matches!(statement, Statement::ImageAtomic { .. });
                let operation = if is_atomic { Operation::Atomic } else { Operation::Store };
                let strays = textures::check(code, texel, operation);
                bounds::report(code, &strays);
                code.push(statement);
            }
            Statement::ControlBarrier(kind) => {
                code.push(statement);
                barriers::arrive(code);
                races::barrier(code, kind);
            }
            // Every invocation only reads, between two barriers, so the load itself cannot race.
            Statement::WorkGroupUniformLoad { pointer, .. } => {
                let place = check_pointer(code, pointer, false);
                code.only_if(place.in_bounds, |code| races::uniform_load(code, &place));
                code.push(statement);
                barriers::arrive(code);
                races::barrier(code, naga::Barrier::WORK_GROUP);
            }
            Statement::Call { function, ref arguments, .. }
                if is_assert(&code.kernel.module, &code.kernel.module.functions[function]) =>
            {
                assertions::check(code, arguments[0])
            }
            Statement::Call { function, ref arguments, result } => {
                let callee = self.callees[&function];
                for &argument in arguments {
                    if code.type_of(argument).pointer_space().is_some() {
                        check_pointer(code, argument, false);
                    }
                }
                overflow::pass_arguments(code, callee, arguments);
                barriers::push_on_a_path(code, statement);
                overflow::take_result(code, callee, result);
            }
            Statement::SubgroupCollectiveOperation { op, argument, .. } => {
                code.push(statement);
                floats::check_subgroup_operation(code, op, argument);
            }
            Statement::DebugPrintf { format, arguments } if code.kernel.options.is_thorough => {
                prints::print(code, format, &arguments)
            }
            Statement::CooperativeStore { .. } => {
                skip_matrix(code);
                code.push(statement);
            }
            Statement::Break
            | Statement::Continue
            | Statement::DebugPrintf { .. }
            | Statement::Kill
            | Statement::MemoryBarrier(_)
            | Statement::RayQuery { .. }
            | Statement::RayPipelineFunction(_)
            | Statement::HitObject { .. }
            | Statement::SubgroupBallot { .. }
            | Statement::SubgroupGather { .. }
            | Statement::SubgroupBallotFindBit { .. } => code.push(statement),
        }
    }

    fn expressions(&mut self, range: Range<Expression>, next_store: Option<Value>) {
        let code = &mut self.code;
        let statement_span = code.span;
        for value in range {
            code.span = first_defined(code.function.expressions.get_span(value), statement_span);
            code.emit(value);
            let mut strays = Vec::new();
            match code.expression(value) {
                Expression::Load { pointer } => {
                    let is_atomic = matches!(code.pointee_of(pointer), naga::TypeInner::Atomic(_));
                    if is_atomic || next_store != Some(pointer) {
                        let place = bounds::check_pointer(code, pointer, false);
                        code.only_if(place.in_bounds, |code| races::load(code, &place));
                        strays = place.strays;
                    }
                }
                Expression::Access { base, index } => {
                    strays = bounds::check_value(code, value, base, index)
                }
                Expression::ImageLoad { image, coordinate, array_index, sample, level } => {
                    let texel = Texel { image, coordinate, array_index, level, sample };
                    strays = textures::check(code, texel, Operation::Load);
                }
                Expression::CooperativeLoad { .. } => skip_matrix(code),
                Expression::Binary { op, right, .. } => overflow::check_divisor(code, op, right),
                // No other expression touches memory by an index.
                _ => {}
            }
            self.strays.follow(code, value, strays);
            if !self.choices.contains(value) {
                floats::check(code, value, &self.fused, None);
            }
            overflow::follow(code, value);
            if matches!(code.expression(value), Expression::Select { .. }) {
                for (arm, choice) in self.choices.settled_by(value) {
                    code.span = first_defined(code.function.expressions.get_span(arm), code.span);
                    floats::check(code, arm, &self.fused, Some(choice));
                }
            }
        }
    }
}

/// Checks a pointer that a statement uses, so that no `select` can excuse it.
fn check_pointer(code: &mut Code<'_, '_>, pointer: Value, is_write: bool) -> bounds::Place {
    let place = bounds::check_pointer(code, pointer, is_write);
    bounds::report(code, &place.strays);
    place
}

fn skip_matrix(code: &mut Code<'_, '_>) {
    let options = code.kernel.options;
    if options.is_thorough || options.doubts(&Subject::Index(options.end(code.span))) {
        code.gap("cooperative matrices");
    }
}

fn enter_loop(code: &mut Code<'_, '_>) {
    let Some(is_always_outermost) = code.kernel.driver.is_always_outermost(code.span) else {
        return;
    };
    if code.allows(Rule::LoopCutShort) {
        return;
    }
    if is_always_outermost {
        code.call("test_loops", &[]);
    }
    code.check(Subject::Driver, "");
    let site = code.site(CLASS_CONTROL, SiteKind::LoopCutShort);
    code.call("enter_loop", &[site]);
}

fn check_depth(code: &mut Code<'_, '_>) {
    if code.kernel.driver.is_too_deep(code.span) {
        code.check(Subject::Driver, "");
        let site = code.site(CLASS_CONTROL, SiteKind::NestedTooDeeply);
        code.call("note_depth", &[site]);
    }
}

fn first_defined(span: Span, fallback: Span) -> Span {
    if span.is_defined() { span } else { fallback }
}
