//! Runs a pretrained Llama, SmolLM, Qwen 2 or GPT-2, whose weights may be quantised.

// Each module uses only those above it.
mod architecture;

mod load;

mod model;

mod generator;

#[cfg(feature = "model-folder")]
mod vocabulary;

#[cfg(feature = "model-folder")]
mod text;

#[cfg(all(feature = "model-folder", not(target_family = "wasm")))]
mod files;

#[cfg(target_family = "wasm")]
mod blob;

pub use architecture::Architecture;
#[cfg(target_family = "wasm")]
pub use blob::BlobSource;
#[cfg(all(feature = "model-folder", not(target_family = "wasm")))]
pub use files::Files;
pub use generator::Generator;
pub use model::LanguageModel;
#[cfg(feature = "model-folder")]
pub use text::{Decoder, Message, TEXT_FILES, Text, Texts};
