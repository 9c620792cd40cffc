//! What the compatibility probe found.

use super::AdapterId;

/// The probe's result for one adapter. With the feature `serde` it can be serialised.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Verdict {
    /// The adapter that was probed.
    pub adapter: AdapterId,
    /// How it did.
    pub outcome: Outcome,
    /// Why a failure could not be added to the blocklist's store, if it could not.
    pub store_error: Option<String>,
}

/// How an adapter did in the probe.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Outcome {
    /// Every answer was right.
    Passed,
    /// An answer was wrong. Open a new context to get the next adapter.
    Failed {
        /// The name of the check.
        check: String,
    },
    /// A check could not finish, which says nothing against the adapter.
    Inconclusive {
        /// The check and its error.
        reason: String,
    },
}
