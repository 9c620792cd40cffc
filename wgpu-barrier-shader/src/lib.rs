//! The WGSL analysis of [`wgpu-barrier`](https://docs.rs/wgpu-barrier). It has no stable interface
//! of its own. Depend on that crate instead.

#![forbid(unsafe_code)]

// Each module uses only those above it.
pub mod source;

pub mod report;

pub mod reflect;

pub mod transform;

#[cfg(feature = "find")]
pub mod find;
