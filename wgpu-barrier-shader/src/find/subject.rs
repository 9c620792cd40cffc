//! What the finder is asked about.

use naga::valid::{FunctionInfo, GlobalUse, ModuleInfo};
use naga::{AddressSpace, GlobalVariable, Handle, Module};

use crate::reflect::EntryPoint;

/// An entry point of a valid module, and what its user promises of the grid.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub(super) module: &'a Module,
    pub(super) info: &'a ModuleInfo,
    pub(super) entry: &'a naga::EntryPoint,
    pub(super) entry_info: &'a FunctionInfo,
    pub(super) one_workgroup: bool,
}

impl<'a> Subject<'a> {
    pub(super) fn new(entry: &EntryPoint<'a>, one_workgroup: bool) -> Self {
        Self {
            module: entry.module,
            info: entry.info,
            entry: entry.ir(),
            entry_info: entry.function_info(),
            one_workgroup,
        }
    }

    pub(super) fn is_workgroup_memory(&self, variable: Handle<GlobalVariable>) -> bool {
        matches!(self.module.global_variables[variable].space, AddressSpace::WorkGroup)
    }

    /// Whether the entry point can change `variable`, on any path.
    pub(super) fn may_write(&self, variable: Handle<GlobalVariable>) -> bool {
        const WRITES: GlobalUse = GlobalUse::WRITE.union(GlobalUse::ATOMIC);
        self.entry_info[variable].intersects(WRITES)
    }

    /// The length of the shader, as the number of expressions in its functions.
    pub(super) fn length(&self) -> usize {
        let functions = self.module.functions.iter().map(|(_, function)| function);
        functions.chain([&self.entry.function]).map(|function| function.expressions.len()).sum()
    }
}
