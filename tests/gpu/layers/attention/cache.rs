//! The cache, and attention for a few new positions.

use checks::layers::decoding::{Decoding, GROUPED};
use wgpu_barrier::wgpu;
use wgpu_barrier_kernels::layers::{AttentionShape, Lengths, Rotary};

use super::*;

for_both_types! {
    a_prompt_and_then_tokens_give_what_the_whole_sequence_does: grouped,
}

fn grouped<T: Element>() -> Test {
    Ok(block_on(GROUPED.check::<T>(gpu()))?)
}

#[test]
fn each_sequence_can_have_a_length_of_its_own_on_the_gpu() -> Test {
    let staggered = Decoding {
        shape: Shape { sequences: 2, ..GROUPED.shape },
        stagger: 130,
        calls: &[1, 2, 125, 1, 1],
        ..GROUPED
    };
    Ok(block_on(staggered.check::<f32>(gpu()))?)
}

#[test]
fn every_width_of_head_and_size_of_group_is_decoded() -> Test {
    let calls = &[1, 1, 140, 1];
    for (heads, group_size, head_width, rotary, is_fused) in [
        (8, 8, 64, Some(true), true),
        (2, 2, 100, Some(false), false),
        (1, 1, 256, None, true),
        (2, 1, 6, Some(true), false),
        (1, 1, 1, None, true),
    ] {
        let shape = Shape {
            sequences: 1 + usize::from(!is_fused),
            keys: 143,
            heads,
            group_size,
            head_width,
            is_masked: false,
            ..CAUSAL
        };
        block_on(Decoding { shape, rotary, calls, stagger: 0, is_fused }.check::<f32>(gpu()))?;
    }
    Ok(())
}

#[test]
fn sequences_that_are_past_a_grid_or_a_binding_are_decoded_in_pieces() -> Test {
    let limits = wgpu::Limits {
        max_storage_buffer_binding_size: 96 << 10,
        max_compute_workgroups_per_dimension: 6,
        ..Default::default()
    };
    let tiny = &builder().limits(limits).blocking()?;
    let shape = Shape { sequences: 7, keys: 271, ..GROUPED.shape };
    Ok(block_on(Decoding { shape, stagger: 1, ..GROUPED }.check::<f32>(tiny))?)
}

#[test]
fn no_length_or_capacity_fails_a_condition_of_a_proof() -> Test {
    for (sequences, positions, capacity) in
        [(1, 1, 1), (1, 1, 65), (1, 1, 5000), (3, 1, 2), (3, 2, 300), (2, 5, 70)]
    {
        for (heads, key_value_heads) in [(1, 1), (5, 5), (4, 1), (8, 2)] {
            let sides = AttentionShape { sequences, positions, heads, head_width: 8 };
            let shape = Attention::new(sides).key_value_heads(key_value_heads).causal();
            let mut cache =
                KeyValueCache::<f32>::new(gpu(), sequences, capacity, 8 * key_value_heads)?;
            let qkv = gpu().zeros(sequences * positions * 8 * (heads + 2 * key_value_heads))?;
            let mut y = gpu().zeros(sequences * positions * 8 * heads)?;
            for filled in [0, (capacity - positions) as u32] {
                cached_attention(
                    &mut gpu().encoder(),
                    shape,
                    Qkv::Fused(qkv.read()),
                    &mut cache,
                    filled,
                    y.write(),
                )?;
            }
        }
    }
    Ok(())
}

/// One head of four channels, whose queries and keys are zeros. So it gives the mean of its values.
struct Means {
    gpu: Context,
    cache: KeyValueCache<f32>,
    qkv: Buffer<[f32]>,
    y: Buffer<[f32]>,
}

impl Means {
    fn new(gpu: &Context, sequences: usize, positions: usize) -> Result<Self> {
        let rows = sequences * positions;
        let cache = KeyValueCache::new(gpu, sequences, 16, 4)?;
        Ok(Self { gpu: gpu.clone(), cache, qkv: gpu.zeros(12 * rows)?, y: gpu.zeros(4 * rows)? })
    }

