//! What a checkpoint holds, and which files are loaded.

use std::fs;
use std::io::Cursor;

use pollster::block_on;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use wgpu_barrier_kernels::{
    AdamW, AdamWBuilder, Arena, Error, LossScaling, Norm, Notes, Settings, read_notes,
};

use crate::optimiser::Run;
use crate::support::*;

/// Has every kind of state.
fn full() -> AdamWBuilder {
    let scaling = LossScaling::new().init_scale(4.0).growth_interval(3);
    AdamW::builder(Settings::new().amsgrad(true)).clip(Norm::Two, 1.0).loss_scaling(scaling)
}

fn train(run: &mut Run, steps: std::ops::Range<usize>) {
    for step in steps {
        run.optimiser.set_without_gradient((step == 1).then_some("b")).unwrap();
        run.step(|tensor, index| ((step * 7 + tensor * 3 + index) % 5) as f32 - 1.5);
    }
}

fn replaced(bytes: &[u8], old: &str, new: &str) -> Vec<u8> {
    let at = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
    [&bytes[..at], new.as_bytes(), &bytes[at + old.len()..]].concat()
}

/// A tensor of a file, for a test to change.
struct Stored {
    key: String,
    dtype: Dtype,
    shape: Vec<usize>,
    data: Vec<u8>,
}

/// The file with its tensors changed, and so with no checksums.
fn edited(bytes: &[u8], edit: impl FnOnce(&mut Vec<Stored>)) -> Vec<u8> {
    let mut tensors = Vec::new();
    for (key, view) in SafeTensors::deserialize(bytes).unwrap().tensors() {
        let shape = view.shape().into();
        tensors.push(Stored { key, dtype: view.dtype(), shape, data: view.data().into() });
    }
    edit(&mut tensors);
    let views = tensors.iter().map(|Stored { key, dtype, shape, data }| {
        (key, TensorView::new(*dtype, shape.clone(), data).unwrap())
    });
    let (_, header) = SafeTensors::read_metadata(bytes).unwrap();
    let mut metadata = header.metadata().clone().unwrap();
    metadata.retain(|key, _| !key.starts_with("wgpu_barrier.checksum."));
    safetensors::serialize(views, Some(metadata)).unwrap()
}

fn with_tensor(bytes: &[u8], key: &str, edit: impl FnOnce(&mut Stored)) -> Vec<u8> {
    edited(bytes, |tensors| edit(tensors.iter_mut().find(|tensor| tensor.key == key).unwrap()))
}

pub(crate) fn with_first_value(bytes: &[u8], key: &str, value: f32) -> Vec<u8> {
    with_tensor(bytes, key, |tensor| tensor.data[..4].copy_from_slice(&value.to_le_bytes()))
}

#[test]
fn a_resumed_run_equals_an_unbroken_one_to_the_bit() -> Test {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("run");
    let notes = Notes::from([("épo\"ch".into(), "1\n".into())]);
    let mut unbroken = Run::new(full());
    let mut resumed = Run::new(full());
    train(&mut unbroken, 0..4);
    unbroken.optimiser.save(&path, &unbroken.weights, &notes)?;
    assert_eq!(read_notes(fs::File::open(&path)?)?, notes);
    assert_eq!(resumed.optimiser.load(&path, &mut resumed.weights)?, notes);
    train(&mut unbroken, 4..9);
    train(&mut resumed, 4..9);
    assert!(resumed.checkpoint() == unbroken.checkpoint());
    Ok(())
}

#[test]
fn separate_buffers_and_an_arena_share_one_format() -> Test {
    let mut run = Run::new(full());
    train(&mut run, 0..2);
    let mut separate = full().build_separate(gpu(), [("a", vec![2, 3]), ("b", vec![5])])?;
    let mut a = gpu().zeros(6)?;
    let mut b = gpu().zeros(5)?;
    let mut bytes = Vec::new();
    separate.load_from(Cursor::new(run.checkpoint()), [a.write(), b.write()])?;
    block_on(separate.save_to(&mut bytes, [a.read(), b.read()], &Notes::new()))?;
    assert!(bytes == run.checkpoint());
    Ok(())
}

