//! Against values that PyTorch produced. `scripts/make_fixtures.py` makes them, from the same inputs.

use checks::{assert_close, value};
use wgpu_barrier::Buffer;
use wgpu_barrier_kernels::{
    AdamW, AdamWBuilder, Arena, Columns, GradNorm, LossScaling, Norm, Settings,
};

use crate::support::*;

const TENSORS: [(&str, usize); 3] = [("a", 35), ("b", 7), ("c", 5)];

pub(crate) fn expected(key: &str) -> Vec<f32> {
    let bytes = std::fs::read(fixture("pytorch.safetensors")).unwrap();
    let file = safetensors::SafeTensors::deserialize(&bytes).unwrap();
    bytemuck::pod_collect_to_vec(file.tensor(key).unwrap().data())
}

fn thousand_steps(case: &str, builder: AdamWBuilder) -> Test {
    let mut weights = Arena::<f32>::zeros(gpu(), TENSORS.map(|(name, len)| (name, [len])))?;
    let mut gradients = weights.zeros_like()?;
    let mut optimiser = builder.build(&weights)?;
    let mut encoder = gpu().encoder();
    let mut scale = 1.0;
    fill(&mut encoder, &mut weights, |tensor, index| value(0, tensor, index));
    for step in 1..=1000 {
        match case {
            "schedule" => {
                optimiser.set_lr_factor((step as f64 / 100.0).min(1.0 - step as f64 / 1100.0))?
            }
            "without_gradient" => optimiser.set_without_gradient((step % 3 == 0).then_some("b"))?,
            "loss_scaling" => {
                std::mem::replace(&mut encoder, gpu().encoder()).submit()?;
                scale = if step % 170 == 0 {
                    f32::INFINITY
                } else {
                    fetch(gpu(), optimiser.loss_scale())
                };
            }
            _ => {}
        }
        // Quiet stretches make amsgrad and clipping matter.
        let loudness = if step / 100 % 2 == 0 { 1.0 } else { 0.0625 };
        fill(&mut encoder, &mut gradients, |tensor, index| {
            scale * loudness * (value(step, tensor, index) + 0.125)
        });
        optimiser.step(&mut encoder, &mut weights, &gradients)?;
    }
    encoder.submit()?;
    for (name, _) in TENSORS {
        let key = format!("adamw.{case}.{name}");
        assert_close(&key, &fetch(gpu(), weights.read(name)?), &expected(&key), 1e-5);
    }
    if case == "loss_scaling" {
        assert_eq!([fetch(gpu(), optimiser.loss_scale())], *expected("adamw.loss_scaling.scale"));
    }
    Ok(())
}

const DEFAULT: Settings = Settings::new();

macro_rules! cases {
    ($($case:ident: $builder:expr;)*) => {
        mod a_thousand_steps_stay_within_1e_5 {
            use super::*;
            $(#[test]
            fn $case() -> Test {
                thousand_steps(stringify!($case), $builder)
            })*
        }
    };
}

cases! {
    defaults: AdamW::builder(DEFAULT);
    amsgrad: AdamW::builder(DEFAULT.amsgrad(true).betas(0.9, 0.95));
    maximize: AdamW::builder(DEFAULT.maximize(true));
    zero_betas: AdamW::builder(DEFAULT.betas(0.0, 0.0));
    slow_betas: AdamW::builder(DEFAULT.betas(0.99, 0.99999));
    groups: AdamW::builder(DEFAULT.weight_decay(0.1))
        .group("b", DEFAULT.lr(3e-3).betas(0.8, 0.9).eps(1e-3).weight_decay(0.0).amsgrad(true), ["b"])
        .frozen(["c"]);
    schedule: AdamW::builder(DEFAULT.lr(1e-2));
    without_gradient: AdamW::builder(DEFAULT).clip(Norm::Two, 1.0);
    clip_two: AdamW::builder(DEFAULT).clip(Norm::Two, 1.0);
    clip_infinity: AdamW::builder(DEFAULT).clip(Norm::Infinity, 0.5);
    loss_scaling: AdamW::builder(DEFAULT).clip(Norm::Two, 1.0).loss_scaling(LossScaling::new().growth_interval(50));
}

#[test]
fn clipping_and_the_slice_match() -> Test {
    let tensor = |tensor: usize| {
        let (_, len) = TENSORS[tensor];
        gpu().buffer_from(&Vec::from_iter((0..len).map(|index| value(0, tensor, index))))
    };
    let mut gradients = [tensor(0)?, tensor(1)?, tensor(2)?];
    let mut part = gpu().zeros(15)?;
    let mut norm = GradNorm::new(gpu(), Norm::Two)?;
    let mut encoder = gpu().encoder();
    let columns = Columns { rows: 5, stride: 7, offset: 2, width: 3 };
    columns.slice(&mut encoder, gradients[0].read(), part.write())?;
    norm.clip(&mut encoder, gradients.iter_mut().map(Buffer::write), 1.0)?;
    encoder.submit()?;
    assert_eq!(fetch(gpu(), part.read()), expected("slice"));
    assert_close("norm", &[fetch(gpu(), norm.value())], &expected("clip.norm"), 1e-6);
    assert_close("clipped", &fetch(gpu(), gradients[0].read()), &expected("clip.a"), 1e-6);
    Ok(())
}
