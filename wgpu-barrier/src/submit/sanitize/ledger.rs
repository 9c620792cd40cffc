//! Keeps each fault until the program has been told of it.
//!
//! A download fails if the fault has reached its bytes, and a `sync` for any fault. A program that does
//! neither is refused a `submit`: at once if that would build on the bad data, and otherwise after some
//! more by the thread that caused it. So work on other buffers goes on, and no fault is lost.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::ThreadId;

use parking_lot::Mutex;

use super::decode::Outcome;
use super::taint::Taint;
use crate::device::Incident;
use crate::error::{Error, Result};
use crate::record::Run;
use crate::sanitizer::{Listener, Notice, Report};
use crate::submit::Batch;

/// A fault waits through so many submissions for a download or a `sync` to report it.
const PATIENCE: u32 = 16;

pub(crate) struct Ledger {
    listener: Listener,
    /// Whether the program is being debugged. A fault then fails every download of its batch, and is
    /// gathered with the later ones for the next `sync`.
    is_thorough: bool,
    /// Each batch whose log has yet to be read holds a clone of this.
    pub(super) awaited: Arc<()>,
    /// Whether the state has a fault or a notice, so that most calls need not lock it.
    has_news: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// In the order in which they happened.
    open: Vec<Open>,
    since_sync: Report,
    /// What the listener has been told or is about to be.
    noticed: Report,
    notices: Vec<Notice>,
}

/// A fault that can still reach a download.
struct Open {
    incident: Arc<Incident>,
    taint: Taint,
    thread: Option<ThreadId>,
    /// The submissions that have been let through since it was found.
    waited: u32,
}

impl Ledger {
    pub(super) fn new(listener: Listener, is_thorough: bool) -> Self {
        Self {
            listener,
            is_thorough,
            awaited: Arc::default(),
            has_news: AtomicBool::new(false),
            state: Mutex::default(),
        }
    }

    /// Whether there is a fault, or a log to come that may have one.
    #[inline]
    pub(in crate::submit) fn is_active(&self) -> bool {
        Arc::strong_count(&self.awaited) > 1 || self.has_news.load(Relaxed)
    }

    /// Takes in a batch that has run, before its downloads can be read. Batches must come in their
    /// order. Says whether a fault has come of it or passed through it.
    #[inline]
    pub(in crate::submit) fn settle(&self, batch: &Batch) -> bool {
        let is_quiet = batch.checks.dispatches.is_empty() && !self.has_news.load(Relaxed);
        !is_quiet
            && self.enter(batch, batch.checks.read(&|position| batch.pass_at(position).into()))
    }

    /// Follows the faults that are known through a batch that has been settled.
    pub(in crate::submit) fn follow(&self, batch: &Batch) {
        self.enter(batch, Outcome::default());
    }

    fn enter(&self, batch: &Batch, Outcome { report, faulty, prints }: Outcome) -> bool {
        let state = &mut *self.state.lock();
        state.notices.extend(prints);
        state.notice(&report);
        if self.is_thorough {
            state.since_sync.merge(&report);
        }
        state.tidy(batch.stamp);
        let known = state.open.len();
        if !faulty.is_empty() {
            let incident = Incident::new(report);
            state.open.push(Open {
                incident,
                taint: Taint::default(),
                thread: batch.thread,
                waited: 0,
            });
        }
        let mut has_spread = false;
        for (age, open) in state.open.iter_mut().enumerate() {
            let is_new = age == known;
            for (position, command) in batch.commands() {
                if (is_new && faulty.contains(&position)) || open.taint.reaches(command) {
                    open.taint.add(command, &batch.runs[position.0].run.segment);
                    has_spread = true;
                }
            }
            for buffer in batch.readback_buffers() {
                let Some(staging) = buffer.staging() else { continue };
                let whole = (is_new && self.is_thorough).then_some(0..staging.len);
                let parts = open.taint.within(staging.raw()).chain(whole);
                buffer.tainted.lock().extend(parts.map(|bytes| (bytes, open.incident.clone())));
            }
        }
        self.has_news.store(state.has_news(), Relaxed);
        has_spread
    }

