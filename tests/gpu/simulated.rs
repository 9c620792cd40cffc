//! What other back ends and devices do, acted on this one.

use std::ops::Range;

use checks::assert_close;
use checks::layers::attention::{CAUSAL, Shape};
use checks::reference::Weight;
use pollster::block_on;
use wgpu_barrier::__private::{Arithmetic, Simulation};
use wgpu_barrier::wgpu::Backend;
use wgpu_barrier::{Buffer, Context, Encoder, Error, Grid, Kernel, Write, f16};
use wgpu_barrier_kernels::layers::{CrossEntropy, Matmul, cross_entropy, matmul, softmax};
use wgpu_barrier_kernels::{AdamW, Arena, LossScaling, Norm, Notes, Settings};

use crate::optimiser::Run;
use crate::support::*;

fn simulating(simulation: Simulation) -> Context {
    builder().sanitize(false).simulate(simulation).blocking().unwrap()
}

fn aborting(aborted_parts: Range<usize>) -> Context {
    simulating(Simulation { aborted_parts, ..as_metal() })
}

fn with(arithmetic: Arithmetic) -> Context {
    simulating(Simulation { arithmetic: Some(arithmetic), ..as_metal() })
}

#[test]
fn the_rewrites_for_each_back_end_keep_a_shaders_meaning() -> Test {
    for backend in [Backend::Dx12, Backend::Metal, Backend::Gl] {
        let gpu = simulating(Simulation { backend: Some(backend), ..Simulation::default() });
        block_on(checks::rewrites::awkward_for_a_back_end(&gpu));
        crate::miscompiled::assert_means_what_wgsl_says(&gpu)?;
    }
    Ok(())
}

/// Adds 2 to each element, in five parts: a copy, a pass, a copy, a pass, and whatever follows.
fn add_two(
    gpu: &Context,
    label: &'static str,
    x: &mut Buffer<[u32]>,
) -> wgpu_barrier::Result<Encoder> {
    let mut encoder = gpu.encoder();
    let mut other = gpu.zeros(4)?;
    encoder.copy(x.read(), other.write())?;
    encoder.pass(label).dispatch(Increment { data: other.write() }, Grid::threads(4))?;
    encoder.copy(other.read(), x.write())?;
    encoder.pass(label).dispatch(Increment { data: x.write() }, Grid::threads(4))?;
    Ok(encoder)
}

#[test]
fn work_that_the_system_aborts_is_an_error_whichever_part_it_is() -> Test {
    for parts in [0..1, 1..2, 2..3, 3..4, 4..5, 0..5] {
        let gpu = aborting(parts);
        let mut x = gpu.buffer_from(&[1; 4])?;
        // These leave likely bytes in the pool, and receipts that have been used.
        for expected in [3, 5, 7] {
            add_two(&gpu, "sound", &mut x)?.submit()?;
            assert_eq!(fetch(&gpu, x.read()), [expected; 4]);
        }
        let mut encoder = add_two(&gpu, "doomed", &mut x)?;
        let download = encoder.download(x.read())?;
        encoder.submit()?;
        assert_refused!(download.wait(), Error::DeviceLost { .. }, "aborted", "`doomed`");
    }
    Ok(())
}

#[test]
fn nothing_is_read_or_saved_after_it() -> Test {
    let gpu = aborting(1..2);
    let weights = Arena::<f32>::zeros(&gpu, [("w", [4])])?;
    let optimiser = AdamW::builder(Settings::new()).build(&weights)?;
    let mut x = gpu.zeros(4)?;
    add_two(&gpu, "doomed", &mut x)?.submit()?;
    let saved = block_on(optimiser.save_to(&mut Vec::new(), &weights, &Notes::new()));
    assert!(saved.unwrap_err().to_string().contains("aborted"));
    assert_refused!(gpu.read(x.read()).wait(), Error::DeviceLost { .. }, "aborted");
    Ok(())
}

