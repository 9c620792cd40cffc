//! The embeddings, and the output head, which shares the token table.

use std::collections::HashMap;

use wgpu_barrier::{Grid, Kernel, Read, WgslType, Write};

use super::matmul::{Matmul, View};
use super::{Recorder, Rows};
use crate::error::Result;

/// The head's gradient sums over the vocabulary, where one running `f32` would drop the many tiny
/// terms beside a few large ones. Each chunk starts a sum of its own.
const MOST_TOKENS_A_CHUNK: usize = 2048;

/// A token, linked to the batch's other rows that have it.
#[derive(Clone, WgslType)]
pub(crate) struct Input {
    token: u32,
    is_first: u32,
    next: u32,
}

#[derive(WgslType)]
struct Shape {
    width: u32,
    length: u32,
    first_token: u32,
}

#[derive(Kernel)]
#[kernel(wgsl = "src/layers/embedding.wgsl", entry = "forward")]
struct Embed<'p> {
    shape: Shape,
    inputs: Read<'p, [Input]>,
    tokens: Read<'p, [f32]>,
    positions: Read<'p, [f32]>,
    y: Write<'p, [f32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = "src/layers/embedding.wgsl", entry = "tokens_backward")]
struct TokensBackward<'p> {
    shape: Shape,
    inputs: Read<'p, [Input]>,
    dy: Read<'p, [f32]>,
    d_table: Write<'p, [f32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = "src/layers/embedding.wgsl", entry = "positions_backward")]
struct PositionsBackward<'p> {
    shape: Shape,
    dy: Read<'p, [f32]>,
    d_table: Write<'p, [f32]>,
}

/// The sizes of one call.
#[derive(Clone, Copy)]
pub(crate) struct Embedding {
    width: usize,
    length: usize,
    /// The rows of the token table that one dispatch takes. They fit one binding.
    tokens_a_chunk: usize,
}

impl Input {
    pub(crate) fn linked(tokens: &[u32]) -> Vec<Self> {
        let (mut inputs, mut last_row) = (Vec::<Self>::new(), HashMap::new());
        for (row, &token) in tokens.iter().enumerate() {
            let previous = last_row.insert(token, row);
            if let Some(previous) = previous {
                inputs[previous].next = row as u32;
            }
            inputs.push(Self { token, is_first: previous.is_none().into(), next: 0 });
        }
        inputs
    }
}

impl Embedding {
    pub(crate) fn new(rec: &Recorder, width: usize, length: usize) -> Self {
        let bytes = rec.gpu.limits().max_storage_buffer_binding_size.min(u32::MAX.into()) as usize;
        // Chunks of this many rows start at aligned offsets, whatever the width.
        let step = rec.gpu.view_alignment() / 4;
        let tokens = (bytes / 4 / width).min(MOST_TOKENS_A_CHUNK);
        Self { width, length, tokens_a_chunk: (tokens / step).max(1) * step }
    }

    pub(crate) fn forward(
        self,
        rec: &mut Recorder,
        inputs: Read<'_, [Input]>,
        [table, positions]: [Read<'_, [f32]>; 2],
    ) -> Result<Rows> {
        let mut y = rec.output("embedding", inputs.len(), self.width)?;
        for (first, tokens) in self.numbered(table.chunks(self.chunk_len())?) {
            let kernel =
                Embed { shape: self.shape(first), inputs, tokens, positions, y: y.write() };
            rec.encoder.run(kernel, Grid::threads([self.width, inputs.len()]))?;
        }
        Ok(y)
    }

    /// Adds to the table's gradient, which the head has already written.
    pub(crate) fn backward(
        self,
        rec: &mut Recorder,
        (inputs, dy): (Read<'_, [Input]>, &Rows),
        [d_table, d_positions]: [Write<'_, [f32]>; 2],
    ) -> Result<()> {
        let (mut pass, dy) = (rec.encoder.pass("embedding backward"), dy.read());
        for (first, d_table) in self.numbered(d_table.chunks(self.chunk_len())?) {
            let kernel = TokensBackward { shape: self.shape(first), inputs, dy, d_table };
            pass.dispatch(kernel, Grid::threads([self.width, inputs.len()]))?;
        }
        let kernel = PositionsBackward { shape: self.shape(0), dy, d_table: d_positions };
        Ok(pass.dispatch(kernel, Grid::threads([self.width, self.length]))?)
    }

    /// The logits of the rows of `x` from `first_row` on.
    pub(crate) fn head_forward(
        self,
        rec: &mut Recorder,
        (x, first_row): (&Rows, usize),
        table: Read<'_, [f32]>,
    ) -> Result<Rows> {
        let mut logits = rec.output("logits", x.rows - first_row, table.len() / self.width)?;
        let (channels, tokens) = (View::row_major(self.width), View::row_major(logits.width));
        for (first, chunk) in self.numbered(table.chunks(self.chunk_len())?) {
            Matmul::new(logits.rows, self.width, chunk.len() / self.width).dispatch(
                &mut rec.encoder.pass("head"),
                (x.read(), channels.starting_at(first_row * self.width)),
                (chunk, channels.transposed()),
                (logits.write(), tokens.starting_at(first)),
            )?;
        }
        Ok(logits)
    }

    pub(crate) fn head_backward(
        self,
        rec: &mut Recorder,
        (x, d_logits): (&Rows, &Rows),
        table: Read<'_, [f32]>,
        d_table: Write<'_, [f32]>,
    ) -> Result<Rows> {
        let mut dx = rec.output("head gradient", x.rows, self.width)?;
        let channels = View::row_major(self.width);
        let chunks =
            std::iter::zip(table.chunks(self.chunk_len())?, d_table.chunks(self.chunk_len())?);
        for (first, (chunk, d_chunk)) in self.numbered(chunks) {
            let (count, tokens) =
                (chunk.len() / self.width, View::row_major(d_logits.width).starting_at(first));
            let mut pass = rec.encoder.pass("head backward");
            Matmul::new(x.rows, count, self.width).accumulating(first > 0).dispatch(
                &mut pass,
                (d_logits.read(), tokens),
                (chunk, channels),
                (dx.write(), channels),
            )?;
            Matmul::new(count, x.rows, self.width).dispatch(
                &mut pass,
                (d_logits.read(), tokens.transposed()),
                (x.read(), channels),
                (d_chunk, channels),
            )?;
        }
        Ok(dx)
    }

    fn chunk_len(self) -> usize {
        self.tokens_a_chunk * self.width
    }

    /// Each chunk of the table with its first token.
    fn numbered<T>(self, chunks: impl IntoIterator<Item = T>) -> impl Iterator<Item = (usize, T)> {
        (0..).step_by(self.tokens_a_chunk).zip(chunks)
    }

    fn shape(self, first_token: usize) -> Shape {
        Shape {
            width: self.width as u32,
            length: self.length as u32,
            first_token: first_token as u32,
        }
    }
}
