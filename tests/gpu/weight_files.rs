//! Arenas in plain safetensors files.

use std::io::Cursor;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use wgpu_barrier::f16;
use wgpu_barrier_kernels::{Arena, Error, Precision, WeightFile};

use crate::support::*;

/// 1.5 and -2 in each type of float, and an integer.
fn mixed() -> Vec<u8> {
    file(&[
        ("model.wide", Dtype::F32, &[0, 0, 0xc0, 0x3f, 0, 0, 0, 0xc0]),
        ("model.half", Dtype::F16, &[0, 0x3e, 0, 0xc0]),
        ("model.brain", Dtype::BF16, &[0xc0, 0x3f, 0, 0xc0]),
        ("model.ids", Dtype::I32, &[0; 8]),
    ])
}

/// Each tensor has two elements.
fn file(tensors: &[(&str, Dtype, &[u8])]) -> Vec<u8> {
    let view = |dtype, bytes| TensorView::new(dtype, vec![2], bytes).unwrap();
    let views = tensors.iter().map(|&(name, dtype, bytes)| (name, view(dtype, bytes)));
    safetensors::serialize(views, None).unwrap()
}

fn open(bytes: Vec<u8>) -> WeightFile<Cursor<Vec<u8>>> {
    WeightFile::from_reader(Cursor::new(bytes)).unwrap()
}

fn unprefixed() -> WeightFile<Cursor<Vec<u8>>> {
    open(mixed()).rename(|name| Some(name.strip_prefix("model.")?.into()))
}

#[test]
fn each_type_of_float_loads_and_the_rest_is_listed() -> Test {
    let (arena, skipped) = open(mixed()).load::<f32>(gpu())?;
    assert_eq!(fetch_all(gpu(), &arena), [[1.5, -2.0]; 3]);
    assert_eq!(skipped.in_file, ["model.ids"]);

    let mut part = Arena::<f32>::zeros(gpu(), [("head", [2]), ("half", [2])])?;
    let mut skipped = unprefixed().allow_missing().load_into(&mut part)?;
    assert_eq!(fetch_all(gpu(), &part), [[0.0, 0.0], [1.5, -2.0]]);
    skipped.in_file.sort();
    assert_eq!(skipped.in_file, ["model.brain", "model.ids", "model.wide"]);
    assert_eq!(skipped.in_arena, ["head"]);
    Ok(())
}

#[test]
fn a_file_that_does_not_fit_changes_nothing() -> Test {
    for (name, len, expected) in
        [("head", 2, "no such tensor"), ("half", 3, "F16 of shape [2]"), ("ids", 2, "I32")]
    {
        let mut arena = Arena::<f32>::zeros(gpu(), [("wide", [2]), (name, [len])])?;
        assert_refused!(
            unprefixed().load_into(&mut arena),
            Error::DifferentTensors { .. },
            name,
            expected
        );
        assert_eq!(fetch_all(gpu(), &arena)[0], [0.0; 2]);
    }
    let mut arena = Arena::<f32>::zeros(gpu(), [("wide", [2])])?;
    assert_refused!(
        open(mixed()).load_into(&mut arena),
        Error::DifferentTensors { .. },
        "one of `model.wide`"
    );
    let alike = open(mixed()).rename(|_| Some("wide".into()));
    assert_refused!(alike.load_into(&mut arena), Error::DuplicateName { .. });

    let whole = mixed();
    for len in 0..whole.len() {
        assert_refused!(
            WeightFile::from_reader(Cursor::new(&whole[..len])),
            Error::BadCheckpoint { .. }
        );
    }
    assert_refused!(WeightFile::open("no/such.safetensors"), Error::Io { .. }, "no/such");
    Ok(())
}

#[test]
fn f64_loads() -> Test {
    let doubles = file(&[("x", Dtype::F64, bytemuck::bytes_of(&[0.1, f64::NEG_INFINITY]))]);
    let (arena, _) = open(doubles).load::<f32>(gpu())?;
    assert_eq!(fetch_all(gpu(), &arena), [[0.1, f32::NEG_INFINITY]]);
    Ok(())
}

