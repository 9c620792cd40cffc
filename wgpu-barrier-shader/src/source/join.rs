//! Joins a shader's pieces into the one text that naga parses.
//!
//! WGSL wants every directive before the first declaration. So each piece is cut after its last
//! directive, and the text is the first parts of all pieces followed by their second parts. No
//! part changes its length, but for a few [insertions](zeros) and [settings], so a span can be traced back to its piece.

use std::collections::BTreeSet;
use std::ops::Range;

use naga::Span;

use super::directives::{blank_extension, directives};
use super::{Location, Piece, Token, settings, tokens, zeros};

use crate::model::{Alias, Edit, Edits, Scalar, Setting, Stretch};

/// What stands for a location where naga knows none.
const NOWHERE: &str = "the shader";

/// A shader's whole text, and the pieces that it was made from.
#[derive(Clone, Debug)]
pub struct Source {
    text: String,
    pieces: Vec<Piece>,
    /// In the order of the text.
    parts: Vec<Part>,
    /// These and the parts count offsets as they were before any insertion.
    insertions: Edits,
    extensions: Vec<String>,
}

/// A stretch of the text that was copied from a piece.
#[derive(Clone, Debug)]
struct Part {
    start_in_text: usize,
    piece: usize,
    range_in_piece: Range<usize>,
}

impl Source {
    /// A shader of one piece.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self::join([Piece::new(name, text)])
    }

    /// A shader of these pieces, in this order.
    pub fn join(pieces: impl IntoIterator<Item = Piece>) -> Self {
        Self::unedited(pieces).edited(Vec::new())
    }

    fn unedited(pieces: impl IntoIterator<Item = Piece>) -> Self {
        let mut source = Self {
            text: String::new(),
            pieces: pieces.into_iter().collect(),
            parts: Vec::new(),
            insertions: Edits::default(),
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
        // naga refuses this name, and subgroups work without it. The library puts it back for browsers.
        source.extensions = blank_extension(&mut source.text, "subgroups");
        for (index, cut) in cuts.into_iter().enumerate() {
            source.append(index, cut..source.pieces[index].text().len());
            // A piece may end in a word or a line comment, which must not run into the next.
            source.text.push('\n');
        }
        source
    }

    fn edited(mut self, settings: Vec<Edit>) -> Self {
        self.insertions = zeros::arguments(&self.text);
        self.insertions.0.extend(settings);
        self.insertions.0.sort_by_key(|edit| edit.range.start);
        self.text = self.insertions.apply(&self.text);
        self
    }

    fn append(&mut self, piece: usize, range_in_piece: Range<usize>) {
        let start_in_text = self.text.len();
        self.text.push_str(&self.pieces[piece].text()[range_in_piece.clone()]);
        self.parts.push(Part { start_in_text, piece, range_in_piece });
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
    pub fn stretches(&self) -> Vec<Stretch> {
        let mut stretches = Vec::new();
        for part in self.parts.iter().filter(|part| !part.range_in_piece.is_empty()) {
            let piece = &self.pieces[part.piece];
            let in_text = |offset: usize| part.start_in_text + (offset - part.range_in_piece.start);
            let in_piece =
                |offset: usize| part.range_in_piece.start + (offset - part.start_in_text);
            let range_in_text = part.start_in_text..in_text(part.range_in_piece.end);
            let inserted = self.insertions.0.iter().map(|insertion| insertion.range.start);
            let inserted = inserted.filter(|at| range_in_text.contains(at)).map(in_piece);
            let edited_lines = BTreeSet::from_iter(inserted.map(|at| piece.locate(at..at).line));
            let is_copy = |line| piece.is_original() && !edited_lines.contains(&line);
            let stretch_at = |offset: usize| {
                let location = piece.locate(offset..offset);
                Stretch {
                    start: self.insertions.offset_after(in_text(offset)),
                    file: location.piece.name().to_owned().into(),
                    line: location.line,
                    written: (!is_copy(location.line))
                        .then(|| location.line_text().to_owned().into()),
                }
            };
            stretches.push(stretch_at(part.range_in_piece.start));
            if piece.is_original() && edited_lines.is_empty() {
                continue;
            }
            let mut previous = piece.locate(part.range_in_piece.clone());
            for token in tokens(&piece.text()[..part.range_in_piece.end], part.range_in_piece.start)
            {
                let location = piece.locate(token.range());
                let is_new_line =
                    location.line != previous.line || !std::ptr::eq(location.piece, previous.piece);
                if is_new_line && !(is_copy(previous.line) && is_copy(location.line)) {
                    stretches.push(stretch_at(token.start));
                }
                previous = location;
            }
        }
        stretches
    }

    /// The same shader with other values of some `const`s, and with each of these aliases standing
    /// for another scalar type. The name of every such type has three letters, so it moves nothing.
    pub fn specialised(&self, aliases: &[Alias], settings: &[Setting]) -> Result<Self, String> {
        let directives = aliases.iter().filter_map(|alias| match alias.scalar {
            Scalar::F16 => Some("enable f16;"),
            Scalar::F64 => Some("enable wgpu_f64;"),
            Scalar::I16 | Scalar::U16 => Some("enable wgpu_int16;"),
            _ => None,
        });
        let directives = directives.map(|directive| Piece::new("types", directive));
        let source = Self::unedited(directives.chain(self.pieces.iter().cloned()));
        let edits = settings.iter().map(|setting| settings::edit(&source.text, setting));
        let edits = edits.collect::<Result<_, _>>()?;
        let mut source = source.edited(edits);
        for Alias { name, scalar } in aliases {
            let all: Vec<_> = tokens(&source.text, 0).collect();
            let declared = all.array_windows().find_map(|[keyword, alias, equals, ty, end]| {
                let is_it =
                    [keyword.text, alias.text, equals.text, end.text] == ["alias", name, "=", ";"];
                (is_it && Scalar::ALL.map(Scalar::name).contains(&ty.text)).then(|| ty.range())
            });
            let range = declared.ok_or_else(|| {
                format!("the shader must declare `alias {name} = f32;`, or another scalar, for each listed type to take its place")
            })?;
            source.text.replace_range(range, scalar.name());
        }
        Ok(source)
    }

    /// Whether the text has an `enable` directive for this extension.
    #[cfg(feature = "analysis")]
    pub(crate) fn enables(&self, extension: &str) -> bool {
        self.extensions.iter().any(|name| name == extension)
    }

    /// Where the author wrote `span`. A span that runs on into another piece is cut short.
    pub fn locate(&self, span: Span) -> Option<Location<'_>> {
        let range = span.to_range()?;
        let range =
            self.insertions.offset_before(range.start)..self.insertions.offset_before(range.end);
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
        self.locate(span).map_or(NOWHERE.into(), |location| location.quote())
    }
}
