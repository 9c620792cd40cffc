//! Checks a dispatch, and finds its pipeline.

mod pipeline;
mod requirements;

pub(crate) use pipeline::{Pipeline, Pipelines};
