//! Text built in `const` code, where `format!` is not available.

use super::{Kind, Layout};

const CAPACITY: usize = 1024;

/// The text of a compile error.
pub(crate) struct Message {
    bytes: [u8; CAPACITY],
    len: usize,
}

/// Appends strings, each optionally followed by a number in brackets.
macro_rules! message {
    ($text:expr $(,)?) => {};
    ($text:expr, $part:literal [$number:expr] $($rest:tt)*) => {{
        $text.push($part);
        $text.push_number($number);
        $crate::layout::message!($text $($rest)*);
    }};
    ($text:expr, $part:expr $(, $($rest:tt)*)?) => {{
        $text.push($part);
        $crate::layout::message!($text $(, $($rest)*)?);
    }};
}
pub(crate) use message;

impl Message {
    pub(crate) const fn new() -> Self {
        Self { bytes: [0; CAPACITY], len: 0 }
    }

    /// A part that does not fit is left out whole, which keeps the text valid UTF-8.
    pub(crate) const fn push(&mut self, part: &str) {
        if self.len + part.len() <= CAPACITY {
            let free = self.bytes.split_at_mut(self.len).1;
            free.split_at_mut(part.len()).0.copy_from_slice(part.as_bytes());
            self.len += part.len();
        }
    }

    pub(crate) const fn push_number(&mut self, number: usize) {
        if number >= 10 {
            self.push_number(number / 10);
        }
        self.push(["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"][number % 10]);
    }

    /// Appends a type in WGSL's spelling.
    pub(crate) const fn push_type(&mut self, layout: &Layout) {
        match layout.kind {
            Kind::Scalar(scalar) => self.push(scalar.name()),
            Kind::Vector { scalar, len } => message!(self, "vec"[len], "<", scalar.name(), ">"),
            Kind::Matrix { scalar, columns, rows } => {
                message!(self, "mat"[columns], "x"[rows], "<", scalar.name(), ">");
            }
            Kind::Array { element, len } => {
                self.push("array<");
                self.push_type(element);
                if let Some(len) = len {
                    message!(self, ", "[len]);
                }
                self.push(">");
            }
            Kind::Struct { name, .. } => self.push(name),
            Kind::Outline(_) => self.push("Encased"),
        }
    }

    pub(crate) const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }

    /// Stops the compilation with this text.
    #[track_caller]
    pub(crate) const fn fail(&self) -> ! {
        panic!("{}", self.as_str())
    }
}
