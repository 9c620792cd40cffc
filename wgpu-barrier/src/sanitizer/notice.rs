//! What the sanitizer says as it goes, besides failing a wait.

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

pub(crate) type Listener = Arc<dyn Fn(Notice) + Send + Sync>;
