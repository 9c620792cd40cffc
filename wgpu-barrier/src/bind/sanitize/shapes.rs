//! Remembers the shapes that have had a clean run. `sanitize/shape` in the shader crate has the method.

use foldhash::fast::RandomState;
use hashlink::LruCache;
use parking_lot::Mutex;
use wgpu_barrier_shader::model::sanitizer::Shape;

use crate::bind::Bound;

/// A sort of 2³² keys has 528. One that is forgotten is only checked again.
const MOST_SHAPES: usize = 4096;

pub(crate) struct Shapes(Mutex<LruCache<Box<[u8]>, (), RandomState>>);

impl Default for Shapes {
    fn default() -> Self {
        Self(Mutex::new(LruCache::with_hasher(MOST_SHAPES, RandomState::default())))
    }
}

impl Shapes {
    pub(crate) fn contains(&self, shape: &[u8]) -> bool {
        self.0.lock().get(shape).is_some()
    }

    pub(crate) fn insert(&self, shape: Box<[u8]>) {
        self.0.lock().insert(shape, ());
    }
}

/// Puts a dispatch's shape in `bytes`. There is none if a uniform that matters lies in a buffer.
pub(crate) fn write_shape<'a>(
    bytes: &'a mut Vec<u8>,
    shape: &Shape,
    bound: &Bound,
    values: &[u8],
    grid: [u32; 3],
) -> Option<&'a [u8]> {
    bytes.clear();
    bytes.extend_from_slice(bytemuck::bytes_of(&grid));
    for token in &bound.tokens {
        bytes.extend((token.range.end - token.range.start).to_le_bytes());
        bytes.extend_from_slice(token.texels.as_ref().map_or(&[], bytemuck::bytes_of));
    }
    let bindings = &bound.pipeline.kernel.bindings;
    for (name, range) in &shape.uniforms {
        let slot = bound.slots.iter().find(|slot| bindings[slot.argument].name == name)?;
        bytes.extend_from_slice(&values[slot.bytes.clone()][range.clone()]);
    }
    Some(bytes)
}
