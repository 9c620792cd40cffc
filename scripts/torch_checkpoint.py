"""Moves a model and its AdamW state between PyTorch and a checkpoint of format version 1."""

from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file

VERSION = {"wgpu_barrier.version": "1"}


def states(
    model: torch.nn.Module, optimiser: torch.optim.AdamW
) -> list[tuple[str, torch.nn.Parameter, list[str]]]:
    """Each parameter with its name and the fields of its state."""
    fields = ["step", "exp_avg", "exp_avg_sq"]
    if any(group["amsgrad"] for group in optimiser.param_groups):
        fields.append("max_exp_avg_sq")
    return [(name, weight, fields) for name, weight in model.named_parameters()]


def save(
    path: Path,
    model: torch.nn.Module,
    optimiser: torch.optim.AdamW,
    scaler: torch.amp.GradScaler | None = None,
    notes: dict[str, str] | None = None,
) -> None:
    tensors = {}
    for name, weight, fields in states(model, optimiser):
        tensors[f"model.{name}"] = weight
        for field in fields:
            # PyTorch has no state for a parameter that has never had a gradient.
            zeros = torch.zeros(() if field == "step" else weight.shape)
            tensors[f"state.{name}.{field}"] = optimiser.state.get(weight, {}).get(field, zeros)
    if scaler:
        for field in ["scale", "_growth_tracker"]:
            tensors[f"scaler.{field}"] = torch.tensor(scaler.state_dict()[field])
    tensors = {key: tensor.detach().float().cpu().contiguous() for key, tensor in tensors.items()}
    metadata = {f"note.{key}": text for key, text in (notes or {}).items()}
    save_file(tensors, path, VERSION | metadata)


def load(
    path: Path,
    model: torch.nn.Module,
    optimiser: torch.optim.AdamW,
    scaler: torch.amp.GradScaler | None = None,
) -> dict[str, str]:
    """Restores the model, the optimiser and the scaler, and gives the notes."""
    with safe_open(path, "pt") as file, torch.no_grad():
        metadata = file.metadata() or {}
        if not VERSION.items() <= metadata.items():
            raise ValueError(f"{path} is not a checkpoint of version 1")
        trained = {weight for group in optimiser.param_groups for weight in group["params"]}
        for name, weight, fields in states(model, optimiser):
            weight.copy_(file.get_tensor(f"model.{name}"))
            if weight in trained:
                optimiser.state[weight] = {f: file.get_tensor(f"state.{name}.{f}") for f in fields}
        # This moves each tensor of the state to where the optimiser wants it.
        optimiser.load_state_dict(optimiser.state_dict())
        if scaler:
            scale = file.get_tensor("scaler.scale").item()
            tracker = int(file.get_tensor("scaler._growth_tracker").item())
            scaler.load_state_dict(
                scaler.state_dict() | {"scale": scale, "_growth_tracker": tracker}
            )
    return {key[5:]: text for key, text in metadata.items() if key.startswith("note.")}
