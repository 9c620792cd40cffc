//! Checks a kernel's struct against its shader. The derive does so as a program is compiled, and the
//! library for a shader that is loaded as it runs, so both accept the same and say the same.
//!
//! Only the names of the fields are known here. Their types are compared by the library.

mod allowed;
mod check;
mod constants;
mod matching;
mod review;

pub use check::{Checked, OverrideField, check};
pub use constants::{Constant, Value};
pub use review::Review;

use crate::report::{Diagnostic, Rule};
use crate::source::Source;

/// An error or a warning, in the words that the user gets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// What it is about.
    pub rule: Rule,
    /// The position of the field at fault, if one is.
    pub field: Option<usize>,
    /// It may have several lines.
    pub text: String,
}

impl Problem {
    /// What is wrong with the shader itself.
    pub fn in_shader(diagnostic: &Diagnostic, source: &Source) -> Self {
        Self { rule: diagnostic.rule, field: None, text: diagnostic.to_plain_text(source) }
    }

    /// A struct that does not fit its shader.
    pub fn mismatch(field: Option<usize>, text: String) -> Self {
        Self { rule: Rule::Mismatch, field, text }
    }
}

/// Fails if there are any `problems`.
fn refuse(problems: impl IntoIterator<Item = Problem>) -> Result<(), Vec<Problem>> {
    let problems = Vec::from_iter(problems);
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}
