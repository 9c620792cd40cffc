//! Compares each field's type with its binding. The derive calls these in `const` items, so a
//! failure is a compile error.

use super::{Binding, BindingKind, FieldType, Usage};
use crate::layout::{Message, Path, compare, message, same_text};
use crate::resource::{Access, SampleKind, Shape};

/// Fails unless a field of this type suits the binding.
#[track_caller]
pub const fn check_field(kernel: &str, field: FieldType, binding: &Binding) {
    let mut text = Message::new();
    message!(text, "`", kernel, "::", binding.field, "` does not match `", binding.name);
    message!(text, "` (", binding.origin, "): ");
    if !suits(field, binding, &mut text) {
        text.fail();
    }
}

/// Fails unless the field's scalar type is the override's.
#[track_caller]
pub const fn check_override(field: &str, rust: &str, wgsl: &str) {
    if !same_text(rust, wgsl) {
        let mut text = Message::new();
        message!(
            text,
            "`",
            field,
            "` is `",
            rust,
            "` in Rust but an override of `",
            wgsl,
            "` in WGSL"
        );
        text.fail();
    }
}

const fn suits(field: FieldType, binding: &Binding, text: &mut Message) -> bool {
    use BindingKind::{Immediate, Sampled, Sampler, Storage, StorageTexture, Uniform};

    let at = &Path::Binding(binding.name);
    match (field, binding.kind) {
        (FieldType::Value(rust), Uniform(wgsl) | Immediate(wgsl))
        | (FieldType::Buffer(Access::Read, rust), Uniform(wgsl)) => compare(rust, wgsl, at, text),
        (FieldType::Buffer(access, rust), Storage { layout, .. }) => {
            compare(rust, layout, at, text) && allows(access, binding.usage, text)
        }
        (FieldType::Texture { shape: rust, format, kind, .. }, Sampled { shape, kind: wgsl }) => {
            let readable = kind as u8 == wgsl as u8
                || matches!((kind, wgsl), (SampleKind::Depth, SampleKind::Float));
            if !readable {
                message!(
                    text,
                    "`",
                    format,
                    "` holds ",
                    kind.name(),
                    " texels, but the shader reads "
                );
                text.push(wgsl.name());
            }
            readable && same_shape(rust, shape, text)
        }
        (
            FieldType::Texture { access, shape: rust, format: ours, .. },
            StorageTexture { shape, format, .. },
        ) => {
            if !same_text(ours, format) {
                message!(text, "the format is `", ours, "` in Rust but `", format, "` in WGSL");
                return false;
            }
            same_shape(rust, shape, text) && allows(access, binding.usage, text)
        }
        (FieldType::Sampler, Sampler { .. }) => true,
        _ => {
            message!(text, "the field is ", describe(field), ", but the binding is ");
            text.push(match binding.kind {
                Uniform(_) => "a uniform, which takes a value, a `&Variable` or a `Read`",
                Immediate(_) => "an immediate, which takes a value or a `&Variable`",
                Storage { .. } => "a storage buffer, which takes a `Read`, `Write` or `Atomic`",
                Sampled { .. } | StorageTexture { .. } => {
                    "a texture, which takes a token of a `Texture`"
                }
                Sampler { .. } => "a sampler, which takes a `&Sampler`",
            });
            false
        }
    }
}

const fn describe(field: FieldType) -> &'static str {
    match field {
        FieldType::Value(_) => "a value",
        FieldType::Buffer(Access::Read, _) => "a `Read` of a buffer",
        FieldType::Buffer(Access::Write, _) => "a `Write` of a buffer",
        FieldType::Buffer(Access::Atomic(_), _) => "an `Atomic`",
        FieldType::Texture { .. } => "a texture",
        FieldType::Sampler => "a sampler",
    }
}

const fn same_shape(rust: Shape, wgsl: Shape, text: &mut Message) -> bool {
    if rust as u8 != wgsl as u8 {
        message!(
            text,
            "the dimension is `",
            rust.name(),
            "` in Rust but `",
            wgsl.name(),
            "` in WGSL"
        );
    }
    rust as u8 == wgsl as u8
}

const fn allows(access: Access, usage: Usage, text: &mut Message) -> bool {
    match (access, usage) {
        (Access::Write, _) | (Access::Read, Usage::Reads) => return true,
        (Access::Atomic(ours), Usage::Atomic(theirs, _)) if ours as u8 == theirs as u8 => {
            return true;
        }
        (Access::Read, _) => text.push("the field is a `Read`"),
        (Access::Atomic(op), _) => message!(text, "the field is an `Atomic` of `", op.name(), "`"),
    }
    text.push(", but the entry point ");
    match usage {
        Usage::Reads => text.push("applies no atomic operation to it; use `Read`"),
        Usage::Atomic(op, quote) => {
            message!(text, quote, "; use `Write`, or `Atomic` of `", op.name(), "`")
        }
        Usage::Writes(quote) => message!(text, quote, "; use `Write`"),
    }
    false
}