#[test]
fn so_it_is_in_commands_that_the_program_submits() -> Test {
    let gpu = aborting(3..4);
    let mut x = gpu.zeros(4)?;
    gpu.queue().submit([add_two(&gpu, "sound", &mut x)?.finish()?]);
    assert_eq!(fetch(&gpu, x.read()), [2; 4]);
    gpu.queue().submit([add_two(&gpu, "doomed", &mut x)?.finish()?]);
    assert_refused!(gpu.read(x.read()).wait(), Error::DeviceLost { .. }, "aborted");
    Ok(())
}

#[test]
fn with_f16_a_layer_overflows_to_infinity_where_a_conversion_saturates() -> Test {
    #[derive(Kernel)]
    #[kernel(
        one_workgroup,
        source = "
        enable f16;
        @group(0) @binding(0) var<uniform> value: f32;
        @group(0) @binding(1) var<storage, read_write> halves: array<f16>;
        @compute @workgroup_size(1) fn main() { halves[0] = f16(value); }
    "
    )]
    struct Narrow<'p> {
        value: f32,
        halves: Write<'p, [f16]>,
    }

    let gpu = with(Arithmetic::SaturatingHalves);
    let mut c = gpu.zeros::<f16>(4)?;
    run(&gpu, Narrow { value: 1e5, halves: c.write() }, Grid::workgroups(1))?;
    assert_eq!(fetch(&gpu, c.read())[0], f16::MAX, "the simulation does not saturate");

    let a = gpu.buffer_from(&[f16::from_f32(32.0)])?;
    let b = gpu.buffer_from(&[2047.0, 2048.0, -4096.0, 1.0].map(f16::from_f32))?;
    let mut encoder = gpu.encoder();
    matmul(&mut encoder, Matmul::new(1, 1, 4), a.read(), b.read(), c.write())?;
    encoder.submit()?;
    assert_eq!(
        fetch(&gpu, c.read()),
        [65504.0, f32::INFINITY, f32::NEG_INFINITY, 32.0].map(f16::from_f32)
    );
    Ok(())
}

#[test]
fn loss_scaling_backs_off_from_a_gradient_that_has_saturated() -> Test {
    let master = Arena::<f32>::zeros(bare(), [("a", [4]), ("b", [4])])?;
    let builder = AdamW::builder(Settings::new()).loss_scaling(LossScaling::new());
    let (mut optimiser, mut weights) = builder.build_with_master::<f16>(master)?;
    let mut gradients = weights.zeros_like()?;
    let below = f16::from_bits(f16::MAX.to_bits() - 1);
    for (gradient, culprit, scale) in [(f16::MIN, Some("b"), 65536.0), (below, None, 32768.0)] {
        let mut encoder = bare().encoder();
        encoder.upload(gradients.write("b")?, &[f16::ONE, gradient, f16::ONE, f16::ONE])?;
        optimiser.step(&mut encoder, &mut weights, &gradients)?;
        let report = optimiser.report(&mut encoder)?;
        encoder.submit()?;
        let report = report.wait()?;
        assert_eq!((report.skipped, report.loss_scale), (culprit.is_some(), scale));
        assert_eq!(optimiser.culprit(&report), culprit);
    }
    Ok(())
}

#[test]
fn under_fast_math_a_logit_of_minus_infinity_counts_for_nothing() -> Test {
    let gpu = with(Arithmetic::FastMath);
    let logits = gpu.buffer_from(&[-3.0, f32::NEG_INFINITY, -3.0])?;
    let targets = gpu.buffer_from(&[2])?;
    let mut odds = gpu.zeros(3)?;
    let mut loss = gpu.zeros(1)?;
    let mut encoder = gpu.encoder();
    softmax(&mut encoder, 3, logits.read(), odds.write())?;
    cross_entropy(&mut encoder, CrossEntropy::new(3), logits.read(), targets.read(), loss.write())?;
    encoder.submit()?;
    assert_eq!(fetch(&gpu, odds.read()), [0.5, 0.0, 0.5]);
    assert_close("loss", &fetch(&gpu, loss.read()), &[2f64.ln()], 1e-6);
    Ok(())
}

