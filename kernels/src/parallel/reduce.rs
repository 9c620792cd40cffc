//! One number from many: a dispatch over the stretches, and one over their results.

use wgpu_barrier::{Encoder, Grid, Kernel, Read, Write};

use super::number::{Number, Order};
use super::record;
use super::stretches::{Input, Length, Stretches};
use super::workgroup::Summing;
use crate::error::Result;

/// This many fill a large GPU, and one workgroup takes their results in one tile.
const MOST_STRETCHES: usize = 1024;

/// What [`reduce`] works out.
///
/// A NaN among the elements is their minimum and their maximum, and -0.0 is less than 0.0. With no
/// element, the minimum is the type's greatest value, which for `f32` is infinity, and the maximum its least.
#[derive(Debug)]
#[must_use]
pub struct Reduce<'p> {
    operation: Operation,
    place: Option<Write<'p, u32>>,
    count: Option<Read<'p, u32>>,
}

#[derive(Clone, Copy, Debug)]
enum Operation {
    Sum,
    Min,
    Max,
}

impl<'p> Reduce<'p> {
    /// The sum. Integers wrap, and floats are added in the same order on every run.
    pub fn sum() -> Self {
        Self { operation: Operation::Sum, place: None, count: None }
    }

    /// The minimum.
    pub fn min() -> Self {
        Self { operation: Operation::Min, ..Self::sum() }
    }

    /// The maximum.
    pub fn max() -> Self {
        Self { operation: Operation::Max, ..Self::sum() }
    }

    /// The minimum, and in `place` the first index that has it, or `u32::MAX` if there is no element.
    pub fn argmin(place: Write<'p, u32>) -> Self {
        Self { place: Some(place), ..Self::min() }
    }

    /// The maximum, and its place as for [`argmin`](Self::argmin).
    pub fn argmax(place: Write<'p, u32>) -> Self {
        Self { place: Some(place), ..Self::max() }
    }

    /// Takes only the first `count` elements. A count past the end of the buffer is a fault.
    pub fn count(self, count: Read<'p, u32>) -> Self {
        Self { count: Some(count), ..self }
    }
}

/// Writes the sum, the minimum or the maximum of `x` to `result`.
///
/// ```
/// # use wgpu_barrier_kernels::parallel::{Reduce, reduce};
/// # let gpu = wgpu_barrier::Context::blocking()?;
/// let x = gpu.buffer_from(&[3, -7, 5, -7])?;
/// let mut least = gpu.buffer_with(&0)?;
/// let mut place = gpu.buffer_with(&0)?;
/// let mut encoder = gpu.encoder();
/// reduce(&mut encoder, Reduce::argmin(place.write()), x.read(), least.write())?;
/// encoder.submit()?;
/// assert_eq!(gpu.read(least.read()).wait()?, -7);
/// assert_eq!(gpu.read(place.read()).wait()?, 1);
/// # Ok::<(), wgpu_barrier_kernels::Error>(())
/// ```
pub fn reduce<T: Number>(
    encoder: &mut Encoder,
    options: Reduce<'_>,
    x: Read<'_, [T]>,
    result: Write<'_, T>,
) -> Result<()> {
    let Reduce { operation, place, count } = options;
    let is_float = T::IS_FLOAT;
    record(encoder, |encoder| {
        let length = Length::new(encoder, x, count)?;
        let input = length.of(x)?;
        let result = result.cast()?;
        let (order, identity) = match operation {
            Operation::Sum => return sum(encoder, input, is_float, result),
            Operation::Min => (Order::descending::<T>(), T::GREATEST),
            Operation::Max => (Order::ascending::<T>(), T::LEAST),
        };
        let place = place.map(Write::cast).transpose()?;
        Extreme { is_float, order, identity }.find(encoder, input, result, place)
    })
}

