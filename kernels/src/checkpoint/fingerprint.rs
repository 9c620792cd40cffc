//! A 32-bit digest of GPU memory, to tell whether it has changed.
//!
//! A change to one word always changes the fingerprint. A change to several is missed about once in
//! 2^32 times.

use wgpu_barrier::{Atomic, Context, Download, Encoder, Error, Grid, Kernel, Read};

use crate::error::Result;
use crate::float::{Floats, Padded};
use crate::tiling::{LANES, floats_a_dispatch};

/// As in `fingerprint.wgsl`.
const WORDS_A_WORKGROUP: usize = 64 * LANES;

#[derive(Kernel)]
#[kernel(proved, wgsl = ["src/float/scramble.wgsl", "src/checkpoint/fingerprint.wgsl"])]
struct Fingerprint<'p> {
    slot: u32,
    words: Read<'p, [u32]>,
    sums: Atomic<'p, [u32]>,
}

/// The most floats that one fingerprint can cover.
pub(super) fn most_floats(encoder: &Encoder) -> usize {
    floats_a_dispatch(encoder, WORDS_A_WORKGROUP)
}

/// The fingerprint of each chunk at this point of the encoder.
pub(super) fn download(
    gpu: &Context,
    encoder: &mut Encoder,
    chunks: &[Floats<'_>],
) -> Result<Download<Vec<u32>>> {
    let mut fingerprints = gpu.labelled("fingerprints").zeros(chunks.len())?;
    let sums = fingerprints.atomic();
    let chunks = chunks
        .iter()
        .map(|&chunk| Padded::to::<u32>(encoder, chunk))
        .collect::<Result<Vec<_>>>()?;
    let mut pass = encoder.pass("fingerprints");
    for (chunk, slot) in chunks.iter().zip(0..) {
        let words = chunk.read().cast()?;
        let grid = Grid::workgroups(words.len().div_ceil(WORDS_A_WORKGROUP));
        match pass.dispatch(Fingerprint { slot, words, sums }, grid) {
            // An imported buffer may allow copies and no bindings. Its fingerprint stays 0.
            Ok(()) | Err(Error::MissingUsage { .. }) => {}
            Err(error) => return Err(error.into()),
        }
    }
    pass.end();
    Ok(encoder.download(fingerprints.read())?)
}

/// The chunk's values, or `None` if its fingerprint is no longer the expected one.
pub(super) async fn download_unchanged(
    gpu: &Context,
    chunk: Floats<'_>,
    expected: u32,
) -> Result<Option<wgpu_barrier::Mapped<u16>>> {
    let mut encoder = gpu.encoder();
    let found = download(gpu, &mut encoder, &[chunk])?;
    let values = encoder.download_in_place(chunk.halves)?;
    encoder.submit()?;
    let (found, values) = found.zip(values).await?;
    Ok((found == [expected]).then_some(values))
}
