//! A diagnostic as the derive shows it: plain text, with hints in terms of `#[kernel(..)]`.

use naga::Span;

use super::{Diagnostic, Rule};
use crate::source::Source;

/// The expression `array[index]` at `span`, if its line has other indices to mistake it for.
fn one_of_several_indices(source: &Source, span: Span) -> Option<&str> {
    let location = source.locate(span)?;
    let expression = location.piece.text().get(location.range.clone())?;
    let line = location.line_text();
    let is_index = expression.ends_with(']') && line.contains(expression);
    (is_index && line.matches('[').count() > 1).then_some(expression)
}

impl Diagnostic {
    /// The text of the derive's compile error. The compiler puts the severity before it.
    pub fn to_plain_text(&self, source: &Source) -> String {
        let mut text = self.to_final_text(source);
        if self.rule.is_allowable() {
            let attribute = format!("#[kernel(allow({}, reason = \"...\"))]", self.rule);
            text.push_str(&format!("\nhelp: if this is harmless, add `{attribute}`"));
        }
        text
    }

    /// The same, for where `allow` would not help.
    pub fn to_final_text(&self, source: &Source) -> String {
        let rule = self.rule;
        // The rule's name is of use only to somebody who can allow it.
        let is_finding = rule.is_allowable();
        let prefix = if is_finding { format!("{rule}: ") } else { String::new() };
        let mut lines = vec![format!("{prefix}{}", self.message)];

        for label in &self.labels {
            let quote = source.quote(label.span);
            if matches!(rule, Rule::Unproved | Rule::OutOfBounds)
                && let Some(index) = one_of_several_indices(source, label.span)
            {
                lines.push(format!("  {quote}  <- `{index}`"));
            } else if is_finding || label.text.is_empty() {
                // A finding's message already says what each of its lines does.
                lines.push(format!("  {quote}"));
            } else {
                lines.push(format!("  {quote}  <- {}", label.text));
            }
        }
        lines.dedup();

        lines.extend(self.notes.iter().map(|note| format!("note: {note}")));
        if let Some(help) = &self.help {
            let mut line = format!("help: {help}");
            if rule.suggests_one_workgroup() {
                line.push_str("; if the kernel runs as one workgroup, declare `one_workgroup`");
            }
            lines.push(line);
        }
        lines.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use naga::Span;

    use crate::report::{Diagnostic, Rule};
    use crate::source::Source;

    fn plain_text(diagnostic: &Diagnostic) -> String {
        diagnostic.to_plain_text(&Source::new("a.wgsl", "one two\nthree"))
    }

    #[test]
    fn a_finding_is_named_quotes_each_line_once_and_can_be_allowed() {
        let finding = Diagnostic::error(Rule::InPlaceRace, "they collide")
            .with_label(Span::new(0, 3), "writes")
            .with_label(Span::new(4, 7), "reads")
            .with_help("copy it");
        let expected = "\
in_place_race: they collide
  a.wgsl:1: one two
help: copy it
help: if this is harmless, add `#[kernel(allow(in_place_race, reason = \"...\"))]`";
        assert_eq!(plain_text(&finding), expected);
    }

    #[test]
    fn an_unproved_index_is_named_where_its_line_has_several() {
        let source = Source::new("a.wgsl", "x[i] > x[best]\ny[i] = 1;");
        let text = |span| {
            Diagnostic::error(Rule::Unproved, "no").with_label(span, "").to_final_text(&source)
        };
        assert_eq!(text(Span::new(7, 14)), "no\n  a.wgsl:1: x[i] > x[best]  <- `x[best]`");
        assert_eq!(text(Span::new(15, 19)), "no\n  a.wgsl:2: y[i] = 1;");
    }

    #[test]
    fn an_invalid_shader_shows_its_labels_and_notes_and_cannot_be_allowed() {
        let error = Diagnostic::error(Rule::Parse, "invalid WGSL: no")
            .with_label(Span::new(8, 13), "here")
            .with_label(Span::UNDEFINED, "nowhere")
            .with_note("a fact");
        assert_eq!(
            plain_text(&error),
            "invalid WGSL: no\n  a.wgsl:2: three  <- here\nnote: a fact"
        );
    }
}
