//! Commands that are recorded once and run many times.

use std::sync::Arc;

use super::Encoder;
use crate::device::{End, Pool};
use crate::error::{Error, Result};
use crate::record::{Run, Segment, UpperBound};
use crate::resource::Variable;

/// Recorded commands that can be replayed, with no checks to repeat and no bind group to look up.
///
/// Only [`Variable`](crate::Variable)s change between replays. All else is frozen: which buffers
/// are bound, uniforms passed by value, overrides, fixed grids, uploaded data and the lowering.
/// The plan keeps its buffers alive without borrowing them. A replay lies between passes, so it is
/// ordered against every other command.
///
/// ```
/// # use wgpu_barrier::{Context, Variable};
/// # let gpu = Context::blocking()?;
/// let mut x = gpu.buffer_with(&0u32)?;
/// let position = Variable::new(0);
/// let mut recorder = gpu.encoder();
/// recorder.upload_variable(x.write(), &position)?;
/// let plan = recorder.into_plan()?;
///
/// let mut encoder = gpu.encoder();
/// position.set(7);
/// encoder.replay(&plan)?;
/// let first = encoder.download(x.read())?;
/// position.set(8);
/// encoder.replay(&plan)?;
/// let second = encoder.download(x.read())?;
/// encoder.submit()?;
/// assert_eq!((first.wait()?, second.wait()?), (7, 8));
/// # Ok::<(), wgpu_barrier::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "a plan does nothing until it is replayed"]
pub struct Plan {
    segments: Vec<Arc<Segment>>,
    pool: Arc<Pool>,
}

impl Encoder {
    /// Keeps the commands for [`replay`](Self::replay), without running them.
    ///
    /// # Errors
    ///
    /// If one of them is a download.
    pub fn into_plan(mut self) -> Result<Plan> {
        if self.has_download {
            return Err(Error::DownloadInPlan);
        }
        self.recording.early_writes.check()?;
        self.recording.scratch().lender.end.get_or_init(|| End::Planned);
        let segments = self.recording.take().into_iter().map(|run| run.segment).collect();
        Ok(Plan { segments, pool: self.runtime.pool.clone() })
    }

    /// Refuses a variable that has reached `end`, now and in each replay of a plan of these commands.
    /// `explain` words the refusal, where a kernel's own condition would mean little to its user.
    ///
    /// ```
    /// # let gpu = wgpu_barrier::Context::blocking()?;
    /// let len = wgpu_barrier::Variable::new(0);
    /// let mut recorder = gpu.encoder();
    /// recorder.require_below("push", &len, 8, |len| format!("the list is full: {len} of 8"))?;
    /// let plan = recorder.into_plan()?;
    ///
    /// len.set(8);
    /// let refused = gpu.encoder().replay(&plan).unwrap_err();
    /// assert_eq!(refused.to_string(), "cannot dispatch `push`: the list is full: 8 of 8");
    /// # Ok::<(), wgpu_barrier::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::ConditionFailed`], with `operation` as its kernel.
    pub fn require_below(
        &mut self,
        operation: &'static str,
        variable: &Variable<u32>,
        end: u32,
        explain: impl Fn(u32) -> String + Send + Sync + 'static,
    ) -> Result<()> {
        let bound =
            UpperBound { operation, variable: variable.clone(), end, explain: Box::new(explain) };
        bound.check()?;
        self.recording.require(bound);
        Ok(())
    }

    /// Records the plan's commands, with the values that its variables have now.
    ///
    /// # Errors
    ///
    /// If the plan is another context's, a variable grid is too large, or a variable fails a condition.
    pub fn replay(&mut self, plan: &Plan) -> Result<()> {
        if !Arc::ptr_eq(&plan.pool, &self.runtime.pool) {
            return Err(Error::WrongContext { label: "plan".into() });
        }
        self.recording.append(plan.segments.iter().map(Run::replayed).collect::<Result<_>>()?);
        Ok(())
    }
}

impl std::fmt::Debug for Plan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let passes: usize = self.segments.iter().map(|segment| segment.passes).sum();
        f.debug_struct("Plan").field("passes", &passes).finish_non_exhaustive()
    }
}
