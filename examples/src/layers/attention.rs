//! Causal self-attention over a fused projection of queries, keys and values.

use wgpu_barrier::{Grid, Kernel, Read, Write};
use wgpu_barrier_kernels::Columns;

use super::matmul::{Matmul, View};
use super::{Recorder, Rows};
use crate::error::Result;

#[derive(Kernel)]
#[kernel(wgsl = ["src/layers/row_reduce.wgsl", "src/layers/attention.wgsl"], entry = "forward")]
struct CausalSoftmax<'p> {
    length: u32,
    scores: Write<'p, [f32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = ["src/layers/row_reduce.wgsl", "src/layers/attention.wgsl"], entry = "backward")]
struct CausalSoftmaxBackward<'p> {
    length: u32,
    weights: Read<'p, [f32]>,
    #[wgsl(name = "scores")]
    gradient: Write<'p, [f32]>,
}

/// The sizes of one call.
#[derive(Clone, Copy)]
pub(crate) struct Attention {
    pub(crate) sequences: usize,
    pub(crate) length: usize,
    pub(crate) heads: usize,
    pub(crate) width: usize,
}

/// What the backward pass needs.
pub(crate) struct Saved {
    qkv: [Rows; 3],
    weights: Rows,
}

impl Attention {
    pub(crate) fn forward(self, rec: &mut Recorder, fused: &Rows) -> Result<(Rows, Saved)> {
        let mut qkv = self.parts(rec)?;
        for (index, part) in qkv.iter_mut().enumerate() {
            self.columns(index).slice(&mut rec.encoder, fused.read(), part.write())?;
        }
        let [q, k, v] = &qkv;
        let (heads, squares) = self.views();

        let mut weights = self.squares(rec)?;
        self.compare().scaled(self.scale()).dispatch(
            &mut rec.encoder.pass("attention scores"),
            (q.read(), heads),
            (k.read(), heads.transposed()),
            (weights.write(), squares),
        )?;
        let softmax = CausalSoftmax { length: self.length as u32, scores: weights.write() };
        rec.encoder.run(softmax, self.softmax_grid())?;

        let mut y = rec.output("attention", fused.rows, self.width)?;
        self.mix().dispatch(
            &mut rec.encoder.pass("attention values"),
            (weights.read(), squares),
            (v.read(), heads),
            (y.write(), heads),
        )?;
        Ok((y, Saved { qkv, weights }))
    }

    pub(crate) fn backward(self, rec: &mut Recorder, saved: &Saved, dy: &Rows) -> Result<Rows> {
        let Saved { qkv: [q, k, v], weights } = saved;
        let (heads, squares) = self.views();
        let [mut dq, mut dk, mut dv] = self.parts(rec)?;
        let mut d_scores = self.squares(rec)?;

        let mut pass = rec.encoder.pass("attention values backward");
        let dy = (dy.read(), heads);
        self.mix().dispatch(
            &mut pass,
            (weights.read(), squares.transposed()),
            dy,
            (dv.write(), heads),
        )?;
        self.compare().dispatch(
            &mut pass,
            dy,
            (v.read(), heads.transposed()),
            (d_scores.write(), squares),
        )?;
        pass.end();

        let length = self.length as u32;
        let softmax =
            CausalSoftmaxBackward { length, weights: weights.read(), gradient: d_scores.write() };
        rec.encoder.run(softmax, self.softmax_grid())?;

        let mut pass = rec.encoder.pass("attention scores backward");
        let (mix, d_scores) = (self.mix().scaled(self.scale()), d_scores.read());
        mix.dispatch(&mut pass, (d_scores, squares), (k.read(), heads), (dq.write(), heads))?;
        mix.dispatch(
            &mut pass,
            (d_scores, squares.transposed()),
            (q.read(), heads),
            (dk.write(), heads),
        )?;
        pass.end();

        let mut d_fused = rec.output("qkv gradient", q.rows, 3 * self.width)?;
        for (index, part) in [dq, dk, dv].iter().enumerate() {
            self.columns(index).join(&mut rec.encoder, part.read(), d_fused.write())?;
        }
        Ok(d_fused)
    }

    fn head_width(self) -> usize {
        self.width / self.heads
    }

    fn scale(self) -> f32 {
        (self.head_width() as f32).sqrt().recip()
    }

    fn columns(self, part: usize) -> Columns {
        let Self { sequences, length, width, .. } = self;
        Columns { rows: sequences * length, stride: 3 * width, offset: part * width, width }
    }

    fn parts(self, rec: &Recorder) -> Result<[Rows; 3]> {
        let part = |label| rec.output(label, self.sequences * self.length, self.width);
        Ok([part("queries")?, part("keys")?, part("values")?])
    }

    fn squares(self, rec: &Recorder) -> Result<Rows> {
        rec.output("attention weights", self.sequences * self.heads * self.length, self.length)
    }

    /// One head's columns of an activation, and its square of scores.
    fn views(self) -> (View, View) {
        let Self { length, heads, width, .. } = self;
        (
            View::row_major(width).batched(length * width, self.head_width()),
            View::row_major(length).batched(heads * length * length, length * length),
        )
    }

    /// Every position against every position.
    fn compare<'p>(self) -> Matmul<'p> {
        Matmul::new(self.length, self.head_width(), self.length).batched(self.sequences, self.heads)
    }

    /// A weighted sum over positions.
    fn mix<'p>(self) -> Matmul<'p> {
        Matmul::new(self.length, self.length, self.head_width()).batched(self.sequences, self.heads)
    }

    fn softmax_grid<'p>(self) -> Grid<'p> {
        Grid::workgroups([self.length, self.sequences * self.heads])
    }
}
