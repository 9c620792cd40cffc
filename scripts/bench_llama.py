#!/usr/bin/env python3
"""Writes models with random weights into BENCH_MODELS, and times llama.cpp on them.

Needs the `gguf` package, and a `llama-bench` with the Vulkan back end on PATH.
"""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import gguf
import numpy as np

# As the Rust benchmark has them.
TOKENS, PROMPT, DEEP = 128, 512, 4096
ROUNDS, PROMPT_ROUNDS = 7, 61


@dataclass
class Shape:
    architecture: str
    width: int
    hidden: int
    heads: int
    key_value_heads: int
    layers: int
    vocabulary: int

    @property
    def key_width(self) -> int:
        return self.width // self.heads * self.key_value_heads

    def matrices(self) -> dict[str, tuple[int, int]]:
        width, hidden, key_width = self.width, self.hidden, self.key_width
        own = {"attn_qkv": (3 * width, width)}
        if self.architecture == "llama":
            own = {f"attn_{name}": (key_width, width) for name in "kv"}
            own |= {"attn_q": (width, width), "ffn_gate": (hidden, width)}
        rest = {"ffn_up": (hidden, width), "ffn_down": (width, hidden)}
        return own | rest | {"attn_output": (width, width)}


# SmolLM2 135M, Llama 3.2 1B, Llama 3.1 8B and GPT-2 small, each with its head tied.
SHAPES = {
    "135M": Shape("llama", 576, 1536, 9, 3, 30, 49152),
    "1B": Shape("llama", 2048, 8192, 32, 8, 16, 128256),
    "8B": Shape("llama", 4096, 14336, 32, 8, 32, 128256),
    "GPT-2": Shape("gpt2", 768, 3072, 12, 12, 12, 50257),
}
MODELS = ["135M F16", "1B F16", "1B Q8_0", "1B Q4_0", "8B Q4_0", "GPT-2 F32"]


def write(path: Path, shape: Shape, kind: gguf.GGMLQuantizationType) -> None:
    is_gpt2 = shape.architecture == "gpt2"
    writer = gguf.GGUFWriter(path, shape.architecture)
    writer.add_context_length(1024 if is_gpt2 else 8192)
    writer.add_embedding_length(shape.width)
    writer.add_feed_forward_length(shape.hidden)
    writer.add_block_count(shape.layers)
    writer.add_head_count(shape.heads)
    writer.add_head_count_kv(shape.key_value_heads)
    (writer.add_layer_norm_eps if is_gpt2 else writer.add_layer_norm_rms_eps)(1e-5)
    writer.add_vocab_size(shape.vocabulary)
    writer.add_tokenizer_model("none")
    rng = np.random.default_rng(0)

    def add_matrix(layer: str, rows: int, columns: int) -> None:
        # Quantising is slow, and the speed does not depend on whether rows repeat.
        some = gguf.quantize(rng.normal(0, 0.02, (61, columns)).astype(np.float32), kind)
        writer.add_tensor(f"{layer}.weight", np.resize(some, (rows, some.shape[1])), raw_dtype=kind)

    def add_bias(layer: str, rows: int) -> None:
        if is_gpt2:
            writer.add_tensor(f"{layer}.bias", np.zeros(rows, np.float32))

    def add_norm(layer: str) -> None:
        writer.add_tensor(f"{layer}.weight", np.ones(shape.width, np.float32))
        add_bias(layer, shape.width)

    add_matrix("token_embd", shape.vocabulary, shape.width)
    if is_gpt2:
        add_matrix("position_embd", 1024, shape.width)
    add_norm("output_norm")
    for block in range(shape.layers):
        add_norm(f"blk.{block}.attn_norm")
        add_norm(f"blk.{block}.ffn_norm")
        for layer, (rows, columns) in shape.matrices().items():
            add_matrix(f"blk.{block}.{layer}", rows, columns)
            add_bias(f"blk.{block}.{layer}", rows)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def report(row: str, path: Path, prompt: int = 0, tokens: int = 0, depth: int = 0) -> None:
    """The median time of a token, with flash attention."""
    rounds = str(PROMPT_ROUNDS if prompt else ROUNDS)
    sizes = ["-p", str(prompt), "-n", str(tokens), "-d", str(depth)]
    command = ["llama-bench", "-m", str(path), "-fa", "1", "-r", rounds, "-o", "json", *sizes]
    [result] = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
    if "Vulkan" not in result["backends"] or not result["gpu_info"]:
        raise SystemExit("llama-bench did not run on Vulkan")
    print(f"# llama.cpp {result['build_commit']} on {result['gpu_info']}")
    print(f"{row}/llama.cpp\t{1e6 / np.median(result['samples_ts']):.4f}\tµs", flush=True)


def main() -> None:
    for model in MODELS:
        size, kind = model.split()
        shape = SHAPES[size]
        path = Path(os.environ["BENCH_MODELS"]) / f"{model}.gguf"
        write(path, shape, gguf.GGMLQuantizationType[kind])
        cache = shape.layers * 2 * DEEP * shape.key_width * np.float32().nbytes
        least = (path.stat().st_size + cache) / 2**20
        print(f"{model}, memory/the file and the cache\t{least}\tMiB")
        report(model, path, tokens=2 * TOKENS if size == "GPT-2" else TOKENS)
        if model == "1B Q4_0":
            report(f"{model}, deep", path, tokens=TOKENS, depth=DEEP)
        if model == "1B F16":
            report(f"{model}, prompt", path, prompt=PROMPT)


if __name__ == "__main__":
    main()
