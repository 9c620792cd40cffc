//! What a context says as it goes, besides failing a call.

use std::sync::Arc;

use super::{Finding, Invocation, Line};

/// What [`on_notice`](crate::ContextBuilder::on_notice) is told.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// A fault, the first time that the context sees it.
    Finding(Box<Finding>),
    /// The output of one `debugPrintf`.
    Print(Print),
    /// So many more prints did not fit in their submission's 64,000 bytes.
    PrintsDropped(u32),
    /// Something that is not watched, the first time that it runs.
    Unwatched(Unwatched),
    /// Why a [`BlocklistStore`](crate::BlocklistStore), or a line of it, could not be read. This
    /// comes as a context opens, with or without the sanitizer.
    BadStore(String),
}

/// The output of one `debugPrintf`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Print {
    /// The format, filled in.
    pub text: String,
    /// The name of the kernel's struct.
    pub kernel: &'static str,
    /// The label of the pass.
    pub pass: String,
    /// Where the call is.
    pub line: Line,
    /// Who made it.
    pub invocation: Invocation,
}

/// A part of a kernel's work in which a fault would go unseen.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unwatched {
    /// The name of the kernel's struct.
    pub kernel: &'static str,
    /// What is not watched, and why.
    pub reason: String,
}

/// Something that a dispatch checks as it runs, in a [`Profile`](crate::Profile).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Check {
    /// What is checked, as a phrase.
    pub what: String,
    /// Where, or the first of several places.
    pub line: Option<Line>,
    /// Why it must be.
    pub reason: String,
    /// Whether no data can change its outcome. It is then left out of a dispatch whose grid, lengths
    /// and sizes have had a clean run.
    pub is_once_for_each_shape: bool,
}

pub(crate) type Listener = Arc<dyn Fn(Notice) + Send + Sync>;

#[cfg(not(target_family = "wasm"))]
pub(crate) fn print(notice: Notice) {
    eprintln!("{notice}");
}

#[cfg(target_family = "wasm")]
pub(crate) fn print(notice: Notice) {
    let text = notice.to_string().into();
    match notice {
        Notice::Print(_) => web_sys::console::log_1(&text),
        _ => web_sys::console::warn_1(&text),
    }
}
