//! A radix sort, from the lowest digit to the highest.
//!
//! A pass counts the digits of each tile, scans the counts, and scatters each tile to where the
//! scan says. The keys go back and forth between their buffer and a spare one.

use std::ops::Range;

use wgpu_barrier::{Encoder, Grid, Kernel, Read, WgslType, Write};

use super::number::{Number, Order};
use super::record;
use super::scan::{Scan, scan};
use super::stretches::{Input, Length, Stretches};
use super::workgroup::Summing;
use crate::error::{Error, Result, check_length};
use crate::tiling::LANES;

/// These are the histogram's. Each has a count of each digit to be scanned, so they are few.
const MOST_STRETCHES: usize = 512;

/// How [`sort`] orders its keys, and what it moves with them.
#[derive(Debug)]
#[must_use]
pub struct Sort<'p> {
    is_descending: bool,
    bits: Range<u32>,
    values: Option<Write<'p, [u32]>>,
    count: Option<Read<'p, u32>>,
}

impl<'p> Sort<'p> {
    /// All of the keys, from the least to the greatest.
    pub fn new() -> Self {
        Self { is_descending: false, bits: 0..u32::BITS, values: None, count: None }
    }

    /// From the greatest to the least. Equal keys still keep their order.
    pub fn descending(self) -> Self {
        Self { is_descending: true, ..self }
    }

    /// Compares only these bits of each key, where bit 0 is the lowest. Each 8 bits take a pass.
    ///
    /// A signed key counts as the unsigned number that has its rank among all of its type. So
    /// `16..32` orders floats by their sign, their exponent and their first 7 bits.
    pub fn bits(self, bits: Range<u32>) -> Self {
        Self { bits, ..self }
    }

    /// Moves a value with each key, such as the index of what the key stands for.
    pub fn values(self, values: Write<'p, [u32]>) -> Self {
        Self { values: Some(values), ..self }
    }

    /// Sorts only the first `count` keys, and leaves the others as they are. A count past the end
    /// of the buffer is a fault.
    pub fn count(self, count: Read<'p, u32>) -> Self {
        Self { count: Some(count), ..self }
    }
}

impl Default for Sort<'_> {
    fn default() -> Self {
        Self::new()
    }
}

/// Sorts `keys` in place. Equal keys keep their order, and floats go as in [`f32::total_cmp`].
///
/// It takes scratch memory as large as the keys and the values, and a little more for counts.
///
/// ```
/// # use wgpu_barrier_kernels::parallel::{Sort, sort};
/// # let gpu = wgpu_barrier::Context::blocking()?;
/// let mut depths = gpu.buffer_from(&[0.5, 8.0, 0.5, 2.0])?;
/// let mut ids = gpu.buffer_from(&[0, 1, 2, 3])?;
/// let mut encoder = gpu.encoder();
/// sort(&mut encoder, Sort::new().descending().values(ids.write()), depths.write())?;
/// encoder.submit()?;
/// assert_eq!(gpu.read(depths.read()).wait()?, [8.0, 2.0, 0.5, 0.5]);
/// assert_eq!(gpu.read(ids.read()).wait()?, [1, 3, 0, 2]);
/// # Ok::<(), wgpu_barrier_kernels::Error>(())
/// ```
pub fn sort<T: Number>(
    encoder: &mut Encoder,
    options: Sort<'_>,
    keys: Write<'_, [T]>,
) -> Result<()> {
    let Sort { is_descending, bits, values, count } = options;
    let order = if is_descending { Order::descending::<T>() } else { Order::ascending::<T>() };
    let digits = Digit::all_of(bits)?;
    let len = keys.len();
    if let Some(values) = &values {
        check_length(|| format!("sort: `values` ({})", values.label()), len, values.len())?;
    }
    record(encoder, |encoder| {
        let length = Length::new(encoder, keys.read(), count)?;
        if len == 0 || digits.is_empty() {
            return Ok(());
        }
        let mut spare_keys = encoder.uncleared_scratch(len)?;
        let mut spare_values =
            values.as_ref().map(|_| encoder.uncleared_scratch(len)).transpose()?;
        let mut from = Pairs { keys: keys.cast()?, values };
        let mut to = Pairs {
            keys: spare_keys.write(),
            values: spare_values.as_mut().map(|values| values.write()),
        };
        // The last pass must write the caller's buffers.
        if digits.len() % 2 == 1 {
            from.copy(encoder, &length, &mut to)?;
            std::mem::swap(&mut from, &mut to);
        }
        for digit in digits {
            from.sort_by(encoder, &length, order, digit, &mut to)?;
            std::mem::swap(&mut from, &mut to);
        }
        Ok(())
    })
}

#[derive(Clone, Copy, WgslType)]
struct Digit {
    shift: u32,
    mask: u32,
}

