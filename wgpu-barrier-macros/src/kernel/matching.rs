//! Pairs a struct's fields with a shader's bindings and overrides, by name.

use naga::{AddressSpace, GlobalVariable, Handle, Override, Span};
use syn::{Error, Ident, Result};

use crate::syntax::{self, Field, snake_case};
use wgpu_barrier_shader::reflect::{EntryPoint, used_overrides};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    Binding(Handle<GlobalVariable>),
    Override(Handle<Override>),
}

/// Something in the shader that a field can stand for.
struct Slot<'a> {
    target: Target,
    name: &'a str,
    span: Span,
    required: bool,
}

pub(super) fn match_fields<'a>(
    kernel: &Ident,
    fields: &'a [Field<'a>],
    shader: &EntryPoint,
) -> Result<Vec<(&'a Field<'a>, Target)>> {
    let slots = slots(shader);
    let (mut matched, mut strays, mut errors) =
        (Vec::<(&Field<'_>, _)>::new(), Vec::new(), Vec::new());
    for field in fields {
        let exact = slots.iter().find(|slot| slot.name == field.name);
        match exact.or_else(|| slots.iter().find(|slot| snake_case(slot.name) == field.name)) {
            None => strays.push(field),
            Some(slot) => match matched.iter().find(|(_, target)| *target == slot.target) {
                None => matched.push((field, slot.target)),
                Some((first, _)) => {
                    let message = format!(
                        "`{}` and `{}` both stand for `{}`",
                        first.ident, field.ident, slot.name
                    );
                    errors.push(Error::new(field.ident.span(), message));
                }
            },
        }
    }

    let free: Vec<_> =
        slots.iter().filter(|slot| matched.iter().all(|it| it.1 != slot.target)).collect();
    let missing: Vec<_> = free.iter().filter(|slot| slot.required).collect();
    let quotes: String =
        missing.iter().flat_map(|slot| ["\n  ".into(), shader.source.quote(slot.span)]).collect();
    let names = |slots: &mut dyn Iterator<Item = &str>| slots.collect::<Vec<_>>().join("`, `");
    let entry = &shader.ir().name;
    // A misspelt field is both stray and missing, and is reported once.
    for field in &strays {
        let hint = match missing.is_empty() {
            true if slots.is_empty() => "which has none".into(),
            true => format!("which has `{}`", names(&mut slots.iter().map(|slot| slot.name))),
            false => format!("and `{entry}` uses these, which have no field:{quotes}"),
        };
        let message = format!(
            "`{kernel}::{}` matches no binding or override of the shader, {hint}",
            field.ident
        );
        errors.push(Error::new(field.ident.span(), message));
    }
    if strays.is_empty() && !missing.is_empty() {
        let names = names(&mut missing.iter().map(|slot| slot.name));
        let message =
            format!("`{kernel}` has no field for `{names}`, which `{entry}` uses:{quotes}");
        errors.push(Error::new(kernel.span(), message));
    }
    syntax::combine(errors).map(|()| matched)
}

fn slots<'a>(shader: &EntryPoint<'a>) -> Vec<Slot<'a>> {
    let (module, [_, used]) = (shader.module, used_overrides(shader));
    let bindings = module.global_variables.iter().filter_map(|(handle, global)| {
        (global.binding.is_some() || global.space == AddressSpace::Immediate).then_some(Slot {
            target: Target::Binding(handle),
            name: global.name.as_deref()?,
            span: module.global_variables.get_span(handle),
            required: !shader.function_info()[handle].is_empty(),
        })
    });
    let overrides = module.overrides.iter().filter_map(|(handle, constant)| {
        Some(Slot {
            target: Target::Override(handle),
            name: constant.name.as_deref()?,
            span: module.overrides.get_span(handle),
            required: constant.init.is_none() && used.contains(&handle),
        })
    });
    bindings.chain(overrides).collect()
}
