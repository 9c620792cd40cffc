//! Joins a shader's pieces into the one text that naga parses.
//!
//! WGSL wants every directive before the first declaration. So each piece is cut after its last
//! directive, and the text is the first parts of all pieces followed by their second parts. No
//! part changes its length, which is what lets a span be traced back to its piece.

use std::ops::Range;

use naga::Span;

use super::{Location, Piece, Token, tokens};

/// What stands for a location where naga knows none.
const NOWHERE: &str = "the shader";

/// A shader's whole text, and the pieces that it was made from.
#[derive(Debug)]
pub struct Source {
    text: String,
    pieces: Vec<Piece>,
    /// In the order of the text.
    parts: Vec<Part>,
    extensions: Vec<String>,
}

/// A stretch of the text that was copied from a piece.
#[derive(Debug)]
struct Part {
    start_in_text: usize,
    piece: usize,
    range_in_piece: Range<usize>,
}

/// Where the author wrote the text from `start` up to the next stretch.
#[derive(Clone, Copy, Debug)]
pub struct Stretch<'a> {
    /// An offset in [`Source::text`].
    pub start: usize,
    /// The name of the piece.
    pub name: &'a str,
    /// The line of that piece on which the stretch starts.
    pub line: usize,
}

impl Source {
    /// A shader of one piece.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self::join([Piece::new(name, text)])
    }

    /// A shader of these pieces, in this order.
    pub fn join(pieces: impl IntoIterator<Item = Piece>) -> Self {
        let mut source = Self {
            text: String::new(),
            pieces: pieces.into_iter().collect(),
            parts: Vec::new(),
            extensions: Vec::new(),
        };
        let mut cuts = Vec::new();
        for index in 0..source.pieces.len() {
            let piece = &source.pieces[index];
            let start = piece.code_start();
            let last_token = directives(piece.text(), start).flatten().last();
            let cut = last_token.map_or(start, Token::end);
            source.append(index, start..cut);
            cuts.push(cut);
        }
        source.take_extensions();
        for (index, cut) in cuts.into_iter().enumerate() {
            source.append(index, cut..source.pieces[index].text().len());
            // A piece may end in a word or a line comment, which must not run into the next.
            source.text.push('\n');
        }
        source
    }

    fn append(&mut self, piece: usize, range_in_piece: Range<usize>) {
        let start_in_text = self.text.len();
        self.text.push_str(&self.pieces[piece].text()[range_in_piece.clone()]);
        self.parts.push(Part { start_in_text, piece, range_in_piece });
    }

    /// Notes what the `enable` directives name, and blanks out `subgroups`. naga refuses that
    /// name, and subgroups work without it. The library puts it back for browsers.
    fn take_extensions(&mut self) {
        let mut unwanted = Vec::new();
        for directive in directives(&self.text, 0) {
            let [keyword @ Token { text: "enable", .. }, list @ .., semicolon] = &directive[..]
            else {
                continue;
            };
            let known_before = self.extensions.len();
            let mut follows_name = false;
            for token in list {
                let is_name = !matches!(token.text, "," | "subgroups");
                let is_needed_comma = token.text == "," && follows_name;
                if is_name {
                    self.extensions.push(token.text.to_owned());
                } else if !is_needed_comma {
                    unwanted.push(token.range());
                }
                follows_name = is_name;
            }
            if self.extensions.len() == known_before {
                unwanted.extend([keyword.range(), semicolon.range()]);
            }
        }
        for range in unwanted {
            self.text.replace_range(range.clone(), &" ".repeat(range.len()));
        }
    }

    /// What naga parses, and what its spans count bytes of.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The pieces, in the order given.
    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    /// All that it takes, beside the text, to find a span's line.
    pub fn stretches(&self) -> impl Iterator<Item = Stretch<'_>> {
        self.parts.iter().filter(|part| !part.range_in_piece.is_empty()).map(|part| {
            let piece = &self.pieces[part.piece];
            let line = piece.locate(part.range_in_piece.clone()).line;
            Stretch { start: part.start_in_text, name: piece.name(), line }
        })
    }

    /// Whether the text has an `enable` directive for this extension.
    #[cfg(feature = "analysis")]
    pub(crate) fn enables(&self, extension: &str) -> bool {
        self.extensions.iter().any(|name| name == extension)
    }

    /// Where the author wrote `span`. A span that runs on into another piece is cut short.
    pub fn locate(&self, span: Span) -> Option<Location<'_>> {
        let range = span.to_range()?;
        let parts_before = self.parts.partition_point(|part| part.start_in_text <= range.start);
        let part = self.parts[..parts_before].last()?;
        let piece = &self.pieces[part.piece];
        let in_piece = |offset: usize| {
            let offset = part.range_in_piece.start + offset.saturating_sub(part.start_in_text);
            piece.text().floor_char_boundary(offset.min(part.range_in_piece.end))
        };
        Some(piece.locate(in_piece(range.start)..in_piece(range.end)))
    }

    /// `name:line`.
    pub fn origin(&self, span: Span) -> String {
        self.locate(span).map_or(NOWHERE.into(), |location| location.to_string())
    }

    /// `name:line: text`, on one line of a bounded length.
    pub fn quote(&self, span: Span) -> String {
        const WIDTH: usize = 160;
        let Some(location) = self.locate(span) else { return NOWHERE.into() };
        let line = location.line_text();
        let shown = &line[..line.floor_char_boundary(WIDTH)];
        let ellipsis = if shown.len() < line.len() { "..." } else { "" };
        format!("{location}: {shown}{ellipsis}")
    }
}

/// The tokens of each directive that comes before anything else, from its keyword to its `;`.
fn directives(text: &str, from: usize) -> impl Iterator<Item = Vec<Token<'_>>> {
    let mut rest = tokens(text, from);
    std::iter::from_fn(move || {
        let is_keyword = |token: &Token| matches!(token.text, "enable" | "requires" | "diagnostic");
        let mut directive = vec![rest.next().filter(is_keyword)?];
        loop {
            let token = rest.next()?;
            directive.push(token);
            if token.text == ";" {
                return Some(directive);
            }
        }
    })
}
