"""The optimiser, its schedule, and keeping the best model."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from robustness.ner.data.corpus import Sentence
from robustness.ner.model.tagger import Tagger

WEIGHT_DECAY = 0.01
MAX_GRADIENT_NORM = 5.0


class Optimiser:
    """AdamW with clipping. Given `steps`, the rate rises for a share of them, then falls to 0."""

    def __init__(
        self, model: nn.Module, rate: float, steps: int | None = None, warm_up: float = 0.1
    ) -> None:
        self._parameters = list(model.parameters())
        self._adam = torch.optim.AdamW(self._parameters, weight_decay=WEIGHT_DECAY, fused=True)
        self._rate, self._steps = rate, steps
        self._rising = max(1, round(warm_up * (steps or 0)))
        self._taken = 0

    @property
    def rate(self) -> float:
        """The rate of the next step."""
        if self._steps is None:
            return self._rate
        if self._taken < self._rising:
            return self._rate * (self._taken + 1) / self._rising
        return self._rate * max(0, self._steps - self._taken) / (self._steps - self._rising + 1)

    def moments(self) -> dict[str, Tensor]:
        """AdamW's own state, which `resume` takes back."""
        state = self._adam.state_dict()["state"]
        return {f"{at}.{name}": value for at, own in state.items() for name, value in own.items()}

    def resume(self, moments: Mapping[str, Tensor], taken: int) -> None:
        state: dict[int, dict[str, Tensor]] = {}
        for key, value in moments.items():
            at, name = key.split(".")
            state.setdefault(int(at), {})[name] = value
        self._adam.load_state_dict(self._adam.state_dict() | {"state": state})
        self._taken = taken

    def step(self, loss: Tensor | None = None) -> None:
        """Without a loss it uses the gradients at hand; with neither, only the schedule moves."""
        if loss is not None:
            loss.backward()
        if any(parameter.grad is not None for parameter in self._parameters):
            nn.utils.clip_grad_norm_(self._parameters, MAX_GRADIENT_NORM, foreach=True)
            self._adam.param_groups[0]["lr"] = self.rate
            self._adam.step()
            self._adam.zero_grad()
        self._taken += 1


class BestModel:
    """Early stopping on validation F1, once the tagger has begun to learn."""

    #: An untrained head finds a few mentions by luck, and then none for a long while.
    _LEARNT = 0.25

    def __init__(
        self, tagger: Tagger, validation: Sequence[Sentence], patience: int, min_steps: int = 0
    ) -> None:
        self._min_steps = min_steps
        self._tagger, self._validation, self._patience = tagger, validation, patience
        self._weights: dict[str, Tensor] = {}
        self._misses = 0
        self.score = 0.0
        self.step = 0

    def should_stop(self, step: int) -> bool:
        score = self._tagger.score(self._validation)
        if score > self.score:
            self.score, self.step, self._misses = score, step, 0
            self._weights = {n: each.clone() for n, each in self._tagger.state_dict().items()}
        elif score > 0 and self.score > self._LEARNT:
            self._misses += 1
        return self._misses >= self._patience and step >= self._min_steps

    def restore(self) -> None:
        if self._weights:
            self._tagger.load_state_dict(self._weights)
