//! The first step of a dispatch: every check that it must pass at run time, and the pipeline and
//! bind groups that it runs with. No later step finds fault with a dispatch.
//!
//! [`Binder::bind`] is the way in, and lists the checks in their order.

mod arguments;
mod binder;
mod call;
mod claims;
mod compile;
mod conditions;
mod effect;
mod groups;
mod launch;
mod opengl;
mod pipeline;
mod pipelines;
mod placeholders;
mod program;
mod refusal;
mod requirements;
pub(crate) mod sanitize;
mod specialisation;
#[cfg(not(target_family = "wasm"))]
mod trial;
mod unchecked;
mod unmet;

pub(crate) use binder::{Binder, Dispatch, PassState};
pub(crate) use call::{Call, Token};
pub(crate) use conditions::GridSize;
pub(crate) use groups::{Bound, BoundToken, Group, RING_BYTES};
pub(crate) use launch::{GridLimit, Launch, VariableGrid};
pub(crate) use pipeline::{Pipeline, Selection};
pub(crate) use program::{Compiled, Program};
#[cfg(not(target_family = "wasm"))]
pub(crate) use trial::trial_compile;
