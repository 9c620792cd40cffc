//! Finds drivers that give wrong answers.

mod checks;
#[cfg(unix)]
mod exit;
mod run;
#[cfg(test)]
mod tests;

pub(crate) use run::{Check, Probe};
