//! Joins a shader's pieces, and finds the way back from the whole to a file and line.

use std::ops::Range;

use naga::Span;

/// A shader's text as naga gets it: directives first, then each piece with its own blanked out.
#[derive(Default)]
pub struct Source {
    pub text: String,
    /// The name of each piece, and where it starts.
    pieces: Vec<(String, usize)>,
}

impl Source {
    /// Each piece is a name and a text.
    pub fn join(pieces: impl IntoIterator<Item = (String, String)>) -> Self {
        let (mut source, mut bodies) = (Self::default(), Vec::new());
        for (name, text) in pieces {
            let mut body = text.trim_start_matches('\u{feff}').to_owned();
            let mut from = 0;
            while let Some(range) = directive(&body, from) {
                source.hoist(&body[range.clone()]);
                let blank =
                    body[range.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' });
                body.replace_range(range.clone(), &blank.collect::<String>());
                from = range.end;
            }
            bodies.push((name, body));
        }
        for (name, body) in bodies {
            source.pieces.push((name, source.text.len()));
            source.text.extend([&body, "\n"]);
        }
        source
    }

    /// naga refuses `enable subgroups`, and subgroups work without it. The library puts it back
    /// for browsers.
    fn hoist(&mut self, directive: &str) {
        let Some(list) = directive.strip_prefix("enable") else {
            return self.text.push_str(directive);
        };
        let names = list.trim_end_matches(';').split(',').map(str::trim);
        for name in names.filter(|name| !["", "subgroups"].contains(name)) {
            self.text.extend(["enable ", name, ";"]);
        }
    }

    /// The piece, line number and line in which `span` starts.
    fn locate(&self, span: Span) -> Option<(&str, usize, &str)> {
        let offset = self
            .text
            .floor_char_boundary(span.to_range()?.start.min(self.text.len().saturating_sub(1)));
        let (name, start) = self.pieces.iter().rfind(|(_, start)| *start <= offset)?;
        let before = &self.text[*start..offset];
        let line_start = start + before.rfind('\n').map_or(0, |newline| newline + 1);
        let line = self.text[line_start..].lines().next().unwrap_or_default();
        Some((name, before.matches('\n').count() + 1, line.trim()))
    }

    /// `file:line`.
    pub fn origin(&self, span: Span) -> String {
        self.locate(span)
            .map_or("the shader".into(), |(name, number, _)| format!("{name}:{number}"))
    }

    /// `file:line: text`, on one line of a bounded length.
    pub fn quote(&self, span: Span) -> String {
        const WIDTH: usize = 160;
        let Some((name, number, line)) = self.locate(span) else { return "the shader".into() };
        let shown = &line[..line.floor_char_boundary(WIDTH)];
        format!("{name}:{number}: {shown}{}", if shown.len() < line.len() { "..." } else { "" })
    }

    /// Where the `<storage, read>` of the declaration at `span` is.
    pub fn address_space(&self, span: Span) -> Option<Range<usize>> {
        let find = |mut at: usize, wanted: char| {
            loop {
                at = skip_trivia(&self.text, at);
                match self.text[at..].chars().next()? {
                    found if found == wanted => return Some(at),
                    other => at += other.len_utf8(),
                }
            }
        };
        let start = find(span.to_range()?.start, '<')?;
        Some(start..find(start, '>')? + 1)
    }
}

/// The directive that comes next after `from`, if one does.
fn directive(text: &str, from: usize) -> Option<Range<usize>> {
    let start = skip_trivia(text, from);
    let word = text[start..].split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
    let end = start + text[start..].find(';')? + 1;
    ["enable", "requires", "diagnostic"].contains(&word).then_some(start..end)
}

/// The first offset from `at` on that is neither blank nor in a comment.
fn skip_trivia(text: &str, mut at: usize) -> usize {
    let mut depth = 0usize;
    while let Some(next) = text[at..].chars().next() {
        let rest = &text[at..];
        if rest.starts_with("/*") {
            (depth, at) = (depth + 1, at + 2);
        } else if depth > 0 && rest.starts_with("*/") {
            (depth, at) = (depth - 1, at + 2);
        } else if depth > 0 || next.is_whitespace() {
            at += next.len_utf8();
        } else if rest.starts_with("//") {
            at += rest.find('\n').unwrap_or(rest.len());
        } else {
            break;
        }
    }
    at
}
