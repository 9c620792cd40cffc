//! What went wrong in one batch, and whether the program knows.

use std::sync::{Arc, OnceLock};

use super::unique_id;
use crate::error::{Error, Result};
use crate::sanitizer::Report;

pub(crate) struct Incident {
    pub(crate) report: Report,
    /// When the program was given the error. Batches are stamped by the same clock.
    told_at: OnceLock<u64>,
}

impl Incident {
    pub(crate) fn new(report: Report) -> Arc<Self> {
        Arc::new(Self { report, told_at: OnceLock::new() })
    }

    pub(crate) fn is_told(&self) -> bool {
        self.told_at.get().is_some()
    }

    /// Whether the program had the error when it submitted a batch with this stamp.
    pub(crate) fn was_told_before(&self, stamp: u64) -> bool {
        self.told_at.get().is_some_and(|&told_at| told_at < stamp)
    }

    /// Fails with these incidents, unless there are none. The caller must pass that on to the program.
    pub(crate) fn tell<'a>(incidents: impl IntoIterator<Item = &'a Arc<Self>>) -> Result<()> {
        let mut told = Vec::<&Arc<Self>>::new();
        let mut report = Report::default();
        for incident in incidents {
            if !told.iter().any(|other| Arc::ptr_eq(other, incident)) {
                incident.told_at.get_or_init(unique_id);
                report.merge(&incident.report);
                told.push(incident);
            }
        }
        if told.is_empty() { Ok(()) } else { Err(Error::Sanitizer(report)) }
    }
}
