//! The names and limits of a checkpoint. `docs/checkpoints.md` describes the format.

use std::collections::BTreeMap;

use crate::arena::Tensor;
use crate::error::Error;

/// Text of your own that travels in a checkpoint's metadata, such as the position in the data.
pub type Notes = BTreeMap<String, String>;

/// Every run is saved in this version. An earlier one only has less in it.
pub(super) const VERSION: u64 = 3;
pub(super) const VERSION_KEY: &str = "wgpu_barrier.version";
/// Keeps notes apart from the keys that this crate or another tool adds.
pub(super) const NOTE_PREFIX: &str = "note.";
pub(super) const STATE_PREFIX: &str = "state.";

pub(super) const SCALE: &str = "scaler.scale";
pub(super) const GROWTH_TRACKER: &str = "scaler._growth_tracker";
pub(super) const AVERAGED_STEPS: &str = "averager.n_averaged";

/// The fields of each tensor's state, besides those that the optimiser names.
pub(super) const STEP: &str = "step";
pub(super) const AVERAGE: &str = "average";

/// The key that safetensors keeps for itself.
pub(super) const METADATA: &str = "__metadata__";

/// The limit that safetensors sets.
pub(super) const MOST_HEADER_BYTES: u64 = 100_000_000;
/// The most floats that are moved at a time, so that staging memory stays small.
pub(super) const CHUNK: usize = 4 << 20;

pub(super) fn weight_key(tensor: &Tensor) -> String {
    format!("model.{}", tensor.name())
}

pub(super) fn state_key(tensor: &Tensor, field: &str) -> String {
    format!("{STATE_PREFIX}{}.{field}", tensor.name())
}

pub(super) fn io_error(action: impl Into<String>) -> impl FnOnce(std::io::Error) -> Error {
    |cause| Error::Io { action: action.into(), cause }
}

pub(super) fn damaged(reason: String) -> Error {
    Error::BadCheckpoint { reason }
}
