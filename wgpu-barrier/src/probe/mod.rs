//! Finds drivers that give wrong answers.

mod checks;
#[cfg(unix)]
mod exit;
mod run;

pub(crate) use run::{Check, Probe};
