"""PyTorch's side of the benchmarks, on the same sizes and with the same waits."""

import functools
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.nn import functional as F

Results = Iterator[tuple[str, float]]
Work = Callable[[], object]
Attend = Callable[[torch.Tensor, torch.Tensor, torch.Tensor], torch.Tensor]

BLOCK = [1, 1, 2304, 3, 768, 1, 1, 1, 3072, 4, 3072, 1]
GPT2_SMALL = [768 * rows for rows in [50257, 1024, *BLOCK * 12, 1, 1]]

# Rows, inner, columns, and which operand is transposed.
Product = tuple[int, int, int, str]
PRODUCTS: list[Product] = [
    (4096, 4096, 4096, ""),
    (4096, 768, 2304, ""),
    (4096, 768, 768, ""),
    (4096, 768, 3072, ""),
    (4096, 3072, 768, ""),
    (4096, 768, 50257, " b"),
    (768, 4096, 3072, " a"),
    (768, 4096, 768, " a"),
]
LAYERS = ["LayerNorm", "softmax", "attention", "f16 product"]


def microseconds(work: Work, steps: int = 10, rounds: int = 31) -> float:
    times = []
    for _ in range(2 + rounds):
        torch.cuda.synchronize()
        started = time.perf_counter()
        for _ in range(steps):
            work()
        torch.cuda.synchronize()
        times.append((time.perf_counter() - started) * 1e6 / steps)
    return statistics.median(times[2:])


def graphed(work: Work) -> Work:
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            work()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    # The graph names memory that only `work` keeps alive.
    return lambda: (graph.replay(), work)


def noise(*shape: int) -> torch.Tensor:
    return (torch.rand(shape, device="cuda") - 0.5) / 25


def clipped_step(lens: list[int], dtype: torch.dtype = torch.float32, **options: Any) -> Work:
    weights = [noise(count).to(dtype).requires_grad_() for count in lens]
    for weight in weights:
        weight.grad = noise(weight.numel()).to(dtype)
    optimiser = torch.optim.AdamW(weights, **options)
    return lambda: (torch.nn.utils.clip_grad_norm_(weights, 1.0), optimiser.step())


