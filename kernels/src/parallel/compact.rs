//! Stream compaction. One dispatch packs the flags into bits and counts them, and a later one moves
//! the elements. Those that are not one word are gathered by their indices.

use wgpu_barrier::{Buffer, Encoder, Kernel, Read, WgslType, Write};

use super::count::check_count;
use super::record;
use super::reduce::sum;
use super::scan::MOST_STRETCHES;
use super::stretches::{Input, Length, Stretches, check_fits};
use super::workgroup::Summing;
use crate::error::{Result, check_length};
use crate::float::{Floats, FloatsMut, Padded, PaddedMut, Precision};
use crate::tiling::LANES;

/// The flags of [`compact`], of which any but 0 keeps its element. A `Read<[u32]>` will do for one.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Keep<'p> {
    flags: Read<'p, [u32]>,
    count: Option<Read<'p, u32>>,
}

impl<'p> Keep<'p> {
    /// A flag for each element.
    pub fn new(flags: Read<'p, [u32]>) -> Self {
        Self { flags, count: None }
    }

    /// Takes only the first `count` flags. A count past the end of the buffer is a fault.
    pub fn count(self, count: Read<'p, u32>) -> Self {
        Self { count: Some(count), ..self }
    }
}

impl<'p> From<Read<'p, [u32]>> for Keep<'p> {
    fn from(flags: Read<'p, [u32]>) -> Self {
        Self::new(flags)
    }
}

/// Copies the elements of `x` whose flag is set to the start of `kept`, in order, and writes their
/// number to `count`. The rest of `kept` stays as it is.
///
/// `kept` may be shorter than `x`. If more are flagged than it holds, that is a fault.
///
/// ```
/// # use wgpu_barrier_kernels::parallel::compact;
/// # let gpu = wgpu_barrier::Context::blocking()?;
/// let x = gpu.buffer_from(&[[1, 2], [3, 4], [5, 6]])?;
/// let keep = gpu.buffer_from(&[1, 0, 1])?;
/// let mut kept = gpu.zeros(3)?;
/// let mut count = gpu.buffer_with(&0)?;
/// let mut encoder = gpu.encoder();
/// compact(&mut encoder, keep.read(), x.read(), kept.write(), count.write())?;
/// encoder.submit()?;
/// assert_eq!(gpu.read(count.read()).wait()?, 2);
/// assert_eq!(gpu.read(kept.read()).wait()?, [[1, 2], [5, 6], [0, 0]]);
/// # Ok::<(), wgpu_barrier_kernels::Error>(())
/// ```
pub fn compact<'p, T: WgslType>(
    encoder: &mut Encoder,
    keep: impl Into<Keep<'p>>,
    x: Read<'_, [T]>,
    kept: Write<'_, [T]>,
    mut count: Write<'_, u32>,
) -> Result<()> {
    let keep = keep.into();
    let flags = keep.flags;
    check_length(|| format!("compact: `keep` ({})", flags.label()), x.len(), flags.len())?;
    check_fits(encoder, x)?;
    let room = kept.len().min(x.len());
    let kept = kept.slice(..room)?;
    record(encoder, |encoder| {
        let marks = Marks::new(encoder, keep, kept.read(), count.reborrow())?;
        if room == 0 {
            return Ok(());
        }
        let halves_each = x.cast::<[u16]>()?.len() / x.len();
        if halves_each == 2 {
            return marks.keep(encoder, Some(x.cast()?), kept.cast()?, count);
        }
        let mut indices = encoder.uncleared_scratch(room)?;
        marks.keep(encoder, None, indices.write(), count.reborrow())?;

        // Every type is whole halves, so it can be padded to words as 16-bit floats are.
        let x = Padded::to::<u32>(encoder, Floats::from_bits(Precision::F16, x))?;
        let mut padded = PaddedMut::new(encoder, FloatsMut::from_bits(Precision::F16, kept))?;
        let kept = padded.write().cast()?;
        let stretches = Stretches::new(encoder, kept.len(), LANES as u32, usize::MAX);
        let gather = Gather {
            halves_each: halves_each as u32,
            tiles_each: stretches.tiles_each,
            kept_len: count.read(),
            indices: indices.read(),
            x: x.read().cast()?,
            kept,
        };
        encoder.run(gather, stretches.grid())?;
        padded.finish(encoder)
    })
}

/// As [`compact`], but gives the index of each flag that is set.
pub fn compact_indices<'p>(
    encoder: &mut Encoder,
    keep: impl Into<Keep<'p>>,
    indices: Write<'_, [u32]>,
    mut count: Write<'_, u32>,
) -> Result<()> {
    let keep = keep.into();
    let room = indices.len().min(keep.flags.len());
    let indices = indices.slice(..room)?;
    record(encoder, |encoder| {
        let marks = Marks::new(encoder, keep, indices.read(), count.reborrow())?;
        if room == 0 {
            return Ok(());
        }
        marks.keep(encoder, None, indices, count)
    })
}

