//! Reduce, scan, compact and sort, against the standard library.

use std::cmp::Ordering;
use std::fmt::Debug;
use std::ops::Range;

use bytemuck::{Pod, cast, cast_slice};
use fastrand::Rng;
use wgpu_barrier::{Buffer, Context, Encoder, WgslType};
use wgpu_barrier_kernels::Result;
use wgpu_barrier_kernels::parallel::{
    Keep, Number, Reduce, Scan, Sort, compact, compact_indices, reduce, scan, sort,
};

/// What fills an output beforehand, to show that its end is left alone.
const UNTOUCHED: u32 = 0x1234_5678;

/// A number, with what the standard library makes of it.
pub trait Element: Number + Pod + Debug + PartialEq {
    /// The least and the greatest come first.
    const SPECIAL: &[Self];
    /// A number that can be added in any order with the same result.
    fn summand(rng: &mut Rng) -> Self;
    /// A sum that wraps.
    fn plus(self, other: Self) -> Self;
    /// The order of a sort.
    fn order(&self, other: &Self) -> Ordering;
    /// How many values of the type come before it.
    fn rank(self) -> u32;
}

macro_rules! integers {
    ($($ty:ident),*) => {$(
        impl Element for $ty {
            const SPECIAL: &[Self] = &[Self::MIN, Self::MAX, 0, 1, !0, 1 << 31];

            fn summand(rng: &mut Rng) -> Self {
                rng.$ty(..)
            }

            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            fn order(&self, other: &Self) -> Ordering {
                self.cmp(other)
            }

            fn rank(self) -> u32 {
                self.abs_diff(Self::MIN)
            }
        }
    )*};
}

integers!(u32, i32);

impl Element for f32 {
    const SPECIAL: &[Self] = &[
        f32::NEG_INFINITY,
        f32::INFINITY,
        0.0,
        -0.0,
        1e-45,
        -1e-45,
        f32::NAN,
        f32::from_bits(u32::MAX),
        f32::from_bits(u32::MAX >> 1),
    ];

    fn summand(rng: &mut Rng) -> Self {
        rng.i8(-8..=8).into()
    }

    fn plus(self, other: Self) -> Self {
        self + other
    }

    fn order(&self, other: &Self) -> Ordering {
        self.total_cmp(other)
    }

    fn rank(self) -> u32 {
        let magnitude = self.abs().to_bits();
        if self.is_sign_negative() { (1 << 31) - 1 - magnitude } else { (1 << 31) + magnitude }
    }
}

fn is_nan<T: Element>(value: &T) -> bool {
    T::ne(value, value)
}

/// Any bits; a few values, special or not; or a single one. They may be sorted either way.
pub fn keys<T: Element>(rng: &mut Rng, len: usize) -> Vec<T> {
    let any = |rng: &mut Rng| match rng.bool() {
        true => T::SPECIAL[rng.usize(..T::SPECIAL.len())],
        false => cast(rng.u32(..)),
    };
    let mut keys = match rng.choice([0, 0, 1, 2, 7]).unwrap() {
        0 => Vec::from_iter((0..len).map(|_| cast(rng.u32(..)))),
        kinds => {
            let few = Vec::from_iter((0..kinds).map(|_| any(rng)));
            Vec::from_iter((0..len).map(|_| few[rng.usize(..kinds)]))
        }
    };
    match rng.u8(..6) {
        0 => keys.sort_by(T::order),
        1 => keys.sort_by(|a, b| b.order(a)),
        _ => {}
    }
    keys
}

/// How long a call's buffers are, and how much of them a count on the GPU takes.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    /// The length of the input.
    pub len: usize,
    /// At most `len`.
    pub count: Option<usize>,
}

impl Size {
    /// With no count.
    pub fn whole(len: usize) -> Self {
        Self { len, count: None }
    }

    fn taken(self) -> usize {
        self.count.unwrap_or(self.len)
    }

    fn count_on(self, gpu: &Context) -> Result<Option<Buffer<u32>>> {
        Ok(self.count.map(|count| gpu.buffer_with(&(count as u32))).transpose()?)
    }
}

/// An encoder whose scratch memory is not zero.
fn used_encoder(gpu: &Context) -> Result<Encoder> {
    let mut encoder = gpu.encoder();
    let mut buffers = Vec::new();
    for len in [4, 4, 16, 256, 1024, 1024, 4096] {
        let buffer = buffers.push_mut(encoder.uncleared_scratch(len)?);
        encoder.upload(buffer.write(), &vec![UNTOUCHED; len])?;
    }
    Ok(encoder)
}

#[track_caller]
fn assert_same<T: PartialEq + Debug>(what: impl Debug, found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len(), "{what:?}");
    if let Some(index) = (0..found.len()).find(|&index| found[index] != expected[index]) {
        panic!("{what:?}: element {index} is {:?}, not {:?}", found[index], expected[index]);
    }
}

