//! A thread that runs tasks one after another.

use std::sync::mpsc;
use std::thread::{self, JoinHandle};

type Task = Box<dyn FnOnce() + Send>;

pub(super) struct Worker {
    /// These are `None` only while the worker is dropped, and `thread` also if none could be had.
    tasks: Option<mpsc::Sender<Task>>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    pub(super) fn spawn() -> Self {
        let (tasks, inbox) = mpsc::channel::<Task>();
        let builder = thread::Builder::new().name("wgpu-barrier poller".into());
        let thread = builder.spawn(move || inbox.into_iter().for_each(|task| task())).ok();
        Self { tasks: Some(tasks), thread }
    }

    pub(super) fn run(&self, task: impl FnOnce() + Send + 'static) {
        // A task can run a callback that waits for this new one, which so needs a thread of its own.
        if self.is_current() {
            let mut helper = Self::spawn();
            helper.run(task);
            helper.thread = None;
        } else if let Some(tasks) = &self.tasks
            && let Err(mpsc::SendError(task)) = tasks.send(Box::new(task))
        {
            // With no thread to be had, blocking is better than never finishing.
            task();
        }
    }

    fn is_current(&self) -> bool {
        self.thread.as_ref().is_some_and(|handle| handle.thread().id() == thread::current().id())
    }
}

impl Drop for Worker {
    /// A thread that is still inside the driver when the process exits can crash it.
    fn drop(&mut self) {
        self.tasks = None;
        if !self.is_current()
            && let Some(thread) = self.thread.take()
        {
            let _ = thread.join();
        }
    }
}
