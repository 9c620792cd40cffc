//! Turns recorded commands into wgpu's.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::command::Values;
use super::{Bound, Command, Launch, Part, RING_BYTES, Runtime, TextureCopy, Timestamps};
use crate::device::{Memory, Promise};
use crate::error::Result;

/// wgpu gathers the barriers for a pass's first uses at its start, and emits one for each
/// dispatch after that. From this many dispatches on, that saves more than a real pass costs.
const WIDE_WAVE: usize = 8;

/// How typed passes become [`wgpu::ComputePass`]es. The checks and the results are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lowering {
    /// One real pass for each typed pass.
    #[default]
    Separate,
    /// A typed pass of few dispatches joins the real pass before it, which is several times
    /// cheaper. WebGPU orders the dispatches within a pass, so nothing else changes.
    Merged,
}

struct Lowerer<'a> {
    encoder: wgpu::CommandEncoder,
    pass: Option<OpenPass<'a>>,
    timestamps: Option<&'a mut Timestamps>,
    /// Where the current part's bytes start in the ring.
    ring_base: u32,
    offsets: Vec<u32>,
    passes: u64,
    dispatches: u64,
}

struct OpenPass<'a> {
    raw: wgpu::ComputePass<'static>,
    label: &'a str,
    pipeline: Option<&'a Arc<crate::bind::Pipeline>>,
}

impl Runtime {
    /// One staging buffer with the bytes of all the parts, if they have any.
    pub(super) fn stage_values(&self, parts: &[Part]) -> Result<Option<Arc<Memory>>> {
        let size = self.staged(parts).last().map_or(0, |(bytes, _)| bytes.end);
        let pieces =
            self.staged(parts).map(|(bytes, part)| (bytes.start, &part.values().bytes[..]));
        (size > 0).then(|| self.stage(size, pieces)).transpose()
    }

    /// Each part, with where its bytes lie in the staging buffer.
    fn staged<'a>(
        &self,
        parts: &'a [Part],
    ) -> impl Iterator<Item = (Range<usize>, &'a Part)> + Clone {
        let alignment = self.uniform_alignment();
        parts.iter().scan(0usize, move |end, part| {
            let start = end.next_multiple_of(alignment);
            *end = start + part.values().bytes.len();
            Some((start..*end, part))
        })
    }

    pub(super) fn lower(
        &self,
        parts: &[Part],
        staging: Option<&Memory>,
        timestamps: Option<&mut Timestamps>,
    ) -> wgpu::CommandEncoder {
        let encoder = self.pool.device.create_command_encoder(&Default::default());
        let mut lowerer = Lowerer {
            encoder,
            pass: None,
            timestamps,
            ring_base: 0,
            offsets: Vec::new(),
            passes: 0,
            dispatches: 0,
        };
        let (mut rest, mut in_ring) = (self.staged(parts), 0..0);
        while let Some((bytes, part)) = rest.next() {
            if let Some(staging) =
                staging.filter(|_| part.segment.has_uniforms && bytes.end > in_ring.end)
            {
                // One copy serves as many of the following parts as fit.
                let fitting = rest
                    .clone()
                    .map(|(it, _)| it.end)
                    .take_while(|end| end - bytes.start <= RING_BYTES);
                in_ring = bytes.start..fitting.last().unwrap_or(bytes.end);
                let (from, size) = (in_ring.start as u64, in_ring.len() as u64);
                lowerer.transfers().copy_buffer_to_buffer(
                    staging.buffer(),
                    from,
                    self.ring.buffer(),
                    0,
                    size,
                );
            }
            lowerer.ring_base = (bytes.start - in_ring.start) as u32;
            lowerer.lower(part, staging, bytes.start as u64);
        }
        lowerer.pass = None;
        if let Some(timestamps) = lowerer.timestamps {
            timestamps.resolve_if_complete(&mut lowerer.encoder);
        }
        self.counters.submissions.fetch_add(1, Relaxed);
        self.counters.passes.fetch_add(lowerer.passes, Relaxed);
        self.counters.dispatches.fetch_add(lowerer.dispatches, Relaxed);
        lowerer.encoder
    }
}

impl<'a> Lowerer<'a> {
    /// The encoder, with no pass open.
    fn transfers(&mut self) -> &mut wgpu::CommandEncoder {
        self.pass = None;
        &mut self.encoder
    }

