//! Splits WGSL into tokens, since naga keeps its own lexer private.
//!
//! This lexer is coarser than WGSL's. A *word* is a run of letters, digits and underscores, a
//! string is one token, and any other character is a token of its own. So `<<` is two tokens and
//! `1.5` is three. It accepts any text.

use std::ops::Range;

use crate::model::piece::is_line_break;

/// A token and its place in the text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub(crate) text: &'a str,
    pub(crate) start: usize,
}

impl Token<'_> {
    pub(crate) fn end(self) -> usize {
        self.start + self.text.len()
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start..self.end()
    }
}

/// The tokens of `text` from the offset `from` on, without blanks and comments.
pub(crate) fn tokens(text: &str, from: usize) -> impl Iterator<Item = Token<'_>> {
    let mut offset = from;
    std::iter::from_fn(move || {
        loop {
            let start = offset;
            let rest = &text[start..];
            offset += match rest.as_bytes() {
                [] => return None,
                [b' ' | b'\n', ..] => 1,
                [b'/', b'/', ..] => rest.find(is_line_break).unwrap_or(rest.len()),
                [b'/', b'*', ..] => block_comment_len(rest),
                _ => match rest.chars().next()? {
                    blank if is_blank(blank) => blank.len_utf8(),
                    _ => {
                        let len = token_len(rest);
                        offset += len;
                        return Some(Token { text: &rest[..len], start });
                    }
                },
            };
        }
    })
}

/// <https://www.w3.org/TR/WGSL/#blankspace>
fn is_blank(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\u{200e}' | '\u{200f}') || is_line_break(character)
}

fn is_in_word(character: char) -> bool {
    match character {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '_' => true,
        '\0'..='\x7f' => false,
        _ => !is_blank(character),
    }
}

fn token_len(rest: &str) -> usize {
    if let Some(string) = rest.strip_prefix('"') {
        return string.find('"').map_or(rest.len(), |len| len + 2);
    }
    let word_len = rest.find(|character| !is_in_word(character)).unwrap_or(rest.len());
    // What is in no word is ASCII, and so one byte long.
    word_len.max(1)
}

/// Block comments nest. One that is never closed takes the rest of the text.
fn block_comment_len(rest: &str) -> usize {
    let mut depth = 0;
    let mut len = 0;
    loop {
        match rest.as_bytes()[len..] {
            [] => return len,
            [b'*', b'/', ..] if depth == 1 => return len + 2,
            [b'*', b'/', ..] => {
                depth -= 1;
                len += 2;
            }
            [b'/', b'*', ..] => {
                depth += 1;
                len += 2;
            }
            _ => len += 1,
        }
    }
}
