//! The layers, put together.

mod block;
mod config;
mod network;

pub use config::Config;
pub use network::Gpt;
