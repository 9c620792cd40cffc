//! A number that is not finite reaches just the positions that see it.

use super::*;

for_both_types! {
    in_whole_sequences: whole_sequences,
    in_a_cache: cache,
}

const Q: usize = 0;
const K: usize = 1;
const V: usize = 2;
const DY: usize = 3;
/// A position of the first sequence that the mask does not hide.
const SPOILT: usize = 10;

/// Where the first head's second channel is at a position of the first sequence.
fn channel_at(shape: Shape, position: usize) -> usize {
    position * shape.width() + 1
}

fn spoilt(shape: Shape, tensor: usize, value: f64) -> Inputs {
    let mut inputs = shape.inputs();
    inputs[tensor][channel_at(shape, SPOILT)] = value;
    inputs
}

fn with_masked_keys_spoilt(shape: Shape) -> Inputs {
    let mut inputs = shape.inputs();
    for (key, _) in shape.mask().iter().enumerate().filter(|&(_, &is_seen)| is_seen == 0) {
        inputs[K][key * shape.width()..][..2].copy_from_slice(&[f64::NAN, f64::INFINITY]);
        inputs[V][key * shape.width()..][..2].copy_from_slice(&[f64::NEG_INFINITY, f64::NAN]);
    }
    inputs
}

/// Checks an output, which `run` gives, at the positions before and after a spoilt key or value.
fn check_output(shape: Shape, run: impl Fn(&Inputs) -> Result<Vec<f32>>) -> Test {
    let clean = run(&shape.inputs())?;
    assert_eq!(run(&with_masked_keys_spoilt(shape))?, clean);

    let mut expected = clean.clone();
    for position in SPOILT..shape.queries {
        expected[channel_at(shape, position)] = f32::NEG_INFINITY;
    }
    assert_eq!(run(&spoilt(shape, V, f64::NEG_INFINITY))?, expected);

    let y = run(&spoilt(shape, K, f64::NAN))?;
    for (index, (found, clean)) in y.iter().zip(clean).enumerate() {
        let is_later = (SPOILT..shape.queries).contains(&(index / shape.width()));
        let sees_it = is_later && index % shape.width() < shape.head_width;
        assert!(if sees_it { found.is_nan() } else { *found == clean }, "y[{index}] is {found}");
    }
    Ok(())
}

pub(super) fn check_whole_sequences<T: Element>(gpu: &Context, shape: Shape) -> Test {
    let run = |inputs: &Inputs| block_on(shape.run::<T>(gpu, inputs));
    check_output(shape, |inputs| run(inputs).map(|[y, ..]| y))?;
    let clean = run(&shape.inputs())?;
    assert_eq!(run(&with_masked_keys_spoilt(shape))?, clean);

    let [_, clean_dq, clean_dk, clean_dv] = clean;
    let earlier = ..SPOILT * shape.width();
    for tensor in [K, V] {
        let [_, dq, ..] = run(&spoilt(shape, tensor, f64::INFINITY))?;
        assert_eq!(dq[earlier], clean_dq[earlier]);
        assert!((SPOILT..shape.queries).all(|later| !dq[channel_at(shape, later)].is_finite()));
    }
    let later = (SPOILT + 1) * shape.width()..;
    for tensor in [Q, DY] {
        let [.., dk, dv] = run(&spoilt(shape, tensor, f64::NAN))?;
        for (found, clean) in [(dk, &clean_dk), (dv, &clean_dv)] {
            assert_eq!(found[later.clone()], clean[later.clone()]);
            assert!(!found[channel_at(shape, SPOILT - 1)].is_finite());
            assert_eq!(found[channel_at(shape, 7)], 0.0, "this key is masked");
        }
    }
    Ok(())
}

fn whole_sequences<T: Element>() -> Test {
    check_whole_sequences::<T>(unsanitized(), CAUSAL)?;
    check_whole_sequences::<T>(
        unsanitized(),
        Shape { queries: 19, keys: 19, head_width: 17, ..CAUSAL },
    )
}

fn cache<T: Element>() -> Test {
    let shape = Shape { queries: 19, keys: 19, head_width: 67, ..CAUSAL };
    check_output(shape, |inputs| block_on(shape.run_cached::<T>(unsanitized(), inputs)))
}
