//! Creates resources, counts their bytes, and keeps dropped buffers for reuse.

use std::sync::Arc;

use parking_lot::Mutex;
use wgpu::BufferUsages as Usages;

use super::idle::Idle;
use super::memory::{Block, Fate};
use super::{Device, Label, Memory, Purpose, Raw, Stats, WORD, unique_id};
use crate::error::{Error, Result, limit};

/// Every buffer can do all that this library might ask of it.
pub(crate) const STORAGE_USAGES: Usages = Usages::STORAGE
    .union(Usages::UNIFORM)
    .union(Usages::INDIRECT)
    .union(Usages::COPY_SRC)
    .union(Usages::COPY_DST);

const SMALLEST_BUFFER: u64 = 256;
/// Small buffers grow to a power of two and larger ones to a multiple of this, so that sizes recur.
const GRAIN: u64 = 64 << 10;
/// This bounds the host's share of the pool, which the cap on bytes does not.
const MAX_IDLE_BUFFERS: usize = 4096;

#[derive(Clone, Copy, Debug)]
pub(crate) struct PoolOptions {
    /// The most bytes to keep idle.
    pub(crate) cap: u64,
    /// The most bytes to hold, live and idle together.
    pub(crate) memory_limit: u64,
}

/// All the memory of one context. A resource belongs to the context whose pool it names.
#[derive(Debug)]
pub(crate) struct Pool {
    pub(crate) device: Arc<Device>,
    options: PoolOptions,
    max_buffer_size: u64,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    idle: Idle,
    /// The ids of freed resources that bind groups may still keep alive.
    freed: Vec<u64>,
    live_bytes: u64,
    peak_bytes: u64,
    allocations: u64,
}

impl State {
    fn held_bytes(&self) -> u64 {
        self.live_bytes + self.idle.bytes()
    }
}

impl Pool {
    pub(crate) fn new(device: Arc<Device>, options: PoolOptions) -> Self {
        let max_buffer_size = device.limits.max_buffer_size;
        Self { device, options, max_buffer_size, state: Mutex::default() }
    }

    /// Lets its buffers be as large as the device allows, which may be more than the program asked for.
    pub(crate) fn with_headroom(mut self) -> Self {
        self.max_buffer_size = self.device.raw.limits().max_buffer_size;
        self
    }

    /// An idle buffer of at least `len` bytes and not many more. It is as its last owner left it.
    pub(crate) fn reuse(
        self: &Arc<Self>,
        purpose: Purpose,
        len: u64,
        label: &Label,
    ) -> Option<Arc<Memory>> {
        let size = self.size_class(len);
        let mut state = self.state.lock();
        let block = state.idle.take_fit(purpose, size..=size.saturating_add(size / 4))?;
        state.live_bytes += block.bytes;
        Some(Memory::new(self, block, len, label.clone()))
    }

    /// A new buffer of at least `len` bytes, which is pooled when dropped. An upload buffer starts
    /// mapped.
    pub(crate) fn create(
        self: &Arc<Self>,
        purpose: Purpose,
        len: u64,
        label: &Label,
    ) -> Result<Arc<Memory>> {
        let usage = match purpose {
            Purpose::Storage => STORAGE_USAGES,
            #[cfg(not(target_family = "wasm"))]
            Purpose::Upload => Usages::MAP_WRITE | Usages::COPY_SRC,
            Purpose::Download => Usages::MAP_READ | Usages::COPY_DST,
        };
        let descriptor = wgpu::BufferDescriptor {
            label: Some(label),
            size: self.size_class(len),
            usage,
            mapped_at_creation: usage.contains(Usages::MAP_WRITE),
        };
        let block = self.create_buffer(&descriptor, Fate::Pooled(purpose))?;
        Ok(Memory::new(self, block, len, label.clone()))
    }

    /// A new buffer of just the words that hold `len` bytes, which is never pooled.
    pub(crate) fn create_exact(
        self: &Arc<Self>,
        len: u64,
        usage: Usages,
        lendable: bool,
        label: &Label,
    ) -> Result<Arc<Memory>> {
        let descriptor = wgpu::BufferDescriptor {
            label: Some(label),
            size: len.next_multiple_of(WORD),
            usage,
            mapped_at_creation: false,
        };
        let block = self.create_buffer(&descriptor, unpooled(lendable))?;
        Ok(Memory::new(self, block, len, label.clone()))
    }

    pub(crate) fn create_texture(
        self: &Arc<Self>,
        descriptor: &wgpu::TextureDescriptor<'_>,
        lendable: bool,
        label: &Label,
    ) -> Result<Arc<Memory>> {
        let levels = descriptor.mip_level_count;
        let bytes = (0..levels)
            .filter_map(|level| descriptor.mip_level_size(level))
            .map(|size| descriptor.format.theoretical_memory_footprint(size))
            .sum();
        let create = || Raw::Texture(self.device.raw.create_texture(descriptor));
        let block = self.allocate(bytes, unpooled(lendable), label, create)?;
        Ok(Memory::new(self, block, levels.into(), label.clone()))
    }

