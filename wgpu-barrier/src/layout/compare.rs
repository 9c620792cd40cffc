//! Compares a Rust type's layout with a shader's, at compile time.

use super::{Kind, Layout, Member, Message, message};

/// Where in a binding the comparison is, innermost step first.
pub(crate) enum Path<'a> {
    Binding(&'a str),
    Member(&'a Path<'a>, &'a str),
    Element(&'a Path<'a>),
}

/// Whether the layouts agree. If not, `text` says where and how they first differ.
pub(crate) const fn compare(rust: &Layout, wgsl: &Layout, at: &Path, text: &mut Message) -> bool {
    match (rust.kind, wgsl.kind) {
        (Kind::Struct { members: ours, .. }, Kind::Struct { members: theirs, .. }) => {
            compare_members(ours, theirs, at, text)
                && compare_number("size", rust.size, wgsl.size, at, text)
        }
        (Kind::Array { element: ours, len: a }, Kind::Array { element: theirs, len: b })
            if same_len(a, b) =>
        {
            // An element's own fault explains a stride better than the stride does.
            compare(ours, theirs, &Path::Element(at), text)
                && compare_number("stride", ours.stride(), theirs.stride(), at, text)
        }
        (Kind::Array { element, len: Some(len) }, Kind::Matrix { scalar, columns, rows })
            if len == columns =>
        {
            let column = Layout::vector(scalar, rows);
            compare(element, &column, &Path::Element(at), text)
                && compare_number("column stride", element.stride(), column.stride(), at, text)
        }
        _ if same_leaf(rust, wgsl) => true,
        _ => {
            name(at, text);
            text.push(" is `");
            text.push_type(rust);
            text.push("` in Rust but `");
            text.push_type(wgsl);
            text.push("` in WGSL");
            false
        }
    }
}

const fn compare_members(rust: &[Member], wgsl: &[Member], at: &Path, text: &mut Message) -> bool {
    let mut index = 0;
    while index < rust.len() && index < wgsl.len() {
        let (ours, theirs) = (&rust[index], &wgsl[index]);
        if !same_text(ours.name, theirs.name) && !same_text(ours.name, theirs.alias) {
            message!(text, "member "[index + 1], " of ");
            name(at, text);
            message!(text, " is `", ours.name, "` in Rust but `", theirs.name, "` in WGSL");
            return false;
        }
        let member = Path::Member(at, theirs.name);
        if !compare(ours.layout, theirs.layout, &member, text) {
            return false;
        }
        if !compare_number("offset", ours.offset, theirs.offset, &member, text) {
            // naga, unlike browsers, does not pass a member's `@align` on to its struct.
            if ours.offset > theirs.offset && ours.layout.align > 4 && holds_struct(ours.layout) {
                message!(
                    text,
                    "; if its struct has an `@align`, give this member `@align("[ours.align],
                    ")` in WGSL"
                );
            }
            return false;
        }
        index += 1;
    }
    if index < rust.len() {
        name(&Path::Member(at, rust[index].name), text);
        text.push(" is in the Rust struct but not in the WGSL one");
    } else if index < wgsl.len() {
        name(&Path::Member(at, wgsl[index].name), text);
        text.push(" is in the WGSL struct but not in the Rust one");
    }
    rust.len() == wgsl.len()
}

const fn holds_struct(layout: &Layout) -> bool {
    match layout.kind {
        Kind::Array { element, .. } => holds_struct(element),
        kind => matches!(kind, Kind::Struct { .. }),
    }
}

const fn compare_number(
    what: &str,
    rust: usize,
    wgsl: usize,
    at: &Path,
    text: &mut Message,
) -> bool {
    if rust != wgsl {
        name(at, text);
        message!(text, " has ", what, " "[rust], " in Rust but "[wgsl], " in WGSL");
        text.push("; use `Vec2`, `Vec3` or `Vec4` for a vector, and repeat the shader's ");
        text.push("`@align` and `@size` as `#[wgsl(align = ..., size = ...)]`");
    }
    rust == wgsl
}

/// A Rust array may stand for a vector: where its looser alignment matters, an offset or a stride
/// gives it away.
const fn same_leaf(rust: &Layout, wgsl: &Layout) -> bool {
    match (rust.kind, wgsl.kind) {
        (Kind::Scalar(a), Kind::Scalar(b)) => a as u8 == b as u8,
        (
            Kind::Vector { scalar: a, len: m }
            | Kind::Array { element: &Layout { kind: Kind::Scalar(a), .. }, len: Some(m) },
            Kind::Vector { scalar: b, len: n },
        ) => a as u8 == b as u8 && m == n,
        (
            Kind::Matrix { scalar: a, columns: c, rows: r },
            Kind::Matrix { scalar: b, columns, rows },
        ) => a as u8 == b as u8 && c == columns && r == rows,
        _ => false,
    }
}

const fn same_len(a: Option<usize>, b: Option<usize>) -> bool {
    match (a, b) {
        (Some(a), Some(b)) => a == b,
        _ => a.is_none() && b.is_none(),
    }
}

pub(crate) const fn same_text(a: &str, b: &str) -> bool {
    let (mut a, mut b) = (a.as_bytes(), b.as_bytes());
    while let ([x, a_rest @ ..], [y, b_rest @ ..]) = (a, b)
        && *x == *y
    {
        (a, b) = (a_rest, b_rest);
    }
    a.is_empty() && b.is_empty()
}

const fn name(path: &Path, text: &mut Message) {
    const fn steps(path: &Path, text: &mut Message) {
        match *path {
            Path::Binding(name) => text.push(name),
            Path::Member(parent, name) => {
                steps(parent, text);
                message!(text, ".", name);
            }
            Path::Element(parent) => {
                steps(parent, text);
                text.push("[]");
            }
        }
    }
    text.push("`");
    steps(path, text);
    text.push("`");
}
