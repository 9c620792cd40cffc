#!/usr/bin/env python3
"""Writes tests/fixtures/tiny.gguf and language.json.

Needs torch, transformers and gguf, and llama.cpp's `llama-quantize` and `llama-perplexity` on PATH.
"""

import json
import re
import subprocess
import tempfile
import zlib
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import torch
from make_fixtures import value
from make_layer_fixtures import numbers
from torch import Tensor
from torch.nn import functional as F
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

FIXTURES = Path(__file__).parent.parent / "tests/fixtures"
Json = dict[str, Any]

SMALL: Json = {
    "vocab_size": 64,
    "hidden_size": 32,
    "intermediate_size": 40,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 2048,
}
LLAMA3_SCALING = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 256,
}
CONFIGS = [
    SMALL | {"model_type": "llama", "head_dim": 16, "rope_scaling": LLAMA3_SCALING},
    SMALL | {"model_type": "qwen2", "rope_theta": 1e6, "tie_word_embeddings": True},
]
PROMPT, SCORED, GREEDY = 1000, 20, 12

# Each format that can be loaded is that of some tensor.
FORMATS = {
    "blk.0.attn_q": "q4_k",
    "blk.0.attn_k": "q5_k",
    "blk.0.attn_v": "q8_0",
    "blk.0.attn_output": "q5_0",
    "blk.0.ffn_down": "f16",
    "blk.1.ffn_down": "bf16",
}
TEMPLATE = """{% for message in messages %}
<|start|>{{ message['role'] }}
{{ message['content'].strip() }}<|end|>
{% endfor %}
{% if add_generation_prompt %}
<|start|>assistant
{% endif %}"""
QUESTION = "Is the tea hot?"


def greedy(model: Any, tokens: list[int], count: int) -> tuple[list[int], float]:
    """The tokens, and the least by which one led the next best."""
    picked: list[int] = []
    leads = []
    for _ in range(count):
        best = model(torch.tensor([tokens + picked])).logits[0, -1].topk(2)
        picked.append(int(best.indices[0]))
        leads.append(float(best.values[0] - best.values[1]))
    return picked, min(leads)


def hugging_face_case(config: Json) -> Json:
    """The test makes the same weights and prompt."""
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(**json.loads(json.dumps(config))))
    tensors = dict(model.named_parameters())
    for number, (name, tensor) in enumerate(tensors.items()):
        tensor.copy_(("norm" in name) + value(0, number, tensor.numel()).view_as(tensor) / 2)
    tokens: Tensor = ((value(1, 0, PROMPT + SCORED + 1) + 1) * 32).long()
    logits = model(tokens[None, :-1]).logits[0]
    picked, lead = greedy(model, tokens[:PROMPT].tolist(), GREEDY)
    assert lead > 1e-3
    return {
        "config": config,
        "tensors": [[name, list(tensor.shape)] for name, tensor in tensors.items()],
        "prompt": PROMPT,
        "losses": F.cross_entropy(logits, tokens[1:], reduction="none")[PROMPT:].tolist(),
        "greedy": picked,
    }


