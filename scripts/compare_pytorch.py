#!/usr/bin/env python3
"""Sets the train example beside PyTorch on the same batches. Needs torch and transformers."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
import torch_checkpoint
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel

ROOT = Path(__file__).parent.parent
TEXT = ROOT / "examples/src/locks.txt"
CONTEXT = 64
TOLERANCE = 1e-3


class Twin:
    """The example's training step, in PyTorch."""

    def __init__(self, model: Any, tokens: list[int], lr: float) -> None:
        # Evaluation mode turns dropout off, which the example does not have. It runs in f64,
        # because in f32 on a CPU its own norms drift from the true ones by the whole tolerance.
        self.model, self.tokens, self.lr = model.eval().double(), torch.tensor(tokens), lr
        self.weights = list(model.parameters())
        groups = [
            {"params": [w for w in self.weights if w.dim() == dim], "weight_decay": decay}
            for dim, decay in [(2, 0.1), (1, 0.0)]
        ]
        self.optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.95), foreach=False)

    def agrees(self, ours: dict[str, Any]) -> bool:
        """Takes the step that a line of the example's log describes."""
        rows = torch.stack([self.tokens[start : start + CONTEXT + 1] for start in ours["starts"]])
        logits = self.model(rows[:, :-1]).logits
        loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), rows[:, 1:].flatten())
        self.optimiser.zero_grad()
        torch.autograd.backward(loss)
        norm = torch.nn.utils.clip_grad_norm_(self.weights, 1.0)
        for group in self.optimiser.param_groups:
            group["lr"] = self.lr * min(ours["step"] / 10, 1)
        self.optimiser.step()

        line, agrees = f"step {ours['step']:2}", True
        # A loss is a logarithm, so its plain difference is already a relative one.
        for name, theirs, unit in [("loss", loss.item(), 1), ("norm", norm.item(), norm.item())]:
            gap = abs(ours[name] - theirs) / unit
            line += f"   {name} {ours[name]:9.6f} PyTorch {theirs:9.6f} gap {gap:.1e}"
            agrees &= gap <= TOLERANCE
        print(line)
        return agrees


def train(program: str, folder: Path, *flags: object) -> list[dict[str, Any]]:
    log = folder / "log"
    log.unlink(missing_ok=True)
    command = [program, TEXT, "--context", CONTEXT, "--sample", 0, "--log", log, *flags]
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return [json.loads(line) for line in log.read_text().splitlines()]


def fine_tune(program: str, folder: Path, name: str) -> list[bool]:
    log = train(program, folder, "--model", name, "--steps", 10, "--lr", 1e-4)
    tokenizer: Any = AutoTokenizer.from_pretrained(name)
    twin = Twin(GPT2LMHeadModel.from_pretrained(name), tokenizer.encode(TEXT.read_text()), 1e-4)
    return [twin.agrees(line) for line in log]


def round_trip(program: str, folder: Path) -> list[bool]:
    """PyTorch hands over at step 0 and at step 10, and takes over at step 5."""
    torch.manual_seed(0)
    size: dict[str, Any] = {"n_embd": 64, "n_head": 4, "n_layer": 2, "n_positions": CONTEXT}
    config = GPT2Config(vocab_size=256, bos_token_id=None, eos_token_id=None, **size)
    first, second = (Twin(GPT2LMHeadModel(config), list(TEXT.read_bytes()), 1e-3) for _ in "12")
    theirs, ours = folder / "theirs.safetensors", folder / "ours.safetensors"

    def hand_over(twin: Twin, step: int, until: int) -> list[dict[str, Any]]:
        notes = {"step": str(step), "lr": "1e-3", "width": "64", "heads": "4", "layers": "2"}
        torch_checkpoint.save(theirs, twin.model.transformer, twin.optimiser, notes=notes)
        return train(program, folder, "--resume", theirs, "--save", ours, "--steps", until)

    results = [first.agrees(line) for line in hand_over(first, 0, 5)]
    torch_checkpoint.load(ours, second.model.transformer, second.optimiser)
    results += map(second.agrees, train(program, folder, "--resume", ours, "--steps", 10))
    return results + [second.agrees(line) for line in hand_over(second, 10, 15)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["fine-tune", "round-trip"])
    parser.add_argument("--model", default="distilbert/distilgpt2", help="what to fine-tune")
    parser.add_argument("--program", default=str(ROOT / "scripts/train"), help="the example")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.what == "fine-tune":
            results = fine_tune(options.program, Path(folder), options.model)
        else:
            results = round_trip(options.program, Path(folder))
    if not (results and all(results)):
        sys.exit(f"a gap is larger than {TOLERANCE}")
    print(f"every gap is within {TOLERANCE}")


if __name__ == "__main__":
    main()
