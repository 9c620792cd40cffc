//! Runs the checks in the background.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::checks;
use crate::adapter::{AdapterId, Blocklist, BlocklistStore, Outcome, Verdict};
use crate::context::{Context, ProbeHandle};
use crate::device::Promise;
use crate::error::Result;

type Answer = Pin<Box<dyn Future<Output = Result<bool>>>>;

/// A named computation that says whether the GPU's answer was right.
#[derive(Clone)]
pub(crate) struct Check {
    pub(super) name: String,
    pub(super) run: Arc<dyn Fn(Context) -> Answer + Send + Sync>,
}

impl Check {
    pub(crate) fn new<F: Future<Output = Result<bool>> + 'static>(
        name: impl Into<String>,
        run: impl Fn(Context) -> F + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), run: Arc::new(move |gpu| Box::pin(run(gpu))) }
    }

    /// Runs the check on this thread, and gives one that only repeats the answer.
    #[cfg(unix)]
    fn answered_now(self, gpu: &Context) -> Self {
        let answer = pollster::block_on((self.run)(gpu.clone()));
        Self::new(self.name, move |_| std::future::ready(answer.clone()))
    }
}

/// What to check beyond the built-in checks, and where to note a failure.
#[derive(Clone, Default)]
pub(crate) struct Probe {
    pub(crate) checks: Vec<Check>,
    pub(crate) store: Option<Arc<dyn BlocklistStore>>,
}

impl Probe {
    pub(crate) fn start(mut self, gpu: Context) -> ProbeHandle {
        #[cfg_attr(target_family = "wasm", expect(unused_mut))]
        let mut handle = ProbeHandle::default();
        let adapter = AdapterId::from(&gpu.adapter_info());
        let outcome = Outcome::Inconclusive { reason: "the probe did not run to its end".into() };
        let unfinished = Verdict { adapter: adapter.clone(), outcome, store_error: None };
        let verdict = Promise::new(&handle.verdict, unfinished);
        let cancelled = handle.cancelled.clone();
        let built_in = checks::built_in::<checks::AsWritten>();
        #[cfg(unix)]
        let built_in = built_in.map(|check| match gpu.runtime.device.is_software {
            true => check.answered_now(&gpu),
            false => check,
        });
        self.checks.extend(built_in);
        let task = move || async move {
            let outcome = self.judge(&gpu, &cancelled).await;
            // Dropping the context is the probe's last use of the driver.
            drop(gpu);
            let store = self.store.filter(|_| matches!(outcome, Outcome::Failed { .. }));
            let store_error = store.and_then(|store| Blocklist::record(&*store, &adapter).err());
            let store_error = store_error.map(|error| error.to_string());
            verdict.keep(Verdict { adapter, outcome, store_error });
        };

        #[cfg(unix)]
        super::exit::stop_before_exit(&handle);
        #[cfg(not(target_family = "wasm"))]
        {
            let thread = std::thread::Builder::new().name("wgpu-barrier probe".into());
            handle.thread = thread.spawn(move || pollster::block_on(task())).ok();
        }
        #[cfg(target_family = "wasm")]
        wasm_bindgen_futures::spawn_local(task());
        handle
    }

    async fn judge(&self, gpu: &Context, cancelled: &AtomicBool) -> Outcome {
        let mut outcome = Outcome::Passed;
        for Check { name, run } in &self.checks {
            if cancelled.load(Relaxed) {
                return Outcome::Inconclusive {
                    reason: "the context was dropped, or the process is exiting".into(),
                };
            }
            #[cfg(unix)]
            super::exit::register();
            match run(gpu.clone()).await {
                Ok(true) => {}
                Ok(false) => return Outcome::Failed { check: name.clone() },
                Err(error) => {
                    outcome = Outcome::Inconclusive { reason: format!("{name}: {error}") }
                }
            }
        }
        outcome
    }
}
