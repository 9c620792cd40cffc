//! Uploads, clears, copies and downloads of buffers.

use std::ops::RangeBounds;

use wgpu::{BufferUsages as Usages, COPY_BUFFER_ALIGNMENT as WORD};

use super::Encoder;
use crate::device::Purpose;
use crate::error::{Error, Result};
use crate::layout::{Contents, WgslType, bytes_of, read_array};
use crate::readback::{Download, Landing, Mapped};
use crate::resource::{Read, Region, Variable, Write};
use crate::submit::Command;

/// Transfers fail if the sizes differ, a range is out of bounds, an imported buffer lacks the
/// usage, or a buffer is another context's. Ranges that are written must start and end at a
/// multiple of four bytes, or with the buffer.
impl Encoder {
    /// Overwrites all of `to` with `value`.
    pub fn upload<T: Contents + ?Sized>(&mut self, to: Write<'_, T>, value: &T) -> Result<()> {
        self.check_destination::<T>(to.region, value.byte_len() as u64)?;
        self.runtime.upload(&mut self.recording, to.region, &bytes_of(value))
    }

    /// Overwrites the elements of `to` from `start` on with `values`.
    pub fn upload_at<T: WgslType>(
        &mut self,
        to: Write<'_, [T]>,
        start: usize,
        values: &[T],
    ) -> Result<()> {
        let range = start..start.saturating_add(values.len());
        self.upload(Write::new(to.region.aligned_part(range, T::LAYOUT.stride(), WORD)?), values)
    }

    /// Overwrites all of `to` with the variable's value, which a plan reads anew at each replay.
    pub fn upload_variable<T: Contents + ?Sized>(
        &mut self,
        to: Write<'_, T>,
        variable: &Variable<T>,
    ) -> Result<()> {
        let bytes = variable.cell.0.lock();
        self.check_destination::<T>(to.region, bytes.len() as u64)?;
        if !bytes.is_empty() {
            let offset = self.recording.upload_inline(to.region, &bytes);
            self.recording.open.variables.push((offset, variable.cell.clone()));
        }
        Ok(())
    }

    /// Sets every byte to zero.
    pub fn clear<T: Contents + ?Sized>(&mut self, buffer: Write<'_, T>) -> Result<()> {
        self.check_buffer(buffer.region, Usages::COPY_DST)?;
        self.recording.clear(buffer.region);
        Ok(())
    }

    /// Overwrites all of `to` with `from`.
    pub fn copy<T: Contents + ?Sized>(
        &mut self,
        from: Read<'_, T>,
        to: Write<'_, T>,
    ) -> Result<()> {
        let (from, to, size) = (from.region, to.region, to.region.padded_size());
        self.check_buffer(from, Usages::COPY_SRC)?;
        self.check_destination::<T>(to, from.size())?;
        if size > 0 && from.shares_resource(to) {
            // WebGPU refuses a copy within one buffer.
            let memory = self.runtime.acquire(Purpose::Storage, size, &"copy".into())?;
            let between = Region::whole(&memory, size);
            self.recording.copy(from, between, size);
            self.recording.copy(between, to, size);
        } else if size > 0 {
            self.recording.copy(from, to, size);
        }
        Ok(())
    }

    /// Copies the elements in `range` of `from` to `to`, from `start` on.
    pub fn copy_range<T: WgslType>(
        &mut self,
        from: Read<'_, [T]>,
        range: impl RangeBounds<usize>,
        to: Write<'_, [T]>,
        start: usize,
    ) -> Result<()> {
        let from = Read::<[T]>::new(from.region.aligned_part(range, T::LAYOUT.stride(), WORD)?);
        let range = start..start.saturating_add(from.len());
        self.copy(from, Write::new(to.region.aligned_part(range, T::LAYOUT.stride(), WORD)?))
    }

    /// The contents at this point of the timeline: a `Vec<T>` for `[T]`, and otherwise a `T`.
    pub fn download<T: Contents + ?Sized>(
        &mut self,
        from: Read<'_, T>,
    ) -> Result<Download<T::Owned>> {
        let landing = self.land(from.region)?;
        Ok(Download::new(self.completion(), landing, |landed| T::decode(landed.bytes())))
    }

    /// The elements in `range`, which may start and end anywhere.
    pub fn download_range<T: WgslType>(
        &mut self,
        from: Read<'_, [T]>,
        range: impl RangeBounds<usize>,
    ) -> Result<Download<Vec<T>>> {
        let landing = self.land(from.region.part(range, T::LAYOUT.stride())?)?;
        Ok(Download::new(self.completion(), landing, |landed| read_array(landed.bytes())))
    }

    /// As [`download`](Self::download), without the copy out of staging memory, which is most of
    /// the cost of a large one.
    pub fn download_in_place<T: WgslType>(
        &mut self,
        from: Read<'_, [T]>,
    ) -> Result<Download<Mapped<T>>> {
        let landing = self.land(from.region)?;
        Ok(Download::new(self.completion(), landing, Mapped::new))
    }

    /// Records a copy of the words that cover `from` to a staging buffer.
    fn land(&mut self, from: Region<'_>) -> Result<Landing> {
        self.check_buffer(from, Usages::COPY_SRC)?;
        if from.size() == 0 {
            self.has_download = true;
            return Ok(Landing::default());
        }
        let words = Region { start: from.start - from.start % WORD, ..from };
        let size = words.padded_size();
        let staging = self.runtime.acquire(Purpose::Download, size, &from.memory.label)?;
        self.recording.copy(words, Region::whole(&staging, size), size);
        self.recording.push(Command::Map { staging: staging.clone(), size });
        self.has_download = true;
        Ok(Landing {
            staging: Some(staging),
            bytes: (from.start % WORD) as usize..words.size() as usize,
        })
    }

    fn check_buffer(&self, region: Region<'_>, usage: Usages) -> Result<()> {
        self.runtime.pool.faults.check_alive()?;
        region.memory.check_owner(&self.runtime.pool)?;
        region.memory.check_buffer_usage(usage)
    }

    fn check_destination<T: Contents + ?Sized>(&self, to: Region<'_>, bytes: u64) -> Result<()> {
        self.check_buffer(to, Usages::COPY_DST)?;
        if to.size() == bytes {
            return Ok(());
        }
        let (head, stride) =
            (T::CONTENTS.size as u64, T::CONTENTS.tail_stride().unwrap_or(1) as u64);
        let [expected, found] = [to.size(), bytes].map(|bytes| bytes.saturating_sub(head) / stride);
        Err(Error::SizeMismatch { label: to.memory.name(), unit: "elements", expected, found })
    }
}
