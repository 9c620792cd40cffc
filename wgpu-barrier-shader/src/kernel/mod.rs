//! Checks a kernel's struct against its shader. The derive does so as a program is compiled, and the
//! library for a shader that is loaded as it runs, so both accept the same and say the same.
//!
//! Only the names of the fields are known here. Their types are compared by the library.

mod check;
mod constants;
mod matching;
mod names;
mod review;

pub use check::{BindingField, Checked, OverrideField, check};
pub use constants::{Constant, Value};
pub use names::snake_case;
pub use review::Review;

use crate::report::{Diagnostic, Rule};
use crate::source::{Alias, Source};

/// What a kernel's struct says of itself.
#[derive(Clone, Debug)]
pub struct Declaration<'a> {
    /// The struct's name.
    pub name: &'a str,
    /// In the struct's order.
    pub fields: Vec<Field<'a>>,
    /// What each type parameter stands for.
    pub aliases: Vec<Alias<'a>>,
    /// The entry point, if the shader may have several.
    pub entry: Option<&'a str>,
    /// Whether every grid has one workgroup.
    pub one_workgroup: bool,
    /// Whether the shader must be proved.
    pub proved: bool,
    /// The kinds of finding that are accepted.
    pub allowed: Vec<Rule>,
    /// The `const`s whose values are wanted.
    pub constants: Vec<&'a str>,
}

/// A field of the struct.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    /// Its name in Rust.
    pub name: &'a str,
    /// What to look for in the shader.
    pub wgsl_name: &'a str,
}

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
