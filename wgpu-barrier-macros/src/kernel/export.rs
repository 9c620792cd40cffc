//! Writes each kernel's whole shader to a folder, for tools that take WGSL.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use syn::{Error, Result};

use super::model::Kernel;

/// The environment variable that names the folder.
pub(super) const FOLDER: &str = "WGPU_BARRIER_EXPORT";

/// A file is named `STRUCT.HASH.ENTRY.wgsl`. The hash tells apart the structs that share a name.
pub(super) fn export(kernel: &Kernel<'_>) -> Result<()> {
    let Some(folder) = std::env::var_os(FOLDER) else { return Ok(()) };
    for checked in kernel.instances.iter().filter_map(|instance| instance.checked.as_ref()) {
        let name =
            checked.kernel.name.replace("::", "_").replace(['<', ','], "_").replace([' ', '>'], "");
        let hash =
            BuildHasherDefault::<DefaultHasher>::new().hash_one(&checked.kernel.source) as u32;
        let path =
            Path::new(&folder).join(format!("{name}.{hash:08x}.{}.wgsl", checked.kernel.entry));
        std::fs::write(&path, &*checked.kernel.source).map_err(|error| {
            let message = format!("`{}` cannot be written for {FOLDER}: {error}", path.display());
            Error::new(kernel.item.input.ident.span(), message)
        })?;
    }
    Ok(())
}