/// The sum, and both scans.
pub async fn sums<T: Element>(gpu: &Context, rng: &mut Rng, size: Size) -> Result<()> {
    let values = Vec::from_iter((0..size.len).map(|_| T::summand(rng)));
    let mut running = vec![T::zeroed()];
    for &value in &values[..size.taken()] {
        running.push(running[running.len() - 1].plus(value));
    }
    let x = gpu.buffer_from(&values)?;
    let count = size.count_on(gpu)?;
    let untouched = vec![cast::<u32, T>(UNTOUCHED); size.len];
    let mut exclusive = gpu.buffer_from(&untouched)?;
    let mut inclusive = gpu.buffer_from(&untouched)?;
    let mut sum = gpu.buffer_with(&cast::<u32, T>(UNTOUCHED))?;
    let mut total = gpu.buffer_with(&cast::<u32, T>(UNTOUCHED))?;

    let mut encoder = used_encoder(gpu)?;
    let counts = || count.iter().map(Buffer::read);
    reduce(&mut encoder, counts().fold(Reduce::sum(), Reduce::count), x.read(), sum.write())?;
    let options = counts().fold(Scan::exclusive(), Scan::count);
    scan(&mut encoder, options, x.read(), exclusive.write())?;
    let options = counts().fold(Scan::inclusive().total(total.write()), Scan::count);
    scan(&mut encoder, options, x.read(), inclusive.write())?;
    let totals = encoder.download(sum.read())?.zip(encoder.download(total.read())?);
    let scans = encoder.download(exclusive.read())?.zip(encoder.download(inclusive.read())?);
    encoder.submit()?;

    let ((sum, total), (exclusive, inclusive)) = totals.zip(scans).await?;
    let rest = &untouched[size.taken()..];
    assert_eq!([sum, total], [running[size.taken()]; 2], "{size:?}");
    assert_same(("exclusive", size), &exclusive, &[&running[..size.taken()], rest].concat());
    assert_same(("inclusive", size), &inclusive, &[&running[1..], rest].concat());
    Ok(())
}

/// The minimum and the maximum, with their places and without.
pub async fn extremes<T: Element>(gpu: &Context, values: &[T], size: Size) -> Result<()> {
    let x = gpu.buffer_from(values)?;
    let count = size.count_on(gpu)?;
    let taken = &values[..size.taken()];
    for is_max in [false, true] {
        let mut place = gpu.buffer_with(&UNTOUCHED)?;
        let options = match is_max {
            false => [Reduce::min(), Reduce::argmin(place.write())],
            true => [Reduce::max(), Reduce::argmax(place.write())],
        };
        let mut encoder = used_encoder(gpu)?;
        let mut results = Vec::new();
        for options in options {
            let mut result = gpu.buffer_with(&cast::<u32, T>(UNTOUCHED))?;
            let options = count.iter().map(Buffer::read).fold(options, Reduce::count);
            reduce(&mut encoder, options, x.read(), result.write())?;
            results.push(encoder.download(result.read())?);
        }
        let place = encoder.download(place.read())?;
        encoder.submit()?;

        let order = |&a: &usize, &b: &usize| match is_max {
            false => taken[a].order(&taken[b]),
            true => taken[b].order(&taken[a]),
        };
        let first = taken.iter().position(is_nan).or((0..taken.len()).min_by(order));
        let expected = first.map_or(T::SPECIAL[usize::from(!is_max)], |first| taken[first]);
        assert_eq!(place.await?, first.map_or(u32::MAX, |first| first as u32), "{size:?}");
        for result in results {
            let found = result.await?;
            let is_same = found.order(&expected).is_eq() || (is_nan(&found) && is_nan(&expected));
            assert!(is_same, "{size:?}: {found:?} is not {expected:?}");
        }
    }
    Ok(())
}

