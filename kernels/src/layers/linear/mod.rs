//! The product with weights that have a format of their own.

// Each module uses only those above it.
mod product;

mod kernels;

mod forward;

mod embed;

pub use embed::embed;
pub use forward::linear;
pub use product::Linear;
