"""Learning to reweight (Ren et al. 2018), word by word as in Zhu et al. 2023."""

from collections.abc import Sequence
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import cross_entropy

from robustness.ner.data.corpus import Sentence
from robustness.ner.methods.meta_gradients import (
    TrialStep,
    twice_differentiable,
    validation_gradient,
)
from robustness.ner.methods.task import Task
from robustness.ner.model.optimiser import BestModel
from robustness.ner.model.tagger import Tagger
from robustness.study.schema import Count


def l2r(
    task: Task,
    batch_size: Count = 16,
    check_every: Annotated[float, Field(gt=0)] = 0.1,
    patience: Count = 10,
) -> Tagger:
    """Train on the words whose gradient agrees with a validation batch's.

    `check_every` is in epochs; the study's epochs are the cap.
    """
    tagger = task.new_tagger()
    steps = task.steps_for(task.train, batch_size)
    interval = max(1, round(check_every * (steps / task.settings.epochs)))
    optimiser = task.optimiser(tagger, steps)
    best = BestModel(tagger, task.validation, patience, task.settings.min_steps)
    batches = task.endless_batches(task.train, batch_size)
    validation_batches = task.endless_batches(task.validation, batch_size)
    for step in range(1, steps + 1):
        batch = next(batches)
        logits = twice_differentiable(tagger, tagger.windows(batch, task.rng))
        losses = cross_entropy(logits, tagger.targets(batch), reduction="none")
        weights = word_weights(tagger, losses, next(validation_batches))
        optimiser.step((weights * losses).sum() if weights.any() else None)
        if (step % interval == 0 or step == steps) and best.should_stop(step):
            break
    best.restore()
    task.notes |= {"steps": step, "best_step": best.step}
    return tagger


def word_weights(tagger: Tagger, losses: Tensor, validation: Sequence[Sentence]) -> Tensor:
    """They sum to 1, or are all 0. The trial step has weights of 0, so it moves nothing."""
    trial = TrialStep(tagger, losses, torch.zeros_like(losses))
    weights = trial.gains(validation_gradient(tagger, validation)).clamp(min=0)
    return weights / weights.sum().clamp(min=torch.finfo(weights.dtype).tiny)
