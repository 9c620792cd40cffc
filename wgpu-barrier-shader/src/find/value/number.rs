//! A scalar, and what it depends on.

use naga::ScalarKind;

use super::{Fingerprint, Ids};

/// The least known of the things that a number is computed from. Later is less known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Provenance {
    /// Constants and ids only, so the sample is the true value.
    Exact,
    /// Something that the host sets for the whole dispatch.
    Parameter,
    /// The contents of a buffer, a texture or workgroup memory.
    Data,
    /// Something that the finder did not follow, such as the iterations of a loop that it skipped.
    Lost,
    /// Something that invocations decide among themselves, by an atomic or a subgroup operation.
    Arbitrated,
}

impl Provenance {
    pub(crate) fn is_exact(self) -> bool {
        matches!(self, Self::Exact)
    }

    /// Whether the host could work the value out before the dispatch.
    pub(crate) fn is_predictable(self) -> bool {
        matches!(self, Self::Exact | Self::Parameter)
    }

    /// Whether the sample means nothing, since no choice of parameters and data gives it.
    pub(crate) fn is_unknowable(self) -> bool {
        matches!(self, Self::Lost | Self::Arbitrated)
    }
}

/// What a number stands for. Computing with it makes it plain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    Plain,
    /// A parameter just as it was read, which a scenario can pin.
    Parameter,
    /// The result of `<`, `<=`, `>` or `>=`.
    Inequality,
    /// A float that was bitcast to an integer.
    FloatBits,
}

/// A scalar of any type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Number {
    /// The value in this run. An `f64` holds every 32-bit value, and a bool is 0 or 1.
    pub(crate) sample: f64,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) kind: ScalarKind,
    pub(crate) provenance: Provenance,
    pub(crate) ids: Ids,
    /// The first writable location whose contents went into this.
    pub(crate) loaded_from: Option<Fingerprint>,
    pub(crate) meaning: Meaning,
}

impl Number {
    pub(crate) const ZERO: Self = Self::unknown(Provenance::Exact, Fingerprint::ZERO);
    /// Data of which nothing else is known.
    pub(crate) const DATA: Self = Self::unknown(Provenance::Data, Fingerprint::ZERO);
    pub(crate) const LOST: Self = Self::unknown(Provenance::Lost, Fingerprint::ZERO);

    /// A `u32` that has no sample yet. A scenario gives it one.
    pub(crate) const fn unknown(provenance: Provenance, fingerprint: Fingerprint) -> Self {
        Self {
            sample: 0.0,
            fingerprint,
            kind: ScalarKind::Uint,
            provenance,
            ids: Ids::NONE,
            loaded_from: None,
            meaning: Meaning::Plain,
        }
    }

    pub(crate) fn exact(kind: ScalarKind, value: f64) -> Self {
        let fingerprint = match kind {
            ScalarKind::Float => Fingerprint::of_float(value),
            _ => Fingerprint::of_integer(value as i64),
        };
        Self { sample: value, fingerprint, kind, ..Self::ZERO }
    }

    pub(crate) fn from_u32(value: u32) -> Self {
        Self::exact(ScalarKind::Uint, value.into())
    }

    pub(crate) fn is_true(&self) -> bool {
        self.sample != 0.0
    }

    /// Whether this is exact, and the same for every invocation.
    pub(crate) fn is_constant(&self) -> bool {
        self.provenance.is_exact() && self.ids.is_empty()
    }

    /// Whether this is computed from ids and constants alone.
    pub(crate) fn is_position(&self) -> bool {
        self.provenance.is_exact() && !self.ids.is_empty()
    }

    /// Whether this is a parameter just as it was read.
    pub(crate) fn is_parameter(&self) -> bool {
        matches!(self.meaning, Meaning::Parameter)
    }

    /// The same value, but no better known than `provenance`.
    pub(crate) fn at_best(mut self, provenance: Provenance) -> Self {
        if provenance > self.provenance {
            self.provenance = provenance;
        }
        self
    }

    /// The same value, known also to depend on all that `other` does.
    pub(crate) fn depending_on(mut self, other: Self) -> Self {
        if self.loaded_from.is_none() {
            self.loaded_from = other.loaded_from;
        }
        self.ids = self.ids.union(other.ids);
        self.at_best(other.provenance)
    }

    /// Some function of this and `other`, with no claim as to which. The sample stays.
    pub(crate) fn mixed_with(mut self, other: Self) -> Self {
        self.fingerprint = self.fingerprint.mix(other.fingerprint);
        self.meaning = Meaning::Plain;
        self.depending_on(other)
    }

    /// Stands for the part at `index` of the composite that this stands for. A table of parameters
    /// in which each invocation looks up its own entry is as good as data.
    pub(crate) fn part_at(self, index: Self) -> Self {
        let part = self.mixed_with(index);
        if index.ids.is_empty() { part } else { part.at_best(Provenance::Data) }
    }
}
