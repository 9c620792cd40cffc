//! The example's language models, against what PyTorch makes of the same weights.

use std::io::Cursor;

use checks::layers::weights::{TINY_GGUF, language_fixture};
use checks::{assert_close, value};
use gpt::language::{Architecture, Generator, LanguageModel};
use pollster::block_on;
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, from_value, json};
use wgpu_barrier_kernels::WeightFile;
use wgpu_barrier_kernels::layers::Sampling;

use crate::support::*;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// The model that the fixture's script also builds.
fn load(case: &Value) -> Outcome<LanguageModel> {
    let tensors: Vec<(String, Vec<usize>)> = from_value(case["tensors"].clone())?;
    let values = Vec::from_iter(tensors.iter().enumerate().map(|(number, (name, shape))| {
        let element = |index| f32::from(name.contains("norm")) + value(0, number, index) / 2.0;
        Vec::from_iter((0..shape.iter().product()).map(element))
    }));
    let views = tensors.into_iter().zip(&values).map(|((name, shape), values)| {
        (name, TensorView::new(Dtype::F32, shape, bytemuck::cast_slice(values)).unwrap())
    });
    let file = WeightFile::from_reader(Cursor::new(safetensors::serialize(views, None)?))?;
    let architecture = Architecture::from_config(&case["config"].to_string())?;
    Ok(block_on(LanguageModel::load(gpu(), architecture, file, None))?)
}

fn matches_pytorch(case: &Value) -> Test {
    let start: usize = from_value(case["prompt"].clone())?;
    let losses: Vec<f64> = from_value(case["losses"].clone())?;
    let greedy: Vec<u32> = from_value(case["greedy"].clone())?;
    let tokens = Vec::from_iter(
        (0..=start + losses.len()).map(|index| ((value(1, 0, index) + 1.0) * 32.0) as u32),
    );
    let mut generator = Generator::new(load(case)?, tokens.len(), Sampling::greedy())?;

    let mut picked = vec![generator.prompt(&tokens[..start])?.wait()?];
    while picked.len() < greedy.len() {
        picked.push(generator.next_token()?.wait()?);
    }
    assert_eq!(picked, greedy);
    generator.cut_back(start);
    // Some go through the model one by one, and the rest at once.
    let mut found = Vec::new();
    let (single, rest) = (start..start + 4, start + 4..tokens.len() - 1);
    for part in single.map(|at| at..at + 1).chain([rest]) {
        found.extend(
            generator.losses(&tokens[part.clone()], &tokens[part.start + 1..=part.end])?.wait()?,
        );
    }
    assert_close("losses", &found, &losses, 2e-5);
    Ok(())
}

#[test]
fn llama_3_matches_pytorch_past_a_thousand_positions() -> Test {
    matches_pytorch(&language_fixture()["hugging_face"][0])
}

#[test]
fn qwen_2_matches_pytorch_past_a_thousand_positions() -> Test {
    matches_pytorch(&language_fixture()["hugging_face"][1])
}

#[test]
fn what_is_not_implemented_is_refused_by_name() {
    for (key, setting, message) in [
        ("model_type", json!("mamba"), r#"the architecture "mamba" is not implemented"#),
        ("rope_scaling", json!({"type": "yarn"}), r#"the rotary scaling "yarn""#),
        ("hidden_act", json!("relu"), r#"hidden_act is "relu""#),
        ("num_attention_heads", json!(0), "num_attention_heads is 0, but must be a whole number"),
        ("num_hidden_layers", json!(1), r#"no use for the tensor "blk.1."#),
        ("num_hidden_layers", json!(3), "no tensor named `blk.2.attn_norm.weight`"),
        ("tie_word_embeddings", json!(false), "no `lm_head.weight`"),
    ] {
        let mut case = language_fixture()["hugging_face"][1].take();
        case["config"][key] = setting;
        let refusal = load(&case).unwrap_err().to_string();
        assert!(refusal.contains(message), "{refusal}");
    }
}

#[test]
fn a_gguf_files_scaling_and_window_count_however_it_spells_them() -> Test {
    let plain = WeightFile::from_reader(Cursor::new(TINY_GGUF))?.metadata().clone();
    let with = |more: Value| {
        let mut metadata = plain.clone();
        metadata.extend(more.as_object().cloned().unwrap());
        Architecture::new(None, &metadata).unwrap()
    };
    let shown = |more| format!("{:?}", with(more));
    let scaled =
        shown(json!({"llama.rope.scaling.type": "linear", "llama.rope.scaling.factor": 4}));
    assert_ne!(shown(json!({})), scaled);
    assert_eq!(shown(json!({"llama.rope.scaling.factor": 4})), scaled);
    assert_eq!(shown(json!({"llama.rope.scale_linear": 4})), scaled);
    assert_eq!(with(json!({"llama.attention.sliding_window": 100})).context, 100);
    Ok(())
}
