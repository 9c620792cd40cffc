//! Remembers checked bindings, so that a repeated dispatch costs one lookup.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{Bound, Call, Runtime};
use crate::error::Result;
use crate::kernel::Argument;

/// Entries in a generation. One that goes unused for two generations is dropped.
const GENERATION: usize = 8192;

#[derive(Default)]
pub(super) struct BindCache {
    young: HashMap<Box<[u64]>, Arc<Bound>>,
    old: HashMap<Box<[u64]>, Arc<Bound>>,
}

impl BindCache {
    #[inline]
    fn get(&mut self, key: &[u64]) -> Option<Arc<Bound>> {
        if let Some(bound) = self.young.get(key) {
            return Some(bound.clone());
        }
        let (key, bound) = self.old.remove_entry(key)?;
        self.insert(key, bound.clone());
        Some(bound)
    }

    fn insert(&mut self, key: Box<[u64]>, bound: Arc<Bound>) {
        if self.young.len() >= GENERATION {
            self.old = std::mem::take(&mut self.young);
        }
        self.young.insert(key, bound);
    }
}

impl Runtime {
    /// The pipeline and bind groups for a call. `key` is scratch space.
    ///
    /// The key holds all that the checks depend on, so a hit needs none of them.
    #[inline]
    pub(crate) fn bind(&self, call: Call<'_>, key: &mut Vec<u64>) -> Result<Arc<Bound>> {
        key.clear();
        key.push(call.kernel.id());
        key.extend(call.overrides.iter().map(|value| value.to_bits()));
        for argument in call.arguments {
            match argument {
                Argument::Buffer(_, it) | Argument::Texture(_, it) => {
                    key.extend([it.memory.block.id, it.start, it.end]);
                }
                Argument::Sampler(sampler) => key.push(sampler.id),
                Argument::Value(_) | Argument::Variable(_) => {}
            }
        }
        if let Some(bound) = self.bindings.lock().get(key) {
            return Ok(bound);
        }
        let bound = Arc::new(self.bind_anew(call)?);
        self.bindings.lock().insert(key[..].into(), bound.clone());
        Ok(bound)
    }

    /// Drops the bind groups that would keep a freed resource alive.
    pub(super) fn forget_freed(&self) {
        let freed: HashSet<u64> = self.pool.take_freed().into_iter().collect();
        if !freed.is_empty() {
            let BindCache { young, old } = &mut *self.bindings.lock();
            for generation in [young, old] {
                generation.retain(|_, bound| !bound.resources.iter().any(|id| freed.contains(id)));
            }
        }
    }
}
