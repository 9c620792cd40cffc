//! A cache that is filled call by call, against attention to the whole of each sequence.

use std::ops::Range;

use wgpu_barrier::Variable;
use wgpu_barrier_kernels::layers::{KeyValueCache, Lengths, Qkv, Rotary, cached_attention};

use super::attention::{CAUSAL, Shape};
use super::*;

pub const BASE: f32 = 100.0;

#[derive(Clone, Copy, Debug)]
pub struct Decoding {
    /// Its keys are the cache's capacity.
    pub shape: Shape,
    /// Whether pairs are interleaved, if anything is turned.
    pub rotary: Option<bool>,
    /// The new positions of each call.
    pub calls: &'static [usize],
    /// If this is not 0, the lengths lie on the GPU, and each sequence starts this much later than the last.
    pub stagger: usize,
    pub is_fused: bool,
}

/// It starts from nothing, takes a prompt, and goes on to where the context is split.
pub const GROUPED: Decoding = Decoding {
    shape: Shape { sequences: 1, keys: 270, heads: 6, group_size: 3, head_width: 8, ..CAUSAL },
    rotary: Some(false),
    calls: &[1, 1, 252, 1, 1, 1, 3],
    stagger: 0,
    is_fused: true,
};

/// Rotary embedding, of rows whose positions `position_of` gives.
pub fn turned(
    x: &[f64],
    [width, head_width]: [usize; 2],
    is_interleaved: bool,
    position_of: impl Fn(usize) -> usize,
) -> Vec<f64> {
    let mut y = x.to_vec();
    let pairs = head_width / 2;
    for (number, head) in y.chunks_mut(head_width).enumerate() {
        for pair in 0..pairs {
            let frequency = f64::from(BASE).powf(-(pair as f64) / pairs as f64);
            let (sin, cos) =
                (position_of(number * head_width / width) as f64 * frequency).sin_cos();
            let [a, b] =
                if is_interleaved { [2 * pair, 2 * pair + 1] } else { [pair, pair + pairs] };
            (head[a], head[b]) = (head[a] * cos - head[b] * sin, head[b] * cos + head[a] * sin);
        }
    }
    y
}

pub fn rotary(head_width: usize, is_interleaved: bool) -> Rotary {
    if is_interleaved {
        Rotary::interleaved(head_width, BASE)
    } else {
        Rotary::halves(head_width, BASE)
    }
}

impl Decoding {
    pub async fn check<T: Element>(self, gpu: &Context) -> Result<()> {
        let whole = Shape { queries: self.shape.keys, ..self.shape };
        let Shape { sequences, keys: capacity, head_width, .. } = whole;
        let widths = [whole.width(), whole.key_width(), whole.key_width()];
        let [q, k, v, _] = whole.inputs();
        let turn = |x: &[f64], width| match self.rotary {
            Some(is_interleaved) => {
                turned(x, [width, head_width], is_interleaved, |row| row % capacity)
            }
            None => x.into(),
        };
        let keys = turn(&k, widths[1]);
        let queries = turn(&q, widths[0]);

        let mut cache = KeyValueCache::<T>::new(gpu, sequences, capacity, widths[1])?;
        if let Some(is_interleaved) = self.rotary {
            cache = cache.with_rotary(&rotary(head_width, is_interleaved).table(gpu, capacity)?)?;
        }
        // What lies past a sequence's length must count for nothing.
        let mut encoder = gpu.encoder();
        for (to, all) in cache.write().into_iter().zip([&keys, &v]) {
            let known =
                |i: usize| i / widths[1] % capacity < i / widths[1] / capacity * self.stagger;
            let start =
                (0..all.len()).map(|i| T::exactly(if known(i) { all[i] } else { f64::NAN }));
            encoder.upload(to, &Vec::from_iter(start))?;
        }
        encoder.submit()?;

        let mask = gpu.buffer_from(&whole.mask())?;
        let mut filled = 0;
        for &count in self.calls {
            let lengths =
                Vec::from_iter((0..sequences).map(|sequence| filled + sequence * self.stagger));
            let rows = lengths.iter().enumerate().flat_map(|(sequence, length)| {
                sequence * capacity + length..sequence * capacity + length + count
            });
            let rows = Vec::from_iter(rows);
            let gather = |tensors: Range<usize>| {
                let of_row = |row| {
                    tensors.clone().flat_map(move |at| {
                        (0..widths[at]).map(move |i| (at, row * widths[at] + i))
                    })
                };
                let values =
                    rows.iter().flat_map(|&row| of_row(row)).map(|(at, i)| [&q, &k, &v][at][i]);
                upload::<T>(gpu, &Vec::from_iter(values))
            };
            let [fused, q, k, new_v] = [0..3, 0..1, 1..2, 2..3].map(gather);
            let separate = Qkv::Separate { q: q.read(), k: k.read(), v: new_v.read() };
            let qkv = if self.is_fused { Qkv::Fused(fused.read()) } else { separate };
            let on_gpu =
                gpu.buffer_from(&Vec::from_iter(lengths.iter().map(|&length| length as u32)))?;
            let common = Variable::new(filled as u32);
            let given = if self.stagger > 0 {
                Lengths::from(on_gpu.read())
            } else {
                Lengths::from(&common)
            };

            let mut y = gpu.zeros(q.len())?;
            let mut encoder = gpu.encoder();
            let layer = Shape { queries: count, ..whole }.layer(mask.read());
            cached_attention(&mut encoder, layer, qkv, &mut cache, given, y.write())?;
            encoder.submit()?;

            // A long prompt is held to its first and last few rows.
            let found = download(gpu, &y).await;
            let is_sampled = |&(at, _): &(usize, &usize)| at % count < 2 || at % count + 2 >= count;
            let (mut sampled, mut expected) = (Vec::new(), Vec::new());
            for (at, &row) in rows.iter().enumerate().filter(is_sampled) {
                sampled.extend(&found[at * widths[0]..][..widths[0]]);
                expected.extend(whole.attend_one(row, [&queries, &keys, &v]));
            }
            // An angle is rounded to an `f32`, and so is less exact the larger it is.
            let tolerance = T::TOLERANCE + 1e-7 * capacity as f64;
            assert_close(&format!("{self:?} after {filled}"), &sampled, &expected, tolerance);
            filled += count;
        }
        Ok(())
    }
}

impl Shape {
    /// The output for one row of the queries, which are as many as the keys.
    fn attend_one(self, row: usize, [q, k, v]: [&[f64]; 3]) -> Vec<f64> {
        let first = row / self.keys * self.keys;
        let mask = self.mask();
        let seen = Vec::from_iter((first..=row).filter(|&key| mask[key] != 0));
        let pick = |all: &[f64]| {
            Vec::from_iter(
                seen.iter()
                    .flat_map(|key| &all[key * self.key_width()..][..self.key_width()])
                    .copied(),
            )
        };
        let one = Self { sequences: 1, queries: 1, keys: seen.len(), is_masked: false, ..self };
        one.reference(&[q[row * self.width()..][..self.width()].into(), pick(k), pick(v)])
    }
}
