//! Makes each pipeline once, and keeps the most recent.

use std::sync::{Arc, OnceLock};

use foldhash::fast::RandomState;
use hashlink::LruCache;
use parking_lot::Mutex;

use super::Pipeline;
use super::specialisation::Specialisation;
use crate::device::{Device, unique_id};
use crate::error::Result;
use crate::kernel::Descriptor;

/// Only an override that keeps changing can reach this.
const MAX_PIPELINES: usize = 1024;

pub(crate) struct Pipelines {
    cache: Mutex<LruCache<Specialisation, Arc<Entry>, RandomState>>,
}

/// A pipeline that may still be in the making. Only the threads that need this very one wait for it.
struct Entry {
    id: u64,
    pipeline: OnceLock<Result<Arc<Pipeline>>>,
}

impl Pipelines {
    pub(super) fn new() -> Self {
        Self { cache: Mutex::new(LruCache::with_hasher(usize::MAX, RandomState::default())) }
    }

    /// `on_eviction` gets the id of the pipeline that had to make room, if one did.
    pub(super) fn get(
        &self,
        device: &Arc<Device>,
        kernel: &Descriptor,
        specialisation: Specialisation,
        on_eviction: impl FnOnce(u64),
    ) -> Result<Arc<Pipeline>> {
        let entry = self.entry(&specialisation);
        let create = || Pipeline::new(entry.id, device, kernel, &specialisation).map(Arc::new);
        let pipeline = entry.pipeline.get_or_init(create).clone();
        // A failure may have been for want of memory, so the next call tries again.
        let pipeline = pipeline.inspect_err(|_| drop(self.cache.lock().remove(&specialisation)))?;
        if let Some(evicted) = self.take_excess() {
            on_eviction(evicted.id);
        }
        Ok(pipeline)
    }

    /// Drops the pipelines of these kernels, and gives their ids.
    pub(super) fn remove_kernels(&self, kernels: &[u64]) -> Vec<u64> {
        let mut removed = Vec::new();
        self.cache.lock().retain(|specialisation, entry| {
            let is_kept = !kernels.contains(&specialisation.kernel);
            removed.extend((!is_kept).then_some(entry.id));
            is_kept
        });
        removed
    }

    /// Each set of values that a kernel's overrides have in a pipeline.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn overrides_in_use(&self, kernel: &Descriptor) -> Vec<Vec<f64>> {
        let cache = self.cache.lock();
        let own = cache.iter().filter(|(specialisation, _)| specialisation.kernel == kernel.id());
        own.map(|(specialisation, _)| specialisation.overrides()).collect()
    }

    fn entry(&self, specialisation: &Specialisation) -> Arc<Entry> {
        let mut cache = self.cache.lock();
        if let Some(entry) = cache.get(specialisation) {
            return entry.clone();
        }
        let entry = Arc::new(Entry { id: unique_id(), pipeline: OnceLock::new() });
        cache.insert(specialisation.clone(), entry.clone());
        entry
    }

    /// The cache has no bound of its own, because it would not say what it evicts.
    fn take_excess(&self) -> Option<Arc<Entry>> {
        let mut cache = self.cache.lock();
        if cache.len() <= MAX_PIPELINES {
            return None;
        }
        cache.remove_lru().map(|(_, entry)| entry)
    }
}
