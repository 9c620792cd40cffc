//! What stands in for `watch.rs` in a browser build that has no sanitizer, and so no naga.

use super::specialisation::Specialisation;
use super::{Call, Pipeline};
use crate::device::Device;
use crate::error::Result;
use crate::kernel::Descriptor;

pub(crate) enum Watch {}

impl Watch {
    pub(super) fn cells(&self, _: Call<'_>) -> Vec<u64> {
        match *self {}
    }
}

pub(super) fn compile(
    id: u64,
    device: &Device,
    kernel: &Descriptor,
    specialisation: &Specialisation,
) -> Result<Pipeline> {
    Pipeline::compile(id, device, kernel, specialisation)
}
