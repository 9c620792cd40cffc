//! Attention.

use wgpu_barrier::Variable;
use wgpu_barrier_kernels::layers::{
    Attention, AttentionSaved, AttentionShape, KeyValueCache, Qkv, attention, attention_backward,
    cached_attention,
};

use super::*;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub sequences: usize,
    pub queries: usize,
    pub keys: usize,
    pub heads: usize,
    /// The query heads that share a head of the keys.
    pub group_size: usize,
    pub head_width: usize,
    pub is_causal: bool,
    pub is_masked: bool,
}

pub const CAUSAL: Shape = Shape {
    sequences: 2,
    queries: 67,
    keys: 67,
    heads: 2,
    group_size: 1,
    head_width: 5,
    is_causal: true,
    is_masked: true,
};

/// `q`, `k`, `v` and `dy`.
pub type Inputs = [Vec<f64>; 4];

impl Shape {
    pub fn width(self) -> usize {
        self.heads * self.head_width
    }

    pub fn key_width(self) -> usize {
        self.width() / self.group_size
    }

    pub fn lens(self) -> [usize; 3] {
        let of_keys = self.sequences * self.keys * self.key_width();
        [self.sequences * self.queries * self.width(), of_keys, of_keys]
    }

    pub fn inputs(self) -> Inputs {
        [0, 1, 2, 3].map(|tensor| numbers(tensor, self.lens()[tensor % 3]))
    }

    /// It hides the very first key, so that a causal query sees none.
    pub fn mask(self) -> Vec<u32> {
        (0..self.sequences * self.keys)
            .map(|key| (!self.is_masked || key % 7 != 0).into())
            .collect()
    }

