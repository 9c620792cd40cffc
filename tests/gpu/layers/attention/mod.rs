//! Attention.

mod cache;
mod hidden;
mod sizes;

use checks::layers::attention::{CAUSAL, Inputs, Shape};
use wgpu_barrier::Variable;
use wgpu_barrier_kernels::Error;
use wgpu_barrier_kernels::layers::{
    Attention, AttentionShape, KeyValueCache, Qkv, attention, cached_attention,
};

use super::*;

const SEQUENCES: usize = CAUSAL.sequences;

for_both_types! {
    attention_is_right_when_causal_masked_or_across_two_lengths: whole_sequences,
    a_cache_gives_what_a_whole_sequence_does_until_it_is_full: cached,
}

#[test]
fn grouped_queries_share_their_keys_and_add_up_their_gradients() -> Test {
    sizes::check::<f32>(gpu(), Shape { heads: 6, group_size: 3, ..CAUSAL })
}

fn whole_sequences<T: Element>() -> Test {
    Ok(block_on(checks::layers::attention::whole_sequences::<T>(gpu()))?)
}

#[test]
#[ignore = "needs cooperative matrices; scripts/test-tensor-cores runs it"]
fn tensor_cores_attend_as_the_portable_shader_does() -> Test {
    let unchecked = builder().sanitize(false).keep_runtime_checks(false);
    // SAFETY: only kernels that are proved run here, in a process of tests.
    let cores = &unsafe { unchecked.cooperative_matrices() }.blocking()?;
    let causal = Shape { head_width: 12, ..CAUSAL };
    let wide = Shape { queries: 9, keys: 70, heads: 1, head_width: 68, is_causal: false, ..causal };
    for shape in [causal, wide, Shape { heads: 4, group_size: 2, ..causal }] {
        let inputs = shape.inputs();
        let found = block_on(shape.run::<f16>(cores, &inputs))?;
        let portable = block_on(shape.run::<f16>(gpu(), &inputs))?;
        assert_close("y", &found[0], &shape.expected(&inputs)[0], f16::TOLERANCE);
        for (found, portable) in found.iter().zip(&portable) {
            assert_close("a result", found, portable, f16::TOLERANCE);
        }
        assert!(
            found != portable,
            "tensor cores round the weights to `f16`, so they cannot have run"
        );
    }
    hidden::check_whole_sequences::<f16>(cores, causal)?;
    sizes::check::<f16>(cores, Shape { queries: 1, keys: 3000, ..causal })?;
    Ok(())
}

#[test]
#[ignore = "needs cooperative matrices; scripts/test-tensor-cores runs it"]
fn attention_with_extra_checks_keeps_off_the_tensor_cores() -> Test {
    let shape = Shape { head_width: 12, ..CAUSAL };
    let inputs = shape.inputs();
    for (sanitizes, keeps_checks) in [(true, false), (false, true)] {
        let checked = builder().sanitize(sanitizes).keep_runtime_checks(keeps_checks);
        let portable = block_on(shape.run::<f16>(&checked.clone().blocking()?, &inputs))?;
        // SAFETY: as above.
        let cores = unsafe { checked.cooperative_matrices() }.blocking()?;
        assert!(!cores.encoder().cooperative_matrices().is_empty());
        assert!(block_on(shape.run::<f16>(&cores, &inputs))? == portable);
        assert_close("y", &portable[0], &shape.expected(&inputs)[0], f16::TOLERANCE);
    }
    Ok(())
}

fn cached<T: Element>() -> Test {
    const CAPACITY: usize = 259;
    // Each call adds the last positions up to its end.
    let shape = Shape { queries: 3, keys: CAPACITY, head_width: 67, ..CAUSAL };
    let width = shape.width();
    let [q, k, v] = [0, 1, 2].map(|tensor| numbers(tensor, SEQUENCES * CAPACITY * width));
    let positions = |all: &[f64], range: std::ops::Range<usize>| -> Vec<f64> {
        all.chunks(CAPACITY * width)
            .flat_map(|sequence| &sequence[range.start * width..range.end * width])
            .copied()
            .collect()
    };
    let mask = gpu().buffer_from(&shape.mask())?;
    let mut cache = KeyValueCache::new(gpu(), SEQUENCES, CAPACITY, width)?;
    let filled = Variable::new(0);
    let mut add = |range: std::ops::Range<usize>| -> Result<Vec<f32>> {
        let [q, k, v] = [&q, &k, &v].map(|all| upload::<T>(gpu(), &positions(all, range.clone())));
        let mut y = gpu().zeros(q.len())?;
        let sides = AttentionShape {
            sequences: SEQUENCES,
            positions: range.len(),
            heads: 2,
            head_width: 67,
        };
        let layer = Attention::new(sides).causal().mask(mask.read());
        let qkv = Qkv::Separate { q: q.read(), k: k.read(), v: v.read() };
        let mut encoder = gpu().encoder();
        cached_attention(&mut encoder, layer, qkv, &mut cache, &filled, y.write())?;
        encoder.submit()?;
        filled.set(range.end as u32);
        Ok(download(gpu(), &y))
    };
    assert_eq!(add(0..256)?[..width], vec![0.0; width], "the first position sees no key");
    let found = add(256..CAPACITY)?;
    assert_refused!(
        add(0..1),
        Error::Gpu(wgpu_barrier::Error::ConditionFailed { .. }),
        "the cache is full: 259 of 259"
    );
    let expected = shape.reference(&[positions(&q, 256..CAPACITY), k.clone(), v.clone()]);
    assert_close("cached", &found, &expected, T::TOLERANCE);
    Ok(())
}

#[test]
fn attention_of_the_wrong_shape_is_refused() -> Test {
    let qkv = gpu().zeros::<f32>(24)?;
    let mask = gpu().zeros(3)?;
    let mut y = gpu().zeros(8)?;
    let encoder = &mut gpu().encoder();
    let sides = AttentionShape { sequences: 1, positions: 2, heads: 2, head_width: 2 };
    let right = Attention::new(sides);
    let mut attend = |shape| attention(encoder, shape, Qkv::Fused(qkv.read()), y.write(), None);
    attend(right)?;
    assert_refused!(
        attend(Attention::new(AttentionShape { positions: 3, ..sides })),
        Error::WrongLength { .. },
        "`qkv`"
    );
    assert_refused!(attend(right.keys(3)), Error::BadLayer { .. }, "cannot be fused");
    assert_refused!(attend(right.mask(mask.read())), Error::WrongLength { .. }, "`mask`");
    assert_refused!(
        attend(right.key_value_heads(3)),
        Error::BadLayer { .. },
        "must divide the 2 heads"
    );
    assert_refused!(
        attend(Attention::new(AttentionShape { heads: 0, ..sides })),
        Error::BadLayer { .. },
        "`heads` is 0"
    );
    Ok(())
}
