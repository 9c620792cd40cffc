//! Checks a call's lengths, and cuts its rows into pieces that one dispatch can take.

use std::ops::Range;

use wgpu_barrier::{Encoder, Read, WgslFloat, WgslType, Write};

use crate::error::{Error, Limit, Result, check_length};
use crate::precision::Precision;
use crate::tiling::most_workgroups;

/// A view can start at any multiple of this many elements, of two bytes or more, on every device.
pub(super) const VIEW_STEP: usize = 128;

/// The sides of the queries, or of other rows that are split into heads.
///
/// A position is one row, with its heads side by side, and the sequences follow one another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AttentionShape {
    /// How many sequences the batch has.
    pub sequences: usize,
    /// How many rows each sequence has.
    pub positions: usize,
    /// How many heads each row has.
    pub heads: usize,
    /// How many numbers each head has.
    pub head_width: usize,
}

/// The function whose call is being checked.
#[derive(Clone, Copy)]
pub(super) struct Layer(pub(super) &'static str);

impl Layer {
    pub(super) fn refuse(self, reason: impl Into<String>) -> Error {
        Error::BadLayer { layer: self.0, reason: reason.into() }
    }

    /// A side of a matrix as a shader takes it. It may be 0.
    pub(super) fn count(self, name: &str, count: usize) -> Result<u32> {
        let most = Limit { name: "the most that a layer takes", most: i32::MAX as u64 };
        most.check(count as u64, || format!("`{name}` of {}", self.0))?;
        Ok(count as u32)
    }

    /// The same for a side that cannot be 0.
    pub(super) fn side(self, name: &str, side: usize) -> Result<u32> {
        if side == 0 {
            return Err(self.refuse(format!("`{name}` is 0, but must be at least 1")));
        }
        self.count(name, side)
    }

    /// Checks that the buffer called `name`, of `len` elements, has these sides.
    pub(super) fn check(self, name: &str, len: usize, sides: &[usize]) -> Result<()> {
        let expected = sides.iter().fold(1usize, |len, &side| len.saturating_mul(side));
        check_length(|| format!("`{name}` of {}, with the shape {sides:?},", self.0), expected, len)
    }

    /// The matrix that the buffer called `name` holds, if it has whole rows of `width`.
    pub(super) fn rows(self, name: &str, len: usize, width: usize) -> Result<Rows> {
        self.side("width", width)?;
        if !len.is_multiple_of(width) {
            return Err(self.refuse(format!(
                "`{name}` has length {len}, which is no multiple of the width, {width}"
            )));
        }
        Ok(Rows { layer: self, range: 0..len / width, width })
    }

    /// How many of `count` items, each of `len` elements, one binding of `T` can hold wherever they
    /// start. `item` is what an error calls one.
    pub(super) fn items_a_binding<T>(
        self,
        encoder: &Encoder,
        item: &str,
        count: usize,
        len: usize,
    ) -> Result<usize> {
        let most = most_elements::<T>(encoder);
        let is_cut = count > 1 && count.saturating_mul(len) > most;
        let room = if is_cut { most.saturating_sub(VIEW_STEP - 1) } else { most };
        let limit = Limit { name: "the most that one binding holds", most: room as u64 };
        limit.check(len as u64, || format!("the number of elements in {item} of {}", self.0))?;
        Ok(room / len)
    }
}

/// The part of a buffer to bind for some of its elements, which may not start where a view can.
#[derive(Clone)]
pub(super) struct Window {
    pub(super) elements: Range<usize>,
    /// Where in it the first of those is.
    pub(super) start: u32,
}

impl Window {
    pub(super) fn around(wanted: Range<usize>) -> Self {
        let start = wanted.start % VIEW_STEP;
        Self { elements: wanted.start - start..wanted.end, start: start as u32 }
    }

    /// That for some items of `len` elements each.
    pub(super) fn of_items(items: &Range<usize>, len: usize) -> Self {
        Self::around(items.start * len..items.end * len)
    }

    pub(super) fn of<'p, T: WgslType>(&self, buffer: Read<'p, [T]>) -> Result<Read<'p, [T]>> {
        Ok(buffer.slice(self.elements.clone())?)
    }

    pub(super) fn of_mut<'p, T: WgslType>(
        &self,
        buffer: &'p mut Write<'_, [T]>,
    ) -> Result<Write<'p, [T]>> {
        Ok(buffer.reborrow().slice(self.elements.clone())?)
    }
}

/// Some rows of a matrix.
#[derive(Clone)]
pub(super) struct Rows {
    pub(super) layer: Layer,
    pub(super) range: Range<usize>,
    pub(super) width: usize,
}

impl Rows {
    pub(super) fn count(&self) -> usize {
        self.range.len()
    }

    pub(super) fn shape(&self) -> [usize; 2] {
        [self.count(), self.width]
    }

    /// Pieces that each fit one binding of `T`, and a grid with a workgroup for each row.
    pub(super) fn pieces<T>(&self, encoder: &Encoder) -> Result<Vec<Self>> {
        Ok(self.cut(self.most_a_binding::<T>(encoder)?.min(most_workgroups(encoder))))
    }

    /// How many fit one binding of `T`, and one that has up to two floats for each.
    pub(super) fn most_a_binding<T>(&self, encoder: &Encoder) -> Result<usize> {
        let layer = self.layer;
        let by_matrix = layer.items_a_binding::<T>(encoder, "a row", self.count(), self.width)?;
        Ok(by_matrix.min(layer.items_a_binding::<[f32; 2]>(encoder, "a row", self.count(), 1)?))
    }

    /// Pieces of `step` rows. The last may be shorter.
    pub(super) fn cut(&self, step: usize) -> Vec<Self> {
        stretches(self.range.clone(), step).map(|range| Self { range, ..*self }).collect()
    }

    /// Where they lie in the matrix.
    pub(super) fn matrix(&self) -> Window {
        Window::of_items(&self.range, self.width)
    }

    /// Where they lie in a buffer that has one element for each row.
    pub(super) fn column(&self) -> Window {
        Window::of_items(&self.range, 1)
    }
}

/// `whole` in parts of `step`. The last may be shorter.
pub(super) fn stretches(whole: Range<usize>, step: usize) -> impl Iterator<Item = Range<usize>> {
    let end = whole.end;
    whole.step_by(step).map(move |start| start..end.min(start.saturating_add(step)))
}

/// `0..count` in parts that each fit a grid's axis, at `lanes` invocations to a workgroup.
pub(super) fn grid_stretches(
    encoder: &Encoder,
    count: usize,
    lanes: u32,
) -> impl Iterator<Item = Range<usize>> + use<> {
    stretches(0..count, most_workgroups(encoder) * lanes as usize)
}

/// The most elements in one binding that a proof covers.
pub(super) fn most_elements<T>(encoder: &Encoder) -> usize {
    let bytes = encoder.limits().max_storage_buffer_binding_size.min(i32::MAX as u64);
    bytes as usize / size_of::<f32>() * size_of::<f32>() / size_of::<T>()
}

pub(super) fn is_f16<T: WgslFloat>() -> bool {
    Precision::of::<T>() == Precision::F16
}
