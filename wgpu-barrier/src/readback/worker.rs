//! A thread that runs tasks one after another.

use std::cell::Cell;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

type Task = Box<dyn FnOnce() + Send>;

thread_local! {
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

pub(super) struct Worker {
    /// These are `None` only while the worker is dropped, and `thread` also if none could be had.
    tasks: Option<mpsc::Sender<Task>>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    pub(super) fn spawn() -> Self {
        let (tasks, inbox) = mpsc::channel::<Task>();
        let builder = thread::Builder::new().name("wgpu-barrier poller".into());
        let work = move || {
            IS_WORKER.set(true);
            inbox.into_iter().for_each(|task| task());
        };
        let thread = builder.spawn(work).ok();
        Self { tasks: Some(tasks), thread }
    }

    pub(super) fn run(&self, task: impl FnOnce() + Send + 'static) {
        // On a worker, the caller is a callback inside another task, and may go on to wait for this
        // one. Behind that task it would never run, so it gets a thread of its own.
        if IS_WORKER.get() {
            let mut helper = Self::spawn();
            helper.send(Box::new(task));
            helper.thread = None;
        } else {
            self.send(Box::new(task));
        }
    }

    fn send(&self, task: Task) {
        if let Some(tasks) = &self.tasks
            && let Err(mpsc::SendError(task)) = tasks.send(task)
        {
            // With no thread to be had, blocking is better than never finishing.
            task();
        }
    }
}

impl Drop for Worker {
    /// A thread that is still inside the driver when the process exits can crash it.
    fn drop(&mut self) {
        self.tasks = None;
        // A worker would wait for itself, or for one that waits for it.
        if !IS_WORKER.get()
            && let Some(thread) = self.thread.take()
        {
            let _ = thread.join();
        }
    }
}