impl Digit {
    /// The fewest digits that make up these bits, lowest first.
    fn all_of(Range { start, end }: Range<u32>) -> Result<Vec<Self>> {
        let refuse = |name: &str, value: u32, rule| {
            Err(Error::BadSetting { name: name.into(), value: value.into(), rule })
        };
        if end > u32::BITS {
            return refuse("sort: the end of `bits`", end, "at most 32");
        }
        if start > end {
            return refuse("sort: the start of `bits`", start, "at most their end");
        }
        let width = CountDigits::DIGIT_BITS;
        let digit = |shift: u32| Self { shift, mask: (1 << width.min(end - shift)) - 1 };
        Ok((start..end).step_by(width as usize).map(digit).collect())
    }
}

struct Pairs<'p> {
    keys: Write<'p, [u32]>,
    values: Option<Write<'p, [u32]>>,
}

impl Pairs<'_> {
    /// A kernel stops at the count, and is several times as fast as wgpu's copy on some drivers.
    fn copy(&self, encoder: &mut Encoder, length: &Length, to: &mut Self) -> Result<()> {
        let stretches = Stretches::new(encoder, self.keys.len(), CopyWords::TILE, usize::MAX);
        let tiles_each = stretches.tiles_each;
        let values = self.values.as_ref().zip(to.values.as_mut());
        for (from, to) in [(&self.keys, &mut to.keys)].into_iter().chain(values) {
            let Input { x, count } = length.of(from.read())?;
            encoder
                .run(CopyWords { tiles_each, count, x, copy: to.reborrow() }, stretches.grid())?;
        }
        Ok(())
    }

    /// One pass, which writes these to `to` in the order of one digit.
    fn sort_by(
        &self,
        encoder: &mut Encoder,
        length: &Length,
        order: Order,
        digit: Digit,
        to: &mut Self,
    ) -> Result<()> {
        let Input { x, count } = length.of(self.keys.read())?;
        let stretches = Stretches::new(encoder, x.len(), CountDigits::TILE, MOST_STRETCHES);
        let tiles_each = stretches.tiles_each;
        let mut counts = encoder.uncleared_scratch(stretches.len * LANES)?;
        let mut starts = encoder.uncleared_scratch(counts.len())?;
        let mut before_tile = encoder.uncleared_scratch(stretches.lanes_of_all_tiles())?;

        let histogram = CountDigits {
            order,
            digit,
            tiles_each,
            count,
            x,
            counts: counts.write(),
            before_tile: before_tile.write(),
        };
        encoder.run(histogram, stretches.grid())?;
        scan(encoder, Scan::exclusive(), counts.read(), starts.write())?;
        let scatter = ScatterByDigit {
            summing: Summing::best(encoder),
            order,
            digit,
            tiles_each,
            count,
            x,
            values: self.values.as_ref().map(Write::read),
            starts: starts.read(),
            before_tile: before_tile.read(),
            sorted_keys: to.keys.reborrow(),
            sorted_values: to.values.as_mut().map(Write::reborrow),
        };
        // A workgroup takes one tile. Neighbouring tiles then run together, and the cache joins their short writes.
        Ok(encoder.run(scatter, Grid::workgroups([tiles_each as usize, stretches.len]))?)
    }
}

#[derive(Kernel)]
#[kernel(proved, constants(TILE), wgsl = ["src/parallel/stretches.wgsl", "src/parallel/sort/copy.wgsl"])]
struct CopyWords<'p> {
    tiles_each: u32,
    count: Option<Read<'p, u32>>,
    x: Read<'p, [u32]>,
    copy: Write<'p, [u32]>,
}

#[derive(Kernel)]
#[kernel(proved, constants(TILE, DIGIT_BITS), wgsl = [
    "src/parallel/stretches.wgsl",
    "src/parallel/order.wgsl",
    "src/parallel/sort/digit.wgsl",
    "src/parallel/sort/histogram.wgsl",
])]
struct CountDigits<'p> {
    order: Order,
    digit: Digit,
    tiles_each: u32,
    count: Option<Read<'p, u32>>,
    x: Read<'p, [u32]>,
    counts: Write<'p, [u32]>,
    before_tile: Write<'p, [u32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = ["src/parallel/stretches.wgsl", "src/parallel/workgroup/sums.wgsl"])]
#[kernel(wgsl = [
    "src/parallel/order.wgsl",
    "src/parallel/sort/digit.wgsl",
    "src/parallel/sort/rank.wgsl",
    "src/parallel/sort/scatter.wgsl",
])]
#[kernel(allow(
    split_atomic,
    reason = "no two keys get one slot, and barriers part the uses of `cells`"
))]
#[kernel(allow(shared_write, reason = "a place counts all the keys that go before it"))]
struct ScatterByDigit<'p> {
    #[variant(Portable, wgsl = "src/parallel/workgroup/portable.wgsl")]
    #[variant(Subgroups, wgsl = "src/parallel/workgroup/subgroups.wgsl")]
    summing: Summing,
    order: Order,
    digit: Digit,
    tiles_each: u32,
    count: Option<Read<'p, u32>>,
    x: Read<'p, [u32]>,
    values: Option<Read<'p, [u32]>>,
    starts: Read<'p, [u32]>,
    before_tile: Read<'p, [u32]>,
    sorted_keys: Write<'p, [u32]>,
    sorted_values: Option<Write<'p, [u32]>>,
}
