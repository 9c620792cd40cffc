//! The crate's one error type.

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

pub(crate) fn check_limit(
    what: impl FnOnce() -> String,
    value: u64,
    (name, limit): (&'static str, u64),
) -> Result<()> {
    if value > limit {
        return Err(Error::TooLarge { what: what(), value, name, limit });
    }
    Ok(())
}

/// The values that a setting may have, as a test and in words.
#[derive(Clone, Copy)]
pub(crate) struct Rule(pub(crate) fn(f64) -> bool, pub(crate) &'static str);

impl Rule {
    pub(crate) const FINITE: Self = Self(|x| (x as f32).is_finite(), "finite as an f32");
    pub(crate) const NOT_NEGATIVE: Self =
        Self(|x| x >= 0.0 && (x as f32).is_finite(), "at least 0 and finite as an f32");
    /// For a bound, which infinity turns off.
    pub(crate) const BOUND: Self = Self(|x| x >= 0.0, "at least 0");

    pub(crate) fn check(self, name: impl std::fmt::Display, value: f64) -> Result<()> {
        if !self.0(value) {
            return Err(Error::BadSetting { name: name.to_string(), value, rule: self.1 });
        }
        Ok(())
    }
}
