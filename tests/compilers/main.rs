//! Writes each variant of some shaders as every back end's compiler would get it.
//! `scripts/test-compilers` then runs those compilers.

mod targets;
mod variants;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use wgpu_barrier_shader::reflect::{EntryPoint, Shader};
use wgpu_barrier_shader::source::Source;

use targets::Target;
use variants::Variant;

fn main() -> Result<()> {
    let [_, folder, shaders @ ..] = &Vec::from_iter(std::env::args())[..] else {
        bail!("usage: translate FOLDER NAME.ENTRY.wgsl...")
    };
    for shader in shaders {
        translate_file(Path::new(shader), Path::new(folder)).with_context(|| shader.clone())?;
    }
    Ok(())
}

fn translate_file(path: &Path, folder: &Path) -> Result<()> {
    let name = path.file_stem().and_then(|stem| stem.to_str()).context("it has no name")?;
    let (_, entry) = name.rsplit_once('.').context("its name has no entry point")?;
    let source = Source::new(name, std::fs::read_to_string(path)?);
    let outcome = Shader::analyse(&source, |shader| {
        let entry = shader.entry_point(Some(entry)).map_err(|error| anyhow!("{error:?}"))?;
        translate(&entry, name, folder)
    });
    outcome.map_err(|error| anyhow!("{error:?}"))?
}

fn translate(entry: &EntryPoint<'_>, name: &str, folder: &Path) -> Result<()> {
    let features = entry.describe().features;
    let variants = Variant::all(entry);
    for target in Target::ALL.into_iter().filter(|target| target.has(&features)) {
        let mut written = HashSet::new();
        for variant in &variants {
            let file = format!("{name}.{}.{}", variant.name, target.extension());
            let module = variant.rewrite(entry, target.compiler()).map_err(anyhow::Error::msg);
            let Some(module) = module.with_context(|| file.clone())? else { continue };
            let bytes = target.write(module, &features).with_context(|| file.clone())?;
            if written.insert(bytes.clone()) {
                std::fs::write(folder.join(file), bytes)?;
            }
        }
    }
    Ok(())
}
