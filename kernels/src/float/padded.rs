//! Lets a shader bind 16-bit floats that end in the middle of one of its elements.
//!
//! The rest of that element may be another's data, so the shader gets a copy that ends in zeros.
//! Whatever already has the right length, as an arena's buffers do, is bound as it is.

use wgpu_barrier::{Buffer, Encoder};

use super::{Floats, FloatsMut};
use crate::error::Result;

pub(crate) struct Padded<'p> {
    given: Floats<'p>,
    copy: Option<Buffer<[u16]>>,
}

pub(crate) struct PaddedMut<'p> {
    given: FloatsMut<'p>,
    copy: Option<Buffer<[u16]>>,
}

impl<'p> Padded<'p> {
    /// Pads `given` to whole elements of type `Element`.
    pub(crate) fn to<Element>(encoder: &mut Encoder, given: Floats<'p>) -> Result<Self> {
        Ok(Self { copy: copy::<Element>(encoder, given)?, given })
    }

    pub(crate) fn read(&self) -> Floats<'_> {
        match &self.copy {
            Some(copy) => Floats { halves: copy.read(), ..self.given },
            None => self.given,
        }
    }
}

impl<'p> PaddedMut<'p> {
    /// Pads `given` to whole words. What is written takes effect at [`finish`](Self::finish).
    pub(crate) fn new(encoder: &mut Encoder, given: FloatsMut<'p>) -> Result<Self> {
        Ok(Self { copy: copy::<u32>(encoder, given.read())?, given })
    }

    pub(crate) fn write(&mut self) -> FloatsMut<'_> {
        match &mut self.copy {
            Some(copy) => FloatsMut { precision: self.given.precision, halves: copy.write() },
            None => self.given.reborrow(),
        }
    }

    pub(crate) fn finish(self, encoder: &mut Encoder) -> Result<()> {
        let Some(copy) = self.copy else { return Ok(()) };
        let len = self.given.halves.len();
        Ok(encoder.copy_range(copy.read(), ..len, self.given.halves, 0)?)
    }
}

fn copy<Element>(encoder: &mut Encoder, given: Floats<'_>) -> Result<Option<Buffer<[u16]>>> {
    let len = given.halves.len();
    let padded_len = len.next_multiple_of(size_of::<Element>() / size_of::<u16>());
    if padded_len == len {
        return Ok(None);
    }
    let mut copy = encoder.scratch(padded_len)?;
    encoder.copy_range(given.halves, .., copy.write(), 0)?;
    Ok(Some(copy))
}
