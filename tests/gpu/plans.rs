//! Plans and the profiler.

use wgpu_barrier::{Download, Error, Grid, Kernel, Profile, Variable, Write};

use crate::support::*;

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<uniform> amount: u32;
    @group(0) @binding(1) var<uniform> frozen: u32;
    @group(0) @binding(2) var<storage, read_write> data: array<u32>;
    @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) { data[id.x] += amount * frozen; }
")]
struct Add<'p> {
    amount: &'p Variable<u32>,
    frozen: u32,
    data: Write<'p, [u32]>,
}

#[test]
fn each_replay_takes_its_variables_as_they_are_then() -> Test {
    let mut x = gpu().zeros(3)?;
    let amount = Variable::new(0);
    let width = Variable::new(1u32);
    let mut recorder = gpu().encoder();
    recorder.run(
        Add { amount: &amount, frozen: 0, data: x.write() },
        Grid::threads(&Variable::new(3u32)),
    )?;
    recorder.all_or_nothing(|recorder| {
        recorder.run(Add { amount: &amount, frozen: 10, data: x.write() }, Grid::threads(&width))
    })?;
    let plan = recorder.into_plan()?;
    let mut encoder = gpu().encoder();
    let mut seen = Vec::new();
    for (new_amount, new_width) in [(1, 3), (2, 1), (3, 0)] {
        amount.set(new_amount);
        width.set(new_width);
        encoder.replay(&plan)?;
        seen.push(encoder.download(x.read())?);
    }
    width.set(u32::MAX);
    assert_refused!(encoder.replay(&plan), Error::LimitExceeded { .. }, "Add");
    encoder.submit()?;
    let seen: Vec<_> = seen.into_iter().map(Download::wait).collect::<Result<_, _>>()?;
    assert_eq!(seen, [[10, 10, 10], [30, 10, 10], [30, 10, 10]]);
    Ok(())
}

#[test]
fn replays_past_the_uniform_ring_each_keep_their_values() -> Test {
    let mut x = gpu().zeros(1)?;
    let amount = Variable::new(0);
    let mut recorder = gpu().encoder();
    let mut others = gpu().zeros(64 * 20)?;
    let mut pass = recorder.pass("wide");
    for data in others.write().chunks(64)?.into_iter().chain([x.write()]) {
        pass.dispatch(Add { amount: &amount, frozen: 1, data }, Grid::threads(1))?;
    }
    pass.end();
    let plan = recorder.into_plan()?;
    let mut encoder = gpu().encoder();
    for step in 1..=200 {
        amount.set(step);
        encoder.replay(&plan)?;
    }
    encoder.submit()?;
    assert_eq!(fetch(gpu(), x.read()), [200 * 201 / 2]);
    Ok(())
}

#[test]
fn a_variable_larger_than_the_uniform_ring_is_uploaded_whole() -> Test {
    let values = Variable::from_slice(&[0u32; 200_000]);
    let amount = Variable::new(1);
    let mut x = gpu().zeros(200_000)?;
    let mut recorder = gpu().encoder();
    recorder.upload_variable(x.write(), &values)?;
    recorder.run(Add { amount: &amount, frozen: 1, data: x.write() }, Grid::threads(1))?;
    let plan = recorder.into_plan()?;
    let mut encoder = gpu().encoder();
    values.copy_from_slice(&[7; 200_000])?;
    encoder.replay(&plan)?;
    encoder.submit()?;
    assert!(fetch(gpu(), x.read()) == [&[8][..], &[7; 199_999]].concat());
    Ok(())
}

#[test]
fn a_plan_cannot_hold_a_download() -> Test {
    let mut recorder = gpu().encoder();
    let download = recorder.download(gpu().zeros::<u32>(1)?.read())?;
    assert_refused!(recorder.into_plan(), Error::DownloadInPlan);
    assert_eq!(download.wait(), Err(Error::Abandoned));
    Ok(())
}

#[test]
fn with_timestamps_profiles_in_flight_together_each_get_their_own_times() -> Test {
    let gpu = own_gpu();
    let mut profiles = Vec::new();
    let mut x = gpu.zeros(1)?;
    for dispatches in [2, 3000, 1, 2] {
        let mut encoder = gpu.encoder();
        (0..dispatches)
            .try_for_each(|_| encoder.run(Increment { data: x.write() }, Grid::threads(1)))?;
        profiles.push(encoder.submit_profiled()?);
    }
    let whole: Profile = profiles.into_iter().map(Download::wait).collect::<Result<_, _>>()?;
    assert_eq!(whole.spans().len(), 3005);
    assert!(whole.spans().is_sorted_by(|a, b| a.start < b.start));
    Ok(())
}

#[test]
fn with_timestamps_a_profile_has_each_dispatch_in_a_table_and_in_a_trace() -> Test {
    let mut x = gpu().zeros(1 << 16)?;
    let mut y = gpu().zeros(1 << 16)?;
    let mut encoder = gpu().encoder();
    let mut pass = encoder.pass("a \"quoted\" pass");
    pass.dispatch(Increment { data: x.write() }, Grid::threads(1 << 16))?;
    pass.dispatch(Increment { data: y.write() }, Grid::threads(1 << 16))?;
    pass.end();
    encoder.run(affine(2, x.read(), y.write()), Grid::threads(1 << 16))?;
    let profile = encoder.submit_profiled()?.wait()?;

    assert!(profile.spans().iter().map(|span| span.kernel).eq([
        "Increment",
        "Increment",
        "Affine"
    ]));
    assert!(profile.spans().is_sorted_by(|earlier, later| earlier.start < later.start));
    assert!(profile.spans().iter().all(|span| !span.duration.is_zero()), "{profile:?}");
    assert_eq!(profile.spans()[1].pass, "a \"quoted\" pass");
    assert!(profile.to_string().contains("Increment"));
    let trace: serde_json::Value = serde_json::from_str(&profile.to_chrome_trace())?;
    assert_eq!(trace["traceEvents"][2]["name"], "Affine");
    assert_eq!(fetch(gpu(), y.read())[0], 3);
    assert!(gpu().encoder().submit_profiled()?.wait()?.spans().is_empty());
    Ok(())
}

#[test]
fn with_immediates_an_immediate_follows_its_variable() -> Test {
    #[derive(Kernel)]
    #[kernel(
        one_workgroup,
        source = "
        var<immediate> amount: u32;
        @group(0) @binding(0) var<storage, read_write> total: u32;
        @compute @workgroup_size(1) fn main() { total += amount; }
    "
    )]
    struct Add<'p> {
        amount: &'p Variable<u32>,
        total: Write<'p, u32>,
    }

    let gpu = own_gpu();
    let amount = Variable::new(0);
    let mut total = gpu.buffer_with(&0)?;
    let mut recorder = gpu.encoder();
    recorder.run(Add { amount: &amount, total: total.write() }, Grid::workgroups(1))?;
    let plan = recorder.into_plan()?;
    let mut encoder = gpu.encoder();
    for next in [2, 40] {
        amount.set(next);
        encoder.replay(&plan)?;
    }
    encoder.submit()?;
    assert_eq!(fetch(&gpu, total.read()), 42);
    Ok(())
}
