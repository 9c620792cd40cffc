//! Prefix sums: one dispatch sums each stretch, and the next scans it.

use wgpu_barrier::{Encoder, Kernel, Read, Write};

use super::number::Number;
use super::record;
use super::reduce::{SUM_TILE, sum, sum_stretches};
use super::stretches::{Length, Stretches};
use super::workgroup::Summing;
use crate::error::{Result, check_length};

/// Fewer leave a large GPU idle at the end. With more, adding up the earlier ones starts to show.
pub(super) const MOST_STRETCHES: usize = 4096;

/// Which sums [`scan`] gives.
#[derive(Debug)]
#[must_use]
pub struct Scan<'p, T> {
    is_inclusive: bool,
    total: Option<Write<'p, T>>,
    count: Option<Read<'p, u32>>,
}

impl<'p, T: Number> Scan<'p, T> {
    /// Each sum is of the elements before it, so the first is 0.
    pub fn exclusive() -> Self {
        Self { is_inclusive: false, total: None, count: None }
    }

    /// Each sum includes its own element.
    pub fn inclusive() -> Self {
        Self { is_inclusive: true, ..Self::exclusive() }
    }

    /// Also gives the sum of all the elements.
    pub fn total(self, total: Write<'p, T>) -> Self {
        Self { total: Some(total), ..self }
    }

    /// Takes only the first `count` elements, and leaves the later sums as they are. A count past
    /// the end of the buffer is a fault.
    pub fn count(self, count: Read<'p, u32>) -> Self {
        Self { count: Some(count), ..self }
    }
}

/// Writes the prefix sums of `x` to `sums`, which is as long.
///
/// Integers wrap. Floats are added in the same order on every run, but not from left to right. So a
/// sum can differ from the one before it, or the last from the total, by a rounding error.
///
/// ```
/// # use wgpu_barrier_kernels::parallel::{Scan, scan};
/// # let gpu = wgpu_barrier::Context::blocking()?;
/// let sizes = gpu.buffer_from(&[3u32, 1, 4])?;
/// let mut offsets = gpu.zeros(3)?;
/// let mut total = gpu.buffer_with(&0)?;
/// let mut encoder = gpu.encoder();
/// scan(&mut encoder, Scan::exclusive().total(total.write()), sizes.read(), offsets.write())?;
/// encoder.submit()?;
/// assert_eq!(gpu.read(offsets.read()).wait()?, [0, 3, 4]);
/// assert_eq!(gpu.read(total.read()).wait()?, 8);
/// # Ok::<(), wgpu_barrier_kernels::Error>(())
/// ```
pub fn scan<T: Number>(
    encoder: &mut Encoder,
    options: Scan<'_, T>,
    x: Read<'_, [T]>,
    sums: Write<'_, [T]>,
) -> Result<()> {
    let Scan { is_inclusive, total, count } = options;
    let is_float = T::IS_FLOAT;
    check_length(|| format!("scan: `sums` ({})", sums.label()), x.len(), sums.len())?;
    record(encoder, |encoder| {
        let length = Length::new(encoder, x, count)?;
        let input = length.of(x)?;
        if x.is_empty() {
            return total.map_or(Ok(()), |total| sum(encoder, input, is_float, total.cast()?));
        }
        let stretches = Stretches::new(encoder, x.len(), ScanStretches::TILE, MOST_STRETCHES);
        let mut stretch_sums = None;
        if stretches.len > 1 {
            const { assert!(ScanStretches::TILE == SUM_TILE) };
            let sums = stretch_sums.insert(encoder.uncleared_scratch(stretches.len)?);
            sum_stretches(encoder, input, is_float, stretches, sums.write())?;
        }
        let kernel = ScanStretches {
            summing: Summing::best(encoder),
            is_float,
            is_inclusive,
            tiles_each: stretches.tiles_each,
            count: input.count,
            x: input.x,
            stretch_sums: stretch_sums.as_ref().map(|sums| sums.read()),
            sums: sums.cast()?,
            total: total.map(Write::cast).transpose()?,
        };
        Ok(encoder.run(kernel, stretches.grid())?)
    })
}

#[derive(Kernel)]
#[kernel(wgsl = ["src/parallel/stretches.wgsl", "src/parallel/workgroup/sums.wgsl"])]
#[kernel(proved, constants(TILE), wgsl = ["src/parallel/carry.wgsl", "src/parallel/scan.wgsl"])]
struct ScanStretches<'p> {
    #[variant(Portable, wgsl = "src/parallel/workgroup/portable.wgsl")]
    #[variant(Subgroups, wgsl = "src/parallel/workgroup/subgroups.wgsl")]
    summing: Summing,
    is_float: bool,
    is_inclusive: bool,
    tiles_each: u32,
    count: Option<Read<'p, u32>>,
    x: Read<'p, [u32]>,
    stretch_sums: Option<Read<'p, [u32]>>,
    sums: Write<'p, [u32]>,
    total: Option<Write<'p, u32>>,
}
