//! A model's files, in a folder or on the Hugging Face hub.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

/// Where one of its files is on this machine. `name` is a folder, or `OWNER/MODEL` on the hub.
pub(crate) fn fetch(name: &str, file: &str) -> Result<PathBuf> {
    find(name, file)?.with_context(|| format!("cannot get {file} of {name}: there is no such file"))
}

/// The same for a file that it need not have.
pub(crate) fn find(name: &str, file: &str) -> Result<Option<PathBuf>> {
    let found = match name.split_once('/') {
        _ if is_local(name) => Path::new(name)
            .canonicalize()
            .map_err(Into::into)
            .map(|folder| Some(folder.join(file)).filter(|path| path.exists())),
        Some((owner, model)) => download(owner, model, file),
        None => Err(anyhow::anyhow!("it is neither a folder nor OWNER/MODEL")),
    };
    found.with_context(|| format!("cannot get {file} of {name}"))
}

/// What is written as a path is never sent to the hub.
pub(crate) fn is_local(name: &str) -> bool {
    let path = Path::new(name);
    path.exists() || path.is_absolute() || name.starts_with('.')
}

#[cfg(feature = "pretrained")]
fn download(owner: &str, model: &str, file: &str) -> Result<Option<PathBuf>> {
    match hf_hub::HFClientSync::new()?.model(owner, model).download_file().filename(file).send() {
        Err(hf_hub::HFError::EntryNotFound { .. }) => Ok(None),
        sent => Ok(Some(sent?)),
    }
}

#[cfg(not(feature = "pretrained"))]
fn download(_owner: &str, _model: &str, _file: &str) -> Result<Option<PathBuf>> {
    anyhow::bail!("the hub needs a build with `--features pretrained`")
}
