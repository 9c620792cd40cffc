//! Plans, variables and the profiler.

use wgpu_barrier::{Grid, Kernel, Plan, Profile, Read, Span, Variable, Write};

use crate::{Scale, Test, fetch, gpu};

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<uniform> amount: u32;
    @group(0) @binding(1) var<storage, read> weights: array<u32>;
    @group(0) @binding(2) var<storage, read_write> totals: array<u32>;
    @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
        totals[id.x] += amount * weights[id.x];
    }
")]
struct Add<'p> {
    amount: &'p Variable<u32>,
    weights: Read<'p, [u32]>,
    totals: Write<'p, [u32]>,
}

#[test]
fn each_replay_takes_its_variables_as_they_are_then() -> Test {
    let amount = Variable::new(1);
    let width = Variable::new(2u32);
    let weight_values = Variable::from_slice(&[1, 10]);
    let mut weights = gpu().zeros(2)?;
    let mut totals = gpu().zeros(2)?;
    let mut recorder = gpu().encoder();
    recorder.upload_variable(weights.write(), &weight_values)?;
    let add = Add { amount: &amount, weights: weights.read(), totals: totals.write() };
    recorder.run(add, Grid::threads(&width))?;
    let plan: Plan = recorder.into_plan()?;
    drop(weights);

    let mut encoder = gpu().encoder();
    encoder.replay(&plan)?;
    amount.set(3);
    width.set(1);
    weight_values.copy_from_slice(&[100, 1000])?;
    encoder.replay(&plan.clone())?;
    encoder.submit()?;
    assert_eq!(fetch(totals.read()), [301, 10]);
    assert_eq!(amount.get(), 3);
    assert_eq!(weight_values.get(), [100, 1000]);
    Ok(())
}

#[test]
fn a_profile_names_each_dispatch() -> Test {
    let src = gpu().zeros(64)?;
    let mut dst = gpu().zeros(64)?;
    let mut encoder = gpu().encoder();
    let scale = Scale { factor: 2, src: src.read(), dst: dst.write() };
    encoder.pass("only").dispatch(scale, Grid::threads(64))?;
    let profile: Profile = encoder.submit_profiled()?.wait()?;

    let [Span { pass, kernel, .. }] = profile.spans() else { panic!("{profile:?}") };
    assert_eq!(pass, "only");
    assert_eq!(*kernel, "Scale");
    assert!(profile.to_string().contains("Scale"));
    let trace: serde_json::Value = serde_json::from_str(&profile.to_chrome_trace())?;
    assert_eq!(trace["traceEvents"][0]["name"], "Scale");
    assert_eq!(Profile::from_iter([profile.clone(), profile]).spans().len(), 2);
    Ok(())
}