def kernels() -> Results:
    for row, lens in [("step, GPT-2 small", GPT2_SMALL), ("step, 2,000 tensors", [4096] * 2000)]:
        yield f"{row}/graph", microseconds(graphed(clipped_step(lens, fused=True, capturable=True)))
        yield f"{row}/fused", microseconds(clipped_step(lens, fused=True), rounds=9)
        yield f"{row}/default", microseconds(clipped_step(lens), rounds=9)
    in_bf16 = graphed(clipped_step(GPT2_SMALL, torch.bfloat16, fused=True, capturable=True))
    yield "step, bf16/graph", microseconds(in_bf16)

    values, out = noise(sum(GPT2_SMALL)), noise(sum(GPT2_SMALL))
    tensors = [noise(count) for count in GPT2_SMALL]
    matrix = values[: len(values) // 2304 * 2304].view(-1, 2304)
    aligned, odd = noise(len(matrix), 768), noise(len(matrix), 767)
    rows: dict[str, Work] = {
        "copy": lambda: out.copy_(values),
        "norm": lambda: torch.linalg.vector_norm(values),
        "norm, separate buffers": lambda: torch.nn.utils.get_total_norm(tensors),
        "slice, aligned": lambda: aligned.copy_(matrix[:, 768:1536]),
        "slice, odd": lambda: odd.copy_(matrix[:, 769:1536]),
    }
    for row, work in rows.items():
        yield f"{row}/pytorch", microseconds(work)


def product_name(product: Product) -> str:
    return "product, {} {} {}{}".format(*product)


def layer(name: str, work: Work) -> Results:
    yield f"{name}/pytorch", microseconds(work, rounds=15)
    yield f"{name}, sustained/pytorch", microseconds(work, steps=100, rounds=3)


def layers() -> Results:
    torch.set_float32_matmul_precision("highest")
    for product in PRODUCTS:
        rows, inner, columns, transposed = product
        a = noise(inner, rows).T if transposed == " a" else noise(rows, inner)
        b = noise(columns, inner).T if transposed == " b" else noise(inner, columns)
        multiply = functools.partial(torch.mm, a, b, out=noise(rows, columns))
        yield from layer(product_name(product), multiply)

    x, weight, halves = noise(16384, 768), noise(768), noise(4096, 4096).half()
    q, k, v = noise(4, 1024, 3, 12, 64).permute(2, 0, 3, 1, 4)
    works: list[Work] = [
        lambda: F.layer_norm(x, [768], weight, weight),
        lambda: F.softmax(x, dim=1),
        lambda: F.scaled_dot_product_attention(q, k, v, is_causal=True),
        lambda: torch.mm(halves, halves),
    ]
    for name, work in zip(LAYERS, works, strict=True):
        yield from layer(name, work)


class Block(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        nn = torch.nn
        self.qkv = nn.Sequential(nn.LayerNorm(768), nn.Linear(768, 2304))
        self.out = nn.Linear(768, 768)
        self.mlp = nn.Sequential(
            nn.LayerNorm(768), nn.Linear(768, 3072), nn.GELU("tanh"), nn.Linear(3072, 768)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        q, k, v = self.qkv(x).unflatten(2, (3, 12, 64)).permute(2, 0, 3, 1, 4)
        return self.finish(x, F.scaled_dot_product_attention(q, k, v, is_causal=True))

    def cached(
        self, x: torch.Tensor, cache: torch.Tensor, position: int, attend: Attend
    ) -> torch.Tensor:
        qkv = self.qkv(x).unflatten(2, (3, 12, 64)).permute(2, 0, 3, 1, 4)
        cache[:, :, :, position : position + 1] = qkv[1:]
        k, v = cache[:, :, :, : position + 1]
        return self.finish(x, attend(qkv[0], k, v))

    def finish(self, x: torch.Tensor, attended: torch.Tensor) -> torch.Tensor:
        middle: torch.Tensor = x + self.out(attended.transpose(1, 2).flatten(2))
        y: torch.Tensor = middle + self.mlp(middle)
        return y


def training(is_mixed: bool) -> Results:
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    torch.set_float32_matmul_precision("highest")
    trunk = torch.nn.Sequential(*(Block() for _ in range(12)), torch.nn.LayerNorm(768)).cuda()
    table, positions = noise(50257, 768).requires_grad_(), noise(1024, 768).requires_grad_()
    weights = [table, positions, *trunk.parameters()]
    optimiser = torch.optim.AdamW(weights, lr=1e-4, fused=True, capturable=True)
    scaler = torch.amp.GradScaler(enabled=is_mixed)
    inputs, targets = torch.randint(50257, (2, 4, 1024), device="cuda")

    def step() -> None:
        optimiser.zero_grad()
        with torch.autocast("cuda", torch.float16, enabled=is_mixed):
            logits = F.linear(trunk(F.embedding(inputs, table) + positions), table)
            loss = F.cross_entropy(logits.flatten(0, 1), targets.flatten())
        torch.autograd.backward(scaler.scale(loss))
        scaler.unscale_(optimiser)
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        scaler.step(optimiser)
        scaler.update()

    name = "autocast" if is_mixed else "pytorch"
    yield f"training step/{name}", microseconds(step, steps=1, rounds=5)
    yield f"training memory/{name}", (torch.cuda.max_memory_allocated() - before) / 2**30
    # On a slow host the eager step waits for Python, and a graph does not.
    yield f"training step/{name}, graph", microseconds(graphed(step), steps=1, rounds=5)


def attend_by_products(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    return (q @ k.mT / 8).softmax(-1) @ v


def generation(tokens: int = 256) -> Results:
    blocks = [Block().cuda() for _ in range(12)]
    norm = torch.nn.LayerNorm(768).cuda()
    table, positions = noise(50257, 768), noise(1024, 768)
    caches = noise(12, 2, 1, 12, 1024, 64)

    def sequence(attend: Attend) -> None:
        token = torch.zeros(1, 1, dtype=torch.long, device="cuda")
        for position in range(tokens):
            x = F.embedding(token, table) + positions[position]
            for block, cache in zip(blocks, caches, strict=True):
                x = block.cached(x, cache, position, attend)
            token = F.linear(norm(x), table).argmax(dim=2)

    # Fused attention has fewer launches but is slower for one query, so each row takes the best.
    ways: list[Attend] = [F.scaled_dot_product_attention, attend_by_products]
    works = [functools.partial(sequence, attend) for attend in ways]
    with torch.inference_mode():
        whole = min(microseconds(work, steps=1, rounds=3) for work in works)
        as_graph = min(microseconds(graphed(work), steps=1, rounds=3) for work in works)
    yield "a token/pytorch", whole / tokens
    yield "a token/pytorch, graph", as_graph / tokens


def measure() -> dict[str, float]:
    print(f"# PyTorch {torch.__version__} on {torch.cuda.get_device_name()}")
    return dict([*kernels(), *layers(), *training(False), *training(True), *generation()])
