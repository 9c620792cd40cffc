//! The layers, put together.

mod block;
mod config;
mod network;
mod recorder;

pub use config::Config;
pub use network::Gpt;
pub(crate) use network::Lesson;
