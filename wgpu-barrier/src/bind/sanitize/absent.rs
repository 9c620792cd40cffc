//! What replaces the rewrite in a browser build that has left it out, and so has no naga.

use wgpu_barrier_shader::model::Subject;

use super::Checked;
use crate::bind::Pipeline;
use crate::bind::unchecked::ElidedChecks;
use crate::bind::unmet::Unmet;
use crate::error::{Error, Result};

/// A dispatch that might race or stray is refused.
pub(in crate::bind) fn compile(
    pipeline: &Pipeline,
    _: Unmet,
    _: ElidedChecks,
    subjects: &[Subject],
) -> Result<Checked> {
    if subjects.iter().any(Subject::is_hazard) {
        return Err(Error::ChecksLeftOut { kernel: pipeline.kernel.name });
    }
    Ok(Checked::unwatched(
        "`assert` or `Out`, because this build lacks the feature `sanitize`".into(),
    ))
}
