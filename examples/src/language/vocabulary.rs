//! Makes a tokenizer of what a GGUF file says of it, as its `tokenizer.json` would have had it.

use std::collections::HashMap;

use anyhow::{Context as _, Result, bail};
use serde_json::{Map, Value, json};

/// GGUF's kinds of token that are found in a text as they stand.
const CONTROL: u64 = 3;
const USER_DEFINED: u64 = 4;

pub(super) fn tokenizer_json(metadata: &Map<String, Value>) -> Result<Value> {
    let get = |key: &str| metadata.get(&format!("tokenizer.ggml.{key}")).unwrap_or(&Value::Null);
    let list = |key: &str| {
        get(key).as_array().with_context(|| format!("it has no `tokenizer.ggml.{key}`"))
    };
    let tokens = list("tokens")?;
    let ids: HashMap<_, _> =
        tokens.iter().enumerate().filter_map(|(id, token)| Some((token.as_str()?, id))).collect();
    let kinds = list("token_type")?.iter().map(Value::as_u64);
    let numbered = tokens.iter().zip(kinds).enumerate();
    let added = numbered.filter(|(_, (_, kind))| matches!(kind, Some(CONTROL | USER_DEFINED)));
    let added = added.map(|(id, (token, kind))| {
        json!({
            "id": id, "content": token, "special": kind == Some(CONTROL),
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
        })
    });

    let mut whole = match get("model").as_str() {
        Some("gpt2") => of_bytes(get("pre"), list("merges")?)?,
        Some("llama") => of_pieces(&ids, list("scores")?, get("add_space_prefix") != false),
        _ => bail!("the tokenizer {} is not implemented", get("model")),
    };
    whole["added_tokens"] = added.collect();
    whole["model"]["type"] = json!("BPE");
    whole["model"]["vocab"] = json!(ids);
    Ok(whole)
}

/// Whether a text starts with the token that begins a sequence.
pub(super) fn adds_first_token(metadata: &Map<String, Value>) -> bool {
    let is = |key: &str, value: &str| metadata.get(key).is_some_and(|own| own == value);
    let usually = is("tokenizer.ggml.model", "llama") || is("tokenizer.ggml.pre", "llama-bpe");
    metadata.get("tokenizer.ggml.add_bos_token").and_then(Value::as_bool).unwrap_or(usually)
}

/// GPT-2's kind. The file only names the rule that first cuts a text into words.
fn of_bytes(rule: &Value, merges: &[Value]) -> Result<Value> {
    let bytes = |cuts: bool| json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": cuts});
    let words = |digits: &str| {
        let pattern = [
            r"(?i:'s|'t|'re|'ve|'m|'ll|'d)",
            r"[^\r\n\p{L}\p{N}]?\p{L}+",
            digits,
            r" ?[^\s\p{L}\p{N}]+[\r\n]*",
            r"\s*[\r\n]+",
            r"\s+(?!\S)",
            r"\s+",
        ];
        json!([{"type": "Split", "pattern": {"Regex": pattern.join("|")}, "behavior": "Isolated", "invert": false}, bytes(false)])
    };
    let steps = match rule.as_str() {
        Some("gpt-2") => json!([bytes(true)]),
        Some("smollm") => json!([{"type": "Digits", "individual_digits": true}, bytes(true)]),
        Some("llama-bpe") => words(r"\p{N}{1,3}"),
        Some("qwen2") => words(r"\p{N}"),
        _ => bail!("the pre-tokenizer {rule} is not implemented"),
    };
    Ok(json!({
        "normalizer": (rule == "qwen2").then(|| json!({"type": "NFC"})),
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps},
        "model": {"merges": merges, "ignore_merges": rule == "llama-bpe"},
        "decoder": bytes(false),
    }))
}

/// SentencePiece's kind, which always joins the two neighbours that make the token with the best score.
fn of_pieces(ids: &HashMap<&str, usize>, scores: &[Value], adds_space: bool) -> Value {
    let mut merges = Vec::new();
    for (token, &id) in ids {
        let score = scores.get(id).and_then(Value::as_f64).unwrap_or_default();
        let halves = token.char_indices().map(|(at, _)| token.split_at(at));
        let known =
            halves.filter(|(left, right)| ids.contains_key(left) && ids.contains_key(right));
        merges.extend(known.map(|halves| (score, id, halves)));
    }
    merges.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    let replace = |from, to| json!({"type": "Replace", "pattern": {"String": from}, "content": to});
    let space = json!({"type": "Prepend", "prepend": if adds_space { "▁" } else { "" }});
    let trim = json!({"type": "Strip", "content": " ", "start": u8::from(adds_space), "stop": 0});
    json!({
        "normalizer": {"type": "Sequence", "normalizers": [space, replace(" ", "▁")]},
        "model": {"merges": Vec::from_iter(merges.iter().map(|merge| merge.2)), "byte_fallback": true},
        "decoder": {"type": "Sequence", "decoders": [replace("▁", " "), {"type": "ByteFallback"}, {"type": "Fuse"}, trim]},
    })
}
