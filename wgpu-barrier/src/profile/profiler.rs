//! The queries that time each dispatch, and the commands that fetch their results.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::{Profile, Span};
use crate::device::{Memory, Pool, Raw};
use crate::error::{Error, Result};
use crate::layout::read_array;
use crate::record::{Command, Recording, Run};
use crate::resource::Region;
use crate::submit::Timestamps;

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
    /// These have their names, and no times yet.
    spans: Vec<Span>,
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
        let spans = untimed_spans(&runs);
        recording.append(runs);

        let count = 2 * spans.len();
        let queries = self.queries(pool, count)?;
        let results = Region::whole(&queries.results);
        for (set, (first, count)) in queries.sets.iter().zip(sets_of(count)) {
            let to = results.bytes(first as u64 * QUERY_BYTES, u64::from(count) * QUERY_BYTES);
            recording.resolve_queries(set, count, to);
        }
        Ok(Measurement { queries, spans })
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

fn untimed_spans(runs: &[Run]) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut pass = "";
    for command in runs.iter().flat_map(|run| &run.segment.commands) {
        match command {
            Command::Pass { label, .. } => pass = label,
            Command::Dispatch { bound, .. } => spans.push(Span {
                pass: pass.into(),
                kernel: bound.pipeline.kernel,
                start: Duration::ZERO,
                duration: Duration::ZERO,
            }),
            _ => {}
        }
    }
    spans
}

impl Measurement {
    pub(crate) fn timestamps(&self) -> Timestamps {
        Timestamps::new(self.queries.sets.clone())
    }

    /// Where the times will be: a start and an end for each dispatch.
    pub(crate) fn results(&self) -> Region<'_> {
        Region::whole(&self.queries.results).bytes(0, 2 * self.spans.len() as u64 * QUERY_BYTES)
    }

    /// What makes a profile of those results, if a tick lasts `period` nanoseconds.
    pub(crate) fn into_decoder(self, period: f32) -> impl FnOnce(&[u8]) -> Profile + Send + Sync {
        let spans = self.spans;
        move |results| Profile::new(spans, &read_array(results), period)
    }
}
