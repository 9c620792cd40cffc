//! The results for people, in rustc's style and with hints in terms of this command's flags.
//!
//! All of it is coloured. The stream that it is written to takes that out where it is not wanted.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use wgpu_barrier_shader::analyse::Verdict;
use wgpu_barrier_shader::report::{Diagnostic, Severity};
use wgpu_barrier_shader::source::{Location, Piece};

use crate::check::CheckedFile;

/// Each diagnostic of the file, with an empty line after it.
pub(crate) fn diagnostics(file: &CheckedFile) -> String {
    let mut text = String::new();
    for checked in &file.entries {
        for diagnostic in &checked.diagnostics {
            text += &render(group(file, checked.entry.as_deref(), diagnostic));
            text.push('\n');
        }
    }
    text
}

/// What is proved of each entry point, under which conditions, and each place that is not.
pub(crate) fn proofs(file: &CheckedFile) -> String {
    let mut text = String::new();
    for checked in &file.entries {
        let (Some(entry), Some(analysis)) = (&checked.entry, &checked.analysis) else { continue };
        let verdicts =
            [("races", &analysis.races), ("bounds", &analysis.bounds), ("loops", &analysis.loops)];
        let states = verdicts.map(|(name, verdict)| match verdict {
            Verdict::Proved(_) => format!("{name} proved"),
            Verdict::Refuted { .. } => format!("{name} refuted"),
            Verdict::Unknown(_) => format!("{name} unknown"),
        });
        text += &format!("{}: `{entry}`: {}\n", file.name, states.join(", "));
        for condition in &checked.conditions {
            text += &format!("    if {}\n", condition.replace(" || ", "\n      or "));
        }
        for (name, verdict) in verdicts {
            for reason in verdict.reasons() {
                let location = reason.main_label().and_then(|label| file.source.locate(label.span));
                let line = location
                    .map(|location| format!(", line {}", location.line))
                    .unwrap_or_default();
                text += &format!("    {name}{line}: {}\n", reason.message);
            }
        }
        for check in &checked.checks {
            text += &format!("    checked at run time, {check}\n");
        }
    }
    text
}

/// A note for each entry point that needs a flat grid, since nothing holds the user's host to it.
pub(crate) fn flat_axes(file: &CheckedFile) -> String {
    let mut text = String::new();
    for checked in &file.entries {
        let Some(analysis) = &checked.analysis else { continue };
        let axes = ["x", "y", "z"].into_iter().zip(analysis.flat_axes);
        let flat: Vec<_> = axes.filter_map(|(axis, is_flat)| is_flat.then_some(axis)).collect();
        let axes = match &flat[..] {
            [] => continue,
            [_, _, _] => "every axis".to_owned(),
            some => some.join(" and "),
        };
        let entry = checked.entry.as_deref().unwrap_or_default();
        let message = format!(
            "{}: dispatch `{entry}` with only one workgroup along {axes}, or its workgroups may collide",
            file.name
        );
        text += &render(Group::with_title(Level::NOTE.secondary_title(message)));
    }
    text
}

/// An error that is about the command, and not about a shader.
pub(crate) fn failure(message: &str) -> String {
    render(Group::with_title(Level::ERROR.primary_title(message)))
}

fn render(group: Group<'_>) -> String {
    Renderer::styled().render(&[group]) + "\n"
}

fn group<'a>(file: &'a CheckedFile, entry: Option<&str>, diagnostic: &'a Diagnostic) -> Group<'a> {
    let rule = diagnostic.rule;
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let title = level.primary_title(&diagnostic.message).id(rule.name());
    let group = match excerpt(file, diagnostic) {
        Some(excerpt) => title.element(excerpt),
        None => title.element(Origin::path(&file.name)),
    };

    let mut footer = Vec::new();
    // The lines may be in a function that several entry points call.
    if let Some(entry) = entry.filter(|_| rule.is_allowable()) {
        footer.push(Level::NOTE.message(format!("in the entry point `{entry}`")));
    }
    footer.extend(diagnostic.notes.iter().map(|note| Level::NOTE.message(note)));
    footer.extend(diagnostic.help.iter().map(|help| Level::HELP.message(help)));
    if rule.suggests_one_workgroup() {
        let help = "if every dispatch of it has one workgroup, pass `--one-workgroup`";
        footer.push(Level::HELP.message(help));
    }
    if rule.is_allowable() {
        footer.push(Level::HELP.message(format!("if this is harmless, pass `--allow {rule}`")));
    }
    group.elements(footer)
}

/// The lines that the labels are on, if there are any.
fn excerpt<'a>(
    file: &'a CheckedFile,
    diagnostic: &'a Diagnostic,
) -> Option<Snippet<'a, Annotation<'a>>> {
    let locations: Vec<Location<'_>> = diagnostic
        .labels
        .iter()
        .map(|label| file.source.locate(label.span))
        .collect::<Option<_>>()?;
    let piece = locations.first()?.piece;
    let first_line = locations.iter().map(|location| location.line).min()?;
    let last_offset = locations.iter().map(|location| location.range.end).max()?;
    let start = piece.line_starts()[first_line - 1];

    let annotations = diagnostic.labels.iter().zip(&locations).map(|(label, location)| {
        let is_main = diagnostic.main_label() == Some(label);
        let kind = if is_main { AnnotationKind::Primary } else { AnnotationKind::Context };
        let text = Some(label.text.as_str()).filter(|text| !text.is_empty());
        kind.span(location.range.start - start..location.range.end - start).label(text)
    });
    let lines = lines_ending_in_newlines(piece, first_line, last_offset);
    Some(Snippet::source(lines).path(&file.name).line_start(first_line).annotations(annotations))
}

/// The lines of `piece` from `first_line` to the one at `last_offset`. WGSL has line breaks that
/// the renderer does not know, so each becomes a newline, padded to keep the offsets.
fn lines_ending_in_newlines(piece: &Piece, first_line: usize, last_offset: usize) -> String {
    let mut lines = String::new();
    let starts = &piece.line_starts()[first_line - 1..];
    for (index, &start) in starts.iter().enumerate().take_while(|&(_, &start)| start <= last_offset)
    {
        let Some(&end) = starts.get(index + 1) else { return lines + &piece.text()[start..] };
        let line = &piece.text()[start..end];
        let content = &line[..line.floor_char_boundary(line.len() - 1)];
        lines += content;
        lines += &" ".repeat(line.len() - content.len() - 1);
        lines.push('\n');
    }
    lines
}
