//! Keeps a shader's names apart from those of the language that naga writes.
//!
//! naga avoids a list of each language's words. But a compiler knows more, such as DXC's namespace
//! `dx` and any of its macros, and naga makes up names of its own, such as `ConstructLight`.

use naga::{Module, Type, TypeInner};

use crate::walk::functions_mut;

/// No compiler has a name that starts so, and a debugger still shows the author's.
const PREFIX: &str = "wgsl_";

/// Gives every name the prefix. The module must have no overrides, since the host sets those by name.
pub(super) fn prefix_names(module: &mut Module) {
    let prefix = |name: &mut String| name.insert_str(0, PREFIX);
    // The back ends know these by their names.
    let predeclared = Vec::from_iter(module.special_types.predeclared_types.values().copied());
    let is_authors = |(handle, ty): &(_, &Type)| ty.name.is_some() && !predeclared.contains(handle);
    let named = module.types.iter().filter(is_authors).map(|(handle, ty)| (handle, ty.clone()));
    for (handle, mut ty) in Vec::from_iter(named) {
        ty.name.iter_mut().for_each(prefix);
        if let TypeInner::Struct { members, .. } = &mut ty.inner {
            members.iter_mut().flat_map(|member| &mut member.name).for_each(prefix);
        }
        module.types.replace(handle, ty);
    }
    module.constants.iter_mut().flat_map(|(_, constant)| &mut constant.name).for_each(prefix);
    module.global_variables.iter_mut().flat_map(|(_, global)| &mut global.name).for_each(prefix);
    module.entry_points.iter_mut().for_each(|entry| prefix(&mut entry.name));
    for function in functions_mut(module) {
        function.name.iter_mut().for_each(prefix);
        function.arguments.iter_mut().flat_map(|argument| &mut argument.name).for_each(prefix);
        function.local_variables.iter_mut().flat_map(|(_, local)| &mut local.name).for_each(prefix);
        function.named_expressions.values_mut().for_each(prefix);
    }
}
