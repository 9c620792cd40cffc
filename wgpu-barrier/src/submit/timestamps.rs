//! The queries that time each dispatch of a profiled submission.

use std::sync::Arc;

use super::{Command, Part, Runtime, lower};
use crate::device::{Memory, Purpose};
use crate::error::{Error, Result};

const QUERIES_A_SET: usize = wgpu::QUERY_SET_MAX_QUERIES as usize;
const QUERY_BYTES: u64 = wgpu::QUERY_SIZE as u64;

pub(crate) struct Timestamps {
    sets: Vec<wgpu::QuerySet>,
    resolved: wgpu::Buffer,
    queries: usize,
    /// Receives a start and an end for each dispatch, unless there is none.
    pub(crate) staging: Option<Arc<Memory>>,
    /// The pass and kernel of each dispatch lowered so far.
    pub(crate) names: Vec<(String, &'static str)>,
}

impl Timestamps {
    pub(crate) fn new(runtime: &Runtime, parts: &[Part]) -> Result<Self> {
        let device = &runtime.pool.device;
        let commands = parts.iter().flat_map(|part| &part.segment.commands);
        let queries = 2 * commands.filter(|it| matches!(it, Command::Dispatch { .. })).count();
        let (label, size) = (Some("profile"), queries as u64 * QUERY_BYTES);
        let (sets, resolved) = runtime.pool.faults.capture(
            device,
            || "a profile".into(),
            || {
                let set = |first: usize| {
                    let count = (queries - first).min(QUERIES_A_SET) as u32;
                    device.create_query_set(&wgpu::QuerySetDescriptor {
                        label,
                        ty: wgpu::QueryType::Timestamp,
                        count,
                    })
                };
                let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
                let resolved =
                    wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false };
                (
                    (0..queries).step_by(QUERIES_A_SET).map(set).collect(),
                    device.create_buffer(&resolved),
                )
            },
        )?;
        let staging =
            (size > 0).then(|| runtime.acquire(Purpose::Download, size, &"profile".into()));
        Ok(Self { sets, resolved, queries, staging: staging.transpose()?, names: Vec::new() })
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
            query_set: &self.sets[query / QUERIES_A_SET],
            beginning_of_pass_write_index: Some(index),
            end_of_pass_write_index: Some(index + 1),
        }
    }

    /// After the last dispatch, sends the times on their way to the host.
    pub(super) fn resolve_if_complete(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let complete = 2 * self.names.len() == self.queries && !self.sets.is_empty();
        let Some(staging) = self.staging.as_ref().filter(|_| complete) else { return };
        for (set, first) in std::mem::take(&mut self.sets).iter().zip((0..).step_by(QUERIES_A_SET))
        {
            let count = (self.queries - first).min(QUERIES_A_SET) as u32;
            encoder.resolve_query_set(set, 0..count, &self.resolved, first as u64 * QUERY_BYTES);
        }
        encoder.copy_buffer_to_buffer(&self.resolved, 0, staging.buffer(), 0, self.size());
        lower::map(encoder, staging, self.size());
    }
}