    /// Passes on what there is for the listener. That may well use the context, so no lock may be held.
    #[inline]
    pub(crate) fn notify(&self) {
        if self.has_news.load(Relaxed) {
            let mut state = self.state.lock();
            let notices = std::mem::take(&mut state.notices);
            self.has_news.store(state.has_news(), Relaxed);
            drop(state);
            notices.into_iter().for_each(&*self.listener);
        }
    }

    /// Fails with every fault that the program does not know of, for a `sync`.
    pub(crate) fn tell_all(&self) -> Result<()> {
        let mut state = self.state.lock();
        let untold = Incident::tell(state.untold().map(|open| &open.incident));
        let since_sync = std::mem::take(&mut state.since_sync);
        if since_sync.findings.is_empty() { untold } else { Err(Error::Sanitizer(since_sync)) }
    }

    /// Counts the submission of `runs`, and says whether it is time to refuse one.
    pub(in crate::submit) fn is_due(&self, runs: &[Run]) -> bool {
        let downloads = runs.iter().any(|run| !run.segment.readback_buffers.is_empty());
        // A save or a load takes many submissions, and must not fail halfway for a fault elsewhere.
        let only_transfers = !runs.is_empty() && runs.iter().all(|run| run.segment.dispatches == 0);
        let is_due = |open: &mut Open| {
            let is_used = open.is_used_by(runs);
            let counts = is_used || (open.is_of_this_thread() && !only_transfers);
            open.waited += u32::from(counts);
            let is_urgent = runs.is_empty() || (is_used && !downloads);
            counts && (open.waited > PATIENCE || (is_urgent && !self.is_thorough))
        };
        self.state.lock().untold().map(is_due).fold(false, |one, other| one | other)
    }

    /// Fails with the faults that are this thread's, or that `runs` would build on.
    pub(in crate::submit) fn tell_submitter(&self, runs: &[Run]) -> Result<()> {
        let mut state = self.state.lock();
        let own = state.untold().filter(|open| open.is_of_this_thread() || open.is_used_by(runs));
        Incident::tell(own.map(|open| &open.incident))
    }
}

impl State {
    fn has_news(&self) -> bool {
        !self.open.is_empty() || !self.notices.is_empty()
    }

    fn untold(&mut self) -> impl Iterator<Item = &mut Open> {
        self.open.iter_mut().for_each(|open| open.taint.forget_dropped());
        self.open.iter_mut().filter(|open| !open.incident.is_told())
    }

    fn notice(&mut self, report: &Report) {
        for finding in &report.findings {
            if self.noticed.add(finding.clone()) {
                self.notices.push(Notice::Finding(Box::new(finding.clone())));
            }
        }
        for gap in &report.unwatched {
            if self.noticed.add_gap(gap.clone()) {
                self.notices.push(Notice::Unwatched(gap.clone()));
            }
        }
    }

    /// Drops the faults that do not matter to a batch with this stamp. Of those that no download can
    /// report any more, one of a kind is enough, so that a program that ignores them does not grow.
    fn tidy(&mut self, stamp: u64) {
        let mut unreachable = Report::default();
        self.open.retain_mut(|open| {
            open.taint.forget_dropped();
            if open.incident.was_told_before(stamp) {
                return false;
            }
            let is_stranded = open.taint.is_empty() && !open.incident.is_told();
            let findings = open.incident.report.findings.iter();
            !is_stranded || findings.filter(|&finding| unreachable.add(finding.clone())).count() > 0
        });
    }
}

impl Open {
    fn is_of_this_thread(&self) -> bool {
        self.thread == Some(std::thread::current().id())
    }

    fn is_used_by(&self, runs: &[Run]) -> bool {
        runs.iter().flat_map(|run| &run.segment.commands).any(|command| self.taint.reaches(command))
    }
}
