//! The matrix on the GPU, and the way to fill it a few rows at a time.

use std::ops::Range;

use wgpu_barrier::{Buffer, Context, Encoder};

use super::WeightFormat;
use super::encode::encode;
use super::pack::{RowLayout, STRIP};
use crate::error::{Limit, Result, check_length};

/// A software adapter ends a loop that is much longer.
const MOST_COLUMNS: Limit = Limit { name: "the most that a row of weights has", most: 1 << 19 };
const MOST_ROWS: Limit = Limit { name: "the most rows that weights have", most: i32::MAX as u64 };

/// A matrix for [`linear`](crate::layers::linear) or [`embed`](crate::layers::embed), which knows its
/// shape and its [`WeightFormat`]. As in PyTorch's `Linear` and in GGUF, a row has the weights of one
/// output. It may be larger than a binding or a buffer, and never changes.
#[derive(Debug)]
pub struct Weights {
    #[cfg_attr(
        not(feature = "layers"),
        expect(dead_code, reason = "only a layer's errors show it")
    )]
    pub(crate) name: String,
    shape: [usize; 2],
    pub(crate) bands: Vec<Band>,
}

/// Rows of one format, which one dispatch can take.
#[derive(Debug)]
pub(crate) struct Band {
    pub(crate) rows: Range<usize>,
    pub(crate) layout: RowLayout,
    pub(crate) words: Buffer<[u32]>,
}

/// Some rows that are to follow one another in a matrix.
#[derive(Clone, Copy)]
pub(crate) struct Stretch {
    pub(crate) format: WeightFormat,
    pub(crate) rows: usize,
}

impl Weights {
    /// Rounds or quantises the numbers of a matrix of this shape, row by row.
    ///
    /// # Errors
    ///
    /// As [`from_bytes`](Self::from_bytes). Also if a number is too large for the format, or that is
    /// quantised and neither Q8_0 nor Q4_0.
    pub fn from_values(
        gpu: &Context,
        shape: [usize; 2],
        format: WeightFormat,
        values: &[f32],
    ) -> Result<Self> {
        format.check_row("weights", shape[1])?;
        let what = || format!("`values`, with the shape {shape:?},");
        check_length(what, shape[0].saturating_mul(shape[1]), values.len())?;
        Self::from_bytes(gpu, shape, format, &encode(format, "weights", values)?)
    }

    /// Takes a matrix of this shape as a GGUF file has it.
    ///
    /// # Errors
    ///
    /// If the length does not suit the shape, a row is not whole blocks or has more than 2¹⁹ weights,
    /// or memory has run out.
    pub fn from_bytes(
        gpu: &Context,
        [rows, columns]: [usize; 2],
        format: WeightFormat,
        bytes: &[u8],
    ) -> Result<Self> {
        format.check_row("weights", columns)?;
        let what = || format!("`bytes`, for {format} with the shape {:?},", [rows, columns]);
        check_length(what, rows.saturating_mul(format.bytes(columns)), bytes.len())?;
        let mut filler = Filler::new(gpu, "weights".into(), columns, &[Stretch { format, rows }])?;
        let mut encoder = gpu.encoder();
        filler.push(&mut encoder, bytes)?;
        encoder.submit()?;
        Ok(filler.weights)
    }

    /// Its rows and its columns, which are a layer's outputs and its inputs.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// The bytes that it takes on the GPU.
    pub fn size(&self) -> usize {
        self.bands.iter().map(|band| band.words.len() * size_of::<u32>()).sum()
    }
}

/// Weights whose rows come in order.
pub(crate) struct Filler {
    pub(crate) weights: Weights,
    /// How many rows have been sent.
    sent: usize,
    /// Those after them, which do not make a whole strip yet.
    waiting: Vec<u8>,
}

impl Filler {
    /// Each stretch's rows are whole blocks of its format.
    pub(crate) fn new(
        gpu: &Context,
        name: String,
        columns: usize,
        stretches: &[Stretch],
    ) -> Result<Self> {
        MOST_COLUMNS.check(columns as u64, || format!("the number of columns of `{name}`"))?;
        let all_rows = stretches.iter().map(|stretch| stretch.rows as u64).sum();
        MOST_ROWS.check(all_rows, || format!("the number of rows of `{name}`"))?;
        let mut bands = Vec::new();
        let mut start = 0;
        for alike in stretches.chunk_by(|a, b| a.format == b.format) {
            let layout = RowLayout::new(alike[0].format, columns);
            let end = start + alike.iter().map(|stretch| stretch.rows).sum::<usize>();
            let most = rows_a_band(gpu, &name, &layout)?;
            for first in (start..end).step_by(most) {
                let rows = first..end.min(first + most);
                let len = rows.len().next_multiple_of(STRIP) * layout.stride;
                bands.push(Band { rows, layout, words: gpu.labelled(name.clone()).zeros(len)? });
            }
            start = end;
        }
        let weights = Weights { name, shape: [start, columns], bands };
        Ok(Self { weights, sent: 0, waiting: Vec::new() })
    }

    /// Uploads the next rows, as a file has them.
    pub(crate) fn push(&mut self, encoder: &mut Encoder, bytes: &[u8]) -> Result<()> {
        let joined;
        let mut rest = bytes;
        if !self.waiting.is_empty() {
            joined = [&self.waiting, bytes].concat();
            rest = &joined;
        }
        for band in &mut self.weights.bands {
            if !band.rows.contains(&self.sent) {
                continue;
            }
            let row_bytes = band.layout.format.bytes(self.weights.shape[1]);
            let (at_hand, lacking) = (rest.len() / row_bytes, band.rows.end - self.sent);
            let rows = if at_hand >= lacking { lacking } else { at_hand / STRIP * STRIP };
            let (own, later) = rest.split_at(rows * row_bytes);
            let start = (self.sent - band.rows.start) * band.layout.stride;
            encoder.upload_at(
                band.words.write(),
                start,
                &band.layout.strips(own.chunks_exact(row_bytes)),
            )?;
            self.sent += rows;
            rest = later;
        }
        self.waiting = rest.into();
        Ok(())
    }
}

/// As many whole strips as one binding holds, and as one grid has workgroups.
fn rows_a_band(gpu: &Context, name: &str, layout: &RowLayout) -> Result<usize> {
    let limits = gpu.limits();
    let most =
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(i32::MAX as u64);
    let strip_bytes = (STRIP * layout.stride * size_of::<u32>()) as u64;
    let limit = Limit { name: "the most that one binding holds", most };
    limit.check(strip_bytes, || format!("the size in bytes of {STRIP} rows of `{name}`"))?;
    let by_grid = limits.max_compute_workgroups_per_dimension.min(u16::MAX.into());
    Ok((most / strip_bytes).min(by_grid.into()) as usize * STRIP)
}
