//! What a branch or loop could do, on the paths that a run takes and on those that it does not.
//!
//! This is read from the text alone, once for each statement. A call adds the effects of its
//! function, which are worked out beforehand: naga lists a function before any that calls it, so
//! one pass does, however deep the calls go.

use std::collections::HashMap;
use std::rc::Rc;

use naga::{AddressSpace, Block, Expression, Function, Handle, Module, Statement};

use super::guards::Jump;
use crate::walk::{pointer_root, visit_statements};

#[derive(Default)]
pub(super) struct Effects {
    /// The farthest jump out of the statement. One that lands within it does not count.
    pub(super) jump: Jump,
    pub(super) has_barrier: bool,
    pub(super) assigns_private: bool,
    /// The local variables and pointer arguments that it may assign to, each once.
    pub(super) assigned: Vec<Handle<Expression>>,
}

impl Effects {
    fn add(&mut self, inner: &Self) {
        self.jump = self.jump.max(inner.jump);
        self.has_barrier |= inner.has_barrier;
        self.assigns_private |= inner.assigns_private;
        self.assigned.extend(&inner.assigned);
    }

    fn add_assignment(&mut self, module: &Module, function: &Function, to: Handle<Expression>) {
        let root = pointer_root(function, to);
        match function.expressions[root] {
            Expression::LocalVariable(_) | Expression::FunctionArgument(_) => {
                self.assigned.push(root);
            }
            Expression::GlobalVariable(global) => {
                self.assigns_private |=
                    module.global_variables[global].space == AddressSpace::Private;
            }
            _ => {}
        }
    }
}

pub(super) struct EffectTable {
    /// What a call does for its caller, by the index of the function.
    of_calls: Vec<Effects>,
    /// By the address of the statement.
    of_statements: HashMap<*const Statement, Rc<Effects>>,
}

impl EffectTable {
    pub(super) fn new(module: &Module) -> Self {
        let mut table = Self { of_calls: Vec::new(), of_statements: HashMap::new() };
        for (_, function) in module.functions.iter() {
            let mut body = Effects::default();
            visit_statements(&function.body, &mut |statement, _| {
                table.add_own_effects(module, function, statement, &mut body);
            });
            // A function's jumps and locals end with it.
            table.of_calls.push(Effects { jump: Jump::None, assigned: Vec::new(), ..body });
        }
        table
    }

    /// The effects of the blocks within `statement`, which is part of `function`.
    pub(super) fn within(
        &mut self,
        module: &Module,
        function: &Function,
        statement: &Statement,
    ) -> Rc<Effects> {
        let address = std::ptr::from_ref(statement);
        if let Some(known) = self.of_statements.get(&address) {
            return Rc::clone(known);
        }
        let mut effects = Effects::default();
        let mut add = |block| self.add_block(module, function, block, &mut effects);
        match statement {
            Statement::If { accept, reject, .. } => {
                add(accept);
                add(reject);
            }
            Statement::Loop { body, continuing, .. } => {
                add(body);
                add(continuing);
            }
            Statement::Switch { cases, .. } => cases.iter().for_each(|case| add(&case.body)),
            _ => {}
        }
        if let (Statement::Loop { .. }, Jump::Continue | Jump::Break)
        | (Statement::Switch { .. }, Jump::Break) = (statement, effects.jump)
        {
            effects.jump = Jump::None;
        }
        effects.assigned.sort_unstable();
        effects.assigned.dedup();
        let effects = Rc::new(effects);
        self.of_statements.insert(address, Rc::clone(&effects));
        effects
    }

    fn add_block(
        &mut self,
        module: &Module,
        function: &Function,
        block: &Block,
        all: &mut Effects,
    ) {
        for statement in block {
            match statement {
                Statement::Block(inner) => self.add_block(module, function, inner, all),
                Statement::If { .. } | Statement::Switch { .. } | Statement::Loop { .. } => {
                    all.add(&self.within(module, function, statement));
                }
                _ => self.add_own_effects(module, function, statement, all),
            }
        }
    }

    /// Adds what `statement` does itself, without the blocks within it.
    fn add_own_effects(
        &self,
        module: &Module,
        function: &Function,
        statement: &Statement,
        all: &mut Effects,
    ) {
        match *statement {
            Statement::Continue => all.jump = all.jump.max(Jump::Continue),
            Statement::Break => all.jump = all.jump.max(Jump::Break),
            Statement::Return { .. } | Statement::Kill => all.jump = Jump::Return,
            Statement::ControlBarrier(_) | Statement::WorkGroupUniformLoad { .. } => {
                all.has_barrier = true;
            }
            Statement::Store { pointer, .. } => all.add_assignment(module, function, pointer),
            Statement::Call { function: callee, ref arguments, .. } => {
                all.add(&self.of_calls[callee.index()]);
                for &argument in arguments {
                    all.add_assignment(module, function, argument);
                }
            }
            _ => {}
        }
    }
}
