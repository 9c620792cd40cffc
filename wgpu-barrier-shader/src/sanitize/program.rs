//! A kernel as it is before the rewrite.

use std::collections::{BTreeMap, BTreeSet};

use naga::valid::{FunctionInfo, GlobalUse, ModuleInfo};
use naga::{Expression, Function, GlobalVariable, Handle, Module, Statement};

use crate::walk::{functions, pointer_root, visit_statements};

/// A function, or the entry point.
pub(super) type Owner = Option<Handle<Function>>;

/// An expression of the function at hand.
pub(super) type Value = Handle<Expression>;

pub(super) type Global = Handle<GlobalVariable>;

/// A module that has one entry point, and only what that uses.
pub(super) struct Program<'a> {
    pub(super) module: &'a Module,
    info: &'a ModuleInfo,
    pub(super) textures: Passed,
}

/// The textures that each argument of each function may stand for.
#[derive(Clone, Default)]
pub(super) struct Passed(BTreeMap<(Owner, u32), BTreeSet<Global>>);

impl<'a> Program<'a> {
    pub(super) fn new(module: &'a Module, info: &'a ModuleInfo) -> Self {
        let mut textures = Passed::default();
        for (owner, function) in Vec::from_iter(functions(module)).into_iter().rev() {
            visit_statements(&function.body, &mut |statement, _| {
                let Statement::Call { function: callee, arguments, .. } = statement else { return };
                let parameters = &module.functions[*callee].arguments;
                for ((position, &argument), parameter) in (0..).zip(arguments).zip(parameters) {
                    if module.types[parameter.ty].inner.is_handle() {
                        let given = textures.globals(owner, function, argument);
                        textures.0.entry((Some(*callee), position)).or_default().extend(given);
                    }
                }
            });
        }
        Self { module, info, textures }
    }

    /// Each comes after those that it calls.
    pub(super) fn functions(
        &self,
    ) -> impl Iterator<Item = (Owner, &'a Function, &'a FunctionInfo)> + use<'a> {
        let info = self.info;
        functions(self.module).map(move |(owner, function)| {
            (owner, function, owner.map_or_else(|| info.get_entry_point(0), |handle| &info[handle]))
        })
    }

    pub(super) fn is_written(&self, global: Global) -> bool {
        self.info.get_entry_point(0)[global].intersects(GlobalUse::WRITE | GlobalUse::ATOMIC)
    }

    pub(super) fn name(&self, global: Global) -> String {
        self.module.global_variables[global].name.clone().unwrap_or_default()
    }
}

impl Passed {
    /// The globals that a pointer or a texture may lead into.
    pub(super) fn globals(&self, owner: Owner, function: &Function, value: Value) -> Vec<Global> {
        match function.expressions[pointer_root(function, value)] {
            Expression::GlobalVariable(global) => vec![global],
            Expression::FunctionArgument(position) => {
                self.0.get(&(owner, position)).into_iter().flatten().copied().collect()
            }
            _ => Vec::new(),
        }
    }
}
