"""Moves a model and its AdamW state between PyTorch and a checkpoint."""

from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch.optim.swa_utils import AveragedModel

VERSION_KEY = "wgpu_barrier.version"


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


def save(
    path: Path,
    model: torch.nn.Module,
    optimiser: torch.optim.AdamW,
    scaler: torch.amp.GradScaler | None = None,
    notes: dict[str, str] | None = None,
    average: AveragedModel | None = None,
) -> None:
    tensors: dict[str, torch.Tensor] = {}
    for name, weight, fields in states(model, optimiser):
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
    is_plain = average is None and all(t.dtype == torch.float32 for t in tensors.values())
    metadata = {f"note.{key}": text for key, text in (notes or {}).items()}
    save_file(tensors, path, {VERSION_KEY: "1" if is_plain else "2"} | metadata)


def load(
    path: Path,
    model: torch.nn.Module,
    optimiser: torch.optim.AdamW,
    scaler: torch.amp.GradScaler | None = None,
    average: AveragedModel | None = None,
) -> dict[str, str]:
    """Restores the model, the optimiser, the scaler and the average, and gives the notes."""
    with safe_open(path, "pt") as file, torch.no_grad():
        metadata = file.metadata() or {}
        if metadata.get(VERSION_KEY) not in ("1", "2"):
            raise ValueError(f"{path} is not a checkpoint of version 1 or 2")
        trained = {weight for group in optimiser.param_groups for weight in group["params"]}
        for name, weight, fields in states(model, optimiser):
            weight.copy_(file.get_tensor(f"model.{name}"))
            if weight in trained:
                optimiser.state[weight] = {f: file.get_tensor(f"state.{name}.{f}") for f in fields}
        # This gives each tensor of the state the place and the type of its parameter.
        optimiser.load_state_dict(optimiser.state_dict())
        if scaler:
            scale = file.get_tensor("scaler.scale").item()
            tracker = int(file.get_tensor("scaler._growth_tracker").item())
            scaler.load_state_dict(
                scaler.state_dict() | {"scale": scale, "_growth_tracker": tracker}
            )
        if average is not None:
            average.n_averaged.fill_(int(file.get_tensor("averager.n_averaged").item()))
            for name, weight in average.module.named_parameters():
                weight.copy_(file.get_tensor(f"state.{name}.average"))
    return {key[5:]: text for key, text in metadata.items() if key.startswith("note.")}