/// The second file is of a run that overflowed, and has numbers that are infinite and NaN.
#[test]
fn checkpoints_of_version_1_open_whole() -> Test {
    for name in ["checkpoint-v1.safetensors", "overflowed-v1.safetensors"] {
        let mut run = Run::new(full());
        let notes = run.optimiser.load(fixture(name), &mut run.weights)?;
        let stored = fs::read(fixture(name))?;
        assert_eq!(notes, read_notes(Cursor::new(&stored))?);
        let saved = run.checkpoint();
        let stored = SafeTensors::deserialize(&stored)?;
        let saved = SafeTensors::deserialize(&saved)?;
        assert_eq!([stored.len(), saved.len()], [12; 2]);
        for (key, tensor) in stored.iter() {
            assert_eq!(saved.tensor(key)?, tensor, "{key} of {name}");
        }
    }
    let notes = read_notes(fs::File::open(fixture("checkpoint-v1.safetensors"))?)?;
    assert_eq!(notes, Notes::from([("epoch".into(), "1".into())]));
    Ok(())
}

#[test]
fn a_file_is_matched_by_name_and_can_be_saved_on_another_thread() -> Test {
    let run = Run::new(full());
    let mut bytes = Vec::new();
    let notes = Notes::new();
    let saving = run.optimiser.save_to(&mut bytes, &run.weights, &notes);
    std::thread::scope(|scope| scope.spawn(|| block_on(saving)).join().unwrap())?;

    let mut reordered = Arena::<f32>::zeros(gpu(), [("b", vec![5]), ("a", vec![2, 3])])?;
    full().build(&reordered)?.load_from(Cursor::new(bytes), &mut reordered)?;
    assert!(fetch_all(gpu(), &reordered).iter().eq(fetch_all(gpu(), &run.weights).iter().rev()));
    Ok(())
}

#[test]
fn a_bad_file_is_a_clear_error_that_changes_nothing() -> Test {
    let mut source = Run::new(full());
    let mut run = Run::new(full());
    train(&mut source, 0..2);
    let good = source.checkpoint();
    let before = run.checkpoint();
    let mut load = |bytes: &[u8]| run.optimiser.load_from(Cursor::new(bytes), &mut run.weights);

    for len in 0..good.len() {
        assert_refused!(load(&good[..len]), Error::BadCheckpoint { .. }, &format!("{len} bytes"));
    }
    assert_refused!(load(&[&good[..], &[0]].concat()), Error::BadCheckpoint { .. });
    assert_refused!(load(b"just some text, and not a checkpoint"), Error::BadCheckpoint { .. });
    assert_refused!(
        load(&replaced(&good, "version\":\"3", "version\":\"4")),
        Error::NewerCheckpoint { found: 4, newest: 3, .. }
    );
    assert_refused!(
        load(&replaced(&good, "version", "variant")),
        Error::BadCheckpoint { .. },
        "wgpu_barrier.version"
    );
    assert_refused!(
        load(&replaced(&good, "[2,3]", "[3,2]")),
        Error::DifferentTensors { .. },
        "model.a",
        "[2, 3]",
        "[3, 2]"
    );
    assert_refused!(load(&replaced(&good, "F32", "I32")), Error::DifferentTensors { .. }, "I32");
    assert_refused!(
        load(&replaced(&good, "\"state.b.step", "\"state.c.step")),
        Error::DifferentTensors { .. },
        "state.b.step"
    );
    for key in ["state.a.step", "state.b.exp_avg_sq", "state.b.max_exp_avg_sq"] {
        let negative = with_first_value(&good, key, -1.0);
        assert_refused!(load(&negative), Error::BadCheckpoint { .. }, key, "-1");
    }
    assert_refused!(
        run.optimiser.load("no/such/file", &mut run.weights),
        Error::Io { .. },
        "no/such/file"
    );
    assert!(run.checkpoint() == before);

    let mut plain = Run::new(AdamW::builder(Settings::new()));
    assert_refused!(
        plain.optimiser.load_from(Cursor::new(good), &mut plain.weights),
        Error::DifferentTensors { .. },
        "scaler"
    );
    Ok(())
}

#[test]
fn no_flipped_bit_and_no_block_of_zeros_reaches_the_run() -> Test {
    let mut run = Run::new(full());
    train(&mut run, 0..2);
    let notes = Notes::from([("epoch".into(), "1".into())]);
    let mut good = Vec::new();
    block_on(run.optimiser.save_to(&mut good, &run.weights, &notes))?;
    let before = run.checkpoint();
    let mut load = |bytes: &[u8]| run.optimiser.load_from(Cursor::new(bytes), &mut run.weights);

    let (header_len, header) = SafeTensors::read_metadata(&good)?;
    let data_start = 8 + header_len;
    for (key, info) in header.tensors() {
        let bytes = data_start + info.data_offsets.0..data_start + info.data_offsets.1;
        let mut zeroed = good.clone();
        zeroed[bytes.clone()].fill(0);
        let mut flipped = good.clone();
        flipped[bytes.start] ^= 1;
        for damaged in [zeroed, flipped] {
            assert_refused!(load(&damaged), Error::BadCheckpoint { .. }, &key, "checksum");
        }
    }
    // A flip in the header may harm only a checksum's name, and then the run is whole.
    for byte in 0..data_start {
        let mut flipped = good.clone();
        flipped[byte] ^= 1 << (byte % 8);
        assert!(load(&flipped).ok().is_none_or(|found| found == notes), "byte {byte}");
    }
    assert!(run.checkpoint() == before);
    Ok(())
}

