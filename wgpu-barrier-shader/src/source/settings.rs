//! Gives a shader's `const`s the values of a kernel's variant.

use std::ops::Range;

use super::{Token, tokens};
use crate::model::{Condition, Edit, Setting};

/// The edit that puts a setting's literal in the place of the one that the shader has.
pub(super) fn edit(text: &str, setting: &Setting) -> Result<Edit, String> {
    let Setting { name, literal } = *setting;
    let range = initialiser(text, name).filter(|range| is_literal(&text[range.clone()]));
    let range = range.ok_or_else(|| {
        format!("the shader must declare `const {name}` as one literal, for a variant's value to take its place")
    })?;
    let literal = format!("{literal}{}", suffix(&text[range.clone()], literal));
    Ok(Edit { condition: Condition::Always, range, text: literal.into() })
}

/// What stands between the `=` and the `;` of a `const` outside every function.
fn initialiser(text: &str, name: &str) -> Option<Range<usize>> {
    let mut depth = 0;
    let outside = Vec::from_iter(tokens(text, 0).filter(|token| {
        depth += i32::from(token.text == "{") - i32::from(token.text == "}");
        depth == 0
    }));
    let is_it = |[keyword, own]: &[Token<'_>; 2]| keyword.text == "const" && own.text == name;
    let declaration = &outside[outside.array_windows().position(is_it)?..];
    let at = |wanted| declaration.iter().position(|token| token.text == wanted);
    let value = declaration.get(at("=")? + 1..at(";")?)?;
    Some(value.first()?.start..value.last()?.end())
}

fn is_literal(text: &str) -> bool {
    let number = text.trim_start_matches('-').replace("e-", "e").replace("e+", "e");
    let is_number = number.starts_with(|first: char| first.is_ascii_digit() || first == '.')
        && number.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '.');
    is_number || matches!(text, "true" | "false")
}

/// What gives `new` the type that `old` has.
fn suffix<'a>(old: &'a str, new: &str) -> &'a str {
    let is_hexadecimal = old.contains(['x', 'X']);
    let is_float = |literal: &str| literal.contains(['.', 'e', 'E']);
    let letters: &[char] =
        if is_hexadecimal { &['l', 'i', 'u'] } else { &['l', 'i', 'u', 'f', 'h'] };
    match &old[old.trim_end_matches(letters).len()..] {
        "" if !is_hexadecimal && !old.ends_with('e') && is_float(old) && !is_float(new) => ".0",
        suffix => suffix,
    }
}
