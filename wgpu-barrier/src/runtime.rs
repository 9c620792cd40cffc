//! Everything that a context and its encoders share.

use std::sync::Arc;

use crate::bind::Binder;
use crate::device::{Device, Pool, PoolOptions};
use crate::error::Result;
use crate::profile::Profiler;
use crate::readback::Poller;
use crate::record::Recording;
use crate::sanitizer::Listener;
use crate::submit::{Allocator, Queue};

/// This only ties the parts together. Each does its own work, and uses only those above it.
pub(crate) struct Runtime {
    pub(crate) pool: Arc<Pool>,
    pub(crate) binder: Arc<Binder>,
    pub(crate) queue: Arc<Queue>,
    pub(crate) allocator: Allocator,
    pub(crate) poller: Arc<Poller>,
    pub(crate) profiler: Profiler,
    pub(crate) device: Arc<Device>,
}

impl Runtime {
    pub(crate) fn new(
        device: Device,
        queue: wgpu::Queue,
        options: PoolOptions,
        listener: Listener,
    ) -> Result<Self> {
        let device = Arc::new(device);
        let pool = Arc::new(Pool::new(device.clone(), options));
        let binder = Arc::new(Binder::new(&pool)?);
        let queue = Arc::new(Queue::new(queue, pool.clone(), binder.clone(), listener)?);
        let allocator = Allocator::new(pool.clone(), queue.clone());
        let poller = Arc::new(Poller::new(queue.clone()));
        Ok(Self { device, pool, binder, queue, allocator, poller, profiler: Profiler::default() })
    }

    pub(crate) fn recording(&self) -> Recording {
        Recording::new(self.device.uniform_alignment())
    }
}
