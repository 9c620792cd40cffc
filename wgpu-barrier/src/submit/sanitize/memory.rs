//! The buffer that checked kernels report to, and keep their shadows in.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::bind::Group;
use crate::bind::sanitize::HiddenBinding;
use crate::device::{Device, Label, Memory, Pool, PoolOptions, WORD};
use crate::error::Result;
use crate::submit::Allocator;

pub(super) const LABEL: Label = Label::Borrowed("the sanitizer's memory");
/// The buffer grows by whole steps, so that a slightly longer log does not replace it.
const GROWTH_BYTES: u64 = 64 << 10;
/// So much is not worth giving back.
const SMALL_BYTES: u64 = 4 << 20;

pub(super) struct HiddenMemory {
    /// It is apart from the program's, so that a `memory_limit` is for the program alone.
    pub(super) pool: Arc<Pool>,
    /// Batches run one after another, so they can all use this.
    shared: Mutex<Option<Arc<Hidden>>>,
}

pub(super) struct Hidden {
    pub(super) memory: Arc<Memory>,
    /// How much of it a dispatch sees, from its own header on.
    pub(super) window: u64,
    /// A bind group that has nothing else.
    pub(super) group: Arc<Group>,
}

/// What a batch needs of the buffer, in bytes.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub(super) len: u64,
    pub(super) last_header: u64,
}

impl HiddenMemory {
    pub(super) fn new(device: &Arc<Device>) -> Self {
        let options = PoolOptions { cap: SMALL_BYTES, memory_limit: u64::MAX };
        Self {
            pool: Arc::new(Pool::new(device.clone(), options).with_headroom()),
            shared: Mutex::default(),
        }
    }

    pub(super) fn shared_bytes(&self) -> u64 {
        self.shared.lock().as_ref().map_or(0, |hidden| hidden.memory.len)
    }

    pub(super) fn trim(&self) {
        self.shared.lock().take();
        self.pool.trim();
    }

    /// Lets go of a large buffer that no later dispatch is known to need.
    pub(super) fn release(&self) {
        self.shared.lock().take_if(|hidden| hidden.memory.len > SMALL_BYTES);
    }

    /// The most that a dispatch can see. The shader counts words in a `u32`, and wgpu bytes.
    pub(super) fn widest_window(&self, last_header: u64) -> u64 {
        let limits = self.pool.device.raw.limits();
        let beside_headers =
            limits.max_buffer_size.saturating_sub(last_header.next_multiple_of(GROWTH_BYTES));
        beside_headers.min(limits.max_storage_buffer_binding_size).min(u32::MAX.into()) / WORD
            * WORD
    }

    pub(super) fn shared(&self, allocator: &Allocator, room: Room) -> Result<Arc<Hidden>> {
        // The lock is not held while memory is made, since that can run the program's callbacks.
        let current = self.shared.lock().clone();
        let mut room = room;
        if let Some(hidden) = current {
            let last_header = hidden.memory.len - hidden.window;
            if hidden.window >= room.len && last_header >= room.last_header {
                return Ok(hidden);
            }
            // Two kinds of batch in turn must not replace it again and again.
            let both = Room {
                len: room.len.max(hidden.window),
                last_header: room.last_header.max(last_header),
            };
            if both.len <= self.widest_window(both.last_header) {
                room = both;
            }
        }
        self.shared.lock().take();
        let hidden = self.create(allocator, room)?;
        Ok(self.shared.lock().insert(hidden).clone())
    }

    pub(super) fn create(&self, allocator: &Allocator, room: Room) -> Result<Arc<Hidden>> {
        use wgpu::BufferUsages as Usages;

        let window =
            room.len.next_multiple_of(GROWTH_BYTES).min(self.widest_window(room.last_header));
        let len = window + room.last_header.next_multiple_of(GROWTH_BYTES);
        let usage = Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST;
        let memory = allocator.allocate(|pool| pool.create_exact(len, usage, false, &LABEL))?;
        let device = &self.pool.device;
        let entries = &[HiddenBinding::entry(0)];
        let descriptor = wgpu::BindGroupLayoutDescriptor { label: Some(&LABEL), entries };
        let layout =
            device.capture(|| LABEL.into(), || device.raw.create_bind_group_layout(&descriptor))?;
        let group =
            Arc::new(Group::with_buffer(device, None, &layout, 0, (memory.buffer(), window))?);
        Ok(Arc::new(Hidden { memory, window, group }))
    }
}
