//! Writes tensors that are on the GPU to a file, as they all were at one moment.
//!
//! A run may fill the GPU's memory, so it is never copied whole. It is downloaded a batch at a
//! time, and between two batches another task or thread can replay a plan that writes it. The borrow
//! checker cannot stop that, because a plan borrows nothing.
//!
//! So it is read twice. The first reading checks the numbers and takes the checksums, which the
//! header needs. The second writes each chunk, but only if its checksum is still the same. The file
//! thus stands for the moment between the two.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io;

use safetensors::Dtype;
use wgpu_barrier::Context;

use super::checksum::Checksum;
use super::format::{CHUNK, io_error};
use super::header::HeaderWriter;
use crate::error::{Error, Result};
use crate::float::{Floats, Precision};

const WRITE: &str = "write the file";

/// A tensor of the file that is still on the GPU.
pub(super) struct Array<'t> {
    pub(super) key: String,
    pub(super) shape: &'t [usize],
    pub(super) values: Floats<'t>,
    /// The program's 16-bit copy, if the values are a master.
    pub(super) copy: Option<Floats<'t>>,
    /// How the file is to have it.
    pub(super) precision: Precision,
    pub(super) must_be_finite: bool,
}

/// A tensor of the file that is one number, and is on the host.
pub(super) struct Scalar {
    pub(super) key: String,
    pub(super) dtype: Dtype,
    pub(super) bytes: Vec<u8>,
}

/// Arrays that have been read once.
pub(super) struct Snapshot<'t> {
    gpu: &'t Context,
    arrays: Vec<Array<'t>>,
    /// For each array, its checksum up to the end of each of its chunks.
    checksums: Vec<Vec<Checksum>>,
}

struct Chunk<'t> {
    /// The position of its array, and its own within that.
    array: usize,
    number: usize,
    values: Floats<'t>,
    copy: Option<Floats<'t>>,
}

impl<'t> Snapshot<'t> {
    pub(super) async fn take(gpu: &'t Context, arrays: Vec<Array<'t>>) -> Result<Self> {
        let mut checksums = vec![Vec::new(); arrays.len()];
        let check = |chunk: &Chunk<'_>, halves: &[u16], checksum| {
            let Array { key, precision, must_be_finite, .. } = &arrays[chunk.array];
            if *must_be_finite && let Some(value) = precision.first_not_finite(halves) {
                return Err(Error::NotFinite { key: key.clone(), value });
            }
            checksums[chunk.array].push(checksum);
            Ok(())
        };
        read(gpu, &arrays, check).await?;
        Ok(Self { gpu, arrays, checksums })
    }

    /// The scalars must have been read since the snapshot was taken.
    pub(super) async fn write(
        self,
        mut writer: impl io::Write,
        metadata: HashMap<String, String>,
        scalars: &[Scalar],
    ) -> Result<()> {
        let Self { gpu, arrays, checksums } = self;
        let mut header = HeaderWriter::new(metadata);
        for Scalar { key, dtype, bytes } in scalars {
            header.add(key, *dtype, &[], Checksum::of(bytes));
        }
        for (array, checksums) in arrays.iter().zip(&checksums) {
            let whole = checksums.last().copied().unwrap_or_default();
            header.add(&array.key, array.precision.dtype(), array.shape, whole);
        }

        let mut write = |bytes: &[u8]| writer.write_all(bytes).map_err(io_error(WRITE));
        write(&header.finish()?)?;
        scalars.iter().try_for_each(|scalar| write(&scalar.bytes))?;
        let write_unchanged = |chunk: &Chunk<'_>, halves: &[u16], checksum| {
            if checksum != checksums[chunk.array][chunk.number] {
                return Err(Error::ChangedWhileSaving { key: arrays[chunk.array].key.clone() });
            }
            write(bytemuck::cast_slice(halves))
        };
        read(gpu, &arrays, write_unchanged).await?;
        writer.flush().map_err(io_error(WRITE))
    }
}

/// Gives `take` each chunk as the file is to have it, and its array's checksum up to its end.
async fn read(
    gpu: &Context,
    arrays: &[Array<'_>],
    mut take: impl FnMut(&Chunk<'_>, &[u16], Checksum) -> Result<()>,
) -> Result<()> {
    let mut checksum = Checksum::default();
    for batch in batches(arrays)? {
        let mut encoder = gpu.encoder();
        let mut downloads = Vec::new();
        for Chunk { values, copy, .. } in &batch {
            let values = encoder.download_in_place(values.halves)?;
            let copy = copy.map(|copy| encoder.download_in_place(copy.halves)).transpose()?;
            downloads.push((values, copy));
        }
        encoder.submit()?;

        for (chunk, (values, copy)) in batch.iter().zip(downloads) {
            let values = values.await?;
            let array = &arrays[chunk.array];
            let halves = match copy.zip(chunk.copy) {
                Some((halves, copy)) => {
                    array.with_writes(&values, &halves.await?, copy.precision)?
                }
                None => array.rounded(&values)?,
            };
            let before = if chunk.number == 0 { Checksum::default() } else { checksum };
            checksum = before.then(bytemuck::cast_slice(&halves));
            take(chunk, &halves, checksum)?;
        }
    }
    Ok(())
}

/// All the chunks in order, in batches of at most [`CHUNK`] floats.
fn batches<'t>(arrays: &[Array<'t>]) -> Result<Vec<Vec<Chunk<'t>>>> {
    let mut batches = Vec::new();
    let mut batch = Vec::new();
    let mut len = 0;
    for (array, Array { values, copy, .. }) in arrays.iter().enumerate() {
        let mut copies = copy.map(|copy| copy.chunks(CHUNK)).transpose()?.into_iter().flatten();
        for (number, values) in values.chunks(CHUNK)?.into_iter().enumerate() {
            if len + values.len() > CHUNK {
                batches.push(std::mem::take(&mut batch));
                len = 0;
            }
            len += values.len();
            batch.push(Chunk { array, number, values, copy: copies.next() });
        }
    }
    batches.push(batch);
    Ok(batches)
}

impl Array<'_> {
    fn rounded<'h>(&self, halves: &'h [u16]) -> Result<Cow<'h, [u16]>> {
        if self.precision == self.values.precision {
            return Ok(halves.into());
        }
        Ok(self.precision.narrow(&self.key, &self.values.precision.decode(halves))?.into())
    }

    /// A master with what the program has written to its copy, as the next step would see it.
    fn with_writes<'h>(
        &self,
        master: &[u16],
        copy: &[u16],
        narrow: Precision,
    ) -> Result<Cow<'h, [u16]>> {
        let mut weights = self.precision.decode(master);
        let rounded = narrow.encode(&weights);
        for ((weight, rounded), &written) in weights.iter_mut().zip(rounded).zip(copy) {
            if written != rounded {
                *weight = narrow.decode(&[written])[0];
            }
        }
        // A load makes the copy again, and would refuse a weight that it cannot hold.
        if narrow.first_not_finite(copy).is_some() {
            narrow.narrow(&self.key, &weights)?;
        }
        Ok(self.precision.encode(&weights).into())
    }
}
