//! Random shaders, and a model of WGSL that runs them on the CPU. The sanitizer, the prover and each
//! back end are held to it.

#![allow(
    missing_docs,
    missing_debug_implementations,
    reason = "only our tests and the doctor use it"
)]

// Each module uses only those above it.
pub mod model;

pub mod generator;

pub mod claims;

pub mod case;

pub mod values;

/// How a disagreement is described.
pub type Agreement = Result<(), String>;
