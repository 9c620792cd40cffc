//! How findings, prints and gaps reach the program, by each way of submitting.

use checks::mistakes::{self, Arguments, Case, Entry};
use pollster::block_on;
use wgpu_barrier::sanitizer::{Fault, Notice};
use wgpu_barrier::{Buffer, Context, Encoder, Grid, Lowering, wgpu};

use super::{Notices, report, sanitized, sanitizing};
use crate::support::{Test, builder, foreign_device, is_alone};

/// Buffers for one workgroup, of which `short` has too few elements.
struct Buffers {
    a: Buffer<[u32]>,
    short: Buffer<[u32]>,
    long: Buffer<[u32]>,
}

impl Buffers {
    fn new(gpu: &Context) -> Self {
        let [a, short, long] = [64, 42, 64].map(|len| gpu.zeros(len).unwrap());
        Self { a, short, long }
    }

    /// Has 22 writes out of bounds unless it is `fixed`.
    fn stray(&mut self, encoder: &mut Encoder, fixed: bool) {
        let a = self.a.read();
        let o = self.short.write();
        let h = self.long.write();
        mistakes::no_guard(encoder, Arguments { fixed, p: [0; 4], a, o, h }, Grid::workgroups(1));
    }

    fn record(&mut self, encoder: &mut Encoder, entry: Entry) {
        let a = self.a.read();
        let o = self.long.write();
        let h = self.short.write();
        entry(encoder, Arguments { fixed: false, p: [0; 4], a, o, h }, Grid::workgroups(1));
    }
}

#[test]
fn a_finding_fails_its_own_downloads_and_one_sync_and_the_context_goes_on() -> Test {
    let gpu = sanitized();
    let mut buffers = Buffers::new(&gpu);
    let mut submit = |fixed| -> wgpu_barrier::Result<_> {
        let mut encoder = gpu.encoder();
        buffers.stray(&mut encoder, fixed);
        let download = encoder.all_or_nothing(|inner| inner.download(buffers.short.read()))?;
        encoder.submit()?;
        Ok(download)
    };
    let [before, faulty] = [submit(true)?, submit(false)?];
    let found = report(faulty.wait());
    before.wait()?;
    assert_eq!(submit(true)?.wait()?, Vec::from_iter(1..=42));
    assert_eq!(report(gpu.sync().wait()), found);
    gpu.sync().wait()?;
    Ok(())
}

#[test]
fn a_report_reads_like_a_compilers_error() {
    let case = Case { len: 63, ..Case::new(mistakes::no_guard) };
    let report = block_on(case.run(&sanitized(), false)).unwrap_err();
    let expected = "\
a write out of bounds of `o`: the index is 63 and the length is 63
    --> shaders/mistakes.wgsl:19
  19 | o[g.x] = g.x + 1u; // !
     | in invocation [63, 0, 0] (workgroup [0, 0, 0], local [63, 0, 0])
     = kernel `NoGuard`, pass `NoGuard`, once
     = help: check the index, and the size of what is bound
     = help: if this is harmless, add `#[kernel(allow(out_of_bounds, reason = \"...\"))]`";
    assert_eq!(report.to_string(), expected);
}

#[test]
fn the_first_cause_comes_first_and_repeats_are_counted_under_both_lowerings() -> Test {
    for lowering in [Lowering::Separate, Lowering::Merged] {
        let notices = Notices::default();
        let gpu = notices.listen(sanitizing()).lowering(lowering).blocking()?;
        let mut buffers = Buffers::new(&gpu);
        for _ in 0..2 {
            let mut encoder = gpu.encoder();
            buffers.record(&mut encoder, mistakes::division_by_zero);
            // These are more passes than one command buffer takes.
            (0..600).for_each(|_| buffers.stray(&mut encoder, false));
            encoder.submit()?;
        }
        let report = report(gpu.sync().wait());
        let counts = report.findings.iter().map(|finding| (finding.kernel, finding.count));
        assert_eq!(Vec::from_iter(counts), [("DivisionByZero", 2 * 64), ("NoGuard", 2 * 600 * 22)]);
        assert!(matches!(notices.take()[..], [Notice::Finding(_), Notice::Finding(_)]));
    }
    Ok(())
}

#[test]
fn each_replay_of_a_plan_is_sanitized_afresh() -> Test {
    let gpu = sanitized();
    let mut buffers = Buffers::new(&gpu);
    for fixed in [true, false] {
        let mut encoder = gpu.encoder();
        buffers.stray(&mut encoder, fixed);
        let plan = encoder.into_plan()?;
        for replays in [1, 3] {
            let mut encoder = gpu.encoder();
            (0..replays).try_for_each(|_| encoder.replay(&plan))?;
            encoder.submit()?;
            match gpu.sync().wait() {
                result if fixed => result?,
                result => assert_eq!(report(result).findings[0].count, replays * 22),
            }
        }
    }
    Ok(())
}

