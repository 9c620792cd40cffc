//! Compares the traces of one scenario. Each judge adds what it finds to one list of races.

// The judges use `race`, and not each other.
mod race;

pub(super) mod atomics;
pub(super) mod barriers;
pub(super) mod float_bits;
pub(super) mod memory;

pub(super) use race::{Mistake, Race, Races, Verb};
