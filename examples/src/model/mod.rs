//! The layers, put together.

mod block;
mod config;
mod generator;
mod network;
mod recorder;

pub use config::Config;
pub use generator::{Generator, Picking};
pub(crate) use network::Lesson;
pub use network::{Gpt, Number};