    /// Takes in a resource that someone else made, and whose bytes are not counted.
    pub(crate) fn adopt(self: &Arc<Self>, raw: Raw, label: Label) -> Arc<Memory> {
        let len = match &raw {
            Raw::Buffer(buffer) => buffer.size(),
            Raw::Texture(texture) => texture.mip_level_count().into(),
        };
        let block = Block { id: unique_id(), raw, bytes: 0, fate: Fate::Exposed, recycled: false };
        Memory::new(self, block, len, label)
    }

    /// Frees every idle buffer.
    pub(crate) fn trim(&self) {
        self.shrink_to(0);
    }

    /// The ids of the resources that were freed since the last call, and that could be bound.
    pub(crate) fn take_freed(&self) -> Vec<u64> {
        std::mem::take(&mut self.state.lock().freed)
    }

    pub(crate) fn stats(&self) -> Stats {
        let state = self.state.lock();
        Stats {
            live_bytes: state.live_bytes,
            pooled_bytes: state.idle.bytes(),
            peak_bytes: state.peak_bytes,
            allocations: state.allocations,
            ..self.device.counters.stats()
        }
    }

    pub(super) fn give_back(&self, block: Block) {
        let mut state = self.state.lock();
        state.live_bytes -= block.bytes;
        match block.fate {
            Fate::Pooled(purpose) if block.bytes <= self.options.cap => {
                state.idle.insert(purpose, Block { recycled: true, ..block });
                drop(state);
                self.shrink_to(self.options.cap);
            }
            _ => {
                drop(state);
                self.free(block);
            }
        }
    }

    /// Frees the buffers that have been idle longest, until the rest fit in `cap` bytes.
    fn shrink_to(&self, cap: u64) {
        let take_excess = || {
            let idle = &mut self.state.lock().idle;
            let fits = idle.bytes() <= cap && idle.count() <= MAX_IDLE_BUFFERS;
            if fits { None } else { idle.take_oldest() }
        };
        while let Some(block) = take_excess() {
            self.free(block);
        }
    }

    fn free(&self, block: Block) {
        let is_staging = matches!(block.fate, Fate::Pooled(purpose) if purpose != Purpose::Storage);
        if !is_staging {
            self.state.lock().freed.push(block.id);
        }
        // A browser would wait for its garbage collector. Natively the last handle frees the
        // resource, and `destroy` would block behind any thread that waits for the GPU.
        if cfg!(target_family = "wasm") && !matches!(block.fate, Fate::Exposed) {
            match &block.raw {
                Raw::Buffer(buffer) => buffer.destroy(),
                Raw::Texture(texture) => texture.destroy(),
            }
        }
    }

    /// The size of the buffer that serves a request for `len` bytes.
    fn size_class(&self, len: u64) -> u64 {
        let rounded = match len {
            ..=GRAIN => Some(len.next_power_of_two().max(SMALLEST_BUFFER)),
            _ => len.checked_next_multiple_of(GRAIN),
        };
        let allowed = rounded.filter(|&size| size <= self.max_buffer_size);
        allowed.unwrap_or_else(|| len.next_multiple_of(WORD))
    }

    fn create_buffer(&self, descriptor: &wgpu::BufferDescriptor<'_>, fate: Fate) -> Result<Block> {
        let label = descriptor.label.unwrap_or_default();
        self.check_buffer_size(descriptor.size, label)?;
        let create = || Raw::Buffer(self.device.create_buffer(descriptor));
        self.allocate(descriptor.size, fate, label, create)
    }

    pub(crate) fn check_buffer_size(&self, bytes: u64, label: &str) -> Result<()> {
        limit!(self, max_buffer_size, "use several buffers")
            .check(bytes, || format!("the size in bytes of `{label}`"))
    }

    fn allocate(
        &self,
        bytes: u64,
        fate: Fate,
        label: &str,
        create: impl FnOnce() -> Raw,
    ) -> Result<Block> {
        let what = || format!("`{label}` ({bytes} bytes)");
        self.reserve(bytes, what)?;
        let created = self.device.capture(what, create);
        let mut state = self.state.lock();
        let raw = created.inspect_err(|_| state.live_bytes -= bytes)?;
        state.allocations += 1;
        state.peak_bytes = state.peak_bytes.max(state.held_bytes());
        Ok(Block { id: unique_id(), raw, bytes, fate, recycled: false })
    }

    /// Bytes are counted before they are allocated, so that threads cannot pass the limit together.
    fn reserve(&self, bytes: u64, what: impl Fn() -> String) -> Result<()> {
        let mut state = self.state.lock();
        let held = state.held_bytes();
        let limit = self.options.memory_limit;
        if held.saturating_add(bytes) > limit {
            let what =
                format!("{}: {held} bytes are in use, and the context's limit is {limit}", what());
            return Err(Error::OutOfMemory { what });
        }
        state.live_bytes += bytes;
        Ok(())
    }
}

fn unpooled(lendable: bool) -> Fate {
    if lendable { Fate::Exposed } else { Fate::Freed }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.trim();
    }
}
