//! Checks a call's lengths, and cuts its rows into pieces that one dispatch can take.

use std::ops::Range;

use wgpu_barrier::{Encoder, Read, WgslType, Write};

use crate::error::{Error, Limit, Result, check_length};

/// A view can start at any multiple of this many elements, of two bytes or more, on every device.
pub(super) const VIEW_STEP: usize = 128;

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
        Ok(Rows { range: 0..len / width, width })
    }
}

/// Some rows of a matrix.
#[derive(Clone)]
pub(super) struct Rows {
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
    pub(super) fn pieces<T>(&self, encoder: &Encoder) -> Vec<Self> {
        let by_grid = encoder.limits().max_compute_workgroups_per_dimension.min(u16::MAX.into());
        let most = (most_elements::<T>(encoder) / self.width).min(by_grid as usize);
        let step = if self.count() <= most { most } else { most - most % VIEW_STEP };
        // If even that is too much, the dispatch says which limit it is past.
        self.cut(if step == 0 { VIEW_STEP } else { step })
    }

    /// Pieces of `step` rows. The last may be shorter.
    pub(super) fn cut(&self, step: usize) -> Vec<Self> {
        let piece = |start: usize| Self {
            range: start..self.range.end.min(start + step),
            width: self.width,
        };
        self.range.clone().step_by(step).map(piece).collect()
    }

    pub(super) fn of<'p, T: WgslType>(&self, matrix: Read<'p, [T]>) -> Result<Read<'p, [T]>> {
        Ok(matrix.slice(self.elements())?)
    }

    pub(super) fn of_mut<'p, T: WgslType>(
        &self,
        matrix: &'p mut Write<'_, [T]>,
    ) -> Result<Write<'p, [T]>> {
        Ok(matrix.reborrow().slice(self.elements())?)
    }

    /// The same rows of a matrix that has one element in each.
    pub(super) fn column(&self) -> Self {
        Self { range: self.range.clone(), width: 1 }
    }

    fn elements(&self) -> Range<usize> {
        self.range.start * self.width..self.range.end * self.width
    }
}

/// The most elements in one binding that a proof covers.
pub(super) fn most_elements<T>(encoder: &Encoder) -> usize {
    let bytes = encoder.limits().max_storage_buffer_binding_size.min(i32::MAX as u64);
    bytes as usize / size_of::<f32>() * size_of::<f32>() / size_of::<T>()
}
