//! The directives at the start of a shader.

use super::{Token, tokens};

/// The tokens of each directive that comes before anything else, from its keyword to its `;`.
pub(super) fn directives(text: &str, from: usize) -> impl Iterator<Item = Vec<Token<'_>>> {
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

/// Takes one name out of the `enable` directives, moving nothing, and gives the other names.
pub(super) fn blank_extension(text: &mut String, extension: &str) -> Vec<String> {
    let mut others = Vec::new();
    let mut unwanted = Vec::new();
    for directive in directives(text, 0) {
        let [keyword @ Token { text: "enable", .. }, list @ .., semicolon] = &directive[..] else {
            continue;
        };
        let known_before = others.len();
        let mut follows_name = false;
        for token in list {
            let is_name = token.text != "," && token.text != extension;
            let is_needed_comma = token.text == "," && follows_name;
            if is_name {
                others.push(token.text.to_owned());
            } else if !is_needed_comma {
                unwanted.push(token.range());
            }
            follows_name = is_name;
        }
        if others.len() == known_before {
            unwanted.extend([keyword.range(), semicolon.range()]);
        }
    }
    for range in unwanted {
        text.replace_range(range.clone(), &" ".repeat(range.len()));
    }
    others
}

/// The text for naga 30, which has `f64` but not the directive that enables it.
pub fn without_f64_directive(mut text: String) -> String {
    blank_extension(&mut text, "wgpu_f64");
    text
}
