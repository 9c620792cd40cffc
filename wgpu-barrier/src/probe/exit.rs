//! Stops every probe before the process exits.
//!
//! A program may exit without dropping its context. `exit` then runs the handlers that tear down
//! the driver and its compiler, and a probe that is still using those would crash the process.
//!
//! So a handler of ours stops the probes first. Handlers run newest first, and a compiler registers
//! some only once it is at work, so ours is registered again at the last moment: `exit` drops the
//! calling thread's locals before it runs any handler, and the thread that opened the context has
//! one that does that. So has the main thread, on Linux. For an exit from any other thread, it is
//! registered again before each check. That misses what the check in progress registers, as the LLVM
//! of a software adapter does when it first compiles. So there, the built-in checks run before the
//! context is handed over.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use crate::adapter::Verdict;
use crate::context::ProbeHandle;
use crate::device::Signal;

/// A check of the program's own may never end, and must not keep the process from exiting.
const PATIENCE: Duration = Duration::from_secs(5);

static PROBES: Mutex<Vec<RunningProbe>> = Mutex::new(Vec::new());

struct RunningProbe {
    cancelled: Arc<AtomicBool>,
    verdict: Weak<Signal<Verdict>>,
}

struct RegisterWhenDropped;

thread_local! {
    static LAST_MOMENT: RegisterWhenDropped = const { RegisterWhenDropped };
}

pub(super) fn stop_before_exit(handle: &ProbeHandle) {
    let probe = RunningProbe {
        cancelled: handle.cancelled.clone(),
        verdict: Arc::downgrade(&handle.verdict),
    };
    PROBES.lock().push(probe);
    register();
    watch_this_thread();
}

extern "C" fn watch_this_thread() {
    // This fails only on a thread that is already ending.
    let _ = LAST_MOMENT.try_with(|_| {});
}

/// The loader calls this on the main thread, which may never call the library itself.
#[cfg(target_os = "linux")]
#[used]
// SAFETY: the section holds pointers to functions such as this, which only touches a thread-local.
#[unsafe(link_section = ".init_array")]
static WATCH_THE_MAIN_THREAD: extern "C" fn() = watch_this_thread;

impl Drop for RegisterWhenDropped {
    fn drop(&mut self) {
        register();
    }
}

/// Makes [`stop_probes`] the newest handler, if any probe is running.
pub(super) fn register() {
    let mut probes = PROBES.lock();
    probes.retain(|probe| probe.verdict.upgrade().is_some_and(|verdict| !verdict.is_set()));
    if !probes.is_empty() {
        // SAFETY: the handler is a plain function, and a panic in it aborts.
        unsafe { libc::atexit(stop_probes) };
    }
}

extern "C" fn stop_probes() {
    let probes = std::mem::take(&mut *PROBES.lock());
    for probe in &probes {
        probe.cancelled.store(true, Relaxed);
    }
    for verdict in probes.iter().filter_map(|probe| probe.verdict.upgrade()) {
        verdict.wait(PATIENCE);
    }
}
