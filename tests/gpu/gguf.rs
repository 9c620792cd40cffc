//! GGUF files, shards, and quantising on the way in.

use std::io::Cursor;
use std::path::Path;

use checks::layers::numbers;
use checks::layers::weights::{TINY_GGUF, check_embedding, language_fixture};
use pollster::block_on;
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use wgpu_barrier_kernels::{Error, Result, WeightFile, WeightFormat};

use crate::support::*;

const TABLE: &str = "token_embd.weight";

fn open(bytes: &[u8]) -> Result<WeightFile<Cursor<&[u8]>>> {
    WeightFile::from_reader(Cursor::new(bytes))
}

/// The fixture with other bytes `offset` after the first place where it has `landmark`.
fn edited(landmark: &str, offset: usize, bytes: &[u8]) -> Vec<u8> {
    let mut file = TINY_GGUF.to_vec();
    let at = file.windows(landmark.len()).position(|own| own == landmark.as_bytes()).unwrap();
    file[at + landmark.len() + offset..][..bytes.len()].copy_from_slice(bytes);
    file
}

fn text(string: &str) -> Vec<u8> {
    [&(string.len() as u64).to_le_bytes(), string.as_bytes()].concat()
}

/// A file with one key, whose `value` starts with its type, and one tensor of two floats.
fn small_gguf(key: &str, value: &[u8], tensor: &str) -> Vec<u8> {
    let [one, two] = [1u64, 2].map(u64::to_le_bytes);
    let start = [b"GGUF\x03\0\0\0", &one[..], &one, &text(key), value].concat();
    let mut file = [start, text(tensor), vec![1, 0, 0, 0], two.into(), vec![0; 12]].concat();
    file.resize(file.len().next_multiple_of(32), 0);
    file.extend(bytemuck::cast_slice(&[1.0f32, 2.0]));
    file
}

fn safetensors(name: &str, shape: &[usize], values: &[f32]) -> Vec<u8> {
    let view = TensorView::new(Dtype::F32, shape.into(), bytemuck::cast_slice(values)).unwrap();
    safetensors::serialize([(name, view)], None).unwrap()
}

#[test]
fn a_file_has_its_metadata_and_loads_as_an_arena_too() -> Test {
    let mut file = open(TINY_GGUF)?;
    assert_eq!(file.metadata()["llama.block_count"], 2);
    assert_eq!(file.metadata()["tokenizer.ggml.tokens"][1], "<|end|>");
    assert!(file.tensors().any(|tensor| tensor == (TABLE, &[104, 256])));
    let values = block_on(file.values(TABLE))?;
    let (arena, _) = file.load::<f32>(gpu())?;
    assert_eq!(fetch(gpu(), arena.read(TABLE)?), values);

    let long = [&8u32.to_le_bytes(), &text(&"x".repeat(300_000))[..]].concat();
    let bytes = small_gguf("long", &long, "x");
    assert_eq!(block_on(open(&bytes)?.values("x"))?, [1.0, 2.0]);
    Ok(())
}

#[test]
fn quantising_gives_the_values_that_the_gguf_package_does() -> Test {
    let values = Vec::from_iter(numbers(0, 6 * 64).into_iter().map(|value| value as f32));
    let bytes = safetensors("x", &[6, 64], &values);
    for format in [WeightFormat::Q8_0, WeightFormat::Q4_0] {
        let weights = block_on(open(&bytes)?.weights(gpu(), &["x"], format))?;
        let expected: Vec<f32> =
            serde_json::from_value(language_fixture()["quantised"][format.to_string()].take())?;
        block_on(check_embedding(gpu(), &weights, &expected))?;
    }
    let mut file = open(TINY_GGUF)?;
    let sizes = [None, Some(WeightFormat::Q8_0), Some(WeightFormat::Q4_0)]
        .map(|format| block_on(file.weights(gpu(), &[TABLE], format)).unwrap().size());
    assert_eq!(sizes, [104 * 212, 104 * 212, 104 * 144], "Q6_K is never given more bits");
    Ok(())
}

#[test]
fn matrices_of_several_chunks_and_odd_rows_are_stacked_whole() -> Test {
    let [rows, columns] = [1031, 4099];
    let large = Vec::from_iter((0..rows * columns).map(|index| (index % 2039) as f32));
    let small = vec![-1.0; 3 * columns];
    let shards = [
        safetensors("large", &[rows, columns], &large),
        safetensors("small", &[3, columns], &small),
    ];
    let mut file = block_on(WeightFile::from_sources(shards.map(Cursor::new)))?;
    let weights = block_on(file.weights(gpu(), &["small", "large"], None))?;
    Ok(block_on(check_embedding(gpu(), &weights, &[small, large].concat()))?)
}

#[test]
fn a_cut_file_is_refused_wherever_it_ends() {
    for len in (4..2500).step_by(7).chain([TINY_GGUF.len() / 2, TINY_GGUF.len() - 1]) {
        assert_refused!(
            open(&TINY_GGUF[..len]),
            Error::BadCheckpoint { .. },
            &format!("it has {len} bytes")
        );
    }
}