def write_floats(path: Path, seed: int) -> None:
    """A Llama with random weights, whose tokens are printable ASCII and a few pairs."""
    merges = ["Ġ t", "h e", "Ġt he", "e a", "Ġ h", "o t"]
    letters = [*map(chr, range(33, 127)), "Ġ", "Ċ"]
    tokens = ["<|start|>", "<|end|>", *letters, *(pair.replace(" ", "") for pair in merges)]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(1024)
    writer.add_embedding_length(256)
    writer.add_feed_forward_length(32)
    writer.add_block_count(2)
    writer.add_head_count(2)
    writer.add_head_count_kv(1)
    writer.add_key_length(32)
    writer.add_value_length(32)
    writer.add_rope_dimension_count(32)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(tokens)
    writer.add_token_types([3, 3] + [1] * (len(tokens) - 2))
    writer.add_token_merges(merges)
    writer.add_bos_token_id(0)
    writer.add_eos_token_id(1)
    writer.add_add_bos_token(False)
    writer.add_chat_template(TEMPLATE)

    rng = np.random.default_rng(seed)

    def add(name: str, mean: float, deviation: float, *shape: int) -> None:
        writer.add_tensor(f"{name}.weight", rng.normal(mean, deviation, shape).astype(np.float32))

    add("token_embd", 0, 0.05, len(tokens), 256)
    add("output_norm", 1, 0.1, 256)
    for block in range(2):
        for norm in ["attn_norm", "ffn_norm"]:
            add(f"blk.{block}.{norm}", 1, 0.1, 256)
        rows = {"attn_q": 64, "attn_k": 32, "attn_v": 32, "ffn_gate": 32, "ffn_up": 32}
        for name, count in rows.items():
            add(f"blk.{block}.{name}", 0, 0.08, count, 256)
        add(f"blk.{block}.attn_output", 0, 0.1, 256, 64)
        add(f"blk.{block}.ffn_down", 0, 0.1, 256, 32)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def llama_cpp(*command: str | Path) -> str:
    return subprocess.check_output(command, stderr=subprocess.STDOUT, text=True, errors="replace")


def gguf_case(work: Path, seed: int) -> Json | None:
    """There is none unless the model's reply is short, ends, and has no close call."""
    path = FIXTURES / "tiny.gguf"
    write_floats(work / "floats.gguf", seed)
    types = [("--tensor-type", f"{name}={kind}") for name, kind in FORMATS.items()]
    flags = ["--token-embedding-type", "q6_k", *(part for flag in types for part in flag)]
    llama_cpp("llama-quantize", *flags, work / "floats.gguf", path, "Q4_0")

    tokenizer = AutoTokenizer.from_pretrained(FIXTURES, gguf_file=path.name)
    model = AutoModelForCausalLM.from_pretrained(FIXTURES, gguf_file=path.name, dtype="float32")
    message = {"role": "user", "content": QUESTION}
    prompt = tokenizer.apply_chat_template([message], add_generation_prompt=True)["input_ids"]
    picked, _ = greedy(model, prompt, 30)
    reply = picked[: picked.index(1)] if 1 in picked else []
    if len(reply) < 12 or greedy(model, prompt, len(reply) + 1)[1] < 0.005:
        return None

    (work / "text").write_text(f"{QUESTION} " * 150)
    log = llama_cpp("llama-perplexity", "-m", path, "-f", work / "text", "-c", "512")
    tensors = {}
    for tensor in gguf.GGUFReader(path).tensors:
        values = gguf.dequantize(tensor.data, tensor.tensor_type).astype("<f4")
        tensors[tensor.name] = {"format": tensor.tensor_type.name, "crc32": zlib.crc32(values)}
    return {
        "tensors": tensors,
        "question": QUESTION,
        "reply": tokenizer.decode(reply, clean_up_tokenization_spaces=False),
        "perplexity": float(re.findall(r"PPL = ([\d.]+)", log)[0]),
    }


def quantised(name: str) -> list[float]:
    """What becomes of the numbers that the test quantises."""
    kind = gguf.GGMLQuantizationType[name]
    blocks = gguf.quantize(numbers(0, 6, 64).float().numpy(), kind)
    return [float(str(number)) for number in gguf.dequantize(blocks, kind).ravel()]


def main() -> None:
    with tempfile.TemporaryDirectory() as work, torch.no_grad():
        tiny = next(filter(None, (gguf_case(Path(work), seed) for seed in range(200))))
        cases = {
            "gguf": tiny,
            "hugging_face": [hugging_face_case(config) for config in CONFIGS],
            "quantised": {name: quantised(name) for name in ["Q8_0", "Q4_0"]},
        }
    (FIXTURES / "language.json").write_text(json.dumps(cases) + "\n")


if __name__ == "__main__":
    main()
