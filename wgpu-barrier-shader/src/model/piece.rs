//! One file or string of a shader, and its lines.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

/// One file or string of a shader, as its author wrote it.
#[derive(Clone, Debug)]
pub struct Piece {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
    /// What the author wrote, if the text was made from other pieces.
    originals: Vec<Piece>,
    /// In the order of the text.
    anchors: Vec<Anchor>,
}

/// Ties the text from `start` up to the next anchor to the piece that it was made from.
#[derive(Clone, Debug)]
pub struct Anchor {
    /// An offset in the text that was made.
    pub start: usize,
    /// A position among the originals.
    pub original: usize,
    /// The bytes that were copied from there. Text that was written anew has an empty range, at
    /// the place that it stands for.
    pub range: Range<usize>,
}

impl Piece {
    /// Messages call the piece `name`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self::made_from(name, text, Vec::new(), Vec::new())
    }

    /// A text that was made from `originals`, into which messages then point.
    pub fn made_from(
        name: impl Into<String>,
        text: impl Into<String>,
        originals: Vec<Self>,
        anchors: Vec<Anchor>,
    ) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            line_starts: OnceLock::new(),
            originals,
            anchors,
        }
    }

    /// These pieces with nothing between them, so that a token may run from one into the next.
    pub fn concatenate(name: impl Into<String>, originals: Vec<Self>) -> Self {
        let mut text = String::new();
        let mut anchors = Vec::new();
        for (original, piece) in originals.iter().enumerate() {
            let range = piece.code_start()..piece.text.len();
            anchors.push(Anchor { start: text.len(), original, range: range.clone() });
            text.push_str(&piece.text[range]);
        }
        Self::made_from(name, text, originals, anchors)
    }

    /// Whether the author wrote this very text.
    pub fn is_original(&self) -> bool {
        self.anchors.is_empty()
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
    pub(crate) fn code_start(&self) -> usize {
        self.text.len() - self.text.trim_start_matches('\u{feff}').len()
    }

    /// The line on which the author wrote the first of some bytes of [`Self::text`].
    pub fn locate(&self, range: Range<usize>) -> Location<'_> {
        let anchors_before = self.anchors.partition_point(|anchor| anchor.start <= range.start);
        if let Some(anchor) = self.anchors[..anchors_before].last() {
            let in_original = |offset: usize| {
                (anchor.range.start + (offset - anchor.start)).min(anchor.range.end)
            };
            let end = range.end.max(range.start);
            return self.originals[anchor.original]
                .locate(in_original(range.start)..in_original(end));
        }
        let line = self.line_starts().partition_point(|&start| start <= range.start);
        Location { piece: self, line, range }
    }
}

impl PartialEq for Piece {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.text == other.text && self.originals == other.originals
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

    /// `name:line: text`, on one line of a bounded length.
    pub fn quote(&self) -> String {
        const WIDTH: usize = 160;
        let line = self.line_text();
        let shown = &line[..line.floor_char_boundary(WIDTH)];
        let ellipsis = if shown.len() < line.len() { "..." } else { "" };
        format!("{self}: {shown}{ellipsis}")
    }
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.piece.name, self.line)
    }
}

/// <https://www.w3.org/TR/WGSL/#line-break>
pub(crate) fn is_line_break(character: char) -> bool {
    matches!(character, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}
