//! The queries that time each dispatch of a profiled submission.

use std::sync::Arc;

use super::{Command, Part, Runtime, lower};
use crate::device::{Memory, Pool, Purpose};
use crate::error::{Error, Result};

const QUERIES_A_SET: usize = wgpu::QUERY_SET_MAX_QUERIES as usize;
const QUERY_BYTES: u64 = wgpu::QUERY_SIZE as u64;

/// Room for `capacity` timestamps. Making one can stall the queue, so the largest is kept, and
/// every profile uses it in its turn.
#[derive(Clone)]
pub(super) struct Queries {
    sets: Vec<wgpu::QuerySet>,
    resolved: wgpu::Buffer,
    capacity: usize,
}

pub(crate) struct Timestamps {
    room: Queries,
    queries: usize,
    resolved: bool,
    /// Receives a start and an end for each dispatch, unless there is none.
    pub(crate) staging: Option<Arc<Memory>>,
    /// The pass and kernel of each dispatch lowered so far.
    pub(crate) names: Vec<(String, &'static str)>,
}

impl Queries {
    fn new(device: &wgpu::Device, capacity: usize) -> Self {
        let (label, size) = (Some("profile"), capacity as u64 * QUERY_BYTES);
        let set = |first: usize| {
            let (ty, count) =
                (wgpu::QueryType::Timestamp, (capacity - first).min(QUERIES_A_SET) as u32);
            device.create_query_set(&wgpu::QuerySetDescriptor { label, ty, count })
        };
        let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
        let resolved = device.create_buffer(&wgpu::BufferDescriptor {
            label,
            size,
            usage,
            mapped_at_creation: false,
        });
        Self { sets: (0..capacity).step_by(QUERIES_A_SET).map(set).collect(), resolved, capacity }
    }
}

impl Timestamps {
    pub(crate) fn new(runtime: &Runtime, parts: &[Part]) -> Result<Self> {
        let Pool { device, faults, .. } = &*runtime.pool;
        let commands = parts.iter().flat_map(|part| &part.segment.commands);
        let queries = 2 * commands.filter(|it| matches!(it, Command::Dispatch { .. })).count();
        let kept = runtime.queries.lock().clone().filter(|kept| kept.capacity >= queries);
        let create =
            || faults.capture(device, || "a profile".into(), || Queries::new(device, queries));
        let room = kept.map_or_else(create, Ok)?;
        *runtime.queries.lock() = Some(room.clone());

        let size = queries as u64 * QUERY_BYTES;
        let staging =
            (size > 0).then(|| runtime.acquire(Purpose::Download, size, &"profile".into()));
        Ok(Self {
            room,
            queries,
            resolved: false,
            staging: staging.transpose()?,
            names: Vec::new(),
        })
    }

    pub(crate) fn check_supported(runtime: &Runtime) -> Result<()> {
        if !runtime.pool.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return Err(Error::MissingFeature {
                what: "profiling".into(),
                feature: "TIMESTAMP_QUERY".into(),
            });
        }
        Ok(())
    }

    pub(crate) fn size(&self) -> u64 {
        self.queries as u64 * QUERY_BYTES
    }

    pub(super) fn next(
        &mut self,
        pass: &str,
        kernel: &'static str,
    ) -> wgpu::ComputePassTimestampWrites<'_> {
        let query = 2 * self.names.len();
        self.names.push((pass.into(), kernel));
        let index = (query % QUERIES_A_SET) as u32;
        wgpu::ComputePassTimestampWrites {
            query_set: &self.room.sets[query / QUERIES_A_SET],
            beginning_of_pass_write_index: Some(index),
            end_of_pass_write_index: Some(index + 1),
        }
    }

    /// After the last dispatch, sends the times on their way to the host.
    pub(super) fn resolve_if_complete(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let complete = 2 * self.names.len() == self.queries && !self.resolved;
        let Some(staging) = self.staging.as_ref().filter(|_| complete) else { return };
        let Queries { sets, resolved, .. } = &self.room;
        for (set, first) in sets.iter().zip((0..self.queries).step_by(QUERIES_A_SET)) {
            let count = (self.queries - first).min(QUERIES_A_SET) as u32;
            encoder.resolve_query_set(set, 0..count, resolved, first as u64 * QUERY_BYTES);
        }
        encoder.copy_buffer_to_buffer(resolved, 0, staging.buffer(), 0, self.size());
        lower::map(encoder, staging, self.size());
        self.resolved = true;
    }
}
