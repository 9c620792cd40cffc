//! The usual causes of a refused file, each with its remedy. Nothing here decides what is refused.

use std::collections::BTreeSet;

use super::format::{AVERAGE, AVERAGED_STEPS, GROWTH_TRACKER, SCALE, STATE_PREFIX};

/// What PyTorch's wrappers put into the name of each parameter, and which wrapper does.
const WRAPPERS: [(&str, &str); 2] =
    [("_orig_mod.", "`torch.compile`"), ("module.", "`DistributedDataParallel` or `DataParallel`")];

const WEIGHTS_ONLY: &str = "it holds only weights, and no optimiser state; to start a run from \
    them, read it with `WeightFile`, and do not call `load`";

const FROM_PYTORCH: &str = "such as `torch.save` writes; load it in PyTorch, and save it again with `scripts/torch_checkpoint.py`";

/// What a file that is not safetensors is, going by its first bytes.
pub(super) fn other_format(start: &[u8]) -> Option<String> {
    let convert = |format| format!("it is {format}; convert it to safetensors");
    Some(match start {
        [b'P', b'K', 3, 4, ..] => format!("it is a zip archive, {FROM_PYTORCH}"),
        [0x80, 2, 0x8a, 0x0a, ..] => format!("it is a pickle, {FROM_PYTORCH}"),
        [0x1f, 0x8b, 8, ..] => "it is compressed with gzip; unpack it".into(),
        _ if start.starts_with(b"GGUF") => {
            "it is a GGUF file, which only `WeightFile` reads".into()
        }
        [b'l', b'm', b'g', b'g', ..] | [b'f' | b't', b'm' | b'j', b'g', b'g', ..] => {
            "it is a GGML file, from before GGUF; convert it with llama.cpp".into()
        }
        _ if start.starts_with(b"\x93NUMPY") => convert("a NumPy array"),
        _ if start.starts_with(b"\x89HDF") => convert("an HDF5 file, such as Keras writes"),
        _ => return other_text(start),
    })
}

fn other_text(start: &[u8]) -> Option<String> {
    // Safetensors starts with a length whose upper bytes are zero, and no text has those.
    let text = start.utf8_chunks().next()?.valid();
    if text.len() < size_of::<u64>() || start.contains(&0) {
        return None;
    }
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let line = text.lines().next()?;
    Some(match line.as_bytes() {
        [b'<', ..] => {
            "it is a web page; download the file itself, and not the page about it".into()
        }
        [b'{', ..] => {
            "it is JSON, such as an index of shards; give its path to `WeightFile::open`, or open the shards that it names".into()
        }
        _ if line.starts_with("version ") => "it is a Git LFS pointer; run `git lfs pull`".into(),
        _ => format!("it is text that starts with {line:?}"),
    })
}

/// Why a safetensors file with these keys has no format version.
pub(super) fn no_version(keys: &BTreeSet<String>) -> &'static str {
    if has_state(keys) {
        return "from PyTorch, save it with `scripts/torch_checkpoint.py`";
    }
    WEIGHTS_ONLY
}

/// Why a file with these keys lacks `wanted`.
pub(super) fn missing(wanted: &str, keys: &BTreeSet<String>) -> Option<String> {
    for (prefix, wrapper) in WRAPPERS {
        let is_wrapped = |key: &&String| key.replace(&format!(".{prefix}"), ".") == wanted;
        if let Some(key) = keys.iter().find(is_wrapped) {
            return Some(format!(
                "it has `{key}`, where {wrapper} added `{prefix}`; save the model that is inside \
                the wrapper"
            ));
        }
    }
    if !has_state(keys) {
        return Some(WEIGHTS_ONLY.into());
    }
    let option = option_that_adds(wanted)?;
    Some(format!("it was saved without {option}; build this optimiser without it too"))
}

/// Why a file has `key`, which the optimiser has no place for.
pub(super) fn extra(key: &str) -> Option<String> {
    let option = option_that_adds(key)?;
    Some(format!("it was saved with {option}; build this optimiser with it too"))
}

fn has_state(keys: &BTreeSet<String>) -> bool {
    keys.iter().any(|key| key.starts_with(STATE_PREFIX))
}

fn option_that_adds(key: &str) -> Option<&'static str> {
    if key == SCALE || key == GROWTH_TRACKER {
        return Some("`loss_scaling`");
    }
    if key == AVERAGED_STEPS
        || (key.starts_with(STATE_PREFIX) && key.rsplit('.').next() == Some(AVERAGE))
    {
        return Some("`average`");
    }
    key.ends_with("max_exp_avg_sq").then_some("`amsgrad`")
}
