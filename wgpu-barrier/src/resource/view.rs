//! Narrowing, splitting and retyping tokens. Each result keeps the whole of the token's lifetime.

use std::ops::{Range, RangeBounds};

use super::{Atomic, Out, Read, Region, Write, check_size};
use crate::error::{Error, Result};
use crate::layout::{Contents, WgslType};

fn view<'p, T: WgslType>(of: Region<'p>, range: impl RangeBounds<usize>) -> Result<Region<'p>> {
    let view = of.part(range, T::LAYOUT.stride())?;
    view.check_start(of.memory.pool.device.view_alignment())?;
    Ok(view)
}

macro_rules! slices {
    ($name:ident $(, $op:ident)?) => {
        impl<'p, T: WgslType $(, $op)?> $name<'p, [T] $(, $op)?> {
            /// The number of elements.
            pub fn len(&self) -> usize {
                (self.region.size() / T::LAYOUT.stride() as u64) as usize
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.region.size() == 0
            }

            /// A view of the elements in `range`.
            ///
            /// # Errors
            ///
            /// If the range is out of bounds, or does not start at a multiple of
            /// [`Context::view_alignment`](crate::Context::view_alignment) bytes.
            pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
                view::<T>(self.region, range).map(Self::new)
            }

            /// A token for one element, such as one grid of an array for
            /// [`Grid::indirect`](crate::Grid::indirect). Any element can be a grid or take part in
            /// a transfer. A kernel can bind one only where a [`slice`](Self::slice) could start.
            ///
            /// # Errors
            ///
            /// If the index is out of bounds.
            pub fn element(self, index: usize) -> Result<$name<'p, T $(, $op)?>> {
                self.region.part(index..=index, T::LAYOUT.stride()).map($name::new)
            }

            /// Views of the elements before `mid` and from it on. Fails as [`slice`](Self::slice).
            pub fn split_at(self, mid: usize) -> Result<(Self, Self)> {
                let head = view::<T>(self.region, ..mid)?;
                let tail = view::<T>(self.region, mid..)?;
                Ok((Self::new(head), Self::new(tail)))
            }

            /// Views of `len` elements each; the last may be shorter. Fails as
            /// [`slice`](Self::slice), or if `len` is 0.
            pub fn chunks(self, len: usize) -> Result<Vec<Self>> {
                let total = self.len();
                if len == 0 {
                    return Err(Error::EmptyChunks { label: self.label().into() });
                }
                let chunk = |start: usize| view::<T>(self.region, start..start + len.min(total - start));
                (0..total).step_by(len).map(|start| chunk(start).map(Self::new)).collect()
            }
        }
    };
}

slices!(Read);
slices!(Write);
slices!(Out);
slices!(Atomic, Op);

macro_rules! casts {
    ($($name:ident),*) => {$(
        impl<'p, T: Contents + ?Sized> $name<'p, T> {
            /// The same bytes as another type, such as `[f32]` as `[Vec4]`.
            ///
            /// # Errors
            ///
            /// If the bytes are not a whole `U`.
            pub fn cast<U: Contents + ?Sized>(self) -> Result<$name<'p, U>> {
                check_size::<U>(self.region.size(), self.label())?;
                Ok($name::new(self.region))
            }
        }
    )*};
}

casts!(Read, Write, Out);

impl<T: WgslType> Write<'_, [T]> {
    /// A view of each range, in the order given.
    ///
    /// # Errors
    ///
    /// If two ranges overlap, or as [`slice`](Self::slice).
    pub fn disjoint<const N: usize>(self, ranges: [Range<usize>; N]) -> Result<[Self; N]> {
        let regions = disjoint::<T>(self.region, &ranges)?;
        Ok(std::array::from_fn(|index| Self::new(regions[index])))
    }

    /// As [`disjoint`](Self::disjoint), for any number of ranges.
    pub fn disjoint_many(self, ranges: &[Range<usize>]) -> Result<Vec<Self>> {
        Ok(disjoint::<T>(self.region, ranges)?.into_iter().map(Self::new).collect())
    }
}

fn disjoint<'p, T: WgslType>(of: Region<'p>, ranges: &[Range<usize>]) -> Result<Vec<Region<'p>>> {
    let mut sorted: Vec<_> = ranges.iter().filter(|range| !range.is_empty()).collect();
    sorted.sort_unstable_by_key(|range| range.start);
    for &[first, second] in sorted.array_windows() {
        if second.start < first.end {
            return Err(Error::OverlappingViews {
                label: of.memory.name(),
                first: first.clone(),
                second: second.clone(),
            });
        }
    }
    ranges.iter().map(|range| view::<T>(of, range.clone())).collect()
}
