//! Describes one binding as the library's `Binding`.

use naga::{
    AddressSpace, GlobalVariable, Handle, ImageClass, ImageDimension, ScalarKind, StorageAccess,
    TypeInner,
};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::layouts::Layouts;
use wgpu_barrier_shader::reflect::{EntryPoint, Usage};

pub(super) fn describe(
    lib: &TokenStream,
    shader: &EntryPoint,
    layouts: &mut Layouts<'_>,
    (field, handle): (&str, Handle<GlobalVariable>),
    usage: Option<Usage>,
) -> Result<TokenStream, String> {
    let (globals, private) = (&shader.module.global_variables, quote!(#lib::__private));
    let (global, span) = (&globals[handle], globals.get_span(handle));
    let kind = match (global.space, &shader.module.types[global.ty].inner) {
        (AddressSpace::Uniform, _) => {
            let layout = layouts.of(global.ty)?;
            quote!(Uniform(#layout))
        }
        (AddressSpace::Immediate, _) => {
            let layout = layouts.of(global.ty)?;
            quote!(Immediate(#layout))
        }
        (AddressSpace::Storage { access }, _) => {
            let layout = layouts.of(global.ty)?;
            let read_only = match address_space(shader.source.text(), span) {
                _ if access.contains(StorageAccess::STORE) => quote!(None),
                Some(std::ops::Range { start, end }) => quote!(Some((#start, #end))),
                None => return Err("its declaration could not be found".into()),
            };
            quote!(Storage { layout: #layout, read_only: ::core::option::Option::#read_only })
        }
        (_, TypeInner::Sampler { comparison }) => quote!(Sampler { comparison: #comparison }),
        (_, &TypeInner::Image { dim, arrayed, class }) => texture(lib, dim, arrayed, class)?,
        _ => return Err("arrays of bindings and acceleration structures are not supported".into()),
    };
    let quoted = |what: &str, span| format!("{what} ({})", shader.source.quote(span));
    let usage = match usage {
        None | Some(Usage::Reads(_)) => quote!(Reads),
        Some(Usage::Atomic(operation, span)) => {
            let (name, text) =
                (format_ident!("{operation}"), quoted(&format!("applies `{operation}`"), span));
            quote!(Atomic(#private::Operation::#name, #text))
        }
        Some(Usage::Writes(what, span)) => {
            let text = quoted(what, span);
            quote!(Writes(#text))
        }
    };
    let (name, origin) = (global.name.as_deref().unwrap_or_default(), shader.source.origin(span));
    let (group, number) = global.binding.map_or((0, 0), |it| (it.group, it.binding));
    Ok(quote!(#private::Binding {
        field: #field, name: #name, origin: #origin, group: #group, number: #number,
        kind: #private::BindingKind::#kind, usage: #private::Usage::#usage,
    }))
}

fn texture(
    lib: &TokenStream,
    dimension: ImageDimension,
    arrayed: bool,
    class: ImageClass,
) -> Result<TokenStream, String> {
    let shape = match class.is_multisampled() {
        true => format_ident!("Multisampled"),
        false if arrayed && dimension == ImageDimension::D1 => {
            return Err("WebGPU has no 1-D texture arrays".into());
        }
        false => format_ident!("{dimension:?}{}", if arrayed { "Array" } else { "" }),
    };
    let shape = quote!(#lib::__private::Shape::#shape);
    let kind = match class {
        ImageClass::Sampled { kind: ScalarKind::Sint, .. } => quote!(Sint),
        ImageClass::Sampled { kind: ScalarKind::Uint, .. } => quote!(Uint),
        ImageClass::Sampled { .. } => quote!(Float),
        ImageClass::Depth { .. } => quote!(Depth),
        ImageClass::External => return Err("external textures are not supported".into()),
        ImageClass::Storage { format, access } => {
            let access = match access {
                _ if access.contains(StorageAccess::ATOMIC) => quote!(Atomic),
                StorageAccess::LOAD => quote!(ReadOnly),
                StorageAccess::STORE => quote!(WriteOnly),
                _ => quote!(ReadWrite),
            };
            let format = format!("{format:?}");
            return Ok(quote!(StorageTexture {
                shape: #shape, format: #format, access: #lib::wgpu::StorageTextureAccess::#access
            }));
        }
    };
    Ok(quote!(Sampled { shape: #shape, kind: #lib::__private::SampleKind::#kind }))
}

fn address_space(text: &str, span: naga::Span) -> Option<std::ops::Range<usize>> {
    let mut tokens = wgpu_barrier_shader::source::tokens(text, span.to_range()?.start);
    let start = tokens.find(|token| token.text == "<")?.start;
    Some(start..tokens.find(|token| token.text == ">")?.start + 1)
}