    /// `base` is where the part's bytes start in `staging`.
    fn lower(&mut self, part: &'a Part, staging: Option<&Memory>, base: u64) {
        let mut pass_label = "";
        for command in &part.segment.commands {
            match command {
                Command::Pass { label, width, may_merge } => {
                    pass_label = label;
                    match &mut self.pass {
                        _ if *width == 0 || self.timestamps.is_some() => {}
                        Some(pass) if *may_merge && *width < WIDE_WAVE => {
                            if std::mem::replace(&mut pass.label, pass_label) != pass_label {
                                pass.raw.insert_debug_marker(pass_label);
                            }
                        }
                        _ => self.begin_pass(pass_label, None),
                    }
                }
                Command::Dispatch { bound, uniforms, launch } => {
                    if self.timestamps.is_some() {
                        self.begin_pass(pass_label, Some(bound.pipeline.name));
                    }
                    self.dispatch(bound, *uniforms, launch, part.values());
                }
                Command::Upload { from, to, size } => {
                    let Some(staging) = staging else { continue };
                    let from = base + *from as u64;
                    self.transfers().copy_buffer_to_buffer(
                        staging.buffer(),
                        from,
                        &to.0,
                        to.1,
                        *size,
                    );
                }
                Command::Copy { from, to, size } => {
                    self.transfers().copy_buffer_to_buffer(&from.0, from.1, &to.0, to.1, *size);
                }
                Command::Clear { at, size } => {
                    self.transfers().clear_buffer(&at.0, at.1, Some(*size))
                }
                Command::ToTexture(copy) => {
                    self.transfers().copy_buffer_to_texture(copy.buffer(), copy.level(), copy.size);
                }
                Command::FromTexture(copy) => {
                    self.transfers().copy_texture_to_buffer(copy.level(), copy.buffer(), copy.size);
                }
                Command::Map { staging, size } => map(self.transfers(), staging, *size),
            }
        }
    }

    /// `timed` names the one kernel of a pass that is to be timed.
    fn begin_pass(&mut self, label: &'a str, timed: Option<&'static str>) {
        self.pass = None;
        let timestamp_writes =
            self.timestamps.as_mut().zip(timed).map(|(it, kernel)| it.next(label, kernel));
        let descriptor = wgpu::ComputePassDescriptor { label: Some(label), timestamp_writes };
        let raw = self.encoder.begin_compute_pass(&descriptor).forget_lifetime();
        self.pass = Some(OpenPass { raw, label, pipeline: None });
        self.passes += 1;
    }

    #[inline]
    fn dispatch(&mut self, bound: &'a Bound, uniforms: u32, launch: &Launch, values: &Values) {
        let Some(OpenPass { raw: pass, pipeline, .. }) = &mut self.pass else {
            unreachable!("a dispatch is recorded only after its pass")
        };
        if !pipeline.replace(&bound.pipeline).is_some_and(|last| Arc::ptr_eq(last, &bound.pipeline))
        {
            pass.set_pipeline(&bound.pipeline.raw);
        }
        for group in &bound.groups {
            self.offsets.clear();
            self.offsets
                .extend(group.offsets.iter().map(|offset| self.ring_base + uniforms + offset));
            pass.set_bind_group(group.index, &group.raw, &self.offsets);
        }
        if let Some((offset, size)) = bound.immediate {
            pass.set_immediates(0, &values.bytes[uniforms as usize + offset..][..size]);
        }
        self.dispatches += 1;
        let [x, y, z] = match launch {
            Launch::Direct(counts) => *counts,
            Launch::Variable(index) => values.grids[*index],
            Launch::Indirect(place) => return pass.dispatch_workgroups_indirect(&place.0, place.1),
        };
        pass.dispatch_workgroups(x, y, z);
    }
}

/// Maps a download's staging buffer when the encoder's commands have run.
pub(super) fn map(encoder: &mut wgpu::CommandEncoder, staging: &Memory, size: u64) {
    let mapped = Promise::new(&staging.block.mapped, false);
    let on_mapped = move |result: Result<(), _>| mapped.keep(result.is_ok());
    encoder.map_buffer_on_submit(staging.buffer(), wgpu::MapMode::Read, ..size, on_mapped);
}

impl TextureCopy {
    fn level(&self) -> wgpu::TexelCopyTextureInfo<'_> {
        wgpu::TexelCopyTextureInfo { mip_level: self.level, ..self.texture.as_image_copy() }
    }

    fn buffer(&self) -> wgpu::TexelCopyBufferInfo<'_> {
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(self.bytes_per_row),
            rows_per_image: Some(self.size.height),
        };
        wgpu::TexelCopyBufferInfo { buffer: &self.staging, layout }
    }
}
