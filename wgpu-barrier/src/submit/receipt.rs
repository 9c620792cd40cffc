//! Shows that all of a submission has run, on Metal.
//!
//! There, each pass and each run of transfers is a command buffer of its own: a *part*. The system may
//! abort one, say for taking too long, and go on with the next. wgpu then reports the submission as done
//! (wgpu#9545), and a download would give whatever its buffer held before.
//!
//! So each part ends by adding itself to a *tally*, and the last copies that to the host. A tally only
//! grows, so an old copy never passes for a new one.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::device::{Device, WORD};
use crate::error::Result;

/// Where `Tally::follows_a_pass` is.
const FLAG_OFFSET: u64 = WORD;

pub(super) struct Receipts {
    device: Arc<Device>,
    pipeline: wgpu::ComputePipeline,
    /// Those whose submissions have run.
    spare: Mutex<Vec<Receipt>>,
}

/// One submission has it at a time.
pub(super) struct Receipt {
    issuer: Weak<Receipts>,
    pipeline: wgpu::ComputePipeline,
    tally: wgpu::Buffer,
    group: wgpu::BindGroup,
    /// The copy, which is to be mapped once the commands are submitted.
    pub(super) readback: wgpu::Buffer,
    /// What the tally comes to if every part runs.
    parts: u32,
}

impl Receipts {
    /// There are none where wgpu can be taken at its word.
    pub(super) fn new(device: &Arc<Device>) -> Result<Option<Arc<Self>>> {
        if device.backend != wgpu::Backend::Metal {
            return Ok(None);
        }
        let compile = || {
            device.raw.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some("receipt"),
                layout: None,
                module: &device.raw.create_shader_module(wgpu::include_wgsl!("receipt.wgsl")),
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            })
        };
        let pipeline = device.capture(|| "the shader that ends each pass".into(), compile)?;
        Ok(Some(Arc::new(Self { device: device.clone(), pipeline, spare: Mutex::default() })))
    }

    /// Call this inside [`Device::capture`].
    pub(super) fn issue(self: &Arc<Self>) -> Receipt {
        let spare = self.spare.lock().pop();
        spare.inspect(|receipt| receipt.readback.unmap()).unwrap_or_else(|| self.create())
    }

    fn create(self: &Arc<Self>) -> Receipt {
        use wgpu::BufferUsages as Usages;

        let label = Some("receipt");
        let buffer = |size, usage, mapped_at_creation| {
            let descriptor = wgpu::BufferDescriptor { label, size, usage, mapped_at_creation };
            self.device.raw.create_buffer(&descriptor)
        };
        let tally =
            buffer(FLAG_OFFSET + WORD, Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST, true);
        if let Ok(mut bytes) = tally.get_mapped_range_mut(..) {
            bytes.copy_from_slice(bytemuck::bytes_of(&[0u32, 1]));
        }
        tally.unmap();
        let group = self.device.raw.create_bind_group(&wgpu::BindGroupDescriptor {
            label,
            layout: &self.pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry { binding: 0, resource: tally.as_entire_binding() }],
        });
        let readback = buffer(WORD, Usages::MAP_READ | Usages::COPY_DST, false);
        Receipt {
            issuer: Arc::downgrade(self),
            pipeline: self.pipeline.clone(),
            tally,
            group,
            readback,
            parts: 0,
        }
    }
}

impl Receipt {
    /// Ends some transfers that a pass follows.
    pub(super) fn end_transfers(&mut self, encoder: &mut wgpu::CommandEncoder) {
        encoder.clear_buffer(&self.tally, FLAG_OFFSET, None);
        self.parts = self.parts.wrapping_add(1);
    }

    pub(super) fn end_pass(&mut self, pass: &mut wgpu::ComputePass<'_>) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.group, &[]);
        pass.dispatch_workgroups(1, 1, 1);
        self.parts = self.parts.wrapping_add(1);
    }

    /// Ends the last part.
    pub(super) fn end(&self, encoder: &mut wgpu::CommandEncoder) {
        encoder.copy_buffer_to_buffer(&self.tally, 0, &self.readback, 0, WORD);
    }

    /// Checks a submission that wgpu says is done. If it is not, any buffer may hold anything, so the
    /// device counts as lost.
    pub(super) fn redeem(self, describe: impl FnOnce() -> String) {
        let Some(issuer) = self.issuer.upgrade() else { return };
        // Only a lost device fails to map it.
        let Ok(copy) = self.readback.get_mapped_range(..) else { return };
        let has_run = *copy == self.parts.to_le_bytes();
        drop(copy);
        if has_run {
            issuer.spare.lock().push(self);
        } else {
            let what = describe();
            issuer.device.faults.lose(format!(
                "the system aborted {what}, as it does work that takes too long; use smaller dispatches and passes"
            ));
        }
    }
}
