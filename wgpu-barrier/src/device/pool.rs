//! Creates resources, and keeps dropped buffers for reuse.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use wgpu::BufferUsages as Usages;

use super::{Faults, Label, Memory, Raw, Signal, Stats, unique_id};
use crate::error::{Error, Result, limit};

/// Every buffer can do all that this library might ask of it.
pub(crate) const STORAGE_USAGES: Usages = Usages::STORAGE
    .union(Usages::UNIFORM)
    .union(Usages::INDIRECT)
    .union(Usages::COPY_SRC)
    .union(Usages::COPY_DST);

/// Small buffers grow to a power of two and larger ones to a multiple of this, so that sizes recur.
const GRAIN: u64 = 64 << 10;
/// Bounds the host's share of the pool, which the cap on bytes does not.
const MAX_IDLE_BUFFERS: usize = 4096;

#[derive(Clone, Copy, Debug)]
pub(crate) struct PoolOptions {
    pub(crate) cap: u64,
    pub(crate) memory_limit: u64,
}

/// What a pooled buffer is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Purpose {
    Storage,
    /// Handed out mapped, except in a browser.
    Upload,
    /// Handed out unmapped.
    Download,
}

impl Purpose {
    fn is_kept_mapped(self) -> bool {
        self == Self::Upload && cfg!(not(target_family = "wasm"))
    }
}

/// What becomes of a resource when it is dropped.
#[derive(Clone, Copy, Debug)]
enum Fate {
    Pooled(Purpose),
    Freed,
    /// Imported or lendable: others may hold it, so it is only let go of.
    Exposed,
}

/// A resource, whose identity lasts across reuse so that its bind groups do too.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub(crate) id: u64,
    pub(crate) raw: Raw,
    /// Whether it may hold an earlier owner's bytes.
    pub(crate) recycled: bool,
    /// Whether a staging buffer's latest mapping succeeded.
    pub(crate) mapped: Arc<Signal<bool>>,
    bytes: u64,
    fate: Fate,
}

impl Block {
    pub(super) fn is_exposed(&self) -> bool {
        matches!(self.fate, Fate::Exposed)
    }
}

/// Purpose, size and age: the order in which to look for a fit.
type Key = (Purpose, u64, u64);

#[derive(Debug, Default)]
struct State {
    idle: BTreeMap<Key, Block>,
    by_age: BTreeMap<u64, Key>,
    /// Ids that caches have yet to forget.
    freed: Vec<u64>,
    stats: Stats,
}

impl State {
    fn remove(&mut self, key: Key) -> Option<Block> {
        self.by_age.remove(&key.2);
        self.idle.remove(&key).inspect(|block| self.stats.pooled_bytes -= block.bytes)
    }

    fn free(&mut self, block: Block) {
        self.freed.push(block.id);
        // Natively the last handle frees it, and `destroy` would block behind any waiting thread.
        if cfg!(target_family = "wasm") && !block.is_exposed() {
            match &block.raw {
                Raw::Buffer(buffer) => buffer.destroy(),
                Raw::Texture(texture) => texture.destroy(),
            }
        }
    }

    /// Frees the buffers that have been idle longest.
    fn shrink_to(&mut self, cap: u64) {
        while (self.stats.pooled_bytes > cap || self.idle.len() > MAX_IDLE_BUFFERS)
            && let Some((_, &oldest)) = self.by_age.first_key_value()
            && let Some(block) = self.remove(oldest)
        {
            self.free(block);
        }
    }
}

/// All the memory of one context.
#[derive(Debug)]
pub(crate) struct Pool {
    pub(crate) device: wgpu::Device,
    pub(crate) limits: wgpu::Limits,
    pub(crate) faults: Arc<Faults>,
    options: PoolOptions,
    state: Mutex<State>,
}

impl Pool {
    pub(crate) fn new(device: wgpu::Device, faults: Arc<Faults>, options: PoolOptions) -> Self {
        Self { limits: device.limits(), device, faults, options, state: Mutex::default() }
    }

    /// A view may be bound as storage or as a uniform, so it obeys both alignments.
    pub(crate) fn view_alignment(&self) -> u64 {
        let storage = self.limits.min_storage_buffer_offset_alignment;
        storage.max(self.limits.min_uniform_buffer_offset_alignment).into()
    }

    /// An idle buffer of at least `size` bytes and not many more, if one is ready.
    pub(crate) fn reuse(
        self: &Arc<Self>,
        purpose: Purpose,
        size: u64,
        label: &Label,
    ) -> Option<Arc<Memory>> {
        let size = self.size_class(size);
        let fits = (purpose, size, 0)..=(purpose, size.saturating_add(size / 4), u64::MAX);
        let mut state = self.state.lock();
        let (&key, _) = state
            .idle
            .range(fits)
            .find(|(_, block)| !purpose.is_kept_mapped() || block.mapped.get() == Some(true))?;
        let block = state.remove(key)?;
        state.stats.live_bytes += block.bytes;
        Some(Memory::new(self, block, label.clone()))
    }

    /// A new buffer of at least `size` bytes, which will be pooled when dropped.
    pub(crate) fn create(
        self: &Arc<Self>,
        purpose: Purpose,
        size: u64,
        label: &Label,
    ) -> Result<Arc<Memory>> {
        let usage = match purpose {
            Purpose::Storage => STORAGE_USAGES,
            Purpose::Upload if purpose.is_kept_mapped() => Usages::MAP_WRITE | Usages::COPY_SRC,
            Purpose::Upload => Usages::COPY_DST | Usages::COPY_SRC,
            Purpose::Download => Usages::MAP_READ | Usages::COPY_DST,
        };
        self.create_buffer(self.size_class(size), usage, Fate::Pooled(purpose), label)
    }

