//! The layers, put together.

mod block;
mod config;
mod network;
mod recorder;

pub use config::Config;
pub(crate) use network::Lesson;
pub use network::{Gpt, Number};
