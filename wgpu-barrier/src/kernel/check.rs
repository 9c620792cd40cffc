//! Compares each field's type with its binding. The derive does so in `const` items, where a fault
//! is a compile error. A shader that is loaded at run time gets the same text as a value.

use std::borrow::Cow;

use wgpu_barrier_shader::model::{BindingField, Usage};

use super::{BindingKind, FieldType, FieldTypes};
use crate::layout::{Kind, Message, Scalar, compare, message, same_text};
use crate::resource::{Access, SampleKind, Shape};

/// Fails unless the field suits the binding.
#[track_caller]
pub const fn check_field(kernel: &str, field: &FieldTypes, expected: &BindingField) {
    if let Some(text) = field_fault(kernel, field, expected) {
        text.fail();
    }
}

/// Fails unless the field's type is the override's, which is called `scalar`.
#[track_caller]
pub const fn check_override(kernel: &str, field: &str, ty: FieldType, scalar: &str) {
    if let Some(text) = override_fault(kernel, field, ty, scalar) {
        text.fail();
    }
}

/// Why the field does not suit the binding, if it does not.
pub(crate) const fn field_fault(
    kernel: &str,
    field: &FieldTypes,
    expected: &BindingField,
) -> Option<Message> {
    let BindingField { binding, origin, .. } = expected;
    let mut text = Message::new();
    message!(text, "`", kernel, "::", binding.field, "` does not match `", binding.name);
    message!(text, "` (", as_str(origin), "): ");
    if let Some(unwrapped) = field.unwrapped
        && !suits(unwrapped, expected, &mut text)
    {
        return Some(text);
    }
    if suits(field.ty, expected, &mut text) { None } else { Some(text) }
}

/// Why the field cannot set an override of the type called `scalar`, if it cannot.
pub(crate) const fn override_fault(
    kernel: &str,
    field: &str,
    ty: FieldType,
    scalar: &str,
) -> Option<Message> {
    let mut text = Message::new();
    message!(text, "`", kernel, "::", field, "` is ");
    match ty {
        FieldType::Bool if same_text(scalar, "bool") => return None,
        FieldType::Value(layout) => {
            if let Kind::Scalar(ours) = layout.kind
                && same_text(ours.name(), scalar)
            {
                if let Scalar::F16 | Scalar::F32 | Scalar::F64 | Scalar::I32 | Scalar::U32 = ours {
                    return None;
                }
                message!(text, "an override of `", scalar, "`, which the host cannot set");
                return Some(text);
            }
            text.push("`");
            text.push_type(layout);
            text.push("`");
        }
        other => text.push(describe_field(other)),
    }
    message!(text, " in Rust but an override of `", scalar, "` in WGSL");
    Some(text)
}

/// Like each function below that takes `text`, this appends the reason if its answer is no.
const fn suits(field: FieldType, expected: &BindingField, text: &mut Message) -> bool {
    use BindingKind::{Immediate, Sampled, Sampler, Storage, StorageTexture, Uniform};

    let BindingField { binding, usage, may_be_absent, .. } = expected;
    match (field, binding.kind) {
        (FieldType::OptionalBuffer(access, layout), _) if *may_be_absent => {
            suits(FieldType::Buffer(access, layout), expected, text)
        }
        (FieldType::OptionalBuffer(..), _) => {
            text.push("the field is an `Option`, so the shader must declare ");
            message!(
                text,
                "`override has_",
                binding.name,
                ": bool;`, with no default and no field"
            );
            false
        }
        (FieldType::Value(rust) | FieldType::Variable(rust), Uniform(wgsl) | Immediate(wgsl))
        | (FieldType::Buffer(Access::Read, rust), Uniform(wgsl)) => {
            compare(rust, wgsl, binding.name, text)
        }
        (FieldType::Buffer(access, rust), Storage { layout: wgsl, .. }) => {
            compare(rust, wgsl, binding.name, text) && allows(access, usage, text)
        }
        (FieldType::Texture { access: Access::Out, .. }, Sampled { .. }) => {
            allows(Access::Out, usage, text)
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
                && allows(access, usage, text)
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
        FieldType::Bool => "`bool`",
        FieldType::Value(_) => "a value",
        FieldType::Variable(_) => "a `&Variable`",
        FieldType::OptionalBuffer(..) => "an `Option`",
        FieldType::Buffer(Access::Read, _) => "a `Read` of a buffer",
        FieldType::Buffer(Access::Write, _) => "a `Write` of a buffer",
        FieldType::Buffer(Access::Out, _) => "an `Out` of a buffer",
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

const fn allows(access: Access, usage: &Usage, text: &mut Message) -> bool {
    match (access, usage) {
        (Access::Write, _) | (Access::Read, Usage::Reads) | (Access::Out, Usage::Writes { .. }) => {
            return true;
        }
        (Access::Out, _) => {
            text.push("the field is an `Out`, but the entry point never stores to it");
            return false;
        }
        (Access::Atomic(ours), Usage::Atomic { operation, .. })
            if ours as u8 == *operation as u8 =>
        {
            return true;
        }
        (Access::Read, _) => text.push("the field is a `Read`"),
        (Access::Atomic(op), _) => message!(text, "the field is an `Atomic` of `", op.name(), "`"),
    }
    text.push(", but the entry point ");
    match usage {
        Usage::Reads => text.push("applies no atomic operation to it; use `Read`"),
        Usage::Atomic { operation, quote } => {
            message!(text, "applies `", operation.name(), "` (", as_str(quote), ")");
            message!(text, "; use `Write`, or `Atomic` of `", operation.name(), "`");
        }
        Usage::Writes { how, quote } => message!(text, how, " (", as_str(quote), "); use `Write`"),
    }
    false
}

#[expect(clippy::ptr_arg, reason = "`const` code cannot dereference a `Cow`")]
const fn as_str<'a>(text: &'a Cow<'_, str>) -> &'a str {
    match text {
        Cow::Borrowed(text) => text,
        Cow::Owned(text) => text.as_str(),
    }
}
