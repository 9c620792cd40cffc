//! Compiles a kernel with no call at hand, to learn whether a dispatch of it could.

use super::compile::compile_pipeline;
use super::requirements;
use super::unchecked::{ElidedChecks, Shader};
use crate::device::Device;
use crate::error::Result;
use crate::kernel::{Descriptor, Request, Variant};

/// Fails as a first dispatch with these overrides would, whatever its buffers.
pub(crate) fn trial_compile(kernel: &Descriptor, overrides: &[f64], device: &Device) -> Result<()> {
    requirements::check(kernel, &[], overrides, device)?;
    kernel.with_compiler_stack(|| {
        let code = kernel.code(Request {
            variant: &Variant::default(),
            overrides,
            guarded_loops: &[],
            backend: device.backend,
            prints: device.prints(),
        })?;
        let shader = Shader::new(code, ElidedChecks::default());
        compile_pipeline(device, kernel, None, shader).map(drop)
    })
}
