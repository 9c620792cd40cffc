//! A rewritten shader as WGSL, for a compiler that cannot take our naga's IR.

use std::num::NonZero;

use naga::back::wgsl::{WriterFlags, write_string};
use naga::proc::{IndexableLength, Layouter};
use naga::{ArraySize, Expression, Function, Module, StructMember, Type, TypeInner};

use super::chains::cut_chains;
use super::editor::edit_functions;
use super::specialise::validate;
use crate::walk::functions_mut;

/// The text of a module that has no overrides. A browser needs `enables_subgroups` for those.
pub fn to_wgsl(mut module: Module, enables_subgroups: bool) -> Result<String, String> {
    functions_mut(&mut module).for_each(cut_long_expressions);
    edit_functions(&mut module, cut_chains);
    resolve_lengths(&mut module);
    let info = validate(&module)?;
    let written =
        write_string(&module, &info, WriterFlags::empty()).map_err(|error| error.to_string())?;
    // naga rounds the largest f32 up, and Chrome refuses that as too large.
    let written = written.replace(&format!("{}f", f32::MAX), "0x1.fffffep127f");
    // naga writes neither directive. The browser has checked uniformity in the kernel as written.
    let directives = if enables_subgroups {
        "enable subgroups; diagnostic(off, subgroup_uniformity);\n"
    } else {
        ""
    };
    Ok(directives.to_owned() + &restore_gaps(&module, &written))
}

/// naga puts brackets around each operation, and a parser takes only so many. What has a name gets
/// a `let` of its own.
fn cut_long_expressions(function: &mut Function) {
    const MOST_DEPTH: usize = 32;
    let mut depths = vec![0; function.expressions.len()];
    for (handle, expression) in function.expressions.iter() {
        let Expression::Binary { left, right, .. } = *expression else { continue };
        let depth = 1 + depths[left.index()].max(depths[right.index()]);
        if depth < MOST_DEPTH {
            depths[handle.index()] = depth;
        } else {
            function.named_expressions.entry(handle).or_insert_with(|| "part".into());
        }
    }
}

/// naga leaves out the type of an array's elements if an override gave its length.
fn resolve_lengths(module: &mut Module) {
    let types = Vec::from_iter(module.types.iter().map(|(handle, ty)| (handle, ty.inner.clone())));
    for (handle, inner) in types {
        if let TypeInner::Array { base, size: size @ ArraySize::Pending(_), stride } = inner
            && let Ok(IndexableLength::Known(len)) = size.resolve(module.to_ctx())
            && let Some(len) = NonZero::new(len)
        {
            // The name is not written. It keeps this type apart from any other of the same length.
            let name = Some(format!("array_{}", handle.index()));
            let inner = TypeInner::Array { base, size: ArraySize::Constant(len), stride };
            module.types.replace(handle, Type { name, inner });
        }
    }
}

/// naga writes no `@size` or `@align`. It writes the structs in the module's order with a member on
/// each line, so this puts a `@size` in front of each member that has a gap behind it.
fn restore_gaps(module: &Module, written: &str) -> String {
    let mut layouter = Layouter::default();
    layouter.update(module.to_ctx()).expect("the validator has laid out these types");
    let is_predeclared =
        |handle| module.special_types.predeclared_types.values().any(|&ty| ty == handle);
    let mut structs = module.types.iter().filter_map(|(handle, ty)| match &ty.inner {
        TypeInner::Struct { members, span } if !is_predeclared(handle) => {
            Some(sizes(module, &layouter, members, *span))
        }
        _ => None,
    });
    let mut member_sizes = Vec::new().into_iter();
    let mut text = String::new();
    for line in written.lines() {
        if line.starts_with("struct ") {
            member_sizes = structs.next().unwrap_or_default().into_iter();
        } else if let Some(Some(size)) = member_sizes.next() {
            text += &format!("@size({size})");
        }
        text.extend([line, "\n"]);
    }
    text
}

/// The room that each member takes, where that is more than its type's size.
fn sizes(
    module: &Module,
    layouter: &Layouter,
    members: &[StructMember],
    span: u32,
) -> Vec<Option<u32>> {
    let ends = members.iter().skip(1).map(|member| member.offset).chain([span]);
    let size = |(member, end): (&StructMember, u32)| {
        let is_sized = !module.types[member.ty].inner.is_dynamically_sized(&module.types);
        let room = end - member.offset;
        (is_sized && member.binding.is_none() && room > layouter[member.ty].size).then_some(room)
    };
    members.iter().zip(ends).map(size).collect()
}
