"""Moves a model and its AdamW state between PyTorch and a checkpoint."""

import zlib
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch.optim.swa_utils import AveragedModel

VERSION_KEY = "wgpu_barrier.version"
VERSIONS = ("1", "2", "3")
CHECKSUM_PREFIX = "wgpu_barrier.checksum."
NOTE_PREFIX = "note."


def states(
    model: torch.nn.Module, optimiser: torch.optim.AdamW
) -> list[tuple[str, torch.nn.Parameter, list[str]]]:
    """Each parameter with its name and the fields of its state."""
    fields = ["step", "exp_avg", "exp_avg_sq"]
    if any(group["amsgrad"] for group in optimiser.param_groups):
        fields.append("max_exp_avg_sq")
    return [(name, weight, fields) for name, weight in model.named_parameters()]


def stored(tensor: torch.Tensor) -> torch.Tensor:
    """A tensor as the file has it: 16-bit floats as they are, and all else as f32."""
    is_half = tensor.dtype in (torch.bfloat16, torch.float16)
    return (tensor if is_half else tensor.float()).detach().cpu().contiguous()


def checksums(tensors: dict[str, torch.Tensor], notes: dict[str, str]) -> dict[str, str]:
    """The metadata that holds the CRC-32 of each tensor's bytes, and that of the notes."""
    data = {key: tensor.reshape(-1).view(torch.uint8).numpy() for key, tensor in tensors.items()}
    data["__metadata__"] = "".join(f"{name}\0{notes[name]}\0" for name in sorted(notes)).encode()
    return {CHECKSUM_PREFIX + key: f"{zlib.crc32(value):08x}" for key, value in data.items()}


def save(
    path: Path,
    model: torch.nn.Module,
    optimiser: torch.optim.AdamW,
    scaler: torch.amp.GradScaler | None = None,
    notes: dict[str, str] | None = None,
    average: AveragedModel | None = None,
) -> None:
    """Writes the run in the newest format, unless it has diverged."""
    tensors: dict[str, torch.Tensor] = {}
    for name, weight, fields in states(model, optimiser):
        if weight.requires_grad and not weight.isfinite().all():
            raise ValueError(f"`model.{name}` is not finite, so nothing was saved")
        tensors[f"model.{name}"] = weight
        for field in fields:
            # PyTorch has no state for a parameter that has never had a gradient.
            zeros = torch.zeros(()) if field == "step" else torch.zeros_like(weight)
            tensors[f"state.{name}.{field}"] = optimiser.state.get(weight, {}).get(field, zeros)
    if scaler:
        for field in ["scale", "_growth_tracker"]:
            tensors[f"scaler.{field}"] = torch.tensor(scaler.state_dict()[field])
    if average is not None:
        tensors["averager.n_averaged"] = average.n_averaged
        for name, weight in average.module.named_parameters():
            tensors[f"state.{name}.average"] = weight.float()
    tensors = {key: stored(tensor) for key, tensor in tensors.items()}
    notes = notes or {}
    metadata = {NOTE_PREFIX + name: text for name, text in notes.items()}
    save_file(tensors, path, {VERSION_KEY: VERSIONS[-1]} | metadata | checksums(tensors, notes))


def read(path: Path) -> tuple[dict[str, torch.Tensor], dict[str, str]]:
    """The tensors and the notes of a checkpoint that is not damaged."""
    with safe_open(path, "pt") as file:
        metadata = file.metadata() or {}
        if metadata.get(VERSION_KEY) not in VERSIONS:
            raise ValueError(f"{path} is not a checkpoint of version {', '.join(VERSIONS)}")
        tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    notes = {
        key.removeprefix(NOTE_PREFIX): text
        for key, text in metadata.items()
        if key.startswith(NOTE_PREFIX)
    }
    for key, found in checksums(tensors, notes).items():
        if metadata.get(key, found) != found:
            raise ValueError(f"`{key.removeprefix(CHECKSUM_PREFIX)}` of {path} is damaged")
    return tensors, notes


def load(
    path: Path,
    model: torch.nn.Module,
    optimiser: torch.optim.AdamW,
    scaler: torch.amp.GradScaler | None = None,
    average: AveragedModel | None = None,
) -> dict[str, str]:
    """Restores the model, the optimiser, the scaler and the average, and gives the notes."""
    tensors, notes = read(path)
    with torch.no_grad():
        trained = {weight for group in optimiser.param_groups for weight in group["params"]}
        for name, weight, fields in states(model, optimiser):
            weight.copy_(tensors[f"model.{name}"])
            if weight in trained:
                optimiser.state[weight] = {f: tensors[f"state.{name}.{f}"] for f in fields}
        # This gives each tensor of the state the place and the type of its parameter.
        optimiser.load_state_dict(optimiser.state_dict())
        if scaler:
            scale = tensors["scaler.scale"].item()
            tracker = int(tensors["scaler._growth_tracker"].item())
            scaler.load_state_dict(
                scaler.state_dict() | {"scale": scale, "_growth_tracker": tracker}
            )
        if average is not None:
            average.n_averaged.fill_(int(tensors["averager.n_averaged"].item()))
            for name, weight in average.module.named_parameters():
                weight.copy_(tensors[f"state.{name}.average"])
    return notes
