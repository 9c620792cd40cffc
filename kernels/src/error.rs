//! The crate's one error type.

use crate::precision::Precision;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call was refused. A refused call records nothing and changes nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The context refused, or the work failed on the GPU.
    #[error(transparent)]
    Gpu(#[from] wgpu_barrier::Error),

    /// A setting is outside its range.
    #[error("{name} is {value:?}, but must be {rule}")]
    #[non_exhaustive]
    BadSetting {
        /// The setting, and its group if it has one.
        name: String,
        /// Its value.
        value: f64,
        /// The values that it may have.
        rule: &'static str,
    },

    /// The call needs something that the optimiser was built without.
    #[error("{what} needs an optimiser that was built with {needs}")]
    #[non_exhaustive]
    NotBuiltFor {
        /// What was asked.
        what: String,
        /// What it needs.
        needs: &'static str,
    },

    /// A layer was asked for something that it cannot do.
    #[error("{layer}: {reason}")]
    #[non_exhaustive]
    BadLayer {
        /// The function.
        layer: &'static str,
        /// What is wrong with the call.
        reason: String,
    },

    /// A tensor cannot be stored in the format that was asked for.
    #[error("`{tensor}`: {reason}")]
    #[non_exhaustive]
    BadWeights {
        /// Its name.
        tensor: String,
        /// What stands in the way.
        reason: String,
    },

    /// A buffer or list is not as long as it must be.
    #[error("{what} has length {found}, but must have {expected}")]
    #[non_exhaustive]
    WrongLength {
        /// The buffer or list.
        what: String,
        /// The length that it must have.
        expected: usize,
        /// The length that it has.
        found: usize,
    },

    /// A size or count is past what the device or the kernel can take.
    #[error("{what} is {value}, but {name} is {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// What is too large.
        what: String,
        /// How large it is.
        value: u64,
        /// What limits it.
        name: &'static str,
        /// The limit.
        limit: u64,
    },

    /// No tensor or group has this name.
    #[error("there is no {kind} named `{name}`")]
    #[non_exhaustive]
    UnknownName {
        /// `"tensor"` or `"group"`.
        kind: &'static str,
        /// The name.
        name: String,
    },

    /// A tensor or group is named twice where it may be named once.
    #[error("the {kind} `{name}` is named twice")]
    #[non_exhaustive]
    DuplicateName {
        /// `"tensor"` or `"group"`.
        kind: &'static str,
        /// The name.
        name: String,
    },

    /// Two arenas, or a checkpoint and an optimiser, do not hold the same tensors.
    #[error("expected {expected} in {what}, but found {found}")]
    #[non_exhaustive]
    DifferentTensors {
        /// The arena or checkpoint.
        what: &'static str,
        /// The first tensor that differs, as it must be.
        expected: String,
        /// What stands in its place.
        found: String,
    },

    /// A checkpoint was written by a later version of this crate.
    #[error("the checkpoint has format version {found}, and the newest known is {newest}")]
    #[non_exhaustive]
    NewerCheckpoint {
        /// The file's version.
        found: u64,
        /// The newest version that can be read.
        newest: u64,
    },

    /// A file is cut short, damaged or not a checkpoint.
    #[error("not a whole checkpoint: {reason}")]
    #[non_exhaustive]
    BadCheckpoint {
        /// What is wrong with it.
        reason: String,
    },

    /// A save was refused, so that a run which has diverged does not replace a good file.
    #[error("`{key}` holds {value}, so nothing was saved; go back to the last good checkpoint")]
    #[non_exhaustive]
    NotFinite {
        /// The tensor, as the file names it.
        key: String,
        /// Its first number that is infinite or NaN.
        value: f32,
    },

    /// A finite number would become infinite in the type that it was to be kept in.
    #[error(
        "`{tensor}` holds {value:?}, but the largest `{precision}` is {:?}; use a type with more range",
        precision.largest()
    )]
    #[non_exhaustive]
    Overflow {
        /// The tensor's name.
        tensor: String,
        /// The number.
        value: f64,
        /// The type that cannot hold it.
        precision: Precision,
    },

    /// A load or a predicate would have had no effect, which is seldom what was meant.
    #[error("{what} takes no tensor: {reason}")]
    #[non_exhaustive]
    NoTensors {
        /// The call.
        what: String,
        /// Why each was passed over.
        reason: String,
    },

    /// Work that was submitted during a save changed what had yet to be written. The checkpoint was
    /// left unfinished, since it would have mixed two states of the run.
    #[error(
        "`{key}` changed while it was being saved; replay no plan that writes it until the save has ended"
    )]
    #[non_exhaustive]
    ChangedWhileSaving {
        /// The tensor, as the checkpoint names it.
        key: String,
    },

    /// A checkpoint could not be read or written.
    #[error("cannot {action}: {cause}")]
    #[non_exhaustive]
    Io {
        /// What was tried, and on which file.
        action: String,
        /// The system's account.
        cause: std::io::Error,
    },
}

pub(crate) fn check_length(
    what: impl FnOnce() -> String,
    expected: usize,
    found: usize,
) -> Result<()> {
    if expected != found {
        return Err(Error::WrongLength { what: what(), expected, found });
    }
    Ok(())
}

/// Text from a file, as it can be quoted in an error without steering a terminal.
#[cfg(any(feature = "layers", feature = "checkpoint"))]
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// The most that a size or count may be.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub(crate) name: &'static str,
    pub(crate) most: u64,
}

impl Limit {
    pub(crate) fn check(self, value: u64, what: impl FnOnce() -> String) -> Result<()> {
        if value > self.most {
            return Err(Error::TooLarge { what: what(), value, name: self.name, limit: self.most });
        }
        Ok(())
    }
}

/// The values that a setting may have.
#[derive(Clone, Copy)]
pub(crate) struct Rule {
    pub(crate) allows: fn(f64) -> bool,
    pub(crate) in_words: &'static str,
}

impl Rule {
    pub(crate) const FINITE: Self =
        Self { allows: |value| (value as f32).is_finite(), in_words: "finite as an f32" };
    pub(crate) const NOT_NEGATIVE: Self = Self {
        allows: |value| value >= 0.0 && (value as f32).is_finite(),
        in_words: "at least 0 and finite as an f32",
    };
    #[cfg(feature = "layers")]
    pub(crate) const POSITIVE: Self = Self {
        allows: |value| value > 0.0 && (value as f32).is_finite(),
        in_words: "above 0 and finite as an f32",
    };
    /// For a bound on a step. Infinity turns it off, and under 0 nothing would be learnt.
    pub(crate) const BOUND: Self =
        Self { allows: |value| value as f32 >= f32::MIN_POSITIVE, in_words: "above 0 as an f32" };

    pub(crate) fn check(self, name: impl std::fmt::Display, value: f64) -> Result<()> {
        if !(self.allows)(value) {
            return Err(Error::BadSetting { name: name.to_string(), value, rule: self.in_words });
        }
        Ok(())
    }
}
