"""A training's state on disk, so that one that was killed goes on where it was."""

import time
from collections.abc import Callable
from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from robustness.ner.model.optimiser import Optimiser
from robustness.store.files import write_atomically

FORMAT = {"format": "1"}
SAVE_EVERY_SECONDS = 60


class Journal:
    """The path must name all that the training depends on. `hear` gets the step and the total."""

    def __init__(self, path: Path, hear: Callable[[int, int], None]) -> None:
        self._path, self._hear, self._saved = path, hear, time.monotonic()

    def resume(self, model: nn.Module, optimiser: Optimiser) -> int:
        """The number of steps that were taken before."""
        if (state := read_tensors(self._path)) is None:
            return 0
        model.load_state_dict(_under("model.", state))
        optimiser.resume(_under("moments.", state), int(state["step"]))
        torch.set_rng_state(state["dropout"])
        if "gpu_dropout" in state:
            torch.cuda.set_rng_state(state["gpu_dropout"], next(model.parameters()).device)
        return int(state["step"])

    def note(self, model: nn.Module, optimiser: Optimiser, step: int, steps: int) -> None:
        if step == steps or time.monotonic() - self._saved >= SAVE_EVERY_SECONDS:
            state = {"step": torch.tensor(step), "dropout": torch.get_rng_state()}
            if (device := next(model.parameters()).device).type == "cuda":
                state["gpu_dropout"] = torch.cuda.get_rng_state(device)
            state |= {f"model.{name}": each for name, each in model.state_dict().items()}
            if step < steps:
                state |= {f"moments.{name}": each for name, each in optimiser.moments().items()}
            write_tensors(state, self._path)
            self._saved = time.monotonic()
        self._hear(step, steps)


def write_tensors(tensors: dict[str, Tensor], path: Path) -> None:
    own = {name: each.cpu().clone().contiguous() for name, each in tensors.items()}
    write_atomically(path, safetensors.torch.save(own, FORMAT))


def read_tensors(path: Path) -> dict[str, Tensor] | None:
    try:
        return safetensors.torch.load_file(path)
    except (FileNotFoundError, safetensors.SafetensorError):
        return None


def _under(prefix: str, state: dict[str, Tensor]) -> dict[str, Tensor]:
    return {key.removeprefix(prefix): each for key, each in state.items() if key.startswith(prefix)}
