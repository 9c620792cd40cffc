//! Puts constants in place of a shader's overrides.

use naga::back::pipeline_constants::process_overrides;
use naga::compact::{KeepUnused, compact};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Module, ShaderStage};

use super::Changes;
use super::mend::flatten_vectors;

/// The module with only the one entry point, and with values in place of its overrides.
pub fn specialise(mut module: Module, changes: &Changes<'_>) -> Result<Module, String> {
    let &Changes { entry, constants, .. } = changes;
    let stage = ShaderStage::Compute;
    module.entry_points.retain(|point| point.stage == stage && point.name == entry);
    flatten_vectors(&mut module);
    let info = validate(&module)?;
    let constants = constants.iter().map(|&(key, value)| (key.into(), value)).collect();
    let (module, _) = process_overrides(&module, &info, Some((stage, entry)), &constants)
        .map_err(|error| error.to_string())?;
    let mut module = module.into_owned();
    compact(&mut module, KeepUnused::No);
    Ok(module)
}

pub(crate) fn validate(module: &Module) -> Result<ModuleInfo, String> {
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    validator.validate(module).map_err(|error| format!("{:?}", error.into_inner()))
}
