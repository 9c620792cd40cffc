//! Arenas in plain safetensors files.

use std::io::Cursor;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use wgpu_barrier_kernels::{Arena, Error, Precision, WeightFile};

use crate::support::*;

/// 1.5 and -2 in each type of float, and an integer.
fn mixed() -> Vec<u8> {
    let tensors: [(&str, Dtype, &[u8]); 4] = [
        ("model.wide", Dtype::F32, &[0, 0, 0xc0, 0x3f, 0, 0, 0, 0xc0]),
        ("model.half", Dtype::F16, &[0, 0x3e, 0, 0xc0]),
        ("model.brain", Dtype::BF16, &[0xc0, 0x3f, 0, 0xc0]),
        ("model.ids", Dtype::I32, &[0; 8]),
    ];
    let views =
        tensors.map(|(name, dtype, bytes)| (name, TensorView::new(dtype, vec![2], bytes).unwrap()));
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