/// Keeps none, a few, half or all of some elements and of their indices. There may be just enough room.
pub async fn compaction<T: WgslType + Clone + PartialEq + Debug>(
    gpu: &Context,
    rng: &mut Rng,
    size: Size,
    element: impl Fn(u32) -> T,
) -> Result<()> {
    let share = rng.choice([0.0, 0.02, 0.5, 0.5, 1.0]).unwrap();
    let flags =
        Vec::from_iter((0..size.len).map(|_| u32::from(rng.f32() < share) << rng.u32(..32)));
    let mut indices = Vec::from_iter((0..size.taken() as u32).filter(|&i| flags[i as usize] != 0));
    let kept_len = indices.len() as u32;
    let room = rng.choice([indices.len(), size.len, size.len + 3]).unwrap();
    indices.resize(room, UNTOUCHED);

    let x = gpu.buffer_from(&Vec::from_iter((0..size.len as u32).map(&element)))?;
    let flags = gpu.buffer_from(&flags)?;
    let count = size.count_on(gpu)?;
    let keep = count.iter().map(Buffer::read).fold(Keep::new(flags.read()), Keep::count);
    let mut kept = gpu.buffer_from(&vec![element(UNTOUCHED); room])?;
    let mut places = gpu.buffer_from(&vec![UNTOUCHED; room])?;
    let mut lens = [gpu.buffer_with(&UNTOUCHED)?, gpu.buffer_with(&UNTOUCHED)?];
    let mut encoder = used_encoder(gpu)?;
    compact(&mut encoder, keep, x.read(), kept.write(), lens[0].write())?;
    compact_indices(&mut encoder, keep, places.write(), lens[1].write())?;
    let lens = encoder.download(lens[0].read())?.zip(encoder.download(lens[1].read())?);
    let outputs = encoder.download(kept.read())?.zip(encoder.download(places.read())?);
    encoder.submit()?;

    let (lens, (kept, places)) = lens.zip(outputs).await?;
    assert_eq!(lens, (kept_len, kept_len), "{size:?}");
    assert_same(("indices", size), &places, &indices);
    assert_same(("elements", size), &kept, &Vec::from_iter(indices.into_iter().map(element)));
    Ok(())
}

/// The options of a sort.
#[derive(Clone, Debug)]
pub struct Sorting {
    /// Whether the greatest comes first.
    pub is_descending: bool,
    /// Whether each key has its index as its value.
    pub has_values: bool,
    /// The bits that count.
    pub bits: Range<u32>,
}

impl Sorting {
    /// Half of these take all the bits.
    pub fn any(rng: &mut Rng) -> Self {
        let start = rng.u32(..=32);
        let bits = if rng.bool() { 0..32 } else { start..rng.u32(start..=32) };
        Self { is_descending: rng.bool(), has_values: rng.u8(..4) > 0, bits }
    }

    /// Sorts these keys.
    pub async fn check<T: Element>(self, gpu: &Context, given: &[T], size: Size) -> Result<()> {
        let Range { start, end } = self.bits;
        let field = |key: T| (u64::from(key.rank()) % (1 << end)) >> start;
        let order = |a: u32, b: u32| match (start, end) {
            (0, 32) => given[a as usize].order(&given[b as usize]),
            _ => field(given[a as usize]).cmp(&field(given[b as usize])),
        };
        let mut indices = Vec::from_iter(0..size.len as u32);
        let mut values = gpu.buffer_from(&indices)?;
        let mut keys = gpu.buffer_from(given)?;
        let count = size.count_on(gpu)?;

        let mut options = Sort::new().bits(start..end);
        if self.is_descending {
            options = options.descending();
        }
        if self.has_values {
            options = options.values(values.write());
        }
        let options = count.iter().map(Buffer::read).fold(options, Sort::count);
        let mut encoder = used_encoder(gpu)?;
        sort(&mut encoder, options, keys.write())?;
        let sorted = encoder.download(keys.read())?.zip(encoder.download(values.read())?);
        encoder.submit()?;

        indices[..size.taken()]
            .sort_by(|&a, &b| if self.is_descending { order(b, a) } else { order(a, b) });
        let expected = Vec::from_iter(indices.iter().map(|&index| given[index as usize]));
        let (keys, values) = sorted.await?;
        assert_same::<u32>(("keys", &self, size), cast_slice(&keys), cast_slice(&expected));
        if self.has_values {
            assert_same(("values", &self, size), &values, &indices);
        }
        Ok(())
    }
}

/// Each of the four, on random input of one type.
pub async fn of_type<T: Element>(gpu: &Context, rng: &mut Rng, size: Size) -> Result<()> {
    sums::<T>(gpu, rng, size).await?;
    extremes::<T>(gpu, &keys(rng, size.len), size).await?;
    compaction(gpu, rng, size, |index| !index).await?;
    Sorting::any(rng).check::<T>(gpu, &keys(rng, size.len), size).await
}

/// A few calls of each kind. The longest has this length.
pub async fn all(gpu: &Context, longest: usize) -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    let counted = Size { len: longest, count: Some(longest * 2 / 3) };
    of_type::<u32>(gpu, rng, counted).await?;
    of_type::<i32>(gpu, rng, Size { len: 0, count: Some(0) }).await?;
    of_type::<f32>(gpu, rng, counted).await?;
    compaction(gpu, rng, counted, |index| [index as u16, 1, !index as u16]).await?;
    let any_bits = Vec::from_iter((0..longest).map(|_| f32::from_bits(rng.u32(..))));
    let pairs = Sorting { is_descending: false, has_values: true, bits: 0..32 };
    pairs.check(gpu, &any_bits, Size::whole(longest)).await
}