#[test]
fn a_damaged_or_unsupported_file_is_refused_with_its_cause() -> Test {
    // After a tensor's name come the number of its sides, two sides, its type and its offset.
    let [side, kind, offset] = [4, 20, 24];
    let huge = u64::MAX.to_le_bytes();
    for (bytes, cause) in [
        (edited("GGUF", 0, &[1]), "GGUF version 1"),
        (edited("GGUF", 0, &[0, 0, 0, 3]), "big-endian"),
        (edited("GGUF", 4, &huge), "tensors, and at most"),
        (edited("GGUF", 12, &huge), "values of metadata"),
        (edited("general.architecture", 0, &[77]), "the unknown type 77"),
        (edited(TABLE, 0, &[9]), "9 sides"),
        (edited(TABLE, side, &huge), "elements in a tensor"),
        (edited(TABLE, side, &[32, 0]), "not whole blocks"),
        (edited(TABLE, offset, &[0; 8]), "within another"),
        (small_gguf("general.alignment", &[4, 0, 0, 0, 3, 0, 0, 0], "x"), "power of two"),
        (b"tjgg\x03\0\0\0\0\x7d\0\0".into(), "from before GGUF"),
    ] {
        assert_refused!(open(&bytes), Error::BadCheckpoint { .. }, cause);
    }
    let load = |bytes: &[u8], names: &[&str]| block_on(open(bytes)?.weights(gpu(), names, None));
    assert_refused!(
        load(&edited(TABLE, kind, &[11]), &[TABLE]),
        Error::DifferentTensors { .. },
        "as Q3_K"
    );
    assert_refused!(load(TINY_GGUF, &["other"]), Error::UnknownName { .. }, "`other`");
    assert_refused!(
        load(TINY_GGUF, &["output_norm.weight"]),
        Error::DifferentTensors { .. },
        "a matrix"
    );
    assert_refused!(
        load(TINY_GGUF, &[TABLE, "blk.0.ffn_down.weight"]),
        Error::DifferentTensors { .. },
        "256 columns"
    );

    let mut bytes = TINY_GGUF.to_vec();
    bytes[TINY_GGUF.len() - 40..].fill(0xff);
    let last = open(TINY_GGUF)?.tensors().last().unwrap().0.to_owned();
    assert_refused!(
        load(&bytes, &[&last]),
        Error::BadCheckpoint { .. },
        "scale is infinite or NaN"
    );
    assert_refused!(block_on(open(&bytes)?.values(&last)), Error::BadCheckpoint { .. }, "scale");
    assert_refused!(open(&bytes)?.load::<f32>(gpu()), Error::BadCheckpoint { .. }, "scale");
    Ok(())
}

fn names(path: impl AsRef<Path>) -> Result<Vec<String>> {
    Ok(WeightFile::open(path)?.tensors().map(|(name, _)| name.into()).collect())
}

#[test]
fn shards_are_found_by_their_index_or_their_folder() -> Test {
    let folder = tempfile::tempdir()?;
    let write = |name: &str, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes);
    let index = "model.safetensors.index.json";
    write("1.safetensors", &safetensors("a", &[1], &[1.0]))?;
    write(
        index,
        "\u{feff}{\"weight_map\":\r\n{\"a\": \"1.safetensors\", \"b\": \"2.safetensors\"}}"
            .as_bytes(),
    )?;
    assert_refused!(names(folder.path()), Error::Io { .. }, "2.safetensors");
    let second = safetensors("b", &[1], &[2.0]);
    write("2.safetensors", &second[..second.len() - 1])?;
    assert_refused!(names(folder.path()), Error::BadCheckpoint { .. }, "2.safetensors: it has");
    write("2.safetensors", &second)?;
    assert_eq!(names(folder.path().join(index))?, ["a", "b"]);
    let (arena, _) = WeightFile::open(folder.path())?.load::<f32>(gpu())?;
    assert_eq!(fetch(gpu(), arena.read("b")?), [2.0]);

    for (json, cause) in [
        (r#"{"weight_map": {"a": "../1"}}"#, "is no file's name"),
        ("{}", "no `weight_map`"),
        ("{", "EOF"),
    ] {
        write(index, json.as_bytes())?;
        assert_refused!(names(folder.path()), Error::BadCheckpoint { .. }, cause);
    }
    Ok(())
}

#[test]
fn the_parts_of_a_split_file_are_found_beside_it() -> Test {
    let folder = tempfile::tempdir()?;
    let path = |number| folder.path().join(format!("tiny-0000{number}-of-00002.gguf"));
    let part = |tensor| small_gguf("split.count", &[2, 0, 0, 0, 2, 0], tensor);
    std::fs::write(path(1), part("a"))?;
    assert_refused!(names(path(1)), Error::Io { .. }, "tiny-00002-of-00002.gguf");
    std::fs::write(path(2), part("b"))?;
    assert_eq!(names(path(2))?, ["a", "b"]);
    assert_refused!(
        open(&part("a")),
        Error::BadCheckpoint { .. },
        "split into 2 files, and has only 1"
    );
    Ok(())
}
