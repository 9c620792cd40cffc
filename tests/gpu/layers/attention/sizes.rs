//! Attention that takes more than one dispatch.

use wgpu_barrier::wgpu;

use super::*;

pub(super) fn check<T: Element>(gpu: &Context, shape: Shape) -> Test {
    let inputs = shape.inputs();
    let found = block_on(shape.run::<T>(gpu, &inputs))?;
    for (tensor, (found, expected)) in found.iter().zip(shape.expected(&inputs)).enumerate() {
        let what = format!("{} of {shape:?}", ["y", "dq", "dk", "dv"][tensor]);
        assert_close(&what, found, &expected, T::TOLERANCE.max(1e-4));
    }
    Ok(())
}

/// A software adapter takes each in stretches. lavapipe would end the last one's loops early.
#[test]
fn many_keys_queries_or_channels_are_right() -> Test {
    let one = Shape { sequences: 1, heads: 1, ..CAUSAL };
    check::<f32>(gpu(), Shape { queries: 2, keys: 6000, ..one })?;
    check::<f32>(gpu(), Shape { queries: 2500, keys: 200, ..one })?;
    check::<f32>(gpu(), Shape { queries: 3, keys: 30, head_width: 2001, ..one })
}

/// lavapipe would count the iterations of a loop in a check against the kernel's own.
#[test]
fn the_checks_cut_no_loop_over_many_keys() -> Test {
    let gpu = builder().sanitize(true).blocking()?;
    check::<f32>(&gpu, Shape { sequences: 1, heads: 1, queries: 2, keys: 2048, ..CAUSAL })
}

#[test]
fn a_long_cache_is_right() -> Test {
    const CAPACITY: usize = 13_056;
    let shape = Shape {
        sequences: 1,
        queries: 1,
        keys: CAPACITY,
        heads: 1,
        head_width: 256,
        is_masked: false,
        ..CAUSAL
    };
    let mut cache = KeyValueCache::<f32>::new(gpu(), 1, CAPACITY, 256)?;
    let mut y = gpu().zeros(256)?;
    // All other positions are left as zeros.
    let mut inputs = shape.lens().map(|len| vec![0.0; len]);
    for position in [0, 7000, CAPACITY - 1] {
        let row = numbers(position, 3 * 256);
        inputs[0].copy_from_slice(&row[..256]);
        inputs[1][position * 256..][..256].copy_from_slice(&row[256..512]);
        inputs[2][position * 256..][..256].copy_from_slice(&row[512..]);
        let row = upload(gpu(), &row);
        let sides = AttentionShape { sequences: 1, positions: 1, heads: 1, head_width: 256 };
        let layer = Attention::new(sides).causal();
        let filled = Variable::new(position as u32);
        let mut encoder = gpu().encoder();
        cached_attention(
            &mut encoder,
            layer,
            Qkv::Fused(row.read()),
            &mut cache,
            &filled,
            y.write(),
        )?;
        encoder.submit()?;
    }
    assert_close("y", &download(gpu(), &y), &shape.reference(&inputs), 1e-4);
    Ok(())
}

#[test]
fn what_is_past_a_grid_or_a_binding_is_cut_into_pieces() -> Test {
    let limits = wgpu::Limits {
        max_storage_buffer_binding_size: 32 << 10,
        max_compute_workgroups_per_dimension: 2,
        ..Default::default()
    };
    let tiny = &builder().limits(limits).blocking()?;
    let long = Shape { sequences: 3, queries: 197, keys: 197, heads: 3, group_size: 3, ..CAUSAL };
    check::<f32>(tiny, long)?;
    let short = Shape { sequences: 5, queries: 5, keys: 5, ..long };
    let inputs = short.inputs();
    let cached = block_on(short.run_cached::<f32>(tiny, &inputs))?;
    assert_close("cached", &cached, &short.expected(&inputs)[0], f32::TOLERANCE);
    check::<f32>(gpu(), Shape { sequences: 70_000, queries: 1, keys: 2, heads: 1, ..CAUSAL })
}

#[test]
fn a_head_that_a_software_adapter_cannot_finish_is_refused_there() -> Test {
    let shape = Shape { sequences: 1, queries: 1, keys: 2, heads: 1, head_width: 5000, ..CAUSAL };
    if gpu().encoder().is_on_cpu() {
        let refused = block_on(shape.run::<f32>(gpu(), &shape.inputs()));
        assert_refused!(refused, Error::TooLarge { value: 5000, .. }, "`head_width` of attention");
        return Ok(());
    }
    check::<f32>(gpu(), Shape { is_masked: false, ..shape })
}
