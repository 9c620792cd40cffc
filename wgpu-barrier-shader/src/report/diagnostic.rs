//! One thing to tell the author of a shader.

use naga::Span;

use super::Rule;

/// Whether a diagnostic refuses the shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The shader is refused.
    Error,
    /// The shader is accepted.
    Warning,
}

impl Severity {
    /// `error` or `warning`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

/// A stretch of the shader, and the part that it plays in a diagnostic.
#[derive(Clone, Debug, PartialEq)]
pub struct SpanLabel {
    /// Where it is in the text that naga parsed.
    pub span: Span,
    /// May be empty.
    pub text: String,
}

/// One thing to tell the author of a shader.
///
/// Its words name no attribute and no flag. Whatever shows it adds those, from the rule.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    /// What it is about.
    pub rule: Rule,
    /// Whether it refuses the shader.
    pub severity: Severity,
    /// What is wrong, in a sentence that can stand without the labels.
    pub message: String,
    /// Where it is wrong. There may be none.
    pub labels: Vec<SpanLabel>,
    /// Further facts.
    pub notes: Vec<String>,
    /// How to change the shader.
    pub help: Option<String>,
}

impl Diagnostic {
    /// An error with no labels, notes or help yet.
    pub fn error(rule: Rule, message: impl Into<String>) -> Self {
        Self {
            rule,
            severity: Severity::Error,
            message: message.into(),
            labels: Vec::new(),
            notes: Vec::new(),
            help: None,
        }
    }

    /// A warning with no labels, notes or help yet.
    pub fn warning(rule: Rule, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(rule, message) }
    }

    /// The label to point at, where only one can be.
    pub fn main_label(&self) -> Option<&SpanLabel> {
        match self.rule {
            // naga's validator names the whole function first, and the fault within it last.
            Rule::Validation => self.labels.last(),
            _ => self.labels.first(),
        }
    }

    /// Adds a label, unless naga does not know where `span` is.
    #[must_use]
    pub fn with_label(mut self, span: Span, text: impl Into<String>) -> Self {
        if span.is_defined() {
            self.labels.push(SpanLabel { span, text: text.into() });
        }
        self
    }

    /// Adds a note.
    #[must_use]
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Sets the help.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }
}