/// The flags as bits, and how many are set in each stretch.
struct Marks<'p> {
    flags: Read<'p, [u32]>,
    length: Length,
    stretches: Stretches,
    bits: Buffer<[u32]>,
    sums: Buffer<[u32]>,
}

impl<'p> Marks<'p> {
    /// Unless `kept` is sure to have room, this also counts and checks how many are set. A fault
    /// then goes from `kept_len` to all that [`keep`](Self::keep) writes.
    fn new<T: WgslType>(
        encoder: &mut Encoder,
        Keep { flags, count }: Keep<'p>,
        kept: Read<'_, [T]>,
        kept_len: Write<'_, u32>,
    ) -> Result<Self> {
        let length = Length::new(encoder, flags, count)?;
        let Input { x, count } = length.of(flags)?;
        let stretches = Stretches::new(encoder, x.len(), MarkFlags::TILE, MOST_STRETCHES);
        let mut bits = encoder.uncleared_scratch(stretches.lanes_of_all_tiles())?;
        let mut sums = encoder.uncleared_scratch(stretches.len)?;
        let tiles_each = stretches.tiles_each;
        let kernel = MarkFlags {
            summing: Summing::best(encoder),
            tiles_each,
            count,
            x,
            marks: bits.write(),
            sums: sums.write(),
        };
        encoder.run(kernel, stretches.grid())?;

        if kept.len() < flags.len() || kept.is_empty() {
            let mut total = encoder.uncleared_scratch(1)?;
            sum(encoder, Input::whole(sums.read()), false, total.write())?;
            check_count(encoder, "what is kept", kept, total.read().element(0)?, kept_len)?;
        }
        Ok(Self { flags, length, stretches, bits, sums })
    }

    /// Writes each marked word of `x` to `kept`. With no `x`, it writes their indices.
    fn keep(
        &self,
        encoder: &mut Encoder,
        x: Option<Read<'_, [u32]>>,
        kept: Write<'_, [u32]>,
        kept_len: Write<'_, u32>,
    ) -> Result<()> {
        let input = self.length.of(x.unwrap_or(self.flags))?;
        const { assert!(KeepMarked::TILE == MarkFlags::TILE) };
        let kernel = KeepMarked {
            summing: Summing::best(encoder),
            keeps_indices: x.is_none(),
            tiles_each: self.stretches.tiles_each,
            count: input.count,
            x: input.x,
            marks: self.bits.read(),
            stretch_sums: Some(self.sums.read()),
            kept_len,
            kept,
        };
        Ok(encoder.run(kernel, self.stretches.grid())?)
    }
}

#[derive(Kernel)]
#[kernel(wgsl = ["src/parallel/stretches.wgsl", "src/parallel/workgroup/sums.wgsl"])]
#[kernel(proved, constants(TILE), wgsl = "src/parallel/compact/mark.wgsl")]
struct MarkFlags<'p> {
    #[variant(Portable, wgsl = "src/parallel/workgroup/portable.wgsl")]
    #[variant(Subgroups, wgsl = "src/parallel/workgroup/subgroups.wgsl")]
    summing: Summing,
    tiles_each: u32,
    count: Option<Read<'p, u32>>,
    x: Read<'p, [u32]>,
    marks: Write<'p, [u32]>,
    sums: Write<'p, [u32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = ["src/parallel/stretches.wgsl", "src/parallel/workgroup/sums.wgsl"])]
#[kernel(constants(TILE), wgsl = ["src/parallel/carry.wgsl", "src/parallel/compact/keep.wgsl"])]
#[kernel(allow(shared_write, reason = "a place counts the earlier marks, so no two are equal"))]
struct KeepMarked<'p> {
    #[variant(Portable, wgsl = "src/parallel/workgroup/portable.wgsl")]
    #[variant(Subgroups, wgsl = "src/parallel/workgroup/subgroups.wgsl")]
    summing: Summing,
    keeps_indices: bool,
    tiles_each: u32,
    count: Option<Read<'p, u32>>,
    x: Read<'p, [u32]>,
    marks: Read<'p, [u32]>,
    stretch_sums: Option<Read<'p, [u32]>>,
    kept_len: Write<'p, u32>,
    kept: Write<'p, [u32]>,
}

#[derive(Kernel)]
#[kernel(proved, wgsl = "src/parallel/compact/gather.wgsl")]
struct Gather<'p> {
    halves_each: u32,
    tiles_each: u32,
    kept_len: Read<'p, u32>,
    indices: Read<'p, [u32]>,
    x: Read<'p, [u32]>,
    kept: Write<'p, [u32]>,
}
