//! Gives samples to the parameters and the data.
//!
//! A sample depends only on the scenario and the fingerprint, so two invocations that read the
//! same thing see the same value, and no memory needs to be kept.

use naga::ScalarKind;

use super::value::{Fingerprint, Meaning, Number, Provenance};

/// What an unknown size is taken to be: more than the index of any invocation that is run.
const LARGE: f64 = 4096.0;

/// One choice of the values that the shader cannot know.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Scenario {
    /// Whether integers in buffers are near 0 and not large.
    pub(super) small_data: bool,
    pub(super) pin: Option<Pin>,
}

/// A chosen value for one parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Pin {
    pub(super) parameter: Fingerprint,
    pub(super) value: f64,
    pub(super) role: PinRole,
}

/// What a pinned parameter seems to be for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum PinRole {
    /// It selects a branch. Only its sample is pinned, so it stays unknown in an index.
    Mode,
    /// It is the `d` of `data[i - d]`, as in a step of a scan. It becomes exact.
    Distance,
    /// It is the `n` of `data[n - 1 - i]`, as in a reversal. It becomes exact.
    Length,
}

impl Scenario {
    pub(super) fn pins_a_length(&self) -> bool {
        self.pin.is_some_and(|pin| pin.role == PinRole::Length)
    }

    /// Which way a branch goes. On a condition that cannot be known all invocations go the same
    /// way, to stay in step, and the two kinds of data take one way each.
    pub(super) fn decide(&self, condition: Number) -> bool {
        if condition.provenance.is_unknowable() { !self.small_data } else { condition.is_true() }
    }

    /// Gives `unknown` its sample. An override's `default` yields only to a pin.
    pub(super) fn sample(&self, unknown: Number, default: Option<f64>) -> Number {
        let is_parameter = matches!(unknown.provenance, Provenance::Parameter);
        let sample = match (self.pin, default) {
            (Some(pin), _) if pin.parameter == unknown.fingerprint => match pin.role {
                PinRole::Mode => pin.value,
                PinRole::Distance | PinRole::Length => {
                    return Number::exact(unknown.kind, pin.value);
                }
            },
            (_, Some(default)) => default,
            _ if is_parameter => self.sample_of_parameter(&unknown),
            _ => self.sample_of_data(&unknown),
        };
        let meaning = if is_parameter { Meaning::Parameter } else { Meaning::Plain };
        Number { sample, meaning, ..unknown }
    }

    fn sample_of_parameter(&self, unknown: &Number) -> f64 {
        match unknown.kind {
            ScalarKind::Float => 0.5,
            ScalarKind::Bool => (self.noise(unknown) % 2) as f64,
            _ => LARGE,
        }
    }

    /// Floats lie between -1.5 and 2.5. Integers are below 3, or a little above `LARGE`.
    fn sample_of_data(&self, unknown: &Number) -> f64 {
        let noise = self.noise(unknown);
        // A writable location that all invocations read may hold a running maximum or minimum.
        // It is put beyond the other data, so that `if x > best { best = x; }` is entered.
        let is_extreme = unknown.loaded_from.is_some() && unknown.ids.is_empty();
        match unknown.kind {
            ScalarKind::Float if is_extreme && self.small_data => 3.0,
            ScalarKind::Float if is_extreme => -2.0,
            ScalarKind::Float => (noise % 2048) as f64 / 512.0 - 1.5,
            ScalarKind::Bool => (noise % 2) as f64,
            _ if self.small_data => (noise % 3) as f64,
            _ if is_extreme => LARGE - 1.0,
            _ => LARGE + (noise % 64) as f64,
        }
    }

    fn noise(&self, unknown: &Number) -> u64 {
        unknown.fingerprint.noise(self.small_data.into())
    }
}
