//! The progress of one encoder's commands.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::Signal;
use crate::error::Result;

/// Where commands are on their way to the GPU.
#[derive(Clone, Debug, Default)]
pub(crate) enum Stage {
    #[default]
    Recording,
    /// In a command buffer that another part of the program submits.
    HandedOver,
    /// A mere wait has no index, and neither has anything in a browser.
    Queued(#[cfg_attr(target_family = "wasm", expect(dead_code))] Option<wgpu::SubmissionIndex>),
}

/// Shared by an encoder, its downloads and the timeline.
#[derive(Debug, Default)]
pub(crate) struct Ticket {
    pub(crate) stage: Mutex<Stage>,
    /// Set when the commands have run, or never will.
    pub(crate) outcome: Arc<Signal<Result<()>>>,
    /// The submissions before the last, of commands that took several.
    earlier: Mutex<Vec<Arc<Ticket>>>,
    /// The ticket of the encoder that these commands were moved to.
    successor: OnceLock<Arc<Ticket>>,
}

impl Ticket {
    pub(crate) fn stage(&self) -> Stage {
        self.stage.lock().clone()
    }

    pub(crate) fn add_earlier(&self) -> Arc<Self> {
        self.earlier.lock().push_mut(Arc::default()).clone()
    }

    pub(crate) fn check_earlier(&self) -> Result<()> {
        self.earlier.lock().iter().filter_map(|ticket| ticket.outcome.get()).collect()
    }

    pub(crate) fn follow(&self, successor: &Arc<Self>) {
        self.successor.get_or_init(|| successor.clone());
    }

    /// The ticket that now stands for these commands.
    pub(crate) fn current(self: &Arc<Self>) -> &Arc<Self> {
        self.successor.get().map_or(self, Self::current)
    }
}
