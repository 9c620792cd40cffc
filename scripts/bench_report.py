"""Reads the Rust benchmarks' lines, runs PyTorch's, and prints each row beside its baseline."""

import math
import sys
from collections.abc import Iterator

import bench_pytorch

# what, our figure, the baseline's name, its figure, the unit
Row = tuple[str, float, str, float, str]


def shaders(m: dict[str, float]) -> list[str]:
    """The rows whose results were compared with their baselines'."""
    return [name.removesuffix("/different") for name in m if name.endswith("/different")]


def parallel(m: dict[str, float], size: str) -> Iterator[Row]:
    """A sort in place is timed with a copy that refills its keys, which is taken off here."""
    for job in ["reduce", "maximum", "scan", "compact", "sort keys", "sort pairs"]:
        what = f"{job}, {size}"
        peers = {peer: m[f"{what}/{peer}"] for peer in ["CUB", "lampshade"]}
        if job == "compact":
            peers["CUB, with no flags"] = m[f"{what}/CUB, with no flags"]
        if job == "sort pairs":
            in_place = m[f"{what}/lampshade, with refill"] - m[f"refill, {size}/lampshade"]
            peers["lampshade"] = min(peers["lampshade"], in_place)
        for ours in ["ours", "ours, replayed", "no subgroups"]:
            refill = m[f"refill, {size}/{ours}"] if job.startswith("sort") else 0
            for peer, theirs in peers.items():
                yield f"{what}, {ours}", m[f"{what}/{ours}"] - refill, peer, theirs, "µs"


def language(m: dict[str, float]) -> Iterator[Row]:
    """Each time is that of one token."""
    models = [name.removesuffix("/llama.cpp") for name in m if name.endswith("/llama.cpp")]
    for model in models:
        for how in ["streamed", "a wait each", "chrome", "tensor cores", "portable"]:
            if ours := m.get(f"{model}/{how}"):
                yield f"{model}, {how}", ours, "llama.cpp", m[f"{model}/llama.cpp"], "µs"
        if ours := m.get(f"{model}, memory/ours"):
            least = "the file and the cache"
            yield f"{model}, memory", ours, least, m[f"{model}, memory/{least}"], "MiB"
    for what in ["1B Q4_0, deep", "1B Q4_0, sampled"]:
        yield what, m[f"{what}/streamed"], "greedy, at the start", m["1B Q4_0/streamed"], "µs"
    for peer in ["pytorch", "pytorch, graph"]:
        yield "GPT-2 F32, streamed", m["GPT-2 F32/streamed"], peer, m[f"a token/{peer}"], "µs"


