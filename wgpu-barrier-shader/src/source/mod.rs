//! A shader's text: its pieces, its tokens, and the way back from a span to a line.

mod directives;
mod join;
mod lexer;
mod piece;
#[cfg(test)]
mod tests;

pub use directives::without_f64_directive;
pub use join::{Alias, SCALARS, Source};
pub(crate) use lexer::{Token, is_line_break, tokens};
pub use piece::{Anchor, Location, Piece};