    pub fn layer(self, mask: Read<'_, [u32]>) -> Attention<'_> {
        let sides = AttentionShape {
            sequences: self.sequences,
            positions: self.queries,
            heads: self.heads,
            head_width: self.head_width,
        };
        let mut layer =
            Attention::new(sides).key_value_heads(self.heads / self.group_size).keys(self.keys);
        if self.is_causal {
            layer = layer.causal();
        }
        if self.is_masked {
            layer = layer.mask(mask);
        }
        layer
    }

    pub fn reference(self, [q, k, v]: &[Vec<f64>; 3]) -> Vec<f64> {
        let mut y = vec![0.0; q.len()];
        self.each_weight(q, k, |query, key, weight| {
            (0..self.head_width).for_each(|i| y[query + i] += weight * v[key + i]);
        });
        y
    }

    /// `y`, and the gradients of `q`, `k` and `v`.
    pub fn expected(self, [q, k, v, dy]: &Inputs) -> [Vec<f64>; 4] {
        let y = self.reference(&[q, k, v].map(Vec::clone));
        let [mut dq, mut dk, mut dv] = self.lens().map(|len| vec![0.0; len]);
        let channels = 0..self.head_width;
        self.each_weight(q, k, |query, key, weight| {
            let excess = channels.clone().map(|i| dy[query + i] * (v[key + i] - y[query + i]));
            let d_score = weight * excess.sum::<f64>() / (self.head_width as f64).sqrt();
            for i in channels.clone() {
                dq[query + i] += d_score * k[key + i];
                dk[key + i] += d_score * q[query + i];
                dv[key + i] += weight * dy[query + i];
            }
        });
        [y, dq, dk, dv]
    }

    /// Has `visit` see where a head of a query starts, where that of a key does, and their weight.
    fn each_weight(self, q: &[f64], k: &[f64], mut visit: impl FnMut(usize, usize, f64)) {
        let Self { queries, keys, heads, head_width, .. } = self;
        let mask = self.mask();
        for (index, query) in q.chunks(head_width).enumerate() {
            let row = index / heads;
            let first_key = row / queries * keys;
            let start = |key: usize| {
                ((first_key + key) * heads + index % heads) / self.group_size * head_width
            };
            let score = |key: usize| {
                let is_later = self.is_causal && key + queries > row % queries + keys;
                if is_later || mask[first_key + key] == 0 {
                    return f64::NEG_INFINITY;
                }
                let dot: f64 = query.iter().zip(&k[start(key)..]).map(|(q, k)| q * k).sum();
                dot / (head_width as f64).sqrt()
            };
            let weights = softmax_of(&Vec::from_iter((0..keys).map(score)));
            for (key, weight) in weights.into_iter().enumerate() {
                visit(index * head_width, start(key), weight);
            }
        }
    }

    /// What the device gives for [`Self::expected`].
    pub async fn run<T: Element>(self, gpu: &Context, inputs: &Inputs) -> Result<[Vec<f32>; 4]> {
        let mask = gpu.buffer_from(&self.mask())?;
        let layer = self.layer(mask.read());
        let [q, k, v, dy] = inputs.each_ref().map(|input| upload::<T>(gpu, input));
        let [mut y, mut dq, mut dk, mut dv] =
            [&q, &q, &k, &v].map(|like| gpu.zeros(like.len()).unwrap());
        let qkv = Qkv::Separate { q: q.read(), k: k.read(), v: v.read() };
        let mut log_sums = gpu.zeros(self.sequences * self.queries * self.heads)?;
        let mut encoder = gpu.encoder();
        attention(&mut encoder, layer, qkv, y.write(), Some(log_sums.write()))?;
        let saved = AttentionSaved::new(qkv, y.read(), log_sums.read());
        let gradients = Qkv::Separate { q: dq.write(), k: dk.write(), v: dv.write() };
        attention_backward(&mut encoder, layer, saved, dy.read(), gradients)?;
        encoder.submit()?;
        Ok([
            download(gpu, &y).await,
            download(gpu, &dq).await,
            download(gpu, &dk).await,
            download(gpu, &dv).await,
        ])
    }

    /// `y`, from one call that fills a cache.
    pub async fn run_cached<T: Element>(self, gpu: &Context, inputs: &Inputs) -> Result<Vec<f32>> {
        let mask = gpu.buffer_from(&self.mask())?;
        let [q, k, v, mut y] = inputs.each_ref().map(|input| upload::<T>(gpu, input));
        let qkv = Qkv::Separate { q: q.read(), k: k.read(), v: v.read() };
        let mut cache = KeyValueCache::new(gpu, self.sequences, self.keys, self.key_width())?;
        let mut encoder = gpu.encoder();
        let layer = self.layer(mask.read());
        cached_attention(&mut encoder, layer, qkv, &mut cache, &Variable::new(0), y.write())?;
        encoder.submit()?;
        Ok(download(gpu, &y).await)
    }
}

pub async fn whole_sequences<T: Element>(gpu: &Context) -> Result<()> {
    let causal = CAUSAL;
    let wide = Shape { queries: 9, keys: 70, heads: 1, head_width: 67, is_causal: false, ..causal };
    let late = Shape { queries: 5, keys: 131, is_masked: false, ..causal };
    let short = Shape { queries: 19, keys: 19, head_width: 17, ..causal };
    for (case, shape) in [("causal", causal), ("short", short), ("wide", wide), ("late", late)] {
        let mask = gpu.buffer_from(&shape.mask())?;
        let layer = shape.layer(mask.read());
        check::<T, 3>(
            gpu,
            &format!("attention_{case}"),
            shape.lens(),
            |inputs| shape.reference(inputs),
            |encoder, tokens| {
                let Tokens { inputs: [q, k, v], mut y, dy, gradients: [dq, dk, dv] } = tokens;
                let qkv = Qkv::Separate { q, k, v };
                let mut log_sums =
                    encoder.scratch(shape.sequences * shape.queries * shape.heads)?;
                attention(encoder, layer, qkv, y.reborrow(), Some(log_sums.write()))?;
                let saved = AttentionSaved::new(qkv, y.read(), log_sums.read());
                attention_backward(encoder, layer, saved, dy, Qkv::Separate { q: dq, k: dk, v: dv })
            },
        )
        .await?;
    }
    Ok(())
}

/// One call that fills a cache.
pub async fn cached<T: Element>(gpu: &Context) -> Result<()> {
    let inputs = CAUSAL.inputs();
    let [expected, ..] = CAUSAL.expected(&inputs);
    assert_close("cached", &CAUSAL.run_cached::<T>(gpu, &inputs).await?, &expected, T::TOLERANCE);
    Ok(())
}