#[test]
fn commands_that_are_handed_over_on_a_wrapped_device_are_sanitized() -> Test {
    let owner = builder().sanitize(false).limits(wgpu::Limits::default()).blocking()?;
    let gpu = sanitizing().wrap(owner.device(), owner.queue())?;
    let mut buffers = Buffers::new(&gpu);
    let mut finish = |fixed| -> wgpu_barrier::Result<_> {
        let mut encoder = gpu.encoder();
        buffers.stray(&mut encoder, fixed);
        Ok((encoder.download(buffers.short.read())?, encoder.finish()?))
    };
    let [(faulty, first), (sound, second), _never_submitted] =
        [finish(false)?, finish(true)?, finish(false)?];
    owner.queue().submit([second, first]);
    sound.wait()?;
    assert_eq!(report(faulty.wait()).findings[0].count, 22);
    assert_eq!(report(gpu.sync().wait()).findings[0].count, 22);
    Ok(())
}

#[test]
fn the_environment_turns_it_on_and_the_builder_has_the_last_word() -> Test {
    let name =
        "sanitizer::reporting::the_environment_turns_it_on_and_the_builder_has_the_last_word";
    if is_alone(name, &[("WGPU_BARRIER_SANITIZE", "1")]) {
        let case = Case { len: 42, ..Case::new(mistakes::no_guard) };
        let report = block_on(case.run(&Context::blocking()?, false)).unwrap_err();
        assert!(matches!(report.findings[0].fault, Fault::OutOfBounds { .. }));
        assert!(!builder().sanitize(false).blocking()?.is_sanitized());
    }
    Ok(())
}

#[test]
fn prints_come_in_order_with_their_invocations_and_are_bounded() -> Test {
    let notices = Notices::default();
    let gpu = notices.listen(sanitizing()).blocking()?;
    block_on(mistakes::print(&gpu, 3));
    let lines = Vec::from_iter(notices.take().iter().map(Notice::to_string));
    assert_eq!(lines[0], "Print [0, 0, 0]: 0 is 0.0, or -7");
    assert_eq!(
        lines[1..],
        ["Print [1, 0, 0]: 1 is 0.5, or -7", "Print [2, 0, 0]: 2 is 1.0, or -7"]
    );

    block_on(mistakes::print(&gpu, 10_000));
    let [printed @ .., Notice::PrintsDropped(dropped)] = &notices.take()[..] else { panic!() };
    assert_eq!((printed.len(), *dropped), (1777, 10_000 - 1777));

    let gpu = notices.listen(sanitizing()).sanitize(false).blocking()?;
    block_on(mistakes::print(&gpu, 3));
    assert_eq!((notices.take(), gpu.stats().shadow_bytes), (Vec::new(), 0));
    Ok(())
}

fn storage_buffers(count: u32) -> wgpu::Limits {
    wgpu::Limits {
        max_storage_buffers_per_shader_stage: count,
        #[cfg(not(wgpu_30))]
        max_storage_buffers_in_vertex_stage: count,
        #[cfg(not(wgpu_30))]
        max_storage_buffers_in_fragment_stage: count,
        ..wgpu::Limits::default()
    }
}

#[test]
fn the_program_keeps_its_limits_and_a_kernel_at_them_is_sanitized() -> Test {
    let limits = wgpu::Limits {
        max_storage_buffer_binding_size: 256,
        max_bind_groups: 1,
        ..storage_buffers(2)
    };
    let gpu = sanitizing().limits(limits.clone()).memory_limit(1 << 20).blocking()?;
    assert_eq!(gpu.limits(), builder().sanitize(false).limits(limits).blocking()?.limits());
    block_on(Case::new(mistakes::plain_local_histogram).finding(&gpu));
    Ok(())
}

#[test]
fn what_cannot_be_sanitized_on_a_wrapped_device_still_runs_and_is_named() -> Test {
    const NAME: &str = "sanitizer::reporting::what_cannot_be_sanitized_on_a_wrapped_device_still_runs_and_is_named";
    if !is_alone(NAME, &[]) {
        return Ok(());
    }
    let default = wgpu::Limits::default;
    for (limits, words) in [
        (storage_buffers(1), "all 1 of the device's storage buffers"),
        (wgpu::Limits { max_storage_buffer_binding_size: 4096, ..default() }, "the end of `o`"),
    ] {
        let (device, queue) = foreign_device(limits);
        let notices = Notices::default();
        let gpu = notices.listen(sanitizing()).keep_runtime_checks(true).wrap(&device, &queue)?;
        let case = Case { len: 1024, workgroups: 16, ..Case::new(mistakes::no_guard) };
        for _ in 0..2 {
            assert_eq!(block_on(case.run(&gpu, true)).unwrap(), Vec::from_iter(1..=1024));
        }
        let [Notice::Unwatched(gap)] = &notices.take()[..] else { panic!("{words}") };
        assert!(gap.to_string().contains(words), "{gap}");
    }
    Ok(())
}

#[test]
fn the_shadow_is_no_larger_than_what_is_written_and_trim_frees_it() {
    let gpu = sanitizing().keep_runtime_checks(true).blocking().unwrap();
    let len = 1 << 18;
    let case = Case { len, workgroups: len / 64, ..Case::new(mistakes::no_guard) };
    block_on(case.run(&gpu, true)).unwrap();
    assert_eq!(gpu.stats().shadow_bytes, 4 * len as u64 + (64 << 10));
    gpu.trim();
    assert_eq!(gpu.stats().shadow_bytes, 0);
}
