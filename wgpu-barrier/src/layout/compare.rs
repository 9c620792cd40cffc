//! Compares a Rust type's layout with a shader's, at compile time.
//!
//! The two are walked side by side, depth first. What is inside a member or an element is compared
//! before its offset or stride, because it explains a difference better than they do.
//!
//! The walk keeps its own stack, since the compiler gives `const` code only 128 frames. It also
//! remembers the pairs that agreed. Otherwise a struct with two members of a struct with two
//! members, and so on, would take time exponential in its depth.

mod outline;

use super::{Kind, Layout, Member, Message, message};

/// The derive refuses a type with more than 255 structs and arrays inside one another, and the
/// innermost of them holds one more type.
const MAX_LEVELS: usize = 256;

/// A pair that loses its slot to another is only compared again.
const REMEMBERED_PAIRS: usize = 256;

/// Whether the layouts of the binding called `name` agree. If not, `text` says where and how they
/// first differ.
pub(crate) const fn compare(rust: &Layout, wgsl: &Layout, name: &str, text: &mut Message) -> bool {
    let levels = [Level { rust, wgsl, parts_entered: 0 }; MAX_LEVELS];
    let mut walk = Walk { name, levels, depth: 0, text };
    let mut agreed = [0; REMEMBERED_PAIRS];
    loop {
        let level = walk.levels[walk.depth];
        let pair = level.rust.fingerprint.and(level.wgsl.fingerprint).0;
        let slot = pair as usize % REMEMBERED_PAIRS;
        let progress = if agreed[slot] == pair { Progress::Agree } else { walk.advance(level) };
        match progress {
            Progress::Enter { rust, wgsl } => {
                walk.levels[walk.depth].parts_entered += 1;
                walk.depth += 1;
                walk.levels[walk.depth] = Level { rust, wgsl, parts_entered: 0 };
            }
            Progress::Agree if walk.depth == 0 => return true,
            Progress::Agree => {
                agreed[slot] = pair;
                walk.depth -= 1;
            }
            Progress::Differ => return false,
        }
    }
}

/// Two types that should agree. Their *parts* are their members, or their one type of element.
#[derive(Clone, Copy)]
struct Level<'a> {
    rust: &'a Layout,
    wgsl: &'a Layout,
    parts_entered: usize,
}

enum Progress {
    /// These parts are to be compared next.
    Enter {
        rust: &'static Layout,
        wgsl: &'static Layout,
    },
    Agree,
    /// The message has been written.
    Differ,
}

/// What a message is about, seen from the innermost level.
#[derive(Clone, Copy)]
enum Subject<'a> {
    Whole,
    Member(&'a str),
    Element,
}

struct Walk<'a> {
    name: &'a str,
    /// From the binding's own types to those at `depth`, which are being compared.
    levels: [Level<'a>; MAX_LEVELS],
    depth: usize,
    text: &'a mut Message,
}

