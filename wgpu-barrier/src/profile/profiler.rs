//! The queries that time each dispatch, and the commands that fetch their results.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::{Profile, Span};
use crate::device::{Memory, Pool, Raw};
use crate::error::{Error, Result};
use crate::layout::read_array;
use crate::record::{Command, Recording};
use crate::resource::Region;
use crate::submit::{Batch, Timestamps};

const QUERY_BYTES: u64 = wgpu::QUERY_SIZE as u64;

/// Making queries can stall the queue, so the largest lot is kept. Every profile can use the same,
/// because no other encoder runs between its first query and the copy of its results.
#[derive(Default)]
pub(crate) struct Profiler {
    kept: Mutex<Option<Queries>>,
}

#[derive(Clone)]
struct Queries {
    sets: Arc<[wgpu::QuerySet]>,
    /// This has room for the result of each query.
    results: Arc<Memory>,
}

/// What it takes to time one list of commands.
pub(crate) struct Measurement {
    queries: Queries,
    dispatches: usize,
}

impl Profiler {
    /// Adds to `recording` the commands that gather the times of its dispatches.
    pub(crate) fn measure(
        &self,
        pool: &Arc<Pool>,
        recording: &mut Recording,
    ) -> Result<Measurement> {
        if !pool.device.features.contains(wgpu::Features::TIMESTAMP_QUERY) {
            return Err(Error::MissingFeature {
                what: "profiling".into(),
                feature: "TIMESTAMP_QUERY".into(),
            });
        }
        let runs = recording.take();
        let dispatches: usize = runs.iter().map(|run| run.segment.dispatches).sum();
        recording.append(runs);

        let count = 2 * dispatches;
        let queries = self.queries(pool, count)?;
        let results = Region::whole(&queries.results);
        for (set, (first, count)) in queries.sets.iter().zip(sets_of(count)) {
            let to = results.bytes(first as u64 * QUERY_BYTES, u64::from(count) * QUERY_BYTES);
            recording.resolve_queries(set, count, to);
        }
        Ok(Measurement { queries, dispatches })
    }

    fn queries(&self, pool: &Arc<Pool>, count: usize) -> Result<Queries> {
        let size = count as u64 * QUERY_BYTES;
        if let Some(kept) = self.kept.lock().clone().filter(|kept| kept.results.len >= size) {
            return Ok(kept);
        }
        let device = &pool.device.raw;
        let label = Some("profile");
        let create = || {
            let ty = wgpu::QueryType::Timestamp;
            let set = |(_, count)| {
                device.create_query_set(&wgpu::QuerySetDescriptor { label, ty, count })
            };
            let results = device.create_buffer(&wgpu::BufferDescriptor {
                label,
                size,
                usage: wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC,
                mapped_at_creation: false,
            });
            let results = pool.adopt(Raw::Buffer(results), "profile".into());
            Queries { sets: sets_of(count).map(set).collect(), results }
        };
        let queries = pool.device.capture(|| "a profile".into(), create)?;
        *self.kept.lock() = Some(queries.clone());
        Ok(queries)
    }
}

/// Shares `count` queries out among sets. Gives the first query of each, and how many it has.
fn sets_of(count: usize) -> impl Iterator<Item = (usize, u32)> {
    let most = Timestamps::QUERIES_IN_A_SET;
    (0..count).step_by(most).map(move |first| (first, (count - first).min(most) as u32))
}

fn untimed_spans(batch: &Batch) -> impl Iterator<Item = Span> {
    let mut pass = "";
    batch.commands().filter_map(move |(position, command)| match command {
        Command::Pass { label, .. } => {
            pass = label;
            None
        }
        Command::Dispatch { bound, .. } => Some(Span {
            pass: pass.into(),
            kernel: bound.pipeline.kernel.name,
            start: Duration::ZERO,
            duration: Duration::ZERO,
            checks: batch.checks_at(position).to_vec(),
        }),
        _ => None,
    })
}

impl Measurement {
    /// Where the times will be: a start and an end for each dispatch.
    pub(crate) fn results(&self) -> Region<'_> {
        Region::whole(&self.queries.results).bytes(0, 2 * self.dispatches as u64 * QUERY_BYTES)
    }

    /// Has these batches timed. Gives what makes a profile of the results, if a tick lasts `period`
    /// nanoseconds.
    pub(crate) fn attach(
        &self,
        batches: &mut [Batch],
        period: f32,
    ) -> impl FnOnce(&[u8]) -> Profile + Send + Sync + use<> {
        let mut timestamps = Timestamps::new(self.queries.sets.clone());
        batches.iter_mut().for_each(|batch| batch.time(&mut timestamps));
        let spans = batches.iter().flat_map(untimed_spans).collect();
        move |results| Profile::new(spans, &read_array(results), period)
    }
}
