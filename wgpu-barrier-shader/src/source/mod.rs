//! A shader's text: its pieces, its tokens, and the way back from a span to a line.

mod join;
mod lexer;
mod piece;
#[cfg(test)]
mod tests;

pub use join::{Source, Stretch};
pub(crate) use lexer::{Token, is_line_break, tokens};
pub use piece::{Location, Piece};
