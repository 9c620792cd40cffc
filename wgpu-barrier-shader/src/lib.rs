//! The WGSL analysis of [`wgpu-barrier`](https://docs.rs/wgpu-barrier). It has no stable interface
//! of its own. Depend on that crate instead.

#![forbid(unsafe_code)]

pub use naga;

// Each module uses only those above it.
pub mod stack;

pub mod condition;

#[cfg_attr(not(feature = "analysis"), allow(dead_code, reason = "a rewrite needs only some walks"))]
mod walk;

#[cfg_attr(not(feature = "analysis"), allow(dead_code, reason = "a rewrite needs only lines"))]
pub mod source;

pub mod report;

#[cfg(feature = "analysis")]
pub mod reflect;

pub mod transform;

#[cfg(feature = "analysis")]
pub mod lint;

#[cfg(feature = "analysis")]
pub mod find;

#[cfg(feature = "analysis")]
pub mod prove;
