//! Refuses the layouts that OpenGL would read wrongly.
//!
//! naga writes a WGSL type as the same GLSL type, with no offsets, so OpenGL lays it out by its own
//! rules: `std430` for storage and `std140` for uniforms (OpenGL ES 3.2, section 7.6.2.2). `std430`
//! is WGSL without `@align` and `@size`. `std140` also aligns each array element, matrix column and
//! struct to 16 bytes. This lays the type out by those rules, and compares.

use crate::error::Result;
use crate::kernel::{BindingKind, Descriptor};
use crate::layout::{Kind, Layout};

/// The room that OpenGL gives a type.
struct Footprint {
    size: usize,
    align: usize,
}

pub(super) fn check_layouts(kernel: &Descriptor) -> Result<()> {
    for binding in kernel.bindings.iter() {
        let footprint = match binding.kind {
            BindingKind::Uniform(layout) => footprint(layout, 16),
            BindingKind::Storage { layout, .. } => footprint(layout, 1),
            _ => continue,
        };
        footprint.map_err(|reason| kernel.bad_binding(binding, reason))?;
    }
    Ok(())
}

/// Arrays, matrices and structs are aligned to at least `least_align`. An error is the first place
/// where OpenGL and WGSL differ.
fn footprint(layout: &Layout, least_align: usize) -> Result<Footprint, String> {
    match layout.kind {
        Kind::Scalar(_) | Kind::Vector { .. } | Kind::Outline(_) => {
            Ok(Footprint { size: layout.size, align: layout.align })
        }
        Kind::Matrix { columns, rows, .. } => {
            if layout.align < least_align {
                return Err(format!(
                    "OpenGL puts the columns of a uniform's `mat{columns}x{rows}` {least_align} bytes apart, and WGSL {}; use vectors or a storage buffer",
                    layout.align
                ));
            }
            Ok(Footprint { size: layout.size, align: layout.align })
        }
        Kind::Array { element, len } => {
            let inner = footprint(element, least_align)?;
            let align = inner.align.max(least_align);
            let stride = inner.size.next_multiple_of(align);
            if stride != element.stride() && len != Some(1) {
                return Err(differs("the stride of an array", stride, element.stride()));
            }
            Ok(Footprint { size: stride * len.unwrap_or(0), align })
        }
        Kind::Struct { name, members } => {
            let mut end = 0usize;
            let mut align = least_align;
            for member in members {
                let inner = footprint(member.layout, least_align)?;
                let offset = end.next_multiple_of(inner.align);
                if offset != member.offset {
                    let what = format!("the offset of `{name}.{}`", member.name);
                    return Err(differs(&what, offset, member.offset));
                }
                end = offset + inner.size;
                align = align.max(inner.align);
            }
            Ok(Footprint { size: end.next_multiple_of(align), align })
        }
    }
}

fn differs(what: &str, opengl: usize, wgsl: usize) -> String {
    format!(
        "{what} is {opengl} in OpenGL and {wgsl} in WGSL; pad with members in place of `@align` and `@size`"
    )
}
