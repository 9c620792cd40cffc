//! Finds a model's files by a path.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::WeightFile;
use super::bytes::at_once;
use crate::checkpoint::format::{damaged, io_error};
use crate::error::{Error, Result, printable};

/// What Hugging Face calls a model's one file, and the index of its shards.
const IN_A_FOLDER: [&str; 2] = ["model.safetensors", "model.safetensors.index.json"];

impl WeightFile<File> {
    /// Opens a safetensors or GGUF file, an index of shards such as `model.safetensors.index.json`,
    /// or a folder that has that index or `model.safetensors`. The other parts of a split GGUF
    /// file are found beside it. Fails as [`from_reader`](Self::from_reader).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let mut path = path.as_ref().to_owned();
        if path.is_dir() {
            let [single, index] = IN_A_FOLDER.map(|name| path.join(name));
            path = if index.exists() && !single.exists() { index } else { single };
        }
        let paths = match path.extension() {
            Some(extension) if extension == "json" => shards_in_index(&path)?,
            _ => parts_of_split(&path).unwrap_or(vec![path]),
        };
        let mut file = Self::empty();
        for path in &paths {
            let source = File::open(path).map_err(io_error(format!("read {}", path.display())))?;
            at_once(file.add(source)).map_err(|error| match error {
                Error::BadCheckpoint { reason } if paths.len() > 1 => {
                    damaged(format!("{}: {reason}", path.display()))
                }
                other => other,
            })?;
        }
        file.check_whole()
    }
}

fn shards_in_index(index: &Path) -> Result<Vec<PathBuf>> {
    let text =
        std::fs::read_to_string(index).map_err(io_error(format!("read {}", index.display())))?;
    let refuse = |cause: &str| damaged(printable(&format!("it is no index of shards: {cause}")));
    let json: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| refuse(&error.to_string()))?;
    let places =
        json["weight_map"].as_object().ok_or_else(|| refuse("it is JSON with no `weight_map`"))?;
    let mut paths = BTreeSet::new();
    for place in places.values() {
        // An index may come from anywhere, and must not lead out of its folder.
        let name =
            place.as_str().filter(|&name| Path::new(name).file_name() == Some(name.as_ref()));
        paths
            .insert(index.with_file_name(
                name.ok_or_else(|| refuse(&format!("{place} is no file's name")))?,
            ));
    }
    Ok(paths.into_iter().collect())
}

/// llama.cpp names each `STEM-00001-of-00003.gguf`.
fn parts_of_split(path: &Path) -> Option<Vec<PathBuf>> {
    let (numbered, count) =
        path.file_name()?.to_str()?.strip_suffix(".gguf")?.rsplit_once("-of-")?;
    let (stem, _) =
        numbered.rsplit_once('-').filter(|(_, own)| own.len() == 5 && count.len() == 5)?;
    let numbers = 1..=count.parse::<u32>().ok()?.max(1);
    Some(
        numbers
            .map(|number| path.with_file_name(format!("{stem}-{number:05}-of-{count}.gguf")))
            .collect(),
    )
}
