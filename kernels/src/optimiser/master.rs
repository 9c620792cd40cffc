//! The `f32` weights of an optimiser whose program has a 16-bit copy of them.

use std::sync::{Mutex, PoisonError};

use wgpu_barrier::{Atomic, Download, Grid, Kernel, Read, Vec4, op};

use crate::arena::{Arena, Origin, TileIndex};
use crate::error::{Error, Result};
use crate::float::{Float, Precision};
use crate::tiling::{TILE, floats_a_dispatch};

#[derive(Debug)]
pub(crate) struct Master {
    pub(crate) arena: Arena,
    copy_precision: Precision,
    /// For each tensor, the bits of the largest magnitude that the first copy could not hold, or 0.
    /// It is here until it has been looked at.
    too_large: Mutex<Option<Download<Vec<u32>>>>,
}

#[derive(Kernel)]
#[kernel(proved, wgsl = [
    "src/float/bits.wgsl",
    "src/float/halves.wgsl",
    "src/arena/tile_index.wgsl",
    "src/optimiser/master.wgsl",
])]
struct FindTooLarge<'p> {
    copy_format: u32,
    origin: Origin,
    tile_index: Read<'p, [u32]>,
    master: Read<'p, [Vec4]>,
    too_large: Atomic<'p, [u32], op::Max>,
}

impl Master {
    /// Takes in the weights, and makes their copy.
    pub(crate) fn new<W: Float>(arena: Arena, index: &TileIndex) -> Result<(Self, Arena<W>)> {
        let gpu = &arena.untyped.gpu;
        let mut copy = arena.zeros_as()?;
        let mut found = gpu.labelled("weights that are too large").zeros(arena.tensors().len())?;
        let mut encoder = gpu.encoder();
        copy.copy_from(&mut encoder, &arena)?;

        let piece_len = floats_a_dispatch(&encoder, TILE);
        let too_large = found.atomic();
        let mut pass = encoder.pass("range of the master");
        for (first_tile, piece) in arena.untyped.pieces(piece_len)? {
            let kernel = FindTooLarge {
                copy_format: Precision::of::<W>().format(),
                origin: index.origin(first_tile),
                tile_index: index.table.read(),
                master: piece.cast()?,
                too_large,
            };
            pass.dispatch(kernel, Grid::workgroups(piece.len() / TILE))?;
        }
        pass.end();
        let too_large = Mutex::new(Some(encoder.download(found.read())?));
        encoder.submit()?;

        let master = Self { arena, copy_precision: Precision::of::<W>(), too_large };
        master.check_range()?;
        Ok((master, copy))
    }

    /// Fails if the first copy could not hold a weight. A browser cannot wait, so there it fails
    /// in the first call after the GPU has said so.
    pub(crate) fn check_range(&self) -> Result<()> {
        let mut pending = self.too_large.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(found) = arrival(&mut pending) else { return Ok(()) };
        match self.arena.tensors().iter().zip(found?).find(|&(_, bits)| bits != 0) {
            None => Ok(()),
            Some((tensor, bits)) => Err(Error::Overflow {
                tensor: tensor.name().into(),
                value: f32::from_bits(bits).into(),
                precision: self.copy_precision,
            }),
        }
    }
}

#[cfg(not(target_family = "wasm"))]
fn arrival<T: 'static>(pending: &mut Option<Download<T>>) -> Option<wgpu_barrier::Result<T>> {
    pending.take().map(Download::wait)
}

#[cfg(target_family = "wasm")]
fn arrival<T: 'static>(pending: &mut Option<Download<T>>) -> Option<wgpu_barrier::Result<T>> {
    use std::task::{Context, Poll, Waker};

    let download = std::pin::pin!(pending.take_if(|download| download.is_ready())?);
    match download.poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(arrived) => Some(arrived),
        Poll::Pending => None,
    }
}
