//! Cuts attention into dispatches. `stretch.wgsl` has the other half.

use std::ops::Range;

use wgpu_barrier::{Buffer, Encoder, Grid, WgslType, Write};

use super::shape::Attention;
use crate::error::{Limit, Result};
use crate::layers::shape::{Layer, most_elements, stretches};
use crate::tiling::most_workgroups;

/// lavapipe gives an invocation 65,535 iterations of all its loops, and then goes on with wrong sums.
const MOST_ITERATIONS_ON_CPU: usize = 60_000;
/// One step of a wider head could take more iterations than that.
const WIDEST_ON_CPU: Limit = Limit { name: "the most on a software adapter", most: 4096 };
/// What a workgroup can leave for its next dispatch.
const MOST_CARRIED_BYTES: usize = 24 << 10;

#[derive(Clone, Copy, WgslType)]
pub(super) struct Stretch {
    first_head: u32,
    first_own: u32,
    first_other: u32,
    end_other: u32,
    first_channel: u32,
    goes_on: u32,
    head_width: u32,
}

/// How a kernel divides one head of one sequence.
#[derive(Clone, Copy)]
pub(super) struct Division {
    pub(super) workgroups: usize,
    pub(super) lanes: usize,
    /// The positions that each workgroup goes through.
    pub(super) others: usize,
    /// How many of those it takes in a step, and how many channels.
    pub(super) others_a_step: usize,
    pub(super) channels_a_step: usize,
}

/// One dispatch. Each invocation has an `S` in `carried`, if there is that.
pub(super) struct Run<'a, S> {
    pub(super) stretch: Stretch,
    pub(super) carried: Option<Write<'a, [S]>>,
    pub(super) grid: Grid<'static>,
}

impl Attention<'_> {
    /// How many sequences one dispatch can bind, if the longest buffer has `len` elements for each.
    pub(super) fn sequences_a_dispatch<T>(
        &self,
        encoder: &Encoder,
        layer: Layer,
        len: usize,
    ) -> Result<usize> {
        if encoder.is_on_cpu() {
            WIDEST_ON_CPU
                .check(self.head_width as u64, || format!("`head_width` of {}", layer.0))?;
        }
        let Self { sequences, queries, keys, heads, .. } = *self;
        let item = "a sequence";
        let by_rows = layer.items_a_binding::<T>(encoder, item, sequences, len)?;
        let by_mask = layer.items_a_binding::<u32>(encoder, item, sequences, keys)?;
        let by_heads =
            layer.items_a_binding::<[f32; 2]>(encoder, item, sequences, queries * heads)?;
        let most = by_rows.min(by_mask).min(by_heads).min(most_workgroups(encoder));
        let by_carried = (most_elements::<u8>(encoder) / MOST_CARRIED_BYTES).max(1);
        Ok(if encoder.is_on_cpu() { most.min(by_carried) } else { most })
    }

    /// Has `record` make each dispatch for so many sequences.
    pub(super) fn in_stretches<S: WgslType>(
        &self,
        encoder: &mut Encoder,
        sequences: usize,
        division: Division,
        mut record: impl FnMut(&mut Encoder, Run<'_, S>) -> Result<()>,
    ) -> Result<()> {
        let sums = self.parts_of_sums(encoder, division);
        let carries = sums.len() > 1;
        let mut room = match carries {
            true => most_elements::<S>(encoder) / division.lanes / sequences,
            false => usize::MAX,
        };
        let mut cut = |count: usize, most: usize| {
            let step = count.min(most).min(room).max(1);
            room /= step;
            Vec::from_iter(stretches(0..count, step))
        };
        let all_own = cut(division.workgroups, most_workgroups(encoder));
        let all_heads = cut(self.heads, most_workgroups(encoder));
        for heads in &all_heads {
            for own in &all_own {
                let workgroups = [heads.len(), sequences, own.len()];
                let invocations = workgroups.iter().product::<usize>() * division.lanes;
                let mut carried = carries.then(|| encoder.scratch(invocations)).transpose()?;
                for &part in &sums {
                    let run = Run {
                        stretch: Stretch {
                            first_head: heads.start as u32,
                            first_own: own.start as u32,
                            ..part
                        },
                        carried: carried.as_mut().map(Buffer::write),
                        grid: Grid::workgroups(workgroups),
                    };
                    record(encoder, run)?;
                }
            }
        }
        Ok(())
    }

    /// The dispatches that one workgroup's sums take. On a GPU that is one.
    fn parts_of_sums(&self, encoder: &Encoder, division: Division) -> Vec<Stretch> {
        let Division { others, others_a_step, channels_a_step, .. } = division;
        let part = |first_channel: usize, among: Range<usize>| Stretch {
            first_head: 0,
            first_own: 0,
            first_other: among.start as u32,
            end_other: among.end as u32,
            first_channel: first_channel as u32,
            goes_on: (among.end < others).into(),
            head_width: self.head_width as u32,
        };
        // No kernel takes more iterations for a step, even if none of its short loops is unrolled.
        let most_steps = MOST_ITERATIONS_ON_CPU / (13 * self.head_width + 1500);
        let steps = others.div_ceil(others_a_step) * self.head_width.div_ceil(channels_a_step);
        if !encoder.is_on_cpu() || steps <= most_steps {
            return vec![part(0, 0..others)];
        }
        let parts_of = |first_channel| {
            stretches(0..others, most_steps * others_a_step)
                .map(move |among| part(first_channel, among))
        };
        (0..self.head_width).step_by(channels_a_step).flat_map(parts_of).collect()
    }
}