def rows(m: dict[str, float]) -> Iterator[Row]:
    def row(what: str, ours: str, baseline: str, unit: str = "µs") -> Row:
        return f"{what}, {ours}", m[f"{what}/{ours}"], baseline, m[f"{what}/{baseline}"], unit

    for size in ["step, GPT-2 small", "step, 2,000 tensors"]:
        yield row(size, "replayed", "graph")
        for baseline in ["graph", "fused", "default"]:
            yield row(size, "recorded", baseline)
        what = f"{size}, beyond its arrays"
        yield what, m[f"{size}/beyond its arrays"], "the budget", 1024, "KiB"
    for how in ["recorded", "replayed"]:
        yield row("step, bf16", how, "graph")
    each = 1024 * m["step, bf16/memory"] / sum(bench_pytorch.GPT2_SMALL)
    yield "step, bf16, memory a parameter", each, "the budget", 8, "B"
    gpt2, tenth, separate = "step, GPT-2 small", "step, a tenth of it", "step, separate buffers"
    # A copy moves 8 bytes a value, and a step 32.
    floor = 4 * m["copy/pytorch"]
    yield f"{gpt2}, replayed", m[f"{gpt2}/replayed"], "32 bytes at copy speed", floor, "µs"
    for how in ["recorded", "replayed"]:
        yield f"{separate}, {how}", m[f"{separate}/{how}"], "fused", m[f"{gpt2}/fused"], "µs"
    for what in ["norm", "norm, separate buffers", "slice, aligned", "slice, odd"]:
        yield row(what, "recorded", "pytorch")
        yield row(what, "one submission", "pytorch")
    for size in ["2^20", "2^25"]:
        yield from parallel(m, size)
    for what in [*map(bench_pytorch.product_name, bench_pytorch.PRODUCTS), *bench_pytorch.LAYERS]:
        yield row(what, "recorded", "pytorch")
        yield row(f"{what}, sustained", "recorded", "pytorch")
    yield row("training step", "replayed", "pytorch")
    yield row("training step", "replayed", "pytorch, graph")
    yield row("training memory", "replayed", "pytorch", "GiB")
    for baseline in ["pytorch", "autocast"]:
        yield row("training step", "mixed", baseline)
        yield row("training step", "mixed", f"{baseline}, graph")
        yield row("training memory", "mixed", baseline, "GiB")
    yield from language(m)
    for baseline in ["recorded", "graph"]:
        yield row(gpt2, "chrome", baseline)

    for shader in shaders(m):
        if shader.startswith("sanitizer"):
            yield row(shader, "on", "off")
            yield f"{shader}, shadow", m[f"{shader}/shadow"], "the bytes written", 1, "×"
            yield f"{shader}, different", m[f"{shader}/different"], "all values", 2048**2, ""
        elif shader.startswith("unproved"):
            yield row(shader, "typed", "raw")
            yield row(shader, "shadow", "written", "KiB")
        else:
            yield row(shader, "typed", "raw")
            yield row(shader, "typed", "raw, no checks")
    for what in ["a submission", "a round trip"]:
        yield row(what, "checked", "unchecked")
    yield row("training step", "sanitized", "replayed")

    for width in [1, 64]:
        for baseline in ["raw", "raw, same calls"]:
            yield row(f"host, width {width}", "recorded", baseline)
            yield row(f"host, width {width}", "replayed", baseline)
        yield row(f"host, width {width}", "loaded", "recorded")
    for what in ["host, one pass", "host, one pass in software"]:
        yield row(what, "recorded", "raw")
    for shape in [*(f"width {width}" for width in [1, 2, 4, 8, 16, 64]), "mixed"]:
        yield row(f"waves, {shape}", "merged", "raw, one pass")
        yield row(f"waves, {shape}", "merged", "raw, a pass each")
    yield row("download, 4 bytes", "typed", "raw")
    yield row("download, 64 MiB in place", "typed", "raw")
    yield row("idle", "pipelined", "blocking", "%")
    yield row("work a step", "pipelined", "blocking")

    for how, unit in [("recorded", "µs"), ("memory", "KiB")]:
        yield f"{gpt2}, {how}", m[f"{gpt2}/{how}"], "a tenth of it", m[f"{tenth}/{how}"], unit
    yield row("recording", "ten times", "short")
    yield row("recording memory", "ten times", "short", "KiB")


def main() -> None:
    lines = sys.stdin.read().splitlines()
    print(*{line for line in lines if line.startswith("#")}, sep="\n")
    fields = (line.split("\t") for line in lines if "\t" in line)
    measured = {name: float(value) for name, value, _ in fields}
    if not {"training step/replayed", "1B Q4_0/chrome"} <= measured.keys():
        sys.exit("our benchmarks did not finish")
    # The sanitizer may change which operations a driver fuses, so its differences are only shown.
    exact = [shader for shader in shaders(measured) if not shader.startswith("sanitizer")]
    if wrong := [shader for shader in exact if measured[f"{shader}/different"]]:
        sys.exit(f"the results differ from the baseline's: {'; '.join(wrong)}")
    measured |= bench_pytorch.measure()

    print(f"{'':44}{'ours':>12}{'baseline':>12}{'':29}{'ours/base':>9}{'base/ours':>11}")
    for what, ours, name, theirs, unit in rows(measured):
        ratios = f"{ours / theirs:9.3f}{theirs / (ours or math.nan):11.3f}"
        print(f"{what:44}{ours:12.2f}{theirs:12.2f} {unit:4}{name:24}{ratios}")


if __name__ == "__main__":
    main()
