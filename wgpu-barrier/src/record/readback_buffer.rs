//! Where downloads arrive.
//!
//! The GPU copies to a readback buffer, and the host then maps it. A large download has one to
//! itself, and is read there. The small downloads of a segment share one, whose bytes move to the
//! heap as soon as they have arrived. So a program can keep any number of small downloads waiting,
//! and they hold only a few of the device's buffers.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::device::{Incident, Memory, WORD};

pub(crate) struct ReadbackBuffer {
    store: Mutex<Store>,
    /// The bytes that a fault has reached. This is filled as the batch is retired.
    pub(crate) tainted: Mutex<Vec<(Range<u64>, Arc<Incident>)>>,
}

#[derive(Clone)]
enum Store {
    Staging(Arc<Memory>),
    Heap(Arc<[u8]>),
}

/// One download's bytes within a readback buffer.
pub(crate) struct ReadbackSlice {
    pub(crate) buffer: Arc<ReadbackBuffer>,
    pub(crate) bytes: Range<usize>,
}

/// A download's bytes, once they can be read.
#[derive(Default)]
pub(crate) struct ReadbackView {
    // This comes first, so that the view is gone before its buffer is reused.
    view: Option<wgpu::BufferView>,
    store: Option<Store>,
    bytes: Range<usize>,
}

impl ReadbackBuffer {
    /// None that downloads share is larger, and none that is larger moves to the heap.
    pub(super) const MOST_SHARED_BYTES: u64 = 64 << 10;

    pub(super) fn new(staging: Arc<Memory>) -> Arc<Self> {
        Arc::new(Self { store: Mutex::new(Store::Staging(staging)), tainted: Mutex::default() })
    }

    /// The buffer to map, unless its bytes have moved.
    pub(crate) fn staging(&self) -> Option<Arc<Memory>> {
        match &*self.store.lock() {
            Store::Staging(staging) => Some(staging.clone()),
            Store::Heap(_) => None,
        }
    }

    /// Lets go of a small staging buffer, if it has been mapped, and keeps its bytes.
    pub(crate) fn move_to_heap(&self) {
        let Some(staging) = self.staging() else { return };
        if staging.len <= Self::MOST_SHARED_BYTES
            && let Some(view) = view(&staging)
        {
            let heap = Store::Heap(view[..].into());
            *self.store.lock() = heap;
        }
    }

    /// The range of a readback buffer that is mapped.
    pub(crate) fn mapped_range(staging: &Memory) -> Range<u64> {
        0..staging.len.next_multiple_of(WORD)
    }
}

fn view(staging: &Memory) -> Option<wgpu::BufferView> {
    staging.buffer().get_mapped_range(ReadbackBuffer::mapped_range(staging)).ok()
}

impl ReadbackSlice {
    /// The faults that have reached these bytes.
    pub(crate) fn incidents(&self) -> Vec<Arc<Incident>> {
        let Range { start, end } = self.bytes;
        let tainted = self.buffer.tainted.lock();
        let reaching = tainted
            .iter()
            .filter(|(bytes, _)| bytes.start < end as u64 && (start as u64) < bytes.end);
        reaching.map(|(_, incident)| incident.clone()).collect()
    }

    /// The bytes, unless the buffer has not been mapped.
    pub(crate) fn read(&self) -> Option<ReadbackView> {
        let store = self.buffer.store.lock().clone();
        let view = match &store {
            Store::Staging(staging) => Some(view(staging)?),
            Store::Heap(_) => None,
        };
        Some(ReadbackView { view, store: Some(store), bytes: self.bytes.clone() })
    }
}

impl ReadbackView {
    pub(crate) fn bytes(&self) -> &[u8] {
        let whole = match (&self.view, &self.store) {
            (Some(view), _) => &view[..],
            (None, Some(Store::Heap(heap))) => heap,
            (None, _) => &[],
        };
        &whole[self.bytes.clone()]
    }
}
