//! A shader's text: its pieces, its tokens, and the way back from a span to a line.

mod directives;
mod join;
mod lexer;
mod settings;
#[cfg(test)]
mod tests;
mod zeros;

pub use crate::model::piece::{Anchor, Location, Piece};
pub use directives::without_f64_directive;
pub use join::Source;
pub(crate) use lexer::{Token, tokens};