impl Walk<'_> {
    /// Takes the next step at the innermost level. All the parts that it has entered agree.
    const fn advance(&mut self, level: Level<'_>) -> Progress {
        match (level.rust.kind, level.wgsl.kind) {
            (Kind::Outline(outline), _) => self.compare_outline(outline, level.rust, level.wgsl),
            (Kind::Struct { members: rust, .. }, Kind::Struct { members: wgsl, .. }) => {
                self.advance_in_struct(level, rust, wgsl)
            }
            (
                Kind::Array { element: rust, len: rust_len },
                Kind::Array { element: wgsl, len: wgsl_len },
            ) if same_len(rust_len, wgsl_len) => match level.parts_entered {
                0 => Progress::Enter { rust, wgsl },
                _ => self.compare_number("stride", rust.stride(), wgsl.stride()),
            },
            (Kind::Array { element, len: Some(len) }, Kind::Matrix { scalar, columns, rows })
                if len == columns =>
            {
                let column = Layout::vector(scalar, rows);
                if !same_leaf(element, &column) {
                    return self.types_differ(Subject::Element, element, &column);
                }
                self.compare_number("column stride", element.stride(), column.stride())
            }
            _ if same_leaf(level.rust, level.wgsl) => Progress::Agree,
            _ => self.types_differ(Subject::Whole, level.rust, level.wgsl),
        }
    }

    const fn advance_in_struct(
        &mut self,
        level: Level<'_>,
        rust: &[Member],
        wgsl: &[Member],
    ) -> Progress {
        let next = level.parts_entered;
        if next > 0 && rust[next - 1].offset != wgsl[next - 1].offset {
            return self.offsets_differ(&rust[next - 1], &wgsl[next - 1]);
        }
        match (rust.split_at(next).1, wgsl.split_at(next).1) {
            ([], []) => return self.compare_number("size", level.rust.size, level.wgsl.size),
            ([rust, ..], [wgsl, ..]) => {
                if same_text(rust.name, wgsl.name) || same_text(rust.name, wgsl.alias) {
                    return Progress::Enter { rust: rust.layout, wgsl: wgsl.layout };
                }
                message!(self.text, "member "[next + 1], " of ");
                self.push_path(Subject::Whole);
                message!(self.text, " is `", rust.name, "` in Rust but `", wgsl.name, "` in WGSL");
            }
            ([extra, ..], []) => {
                self.push_path(Subject::Member(extra.name));
                self.text.push(" is in the Rust struct but not in the WGSL one");
            }
            ([], [extra, ..]) => {
                self.push_path(Subject::Member(extra.name));
                self.text.push(" is in the WGSL struct but not in the Rust one");
            }
        }
        Progress::Differ
    }

    const fn compare_number(&mut self, what: &str, rust: usize, wgsl: usize) -> Progress {
        if rust == wgsl {
            return Progress::Agree;
        }
        self.push_path(Subject::Whole);
        self.push_numbers(what, rust, wgsl);
        Progress::Differ
    }

    const fn offsets_differ(&mut self, rust: &Member, wgsl: &Member) -> Progress {
        self.push_path(Subject::Member(wgsl.name));
        self.push_numbers("offset", rust.offset, wgsl.offset);
        // naga, unlike the specification, does not pass a member's `@align` on to its struct.
        if rust.offset > wgsl.offset && rust.layout.align > 4 && holds_struct(rust.layout) {
            self.text.push("; if its struct has an `@align`, give this member ");
            message!(self.text, "`@align("[rust.align], ")` in WGSL");
        }
        Progress::Differ
    }

    const fn types_differ(
        &mut self,
        subject: Subject<'_>,
        rust: &Layout,
        wgsl: &Layout,
    ) -> Progress {
        self.push_path(subject);
        self.text.push(" is `");
        self.text.push_type(rust);
        self.text.push("` in Rust but `");
        self.text.push_type(wgsl);
        self.text.push("` in WGSL");
        Progress::Differ
    }

    const fn push_numbers(&mut self, what: &str, rust: usize, wgsl: usize) {
        message!(self.text, " has ", what, " "[rust], " in Rust but "[wgsl], " in WGSL");
        self.text.push("; use `Vec2`, `Vec3` or `Vec4` for a vector, and repeat the shader's ");
        self.text.push("`@align` and `@size` as `#[wgsl(align = ..., size = ...)]`");
    }

    /// Appends the way from the binding to `subject`, such as `` `bodies[].mass` ``.
    const fn push_path(&mut self, subject: Subject<'_>) {
        message!(self.text, "`", self.name);
        let mut depth = 0;
        while depth < self.depth {
            let level = self.levels[depth];
            self.push_step(match level.wgsl.kind {
                Kind::Struct { members, .. } => {
                    Subject::Member(members[level.parts_entered - 1].name)
                }
                _ => Subject::Element,
            });
            depth += 1;
        }
        self.push_step(subject);
        self.text.push("`");
    }

    const fn push_step(&mut self, step: Subject<'_>) {
        match step {
            Subject::Whole => {}
            Subject::Member(name) => message!(self.text, ".", name),
            Subject::Element => self.text.push("[]"),
        }
    }
}

const fn holds_struct(mut layout: &Layout) -> bool {
    while let Kind::Array { element, .. } = layout.kind {
        layout = element;
    }
    matches!(layout.kind, Kind::Struct { .. })
}

/// A Rust array may stand for a vector: where its looser alignment matters, an offset or a stride
/// gives it away.
const fn same_leaf(rust: &Layout, wgsl: &Layout) -> bool {
    match (rust.kind, wgsl.kind) {
        (Kind::Scalar(ours), Kind::Scalar(theirs)) => ours as u8 == theirs as u8,
        (
            Kind::Vector { scalar, len }
            | Kind::Array { element: &Layout { kind: Kind::Scalar(scalar), .. }, len: Some(len) },
            Kind::Vector { scalar: their_scalar, len: their_len },
        ) => scalar as u8 == their_scalar as u8 && len == their_len,
        (
            Kind::Matrix { scalar, columns, rows },
            Kind::Matrix { scalar: their_scalar, columns: their_columns, rows: their_rows },
        ) => scalar as u8 == their_scalar as u8 && columns == their_columns && rows == their_rows,
        _ => false,
    }
}

const fn same_len(first: Option<usize>, second: Option<usize>) -> bool {
    match (first, second) {
        (Some(first), Some(second)) => first == second,
        (None, None) => true,
        _ => false,
    }
}

pub(crate) const fn same_text(first: &str, second: &str) -> bool {
    let mut first = first.as_bytes();
    let mut second = second.as_bytes();
    while let ([ours, our_rest @ ..], [theirs, their_rest @ ..]) = (first, second)
        && *ours == *theirs
    {
        first = our_rest;
        second = their_rest;
    }
    first.is_empty() && second.is_empty()
}
