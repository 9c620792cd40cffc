//! What the uniforms and buffers are taken to hold.

use naga::ScalarKind;

use super::value::{Mark, Number, Origin, mix};

/// What an unknown size is taken to be: more than any sampled invocation's index.
const LARGE: f64 = 4096.0;

/// One choice of what the shader cannot know.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct World {
    /// Whether integers in buffers are near 0 rather than large.
    pub(super) small_data: bool,
    pub(super) pin: Option<Pin>,
}

/// A value for one uniform or override.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Pin {
    pub(super) print: u64,
    pub(super) sample: f64,
    pub(super) role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// Decides branches, and stays unknown in indices.
    Mode,
    /// The distance of a scan's step, which indices rest on.
    Distance,
    /// The length of an array that is indexed from its end. Any other setting may be what keeps
    /// the two ends apart, so accesses that one guards do not count.
    Length,
}

impl World {
    /// Gives an unknown number its sample. Equal fingerprints get equal samples.
    pub(super) fn sample(self, number: Number, default: Option<f64>) -> Number {
        let noise = mix(number.print, self.small_data.into()) >> 40;
        let (setting, pin) =
            (number.origin == Origin::Uniform, self.pin.filter(|pin| pin.print == number.print));
        // A fixed place that the shader also writes may hold a running maximum or minimum, so it
        // lies below all other data in one world and above it in the other.
        let is_record = number.loaded_from != 0 && number.varies == 0;
        let sample = match (pin, number.kind) {
            (Some(pin), kind) if pin.role != Role::Mode => return Number::exact(kind, pin.sample),
            (Some(pin), _) => pin.sample,
            _ if let Some(default) = default => default,
            (_, ScalarKind::Float) if setting => 0.5,
            (_, ScalarKind::Float) if is_record => [-2.0, 3.0][usize::from(self.small_data)],
            (_, ScalarKind::Float) => (noise % 2048) as f64 / 512.0 - 1.5,
            (_, ScalarKind::Bool) => (noise % 2) as f64,
            _ if setting => LARGE,
            _ if self.small_data => (noise % 3) as f64,
            _ if is_record => LARGE - 1.0,
            _ => LARGE + (noise % 64) as f64,
        };
        Number { sample, mark: if setting { Mark::Setting } else { Mark::None }, ..number }
    }
}
