#!/usr/bin/env python3
"""Writes tests/fixtures/layers.safetensors. Needs torch, transformers and safetensors.

The cases are those of tests/gpu/layers. PyTorch runs each in f64, and a sample of its output and
of each gradient is kept.
"""

import functools
from collections.abc import Callable
from math import inf, nan
from pathlib import Path

import torch
from make_fixtures import Entries, value
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional as F

ROWS, WIDTH = 131, 67
SEQUENCES = 2
PADDING = -100


def numbers(tensor: int, *shape: int) -> Tensor:
    uniform = value(16, tensor, torch.Size(shape).numel()).double()
    return (((uniform * 256).floor() + 0.5) / 128).reshape(shape)


def case(
    name: str, layer: Callable[..., Tensor], *shapes: list[int], factor: float | None = None
) -> Entries:
    inputs = [numbers(tensor, *shape).requires_grad_() for tensor, shape in enumerate(shapes)]
    y = layer(*inputs)
    dy = numbers(9, *y.shape) if factor is None else torch.full_like(y, factor)
    results = {"y": y} | {str(n): d for n, d in enumerate(torch.autograd.grad(y, inputs, dy))}
    for key, result in results.items():
        yield f"{name}.{key}", result.flatten()[:: (result.numel() // 24) | 1]


def ids(count: int, rows: int, padding: int) -> Tensor:
    positions = torch.arange(count)
    return torch.where(positions % 10 == 9, padding, positions * positions % rows)


def attention(name: str, queries: int, keys: int, heads: int, width: int, how: str) -> Entries:
    seen = torch.ones(SEQUENCES, 1, queries, keys, dtype=torch.bool)
    if "causal" in how:
        seen = seen.tril(keys - queries)
    if "masked" in how:
        seen &= (torch.arange(SEQUENCES * keys) % 7 != 0).reshape(SEQUENCES, 1, 1, keys)

    def layer(*qkv: Tensor) -> Tensor:
        q, k, v = (tensor.transpose(1, 2) for tensor in qkv)
        return F.scaled_dot_product_attention(q, k, v, attn_mask=seen).transpose(1, 2)

    shapes = ([SEQUENCES, positions, heads, width] for positions in [queries, keys, keys])
    return case(f"attention_{name}", layer, *shapes)


def cases() -> Entries:
    matrix, row = [ROWS, WIDTH], [WIDTH]
    yield from case("product_", lambda a, b, c: a @ b / 2 + c, [2, ROWS, 19], [2, 19, WIDTH], row)
    yield from case(
        "product_ab", lambda a, b, c: a.mT @ b.mT / 2 + c, [2, 19, ROWS], [2, WIDTH, 19], row
    )
    yield from case("Relu", F.relu, matrix)
    yield from case("Gelu", F.gelu, matrix)
    yield from case("GeluTanh", functools.partial(F.gelu, approximate="tanh"), matrix)
    yield from case("Silu", F.silu, matrix)
    yield from case(
        "layer_norm", lambda x, *p: F.layer_norm(x, row, p[0], p[1], 0.125), matrix, row, row
    )
    yield from case("rms_norm", lambda x, w, b: F.rms_norm(x, row, w, 0.125) + b, matrix, row, row)
    yield from case("softmax", functools.partial(F.softmax, dim=1), matrix)
    targets = ids(ROWS, WIDTH, PADDING)
    losses = functools.partial(F.cross_entropy, target=targets, reduction="none")
    yield from case("cross_entropy", losses, matrix, factor=0.5)
    picked = ids(300, ROWS, ROWS)
    yield from case("embedding", lambda t: F.embedding(picked, F.pad(t, [0, 0, 0, 1])), matrix)
    yield from attention("causal", 67, 67, 2, 5, "causal, masked")
    yield from attention("short", 19, 19, 2, 17, "causal, masked")
    yield from attention("wide", 9, 70, 1, 67, "masked")
    yield from attention("late", 5, 131, 2, 5, "causal")


def extreme(name: str, layer: Callable[[Tensor], Tensor], rows: list[list[float]]) -> Entries:
    """All of the input, the output and the gradient, for numbers that are huge or not finite."""
    x = torch.tensor(rows).double().requires_grad_()
    y = layer(x)
    (dx,) = torch.autograd.grad(y, x, numbers(9, *y.shape))
    for key, result in {"x": x, "y": y, "dx": dx}.items():
        yield f"extreme_{name}.{key}", result.flatten()


def extremes() -> Entries:
    most = torch.finfo(torch.float32).max
    elements = [[nan, inf, -inf, most, -most, -1e30, -200, -1, 1]]
    yield from extreme("Relu", F.relu, elements)
    yield from extreme("Gelu", F.gelu, elements)
    yield from extreme("GeluTanh", functools.partial(F.gelu, approximate="tanh"), elements)
    yield from extreme("Silu", F.silu, elements)
    rows: list[list[float]]
    rows = [[1, 2, nan], [nan, 2, 1], [1, 2, inf], [1, 2, -inf], [-inf, 1, 2], [1, 2, 4]]
    yield from extreme("layer_norm", lambda x: F.layer_norm(x, [3], eps=1e-5), rows)
    yield from extreme("rms_norm", lambda x: F.rms_norm(x, [3], eps=1e-5), rows)
    rows += [[-most, -most, -most], [-most, -2e38, -most], [most, -most, 0]]
    yield from extreme("softmax", functools.partial(F.softmax, dim=1), rows)
    rows += [[-inf, -inf, -inf]]
    targets = torch.zeros(len(rows), dtype=torch.long)
    x = torch.tensor(rows).double().requires_grad_()
    losses = F.cross_entropy(x, targets, reduction="none")
    yield "extreme_cross_entropy.x", x.flatten()
    yield "extreme_cross_entropy.y", losses
    yield "extreme_cross_entropy.dx", torch.autograd.grad(losses.sum(), x)[0].flatten()


def main() -> None:
    entries = [*cases(), *extremes()]
    tensors = {key: values.detach().float().contiguous().clone() for key, values in entries}
    path = Path(__file__).parent.parent / "tests/fixtures/layers.safetensors"
    save_file(tensors, path, metadata={"torch": str(torch.__version__)})


if __name__ == "__main__":
    main()
