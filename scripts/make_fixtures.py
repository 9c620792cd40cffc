#!/usr/bin/env python3
"""Writes pytorch.safetensors and checkpoint-v2.safetensors in tests/fixtures.

Needs torch, transformers and safetensors. The inputs of the first are not stored: `value` here
and in tests/gpu/pytorch.rs give the same ones.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import torch_checkpoint
from safetensors.torch import save_file
from transformers import GPT2Config, GPT2LMHeadModel

Entries = Iterator[tuple[str, torch.Tensor]]

TENSORS = {"a": 35, "b": 7, "c": 5}
OPTIONS: dict[str, dict[str, Any]] = {
    "defaults": {},
    "amsgrad": {"amsgrad": True, "betas": (0.9, 0.95)},
    "maximize": {"maximize": True},
    "zero_betas": {"betas": (0.0, 0.0)},
    "slow_betas": {"betas": (0.99, 0.99999)},
    "groups": {"weight_decay": 0.1},
    "schedule": {"lr": 1e-2},
    "without_gradient": {},
    "clip_two": {},
    "clip_infinity": {},
    "loss_scaling": {},
}
GROUP_B = {"lr": 3e-3, "betas": (0.8, 0.9), "eps": 1e-3, "weight_decay": 0.0, "amsgrad": True}
# vocabulary, context, width, heads, layers, sequences, length
MODELS = {
    "odd": (37, 70, 15, 3, 2, 2, 67),
    "wide": (70, 65, 68, 1, 1, 100, 65),
    "chunked": (600, 6, 32, 4, 1, 2, 6),
}


def value(step: int, tensor: int, count: int) -> torch.Tensor:
    x = torch.arange(count) + step * 1_000_003 + tensor * 10_007 + 1
    for _ in range(2):
        x = (x ^ (x >> 15)) * 0x2C1B3C6D % 2**32
    return (x >> 16).float() / 32768 - 1


def first_weights() -> list[torch.Tensor]:
    return [value(0, n, count).requires_grad_() for n, count in enumerate(TENSORS.values())]


def adamw(case: str) -> Entries:
    weights = a, b, _ = first_weights()
    groups: Any = [{"params": [a]}, {"params": [b], **GROUP_B}] if case == "groups" else weights
    optimiser = torch.optim.AdamW(groups, foreach=False, fused=False, **OPTIONS[case])
    scaler = torch.amp.GradScaler("cpu", growth_interval=50, enabled=case == "loss_scaling")
    for step in range(1, 1001):
        loudness = 1.0 if step // 100 % 2 == 0 else 0.0625
        if case == "loss_scaling" and step % 170 == 0:
            loudness = torch.inf
        for n, weight in enumerate(weights):
            weight.grad = scaler.scale(loudness * (value(step, n, weight.numel()) + 0.125))
        if case == "schedule":
            optimiser.param_groups[0]["lr"] = 1e-2 * min(step / 100, 1 - step / 1100)
        if case == "without_gradient" and step % 3 == 0:
            b.grad = None
        scaler.unscale_(optimiser)
        if case in ("without_gradient", "clip_two", "loss_scaling"):
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
        if case == "clip_infinity":
            torch.nn.utils.clip_grad_norm_(weights, 0.5, norm_type=torch.inf)
        scaler.step(optimiser)
        scaler.update()
    for name, weight in zip(TENSORS, weights, strict=True):
        yield f"adamw.{case}.{name}", weight
    if case == "loss_scaling":
        yield "adamw.loss_scaling.scale", torch.tensor(scaler.get_scale())


def clip_and_slice() -> Entries:
    weights = first_weights()
    yield "slice", weights[0].view(5, 7)[:, 2:5]
    gradients = [weight.detach().clone() for weight in weights]
    for weight, gradient in zip(weights, gradients, strict=True):
        weight.grad = gradient
    yield "clip.norm", torch.nn.utils.clip_grad_norm_(weights, 1.0)
    yield "clip.a", gradients[0]


def gpt(case: str) -> Entries:
    vocabulary, context, width, heads, layers, sequences, length = MODELS[case]
    config = GPT2Config(
        vocab_size=vocabulary,
        n_positions=context,
        n_embd=width,
        n_head=heads,
        n_layer=layers,
        bos_token_id=None,
        eos_token_id=None,
    )
    model = GPT2LMHeadModel(config).double().eval()
    weights = dict(model.transformer.named_parameters())
    for n, (name, weight) in enumerate(weights.items()):
        is_gain = "ln_" in name and name.endswith("weight")
        weight.data = (is_gain + value(0, n, weight.numel()) / 8).view_as(weight).double()
    inputs, targets = (
        ((value(step, 0, sequences * length) + 1) * 32768).long() % vocabulary for step in (1, 2)
    )
    logits = model(inputs.view(sequences, length)).logits
    loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), targets)
    gradients = torch.autograd.grad(loss, list(weights.values()))
    yield f"{case}.logits", logits[0, -1]
    yield f"{case}.loss", loss
    yield f"{case}.norm", torch.nn.utils.get_total_norm(gradients)
    for name, gradient in zip(weights, gradients, strict=True):
        yield f"{case}.{name}", gradient.flatten()[:: (gradient.numel() // 100) | 1]


def checkpoint(path: Path) -> None:
    """Three steps in bf16, with an average."""
    torch.manual_seed(0)
    model = torch.nn.Linear(5, 3, dtype=torch.bfloat16)
    optimiser = torch.optim.AdamW(model.parameters(), lr=0.1, amsgrad=True)
    swa = torch.optim.swa_utils
    average = swa.AveragedModel(model, multi_avg_fn=swa.get_ema_multi_avg_fn(0.5))
    for _ in range(3):
        for weight in model.parameters():
            weight.grad = torch.randn_like(weight)
        optimiser.step()
        average.update_parameters(model)
    torch_checkpoint.save(path, model, optimiser, notes={"epoch": "2"}, average=average)


def main() -> None:
    sources = [clip_and_slice(), *map(adamw, OPTIONS), *map(gpt, MODELS)]
    tensors = {key: t.detach().float().contiguous().clone() for it in sources for key, t in it}
    path = Path(__file__).parent.parent / "tests/fixtures/pytorch.safetensors"
    save_file(tensors, path, metadata={"torch": str(torch.__version__)})
    checkpoint(path.with_name("checkpoint-v2.safetensors"))


if __name__ == "__main__":
    main()
