//! What a branch or loop could do, whether or not the sampled invocation does it.

use std::collections::HashMap;
use std::rc::Rc;

use naga::{AddressSpace, Block, Expression, Function, Handle, Module, Statement};

use super::guards::Exit;
use crate::reflect::pointer_root;

#[derive(Default)]
pub(super) struct Effects {
    pub(super) exit: Exit,
    pub(super) has_barrier: bool,
    /// The variables and pointer arguments that it may assign to.
    pub(super) assigned: Vec<Handle<Expression>>,
    pub(super) assigns_private: bool,
}

/// Effects by the address of their statement or function, each worked out once.
#[derive(Default)]
pub(super) struct EffectTable {
    statements: HashMap<*const Statement, Rc<Effects>>,
    functions: HashMap<Handle<Function>, (bool, bool)>,
}

impl EffectTable {
    /// A loop's or switch's `exit` leaves out the jumps that end at the statement itself.
    pub(super) fn of(
        &mut self,
        module: &Module,
        function: &Function,
        statement: &Statement,
    ) -> Rc<Effects> {
        if let Some(known) = self.statements.get(&std::ptr::from_ref(statement)) {
            return known.clone();
        }
        let mut effects = Effects::default();
        match statement {
            Statement::If { accept: first, reject: second, .. }
            | Statement::Loop { body: first, continuing: second, .. } => {
                self.add_block(module, function, first, &mut effects);
                self.add_block(module, function, second, &mut effects);
            }
            Statement::Switch { cases, .. } => {
                cases
                    .iter()
                    .for_each(|case| self.add_block(module, function, &case.body, &mut effects));
            }
            _ => {}
        }
        match (statement, effects.exit) {
            (Statement::Loop { .. }, Exit::Continue | Exit::Break) => effects.exit = Exit::None,
            (Statement::Switch { .. }, Exit::Break) => effects.exit = Exit::None,
            _ => {}
        }
        effects.assigned.sort_unstable();
        effects.assigned.dedup();
        self.statements.entry(statement).insert_entry(Rc::new(effects)).get().clone()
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
                    let inner = self.of(module, function, statement);
                    all.exit = all.exit.max(inner.exit);
                    all.has_barrier |= inner.has_barrier;
                    all.assigns_private |= inner.assigns_private;
                    all.assigned.extend(&inner.assigned);
                }
                Statement::Continue => all.exit = all.exit.max(Exit::Continue),
                Statement::Break => all.exit = all.exit.max(Exit::Break),
                Statement::Return { .. } | Statement::Kill => all.exit = Exit::Return,
                Statement::ControlBarrier(_) | Statement::WorkGroupUniformLoad { .. } => {
                    all.has_barrier = true
                }
                Statement::Store { pointer, .. } => assign(module, function, *pointer, all),
                Statement::Call { function: callee, arguments, .. } => {
                    arguments.iter().for_each(|&argument| assign(module, function, argument, all));
                    let (has_barrier, assigns_private) = self.of_function(module, *callee);
                    all.has_barrier |= has_barrier;
                    all.assigns_private |= assigns_private;
                }
                _ => {}
            }
        }
    }

    fn of_function(&mut self, module: &Module, handle: Handle<Function>) -> (bool, bool) {
        if let Some(&known) = self.functions.get(&handle) {
            return known;
        }
        let (function, mut effects) = (&module.functions[handle], Effects::default());
        self.add_block(module, function, &function.body, &mut effects);
        *self.functions.entry(handle).or_insert((effects.has_barrier, effects.assigns_private))
    }
}

fn assign(module: &Module, function: &Function, pointer: Handle<Expression>, all: &mut Effects) {
    let root = pointer_root(function, pointer);
    match function.expressions[root] {
        Expression::LocalVariable(_) | Expression::FunctionArgument(_) => all.assigned.push(root),
        Expression::GlobalVariable(it) => {
            all.assigns_private |= module.global_variables[it].space == AddressSpace::Private
        }
        _ => {}
    }
}
