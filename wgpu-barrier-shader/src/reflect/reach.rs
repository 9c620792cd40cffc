//! What an entry point can reach: functions, globals and overrides.

use std::collections::BTreeSet;

use naga::valid::FunctionInfo;
use naga::{
    ArraySize, Expression, Function, GlobalVariable, Handle, Module, Override, Statement, TypeInner,
};

use super::EntryPoint;
use crate::walk::{is_assert, operands, visit_statements};

/// A function, and what naga's validator found out about it.
#[derive(Clone, Copy)]
pub(crate) struct Reached<'a> {
    /// An entry point has none.
    pub(crate) handle: Option<Handle<Function>>,
    pub(crate) function: &'a Function,
    pub(crate) info: &'a FunctionInfo,
}

/// The overrides and module-scope expressions that something depends on.
#[derive(Default)]
pub(super) struct Dependencies {
    pub(super) overrides: BTreeSet<Handle<Override>>,
    pub(super) expressions: BTreeSet<Handle<Expression>>,
}

impl Dependencies {
    fn add_override(&mut self, module: &Module, handle: Handle<Override>) {
        self.overrides.insert(handle);
        if let Some(default) = module.overrides[handle].init {
            self.add_expression(module, default);
        }
    }

    fn add_expression(&mut self, module: &Module, expression: Handle<Expression>) {
        let mut pending = vec![expression];
        while let Some(handle) = pending.pop() {
            if !self.expressions.insert(handle) {
                continue;
            }
            match module.global_expressions[handle] {
                Expression::Override(handle) => {
                    self.overrides.insert(handle);
                    pending.extend(module.overrides[handle].init);
                }
                Expression::Constant(handle) => pending.push(module.constants[handle].init),
                ref other => pending.extend(operands(other)),
            }
        }
    }
}

impl<'a> EntryPoint<'a> {
    /// Whether it calls `assert`.
    pub(crate) fn asserts(&self) -> bool {
        self.reached_functions().iter().any(|reached| is_assert(self.module, reached.function))
    }

    /// Each function that it calls, directly or not, and then its own. A function comes after
    /// those that it calls.
    pub(crate) fn reached_functions(&self) -> Vec<Reached<'a>> {
        let own =
            Reached { handle: None, function: &self.ir().function, info: self.function_info() };
        let mut callees = BTreeSet::new();
        let mut pending = vec![own.function];
        while let Some(caller) = pending.pop() {
            visit_statements(&caller.body, &mut |statement, _| {
                if let Statement::Call { function: callee, .. } = *statement
                    && callees.insert(callee)
                {
                    pending.push(&self.module.functions[callee]);
                }
            });
        }
        // naga's validator has checked that this is the order of their handles.
        let callees = callees.into_iter().map(|handle| Reached {
            handle: Some(handle),
            function: &self.module.functions[handle],
            info: &self.info[handle],
        });
        callees.chain([own]).collect()
    }

    /// The globals that it or a function that it calls names.
    pub(crate) fn used_globals(
        &self,
    ) -> impl Iterator<Item = (Handle<GlobalVariable>, &'a GlobalVariable)> + use<'a> {
        let info = self.function_info();
        self.module.global_variables.iter().filter(|&(handle, _)| !info[handle].is_empty())
    }

    /// All the overrides that it depends on.
    pub(crate) fn used_overrides(&self) -> BTreeSet<Handle<Override>> {
        let mut dependencies = self.workgroup_dependencies();
        for initialiser in self.used_globals().filter_map(|(_, global)| global.init) {
            dependencies.add_expression(self.module, initialiser);
        }
        for reached in self.reached_functions() {
            for (_, expression) in reached.function.expressions.iter() {
                if let Expression::Override(handle) = *expression {
                    dependencies.add_override(self.module, handle);
                }
            }
        }
        dependencies.overrides
    }

    /// What the workgroup's size and memory depend on.
    pub(super) fn workgroup_dependencies(&self) -> Dependencies {
        let mut dependencies = Dependencies::default();
        for &side in self.ir().workgroup_size_overrides.iter().flatten().flatten() {
            dependencies.add_expression(self.module, side);
        }
        for (_, global) in self.used_globals() {
            if let TypeInner::Array { size: ArraySize::Pending(len), .. } =
                self.module.types[global.ty].inner
            {
                dependencies.add_override(self.module, len);
            }
        }
        dependencies
    }
}