    fn record<'p>(
        &mut self,
        encoder: &mut Encoder,
        sequences: usize,
        filled: impl Into<Lengths<'p>>,
    ) -> Result<()> {
        let sides = AttentionShape {
            sequences,
            positions: self.y.len() / 4 / sequences,
            heads: 1,
            head_width: 4,
        };
        let shape = Attention::new(sides).causal();
        cached_attention(
            encoder,
            shape,
            Qkv::Fused(self.qkv.read()),
            &mut self.cache,
            filled,
            self.y.write(),
        )
    }

    fn add(&mut self, filled: [u32; 2], values: [f32; 2]) -> Result<[f32; 2]> {
        let mut encoder = self.gpu.encoder();
        let rows = values.map(|value| [[0.0; 4], [0.0; 4], [value; 4]]);
        encoder.upload(self.qkv.write(), rows.as_flattened().as_flattened())?;
        let filled = self.gpu.buffer_from(&filled)?;
        self.record(&mut encoder, 2, filled.read())?;
        encoder.submit()?;
        let y = self.gpu.read(self.y.read()).wait()?;
        Ok([y[0], y[4]])
    }
}

#[test]
fn a_cache_can_be_read_copied_and_cut_back() -> Test {
    let mut means = Means::new(gpu(), 2, 1)?;
    assert_eq!(means.add([0, 0], [2.0, 100.0])?, [2.0, 100.0]);
    assert_eq!(means.add([1, 1], [4.0, 100.0])?, [3.0, 100.0]);
    let [_, values] = means.cache.read();
    assert_eq!(fetch(gpu(), values)[..9], [2.0, 2.0, 2.0, 2.0, 4.0, 4.0, 4.0, 4.0, 0.0]);

    let mut encoder = gpu().encoder();
    means.cache.copy_sequence(&mut encoder, 0, 1, 2)?;
    let past = means.cache.copy_sequence(&mut encoder, 0, 2, 2);
    assert_refused!(past, Error::BadLayer { .. }, "in a cache of 2 sequences of 16");
    encoder.submit()?;
    assert_eq!(
        means.add([1, 2], [10.0, 6.0])?,
        [6.0, 4.0],
        "the first is cut back, and the second is its copy"
    );
    Ok(())
}

#[test]
fn a_full_cache_says_so_wherever_its_length_lies() -> Test {
    let gpu = &own_gpu();
    let filled = std::sync::Arc::new(Variable::new(15));
    let mut recorder = gpu.encoder();
    Means::new(gpu, 1, 1)?.record(&mut recorder, 1, &filled)?;
    let plan = recorder.into_plan()?;
    gpu.encoder().replay(&plan)?;
    filled.set(16);
    let replayed = gpu.encoder().replay(&plan);
    assert_refused!(
        replayed,
        wgpu_barrier::Error::ConditionFailed { .. },
        "the cache is full: 16 of 16"
    );

    for (positions, filled) in [(3, 14), (17, 0), (1, u32::MAX)] {
        let refused = Means::new(gpu, 1, positions)?.record(&mut gpu.encoder(), 1, filled);
        assert_refused!(refused, Error::Gpu(_), &format!("the cache is full: {filled} of 16"));
    }
    for filled in [16, u32::MAX] {
        let refused = Means::new(gpu, 2, 1)?.add([3, filled], [1.0, 1.0]);
        assert_refused!(
            refused,
            Error::Gpu(wgpu_barrier::Error::Sanitizer { .. }),
            "the cache is full: 16 of 16"
        );
    }
    Ok(())
}

#[test]
fn a_cache_that_does_not_suit_its_rotary_table_is_refused() -> Test {
    let table = |head_width, positions| Rotary::halves(head_width, 1e4).table(gpu(), positions);
    let short = Means::new(gpu(), 1, 1)?.cache.with_rotary(&table(4, 15)?);
    assert_refused!(short, Error::TooLarge { value: 16, limit: 15, .. }, "the cache's capacity");
    let mut means = Means::new(gpu(), 1, 1)?;
    means.cache = means.cache.with_rotary(&table(2, 16)?)?;
    assert_refused!(
        means.record(&mut gpu().encoder(), 1, 0),
        Error::BadLayer { .. },
        "the rotary table's is 2"
    );
    Ok(())
}