#[test]
fn an_arena_of_other_tensors_is_neither_saved_nor_loaded_into() -> Test {
    let arena =
        |names: [&str; 2], shape: [usize; 2]| Arena::<f32>::zeros(gpu(), names.map(|x| (x, shape)));
    let weights = arena(["q", "k"], [2, 3])?;
    let mut flat = full().build(&weights)?;
    let mut separate = full().build_separate(gpu(), [("q", [2, 3]), ("k", [2, 3])])?;
    let notes = Notes::new();
    let mut bytes = Vec::new();
    block_on(flat.save_to(&mut bytes, &weights, &notes))?;

    let mut swapped = arena(["k", "q"], [2, 3])?;
    let mut unrelated = arena(["x", "y"], [2, 3])?;
    let mut transposed = arena(["q", "k"], [3, 2])?;
    for other in [&mut swapped, &mut unrelated, &mut transposed] {
        let saved = block_on(flat.save_to(Vec::new(), &*other, &notes));
        assert_refused!(saved, Error::DifferentTensors { .. }, "`q` of shape [2, 3]");
        let loaded = flat.load_from(Cursor::new(&bytes), other);
        assert_refused!(loaded, Error::DifferentTensors { .. }, "`q` of shape [2, 3]");
    }

    // Separate tensors may lie anywhere, but not under each other's names.
    let loaded = separate.load_from(Cursor::new(&bytes), &mut swapped);
    assert_refused!(loaded, Error::DifferentTensors { .. }, "`q`", "`k`");
    separate.load_from(Cursor::new(&bytes), &mut unrelated)?;
    // A list that the program puts together is taken in its order.
    flat.load_from(Cursor::new(&bytes), swapped.disjoint(["q", "k"])?)?;
    Ok(())
}

#[test]
fn a_count_is_read_from_each_type_that_pytorch_gives_it() -> Test {
    let mut run = Run::new(full());
    let good = run.checkpoint();
    let expected = with_first_value(&good, "state.a.step", 7.0);
    let with_count = |dtype, shape: &[usize], data: &[u8]| {
        let key = String::from("state.a.step");
        let count = Stored { key: key.clone(), dtype, shape: shape.into(), data: data.into() };
        Cursor::new(with_tensor(&good, &key, |tensor| *tensor = count))
    };
    for file in [
        with_count(Dtype::I64, &[], &7i64.to_le_bytes()),
        with_count(Dtype::U64, &[], &7u64.to_le_bytes()),
        with_count(Dtype::I32, &[], &7i32.to_le_bytes()),
        with_count(Dtype::F64, &[], &7f64.to_le_bytes()),
        with_count(Dtype::I64, &[1], &7i64.to_le_bytes()),
    ] {
        run.optimiser.load_from(Cursor::new(&good), &mut run.weights)?;
        run.optimiser.load_from(file, &mut run.weights)?;
        assert!(edited(&run.checkpoint(), |_| ()) == expected);
    }
    let too_large = with_count(Dtype::I64, &[], &(1i64 << 32).to_le_bytes());
    let refused = run.optimiser.load_from(too_large, &mut run.weights);
    assert_refused!(refused, Error::BadCheckpoint { .. }, "4294967296");
    Ok(())
}

