//! What a dispatch runs: its kernel, with checks for all that is not proved of it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use wgpu_barrier_shader::model::Subject;

use super::Pipeline;
use super::sanitize::{self, Checked, SanitizerInfo, Shapes};
use super::unchecked::{ElidedChecks, Shader};
use super::unmet::Unmet;
use crate::error::Result;
use crate::kernel::Request;

/// A pipeline, for the dispatches that fall short of its proof in one way.
pub(crate) struct Compiled {
    pub(crate) first: Arc<Program>,
    /// There is one if some checks need making only once for each shape.
    pub(crate) repeat: Option<Repeat>,
    /// Whether it is proved to write each `Out` whole.
    pub(crate) fills_outputs: bool,
    _counted: Arc<()>,
}

/// What runs in place of the first program once a shape has had a clean run.
pub(crate) struct Repeat {
    pub(crate) program: Arc<Program>,
    pub(crate) cleared: Shapes,
}

pub(crate) struct Program {
    pub(crate) raw: wgpu::ComputePipeline,
    /// There is none if it has nothing to report, and nothing in it goes unwatched.
    pub(crate) info: Option<SanitizerInfo>,
}

impl Compiled {
    /// Call this inside [`Descriptor::with_compiler_stack`](crate::kernel::Descriptor).
    pub(super) fn new(pipeline: &Pipeline, unmet: Unmet) -> Result<Self> {
        let Pipeline { kernel, device, specialisation, .. } = pipeline;
        let mut subjects =
            unmet.subjects(&kernel.proof, &kernel.binding_names(&specialisation.outputs));
        subjects
            .extend((device.is_sanitized && device.keeps_checks).then_some(Subject::Everything));
        let is_in_doubt =
            |subject: &Subject| matches!(subject, Subject::Output(_) | Subject::Everything);
        let fills_outputs = !subjects.iter().any(is_in_doubt);
        subjects.extend(device.is_llvmpipe.then_some(Subject::Driver));

        let first = Program::new(pipeline, unmet, &subjects)?;
        let repeat = |remaining| {
            let program = Program::new(pipeline, unmet, remaining)?;
            Ok(Repeat { program, cleared: Shapes::default() })
        };
        let shape = first.info.as_ref().and_then(|info| info.plan.shape.as_ref());
        let repeat = shape.map(|shape| repeat(&shape.remaining)).transpose()?;
        device.counters.pipelines.fetch_add(1, Relaxed);
        Ok(Self { first, repeat, fills_outputs, _counted: device.counters.live_pipelines.clone() })
    }
}

impl Program {
    fn new(pipeline: &Pipeline, unmet: Unmet, subjects: &[Subject]) -> Result<Arc<Self>> {
        let Pipeline { kernel, device, specialisation, layouts, .. } = pipeline;
        let elided = ElidedChecks::new(device, kernel, unmet);
        let Checked { raw, info } = match subjects {
            [] if !device.is_sanitized && !unmet.is_folded => Checked::default(),
            _ => sanitize::compile(pipeline, unmet, elided, subjects)?,
        };
        let as_written = || {
            let code = kernel.code(Request {
                variant: &specialisation.variant,
                overrides: &specialisation.overrides(),
                guarded_loops: elided.loops_to_guard(kernel),
                backend: device.backend,
                prints: device.prints(),
            })?;
            layouts.compile(device, kernel, Shader::new(code, elided))
        };
        Ok(Arc::new(Self { raw: raw.map_or_else(as_written, Ok)?, info }))
    }
}
