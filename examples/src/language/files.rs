//! Opens a model by its name.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use serde_json::Value;
use wgpu_barrier_kernels::WeightFile;

use super::{Architecture, TEXT_FILES, Text, Texts};
use crate::hub::{fetch, find, is_local};

/// A model whose weights have yet to be loaded.
#[derive(Debug)]
pub struct Files {
    /// Its kind and size.
    pub architecture: Architecture,
    /// Its tokenizer and chat template.
    pub text: Text,
    /// Its weights.
    pub weights: WeightFile<File>,
}

impl Files {
    /// `name` is a folder or a GGUF file, or `OWNER/MODEL` or `OWNER/MODEL/FILE.gguf` on the hub.
    pub fn open(name: &str) -> Result<Self> {
        let mut texts = Texts::new();
        let path = match Vec::from_iter(name.splitn(3, '/'))[..] {
            [owner, model, file] if !is_local(name) && file.ends_with(".gguf") => {
                fetch(&format!("{owner}/{model}"), file)?
            }
            _ if name.ends_with(".gguf") || PathBuf::from(name).is_file() => name.into(),
            _ => {
                // An unknown architecture is refused before its weights are downloaded.
                let config = read(fetch(name, "config.json")?)?;
                Architecture::from_config(&config)
                    .with_context(|| format!("config.json of {name}"))?;
                for file in TEXT_FILES {
                    texts.extend(
                        find(name, file)?.map(read).transpose()?.map(|text| (file.into(), text)),
                    );
                }
                safetensors_of(name)?
            }
        };
        let open = || -> Result<Self> {
            let weights = WeightFile::open(&path)?;
            let architecture = Architecture::new(
                texts.get("config.json").map(String::as_str),
                weights.metadata(),
            )?;
            Ok(Self { architecture, text: Text::new(&texts, weights.metadata())?, weights })
        };
        open().context(name.to_owned())
    }
}

fn read(path: PathBuf) -> Result<String> {
    std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
}

/// The model's one file, or the index of its shards once those are here too.
fn safetensors_of(name: &str) -> Result<PathBuf> {
    if let Some(single) = find(name, "model.safetensors")? {
        return Ok(single);
    }
    let index = find(name, "model.safetensors.index.json")?;
    let index = index
        .with_context(|| format!("{name} has no model.safetensors, and no index of shards"))?;
    // `WeightFile` says what is wrong with an index that cannot be read.
    let json: Value = serde_json::from_str(&read(index.clone())?).unwrap_or_default();
    let places = json["weight_map"].as_object().into_iter().flat_map(|places| places.values());
    for shard in BTreeSet::from_iter(
        places.filter_map(Value::as_str).filter(|shard| !shard.contains(['/', '\\'])),
    ) {
        fetch(name, shard)?;
    }
    Ok(index)
}