#[test]
fn a_file_of_another_kind_is_refused_with_the_cause_and_the_remedy() -> Test {
    let mut run = Run::new(full());
    let good = run.checkpoint();
    let mut load = |bytes: &[u8]| run.optimiser.load_from(Cursor::new(bytes), &mut run.weights);

    for (prefix, wrapper) in [("_orig_mod.", "torch.compile"), ("module.", "DataParallel")] {
        let wrapped = edited(&good, |tensors| {
            for tensor in tensors {
                tensor.key = tensor.key.replacen('.', &format!(".{prefix}"), 1);
            }
        });
        assert_refused!(load(&wrapped), Error::DifferentTensors { .. }, prefix, wrapper);
    }

    let weights_only = edited(&good, |tensors| tensors.retain(|x| x.key.starts_with("model.")));
    assert_refused!(
        load(&weights_only),
        Error::DifferentTensors { .. },
        "only weights",
        "`WeightFile`"
    );
    let from_the_hub = replaced(&weights_only, "version", "variant");
    assert_refused!(
        load(&from_the_hub),
        Error::BadCheckpoint { .. },
        "only weights",
        "`WeightFile`"
    );

    let zip = b"PK\x03\x04\x00\x00\x08\x08\x00\x00 run/data.pkl";
    let pickle = b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19.";
    for file in [&zip[..], pickle] {
        assert_refused!(load(file), Error::BadCheckpoint { .. }, "torch.save", "torch_checkpoint");
    }
    let index = "{\r\n  \"metadata\": {\"total_size\": 4},\r\n  \"weight_map\": {}}";
    for (file, cause) in [
        (&b"version https://git-lfs.github.com/spec/v1\n"[..], "git lfs pull"),
        (b"<!DOCTYPE html>\n<html>", "web page"),
        (b"\xef\xbb\xbf\n\n  <html lang=en>", "web page"),
        (b"GGUF\x03\0\0\0\x23\x01\0\0\0\0\0\0", "GGUF"),
        (index.as_bytes(), "shards"),
        (b"\x1f\x8b\x08\0\0\0\0\0\0\x03", "gzip"),
        (b"\x93NUMPY\x01\0v\0", "NumPy"),
        (b"\x89HDF\r\n\x1a\n\0\0", "HDF5"),
        (b"Entry not found", "\"Entry not found\""),
    ] {
        assert_refused!(load(file), Error::BadCheckpoint { .. }, cause);
    }

    let mut plain = Run::new(AdamW::builder(Settings::new()).loss_scaling(LossScaling::new()));
    assert_refused!(load(&plain.checkpoint()), Error::DifferentTensors { .. }, "`amsgrad`");
    let refused = plain.optimiser.load_from(Cursor::new(good), &mut plain.weights);
    assert_refused!(refused, Error::DifferentTensors { .. }, "`amsgrad`");
    Ok(())
}

#[test]
fn an_error_quotes_no_control_character_from_the_file() {
    let mut run = Run::new(full());
    let good = run.checkpoint();
    let in_a_type = replaced(&good, r#""F32","shape":[2,3]"#, r#""\u001b","shape":[]"#);
    let in_a_key = edited(&good, |tensors| {
        let key = "\u{1b}[2J".into();
        tensors.push(Stored { key, dtype: Dtype::U8, shape: vec![0], data: Vec::new() });
    });
    for file in [in_a_type, in_a_key] {
        let error = run.optimiser.load_from(Cursor::new(file), &mut run.weights).unwrap_err();
        let message = error.to_string();
        assert!(message.contains('\u{fffd}') && !message.contains('\u{1b}'), "{message:?}");
    }
}

#[test]
fn a_load_that_runs_out_of_memory_has_overwritten_nothing() -> Test {
    const LIMIT: usize = 32 << 20;
    // More uploads than one submission takes.
    let lens = || [4; 1100].into_iter().chain([4096; 60]);
    let shapes = || lens().enumerate().map(|(index, len)| (index.to_string(), [len]));
    let plain = AdamW::builder(Settings::new());
    let mut ones = Arena::<f32>::zeros(gpu(), shapes())?;
    let mut encoder = gpu().encoder();
    fill(&mut encoder, &mut ones, |_, _| 1.0);
    encoder.submit()?;
    let mut file = Vec::new();
    block_on(plain.clone().build(&ones)?.save_to(&mut file, &ones, &Notes::new()))?;

    let gpu = builder().memory_limit(LIMIT as u64).blocking()?;
    let mut weights = Arena::<f32>::zeros(&gpu, shapes())?;
    let mut optimiser = plain.build(&weights)?;
    gpu.sync().wait()?;
    // Each turn leaves a little more room, until the load fits.
    for room in (0..8 << 20).step_by(256 << 10) {
        gpu.trim();
        let free = LIMIT - gpu.stats().live_bytes as usize;
        let ballast = gpu.zeros::<u32>(((free - room) >> 16 << 16) / 4)?;
        let result = optimiser.load_from(Cursor::new(&file), &mut weights);
        drop(ballast);
        gpu.sync().wait()?;
        let expected = f32::from(result.is_ok());
        let values = ["0", "1159"].map(|name| fetch(&gpu, weights.read(name).unwrap())).concat();
        assert!(values.iter().all(|&value| value == expected), "{room} bytes of room: {result:?}");
        match result {
            Ok(_) if room == 0 => panic!("memory never ran out"),
            Ok(_) => return Ok(()),
            refused => {
                assert_refused!(refused, Error::Gpu(wgpu_barrier::Error::OutOfMemory { .. }))
            }
        }
    }
    panic!("the load never fitted");
}
