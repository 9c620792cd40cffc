//! Lets threads submit one at a time, although wgpu runs the program's callbacks inside `submit`.
//!
//! An ordinary lock would deadlock when such a callback calls this library. But wgpu runs callbacks
//! only after it has queued the commands. So a call that finds its own thread in the middle of a
//! submission knows that the submission succeeded. It takes over the rest of that turn, and ends it.

use std::thread::{self, ThreadId};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::Submission;

#[derive(Default)]
pub(super) struct Turns {
    state: Mutex<State>,
    ended: Condvar,
}

#[derive(Default)]
struct State {
    holder: Option<ThreadId>,
    /// What the holder is passing to wgpu at this moment.
    underway: Option<Submission>,
    /// How many turns have been taken.
    count: u64,
}

/// Dropping this ends the turn, unless a callback has ended it already.
pub(super) struct Guard<'a> {
    turns: &'a Turns,
    number: u64,
}

impl Turns {
    /// Takes the turn when it is free. After `patience` with no success, gives the number of the
    /// turn that is in the way.
    pub(super) fn take(&self, patience: Duration) -> Result<Guard<'_>, u64> {
        let mut state = self.state.lock();
        if state.holder.is_some() {
            self.ended.wait_while_for(&mut state, |state| state.holder.is_some(), patience);
        }
        if state.holder.is_some() {
            return Err(state.count);
        }
        state.holder = Some(thread::current().id());
        state.count += 1;
        Ok(Guard { turns: self, number: state.count })
    }

    pub(super) fn is_free(&self) -> bool {
        self.state.lock().holder.is_none()
    }

    /// The turn and its submission, if this call comes from a callback inside that submission.
    pub(super) fn take_over(&self) -> Option<(Guard<'_>, Submission)> {
        let mut state = self.state.lock();
        if state.holder? != thread::current().id() {
            return None;
        }
        let submission = state.underway.take()?;
        Some((Guard { turns: self, number: state.count }, submission))
    }
}

impl Guard<'_> {
    /// Runs `submit`, and gives the submission back unless a callback has taken it over.
    pub(super) fn lend<T>(
        &self,
        submission: Submission,
        submit: impl FnOnce() -> T,
    ) -> Option<(Submission, T)> {
        self.turns.state.lock().underway = Some(submission);
        let result = submit();
        let mut state = self.turns.state.lock();
        let is_still_ours = state.count == self.number;
        let submission = state.underway.take_if(|_| is_still_ours)?;
        Some((submission, result))
    }
}

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        let mut state = self.turns.state.lock();
        if state.count == self.number {
            state.holder = None;
            self.turns.ended.notify_one();
        }
    }
}
