//! One file or string of a shader, and its lines.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use super::lexer::is_line_break;

/// One file or string of a shader, as its author wrote it.
#[derive(Debug)]
pub struct Piece {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Piece {
    /// Messages call the piece `name`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), line_starts: OnceLock::new() }
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text that was given, with any byte order mark.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The offset at which each line starts. Every line break of WGSL ends a line.
    pub fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let ends = self
                .text
                .match_indices(is_line_break)
                .filter(|&(offset, _)| !self.text[offset..].starts_with("\r\n"))
                .map(|(offset, line_break)| offset + line_break.len());
            std::iter::once(self.code_start()).chain(ends).collect()
        })
    }

    /// The offset after the byte order mark, which WGSL does not allow.
    pub(super) fn code_start(&self) -> usize {
        self.text.len() - self.text.trim_start_matches('\u{feff}').len()
    }

    /// The line on which some bytes of [`Self::text`] start.
    pub fn locate(&self, range: Range<usize>) -> Location<'_> {
        let line = self.line_starts().partition_point(|&start| start <= range.start);
        Location { piece: self, line, range }
    }
}

/// A stretch of a piece. It is displayed as `name:line`.
#[derive(Clone, Debug)]
pub struct Location<'a> {
    /// The piece that it starts in.
    pub piece: &'a Piece,
    /// The line that it starts on, counting from 1.
    pub line: usize,
    /// Its bytes in [`Piece::text`].
    pub range: Range<usize>,
}

impl<'a> Location<'a> {
    /// The line that it starts on, without blanks at either end.
    pub fn line_text(&self) -> &'a str {
        let starts = self.piece.line_starts();
        let end = starts.get(self.line).copied().unwrap_or(self.piece.text.len());
        self.piece.text[starts[self.line - 1]..end].trim()
    }
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.piece.name, self.line)
    }
}