    /// A new buffer of just `size` bytes, which is never pooled.
    pub(crate) fn create_exact(
        self: &Arc<Self>,
        size: u64,
        usage: Usages,
        lendable: bool,
        label: &Label,
    ) -> Result<Arc<Memory>> {
        self.create_buffer(size, usage, if lendable { Fate::Exposed } else { Fate::Freed }, label)
    }

    pub(crate) fn create_texture(
        self: &Arc<Self>,
        descriptor: &wgpu::TextureDescriptor<'_>,
        lendable: bool,
        label: &Label,
    ) -> Result<Arc<Memory>> {
        let bytes = (0..descriptor.mip_level_count)
            .filter_map(|level| descriptor.mip_level_size(level))
            .map(|size| descriptor.format.theoretical_memory_footprint(size))
            .sum();
        let fate = if lendable { Fate::Exposed } else { Fate::Freed };
        self.allocate(bytes, fate, label, || Raw::Texture(self.device.create_texture(descriptor)))
    }

    /// Wraps a resource that someone else made.
    pub(crate) fn adopt(self: &Arc<Self>, raw: Raw, label: Label) -> Arc<Memory> {
        self.wrap(raw, 0, Fate::Exposed, label)
    }

    /// Frees every idle buffer.
    pub(crate) fn trim(&self) {
        self.state.lock().shrink_to(0);
    }

    /// The ids of the resources freed since the last call.
    pub(crate) fn take_freed(&self) -> Vec<u64> {
        std::mem::take(&mut self.state.lock().freed)
    }

    pub(crate) fn stats(&self) -> Stats {
        self.state.lock().stats
    }

    pub(super) fn give_back(&self, mut block: Block) {
        let reusable = match block.fate {
            Fate::Pooled(purpose) if block.bytes <= self.options.cap => {
                self.prepare_for_reuse(purpose, &mut block).then_some(purpose)
            }
            _ => None,
        };
        let mut state = self.state.lock();
        state.stats.live_bytes -= block.bytes;
        let Some(purpose) = reusable else { return state.free(block) };
        let key = (purpose, block.bytes, unique_id());
        state.stats.pooled_bytes += block.bytes;
        state.by_age.insert(key.2, key);
        state.idle.insert(key, block);
        state.shrink_to(self.options.cap);
    }

    fn prepare_for_reuse(&self, purpose: Purpose, block: &mut Block) -> bool {
        block.recycled = true;
        let Raw::Buffer(buffer) = &block.raw else { return false };
        if purpose != Purpose::Download && !purpose.is_kept_mapped() {
            return true;
        }
        // One whose mapping failed or never came is in no known state.
        if std::mem::take(&mut block.mapped).get() != Some(true) {
            return false;
        }
        let mapped = block.mapped.clone();
        let remap = || match purpose {
            Purpose::Upload => {
                buffer
                    .map_async(wgpu::MapMode::Write, .., move |result| mapped.set(result.is_ok()));
            }
            _ => buffer.unmap(),
        };
        self.faults.capture(&self.device, || "staging memory".into(), remap).is_ok()
    }

    fn size_class(&self, size: u64) -> u64 {
        let rounded = match size {
            ..=GRAIN => Some(size.next_power_of_two().max(256)),
            _ => size.checked_next_multiple_of(GRAIN),
        };
        rounded.filter(|&rounded| rounded <= self.limits.max_buffer_size).unwrap_or(size)
    }

    fn create_buffer(
        self: &Arc<Self>,
        size: u64,
        usage: Usages,
        fate: Fate,
        label: &Label,
    ) -> Result<Arc<Memory>> {
        limit!(self.limits, max_buffer_size, "use several buffers")
            .check(size, || format!("the size in bytes of `{label}`"))?;
        let mapped_at_creation = matches!(fate, Fate::Pooled(it) if it.is_kept_mapped());
        let descriptor =
            wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation };
        self.allocate(size, fate, label, || Raw::Buffer(self.device.create_buffer(&descriptor)))
    }

    fn allocate(
        self: &Arc<Self>,
        bytes: u64,
        fate: Fate,
        label: &Label,
        create: impl FnOnce() -> Raw,
    ) -> Result<Arc<Memory>> {
        // Counted first, so that threads cannot pass the limit together.
        {
            let stats = &mut self.state.lock().stats;
            let (held, limit) = (stats.live_bytes + stats.pooled_bytes, self.options.memory_limit);
            if held.saturating_add(bytes) > limit {
                let what = format!(
                    "`{label}` ({bytes} bytes): {held} bytes are in use, and the context's limit is {limit}"
                );
                return Err(Error::OutOfMemory { what });
            }
            stats.live_bytes += bytes;
        }
        let raw =
            self.faults.capture(&self.device, || format!("`{label}` ({bytes} bytes)"), create);
        let stats = &mut self.state.lock().stats;
        let raw = raw.inspect_err(|_| stats.live_bytes -= bytes)?;
        stats.allocations += 1;
        stats.peak_bytes = stats.peak_bytes.max(stats.live_bytes + stats.pooled_bytes);
        Ok(self.wrap(raw, bytes, fate, label.clone()))
    }

    fn wrap(self: &Arc<Self>, raw: Raw, bytes: u64, fate: Fate, label: Label) -> Arc<Memory> {
        let (id, mapped) = (unique_id(), Arc::<Signal<bool>>::default());
        if matches!(fate, Fate::Pooled(it) if it.is_kept_mapped()) {
            mapped.set(true);
        }
        Memory::new(self, Block { id, raw, recycled: false, mapped, bytes, fate }, label)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.trim();
    }
}