#[test]
fn a_load_that_would_take_nothing_or_drop_some_weights_is_refused() -> Test {
    let integers = file(&[("ids", Dtype::I32, &[0; 8])]);
    assert_refused!(open(integers).load::<f32>(gpu()), Error::NoTensors { .. }, "`ids`", "I32");
    let renamed_away = open(mixed()).rename(|_| None);
    assert_refused!(renamed_away.load::<f32>(gpu()), Error::NoTensors { .. }, "`rename`");
    let mut arena = Arena::<f32>::zeros(gpu(), [("wide", [2])])?;
    let unmatched = open(mixed()).allow_missing().load_into(&mut arena);
    assert_refused!(unmatched, Error::NoTensors { .. }, "`wide`", "`model.wide`");

    let quantised = || open(file(&[("w", Dtype::F8_E4M3, &[0; 2]), ("b", Dtype::F16, &[0; 4])]));
    assert_refused!(quantised().load::<f32>(gpu()), Error::DifferentTensors { .. }, "F8_E4M3");
    quantised().rename(|name| (name == "b").then(|| name.into())).load::<f32>(gpu())?;
    Ok(())
}

#[test]
fn a_number_that_its_new_type_cannot_hold_is_refused_and_changes_nothing() -> Test {
    let large = file(&[
        ("first", Dtype::F32, bytemuck::bytes_of(&[65519f32, f32::INFINITY])),
        ("second", Dtype::F32, bytemuck::bytes_of(&[1f32, -70000.0])),
    ]);
    let mut halves = Arena::<f16>::zeros(gpu(), [("first", [2]), ("second", [2])])?;
    let refused = open(large.clone()).load_into(&mut halves);
    assert_refused!(refused, Error::Overflow { .. }, "`second`", "-70000", "65504");
    assert_eq!(fetch(gpu(), halves.read("first")?), [f16::ZERO; 2]);

    let only = |name| open(large.clone()).rename(move |key| (key == name).then(|| key.into()));
    let (first, _) = only("first").load::<f16>(gpu())?;
    assert_eq!(fetch(gpu(), first.read("first")?), [f16::MAX, f16::INFINITY]);
    let (second, _) = only("second").load::<f32>(gpu())?;
    let refused = pollster::block_on(second.save_to(Vec::new(), Precision::F16));
    assert_refused!(refused, Error::Overflow { .. }, "`second`", "-70000");

    let doubles = file(&[("x", Dtype::F64, bytemuck::bytes_of(&[1.0, 1e300]))]);
    assert_refused!(open(doubles).load::<f32>(gpu()), Error::Overflow { .. }, "`x`", "1e300");
    Ok(())
}

#[test]
fn a_damaged_tensor_of_our_own_file_is_named_and_changes_nothing() -> Test {
    let (saved, _) = open(mixed()).load::<f32>(gpu())?;
    let mut bytes = Vec::new();
    pollster::block_on(saved.save_to(&mut bytes, Precision::F32))?;
    *bytes.last_mut().unwrap() ^= 1;
    let mut arena = saved.zeros_like()?;
    let last = saved.tensors()[2].name();
    assert_refused!(open(bytes).load_into(&mut arena), Error::BadCheckpoint { .. }, last);
    assert_eq!(fetch_all(gpu(), &arena), [[0.0; 2]; 3]);
    Ok(())
}

#[test]
fn an_arena_is_saved_in_each_precision_as_others_read_it() -> Test {
    let original = mixed();
    let original = SafeTensors::deserialize(&original)?;
    let mut arena = Arena::<f32>::zeros(gpu(), [("empty", [0]), ("wide", [2])])?;
    unprefixed().allow_missing().load_into(&mut arena)?;
    for (precision, key) in [
        (Precision::F32, "model.wide"),
        (Precision::F16, "model.half"),
        (Precision::Bf16, "model.brain"),
    ] {
        let mut bytes = Vec::new();
        pollster::block_on(arena.save_to(&mut bytes, precision))?;
        assert_eq!(SafeTensors::deserialize(&bytes)?.tensor("wide")?, original.tensor(key)?);
        let (loaded, _) = open(bytes).load::<f32>(gpu())?;
        assert_eq!(loaded.tensors().len(), 2);
        assert_eq!(fetch(gpu(), loaded.read("wide")?), [1.5, -2.0]);
    }
    Ok(())
}

#[test]
fn a_load_holds_the_model_and_one_chunk() -> Test {
    const LEN: usize = 16 << 20;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("large.safetensors");
    let saver = own_gpu();
    let mut arena = Arena::<f32>::zeros(&saver, [("table", [LEN])])?;
    let mut encoder = saver.encoder();
    encoder.upload_at(arena.write("table")?, LEN - 1, &[3.0])?;
    encoder.submit()?;
    arena.save(&path, Precision::F32)?;

    let gpu = own_gpu();
    let (arena, _) = WeightFile::open(&path)?.load::<f32>(&gpu)?;
    assert!(gpu.stats().peak_bytes <= (64 + 16 + 1) << 20, "{:?}", gpu.stats());
    assert_eq!(fetch(&gpu, arena.read("table")?.element(LEN - 1)?), 3.0);
    Ok(())
}