#[derive(Kernel)]
#[kernel(wgsl = ["src/parallel/stretches.wgsl", "src/parallel/workgroup/sums.wgsl"])]
#[kernel(proved, constants(TILE), wgsl = "src/parallel/reduce/sum.wgsl")]
struct SumStretches<'p> {
    #[variant(Portable, wgsl = "src/parallel/workgroup/portable.wgsl")]
    #[variant(Subgroups, wgsl = "src/parallel/workgroup/subgroups.wgsl")]
    summing: Summing,
    is_float: bool,
    tiles_each: u32,
    count: Option<Read<'p, u32>>,
    x: Read<'p, [u32]>,
    sums: Write<'p, [u32]>,
}

pub(super) const SUM_TILE: u32 = SumStretches::TILE;

/// Writes the sum of each stretch, whose tiles are of [`SUM_TILE`].
pub(super) fn sum_stretches(
    encoder: &mut Encoder,
    Input { x, count }: Input<'_>,
    is_float: bool,
    stretches: Stretches,
    sums: Write<'_, [u32]>,
) -> Result<()> {
    let tiles_each = stretches.tiles_each;
    let kernel =
        SumStretches { summing: Summing::best(encoder), is_float, tiles_each, count, x, sums };
    Ok(encoder.run(kernel, stretches.grid())?)
}

/// Writes the sum of all of `input` to the one element of `result`.
pub(super) fn sum(
    encoder: &mut Encoder,
    input: Input<'_>,
    is_float: bool,
    result: Write<'_, [u32]>,
) -> Result<()> {
    let stretches = Stretches::new(encoder, input.x.len(), SUM_TILE, MOST_STRETCHES);
    if stretches.len == 1 {
        return sum_stretches(encoder, input, is_float, stretches, result);
    }
    let mut sums = encoder.uncleared_scratch(stretches.len)?;
    sum_stretches(encoder, input, is_float, stretches, sums.write())?;
    sum(encoder, Input::whole(sums.read()), is_float, result)
}

#[derive(Kernel)]
#[kernel(proved, constants(TILE), wgsl = [
    "src/parallel/stretches.wgsl",
    "src/parallel/order.wgsl",
    "src/parallel/reduce/extreme.wgsl",
])]
struct FindExtremes<'p> {
    is_float: bool,
    order: Order,
    identity: u32,
    tiles_each: u32,
    count: Option<Read<'p, u32>>,
    x: Read<'p, [u32]>,
    origins: Option<Read<'p, [u32]>>,
    extremes: Write<'p, [u32]>,
    places: Option<Write<'p, [u32]>>,
}

/// The last element in some order.
#[derive(Clone, Copy)]
struct Extreme {
    is_float: bool,
    order: Order,
    identity: u32,
}

impl Extreme {
    fn find(
        self,
        encoder: &mut Encoder,
        Input { x, count }: Input<'_>,
        result: Write<'_, [u32]>,
        place: Option<Write<'_, [u32]>>,
    ) -> Result<()> {
        let Self { is_float, order, identity } = self;
        let stretches = Stretches::new(encoder, x.len(), FindExtremes::TILE, MOST_STRETCHES);
        let mut extremes = encoder.uncleared_scratch(stretches.len)?;
        let mut origins = encoder.uncleared_scratch(stretches.len)?;
        let of_each = FindExtremes {
            is_float,
            order,
            identity,
            tiles_each: stretches.tiles_each,
            count,
            x,
            origins: None,
            extremes: extremes.write(),
            places: Some(origins.write()),
        };
        encoder.run(of_each, stretches.grid())?;
        let of_all = FindExtremes {
            is_float,
            order,
            identity,
            tiles_each: 1,
            count: None,
            x: extremes.read(),
            origins: Some(origins.read()),
            extremes: result,
            places: place,
        };
        const { assert!(MOST_STRETCHES <= FindExtremes::TILE as usize) };
        Ok(encoder.run(of_all, Grid::workgroups(1))?)
    }
}