#[test]
fn under_fast_math_attention_leaves_out_what_is_hidden() -> Test {
    let gpu = with(Arithmetic::FastMath);
    let shape = Shape { sequences: 1, queries: 9, keys: 9, ..CAUSAL };
    let mut inputs = shape.inputs();
    let [expected, ..] = shape.expected(&inputs);
    // The mask hides the first key.
    inputs[1][0] = f64::NAN;
    inputs[2][0] = f64::INFINITY;
    assert_close("y", &block_on(shape.run::<f32>(&gpu, &inputs))?[0], &expected, 5e-6);
    assert_close("cached", &block_on(shape.run_cached::<f32>(&gpu, &inputs))?, &expected, 5e-6);
    Ok(())
}

#[test]
fn under_fast_math_a_step_is_skipped_or_taken_rightly() {
    let gpu = Box::leak(Box::new(with(Arithmetic::FastMath)));
    let scale = 2f64.powi(120);
    let builder = AdamW::builder(Settings::new()).clip(Norm::Infinity, 1e-9);
    let scaling = LossScaling::new().init_scale(scale).backoff_factor(1.0);
    let mut run = Run::on(gpu, builder.loss_scaling(scaling));
    for bad in [f32::NAN, f32::INFINITY] {
        assert!(run.step(|tensor, _| [1.0, bad][tensor]).skipped);
    }
    // The clip factor over the loss scale is too small for an f32.
    assert!(!run.step(|_, _| (100.0 * scale) as f32).skipped);
    let mut expected = Weight::new(1.0);
    expected.step(1e-9, 1e-3, false);
    assert_close("weight", &fetch_all(gpu, &run.weights)[0][..1], &[expected.value], 1e-6);
}

#[test]
fn a_device_with_more_workgroups_than_a_proof_covers_runs_proved_kernels() -> Test {
    #[derive(Kernel)]
    #[kernel(
        proved,
        source = "
        @group(0) @binding(0) var<storage, read_write> total: atomic<u32>;
        @compute @workgroup_size(1) fn main() { atomicAdd(&total, 1u); }
    "
    )]
    struct Count<'p> {
        total: Write<'p, u32>,
    }

    let gpu = simulating(Simulation { most_workgroups: Some(1 << 30), ..Simulation::default() });
    let grids = gpu.buffer_from(&[[65_535, 1, 1], [65_536, 1, 1]])?;
    let mut total = gpu.buffer_with(&0)?;
    run(&gpu, Count { total: total.write() }, Grid::indirect(grids.read().element(0)?))?;
    assert_eq!(fetch(&gpu, total.read()), 65_535);
    run(&gpu, Count { total: total.write() }, Grid::indirect(grids.read().element(1)?))?;
    assert_refused!(gpu.read(total.read()).wait(), Error::Sanitizer(_), "allows 65535");
    Ok(())
}

#[test]
fn large_tensors_are_cut_for_such_a_device_too() -> Test {
    let gpu = simulating(Simulation { most_workgroups: Some(1 << 30), ..Simulation::default() });
    // Where floats do not come in fours, a workgroup updates 256.
    block_on(checks::kernels::adamw(&gpu, &[256 * 65_536 + 1], false, 1, 1));

    // A workgroup moves 64 words.
    let len = 2 * 64 * 65_537;
    let from = gpu.buffer_from(&vec![7u16; len])?;
    let mut to = gpu.zeros::<u16>(len + 1)?;
    let mut encoder = gpu.encoder();
    encoder.copy_range(from.read(), .., to.write(), 1)?;
    let end = encoder.download_range(to.read(), len - 1..)?;
    encoder.submit()?;
    assert_eq!(end.wait()?, [7; 2]);
    Ok(())
}
