//! Compares each field's type with its binding. The derive calls these in `const` items, so a
//! failure is a compile error.

use super::{Binding, BindingKind, FieldType, Usage};
use crate::layout::{Message, compare, message, same_text};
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
        message!(text, "`", field, "` is `", rust, "` in Rust");
        message!(text, " but an override of `", wgsl, "` in WGSL");
        text.fail();
    }
}

/// Like each function below that takes `text`, this appends the reason if its answer is no.
const fn suits(field: FieldType, binding: &Binding, text: &mut Message) -> bool {
    use BindingKind::{Immediate, Sampled, Sampler, Storage, StorageTexture, Uniform};

    match (field, binding.kind) {
        (FieldType::Value(rust), Uniform(wgsl) | Immediate(wgsl))
        | (FieldType::Buffer(Access::Read, rust), Uniform(wgsl)) => {
            compare(rust, wgsl, binding.name, text)
        }
        (FieldType::Buffer(access, rust), Storage { layout: wgsl, .. }) => {
            compare(rust, wgsl, binding.name, text) && allows(access, binding.usage, text)
        }
        (
            FieldType::Texture { shape, format, kind, .. },
            Sampled { shape: wgsl_shape, kind: wgsl_kind },
        ) => is_readable_as(format, kind, wgsl_kind, text) && same_shape(shape, wgsl_shape, text),
        (
            FieldType::Texture { access, shape, format, .. },
            StorageTexture { shape: wgsl_shape, format: wgsl_format, .. },
        ) => {
            same_name("format", format, wgsl_format, text)
                && same_shape(shape, wgsl_shape, text)
                && allows(access, binding.usage, text)
        }
        (FieldType::Sampler, Sampler { .. }) => true,
        _ => {
            message!(text, "the field is ", describe_field(field));
            message!(text, ", but the binding is ", describe_binding(binding.kind));
            false
        }
    }
}

const fn describe_binding(kind: BindingKind) -> &'static str {
    match kind {
        BindingKind::Uniform(_) => "a uniform, which takes a value, a `&Variable` or a `Read`",
        BindingKind::Immediate(_) => "an immediate, which takes a value or a `&Variable`",
        BindingKind::Storage { .. } => {
            "a storage buffer, which takes a `Read`, `Write` or `Atomic`"
        }
        BindingKind::Sampled { .. } | BindingKind::StorageTexture { .. } => {
            "a texture, which takes a token of a `Texture`"
        }
        BindingKind::Sampler { .. } => "a sampler, which takes a `&Sampler`",
    }
}

const fn describe_field(field: FieldType) -> &'static str {
    match field {
        FieldType::Value(_) => "a value",
        FieldType::Buffer(Access::Read, _) => "a `Read` of a buffer",
        FieldType::Buffer(Access::Write, _) => "a `Write` of a buffer",
        FieldType::Buffer(Access::Atomic(_), _) => "an `Atomic`",
        FieldType::Texture { .. } => "a texture",
        FieldType::Sampler => "a sampler",
    }
}

const fn is_readable_as(
    format: &str,
    rust: SampleKind,
    wgsl: SampleKind,
    text: &mut Message,
) -> bool {
    let is_readable =
        rust as u8 == wgsl as u8 || matches!((rust, wgsl), (SampleKind::Depth, SampleKind::Float));
    if !is_readable {
        message!(text, "`", format, "` holds ", rust.name(), " texels");
        message!(text, ", but the shader reads ", wgsl.name());
    }
    is_readable
}

const fn same_shape(rust: Shape, wgsl: Shape, text: &mut Message) -> bool {
    same_name("dimension", rust.name(), wgsl.name(), text)
}

const fn same_name(what: &str, rust: &str, wgsl: &str, text: &mut Message) -> bool {
    let is_same = same_text(rust, wgsl);
    if !is_same {
        message!(text, "the ", what, " is `", rust, "` in Rust but `", wgsl, "` in WGSL");
    }
    is_same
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
