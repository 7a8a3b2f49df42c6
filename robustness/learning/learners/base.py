"""What every model offers to the protocol."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from robustness.errors import Unsupported
from robustness.learning.examples import Examples
from robustness.learning.features import Encoding, Features, Floats, Labels
from robustness.learning.losses import Loss
from robustness.learning.metrics import row_losses

#: The parameters that mean the same in every tree library, with their types.
KNOBS: dict[str, type] = dict.fromkeys(["learning_rate", "row_share", "column_share", "l2"], float)
KNOBS |= {"depth": int, "min_leaf_rows": int}
#: What XGBoost and LightGBM would watch in place of log-loss. It changes no tree, and is left out.
METRIC_NAMES = {"eval_metric", "metric", "metrics", "metric_types"}


@dataclass(frozen=True)
class FitSettings:
    classes: int
    trees: int
    seed: int
    #: Shared knobs by our names, and anything else by the library's; the latter win.
    params: Mapping[str, Any] = field(default_factory=dict)
    threads: int = 1
    #: The index of the GPU to use.
    gpu: int | None = None
    #: Keep to what a GPU can do, wherever the fit runs, so that the protocol is the same on both.
    gpu_protocol: bool = False


@dataclass(frozen=True)
class TrainingData:
    features: Features
    labels: Labels
    weights: Floats | None = None
    #: Watched round by round, without changing the fit.
    validation: Examples | None = None
    #: In place of log-loss; only for a learner that `takes_loss`.
    loss: Loss | None = None

    @classmethod
    def of(cls, examples: Examples, validation: Examples | None = None) -> "TrainingData":
        return cls(examples.features, examples.labels, examples.weights, validation)

    def validation_losses(self, stages: Iterable[Floats]) -> Floats:
        """The log-loss of each round's probabilities for the validation rows."""
        assert self.validation
        labels, weights = self.validation.labels, self.validation.weights
        return np.array([np.average(row_losses(each, labels), weights=weights) for each in stages])

    def refuse_with_loss(self, params: Mapping[str, Any], own: set[str]) -> None:
        """`own` are parameters of the library's loss, which another loss would silently undo."""
        if self.loss and (lost := own & params.keys()):
            raise Unsupported(f"another loss would not heed `{min(lost)}`")

    def objective(self, scale: float) -> Callable[[Floats, Any], tuple[Floats, Floats]]:
        """`loss` as a library calls it. `scale` is what its own softmax puts on the curvature."""

        def step(margins: Floats, _: Any) -> tuple[Floats, Floats]:
            assert self.loss
            gradient, curvature = self.loss.boosting_step(margins, self.labels, self.weights)
            return gradient, curvature * (1 if margins.ndim == 1 else scale)

        return step


class FittedModel:
    """`trees` asks for the model as it stood after so many rounds; None is the whole model."""

    #: The parameters given to the library.
    params: dict[str, Any]
    #: Rounds held, or None for a model whose earlier rounds cannot be read.
    rounds: int | None = None
    device: str = "cpu"
    validation_losses: Floats | None = None
    #: As its learner says.
    is_users = False
    #: For new rows; None if the model takes them as they are.
    encoding: Encoding | None = None

    def count_rounds(self, features: Features) -> int | None:
        """`rounds`, also of a model that tells them only by predicting a row."""
        return self.rounds

    def probabilities(self, features: Features, trees: int | None = None) -> Floats | None:
        """One column per class, or None if the model has no probabilities."""
        raise NotImplementedError

    def predict(self, features: Features) -> Labels:
        """The model's own answer, which need not be its most probable class."""
        return self.classify(features)[0]

    def classify(
        self, features: Features, trees: int | None = None
    ) -> tuple[Labels, Floats | None]:
        """The most probable classes, and the probabilities if there are any."""
        found = self.probabilities(features, trees)
        return self.predict(features) if found is None else found.argmax(axis=1), found

    def importances(self, trees: int | None = None) -> Floats | None:
        return None

    def all_params(self) -> dict[str, Any]:
        """`params` with the defaults that the library filled in."""
        return self.params


class Learner:
    """Creating one imports no library, so stored results can be looked up quickly."""

    #: For each library that does the fit, the distributions that it is published as.
    libraries: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    #: Whether it adds trees one after another, scaled by a learning rate.
    boosts: ClassVar[bool] = True
    #: Whether it trains with `TrainingData.loss`.
    takes_loss: ClassVar[bool] = False
    #: Raise it when what the library is told on a GPU changes, and those fits are done again.
    gpu_version: ClassVar[int] = 1
    #: The library's own names for each shared knob that it has. It is given the first.
    spellings: ClassVar[Mapping[str, list[str]]] = {}
    #: The names that its users give to the number of trees.
    tree_counts: ClassVar[Collection[str]] = ()
    #: A user's `predict` may follow a rule of its own, and its probabilities be on any scale.
    is_users: ClassVar[bool] = False
    #: Whether it reads `Features.values`, and not the rows as they were given.
    encodes = True

    def space(self, shared: Mapping[str, Any]) -> Mapping[str, Any]:
        """What tuning searches unless a study says otherwise, written as in a study file."""
        return shared

    def set_by(self, params: Mapping[str, Any]) -> set[str]:
        """These parameters' names, with all others for the same thing."""
        synonyms = [*({knob, *names} for knob, names in self.spellings.items()), self.tree_counts]
        return set(params).union(*(names for names in synonyms if params.keys() & names))

    def unused(self, params: Mapping[str, Any], gpu_protocol: bool) -> set[str]:
        """The knobs among these parameters that the library is not given."""
        return (params.keys() & KNOBS) - self.spellings.keys()

    def translate(self, params: Mapping[str, Any], **derived: Any) -> dict[str, Any]:
        """The library's parameters for our knobs, then the `derived` ones, then its own."""
        knobs = (knob for knob in params if knob in KNOBS and knob in self.spellings)
        native = {self.spellings[knob][0]: KNOBS[knob](params[knob]) for knob in knobs}
        return native | derived | {name: params[name] for name in params if name not in KNOBS}

    def counts_rows(self, params: Mapping[str, Any], features: Features) -> bool:
        """Whether it encodes a category by its rows' labels, whatever their weights."""
        return False

    def can_use_gpu(self) -> bool:
        return False

    def check_for_gpu(self, params: Mapping[str, Any]) -> None:
        """Raise for what passes `check`, which runs on a CPU, and would be refused on a GPU."""

    def check(self, params: Mapping[str, Any], columns: int = 2, classes: int = 2) -> None:
        """Raise if the library would refuse these parameters, or silently ignore one."""
        if params.keys() - KNOBS:
            rows = 20 * classes
            features = Features(np.random.default_rng(0).random((rows, columns)))
            data = TrainingData(features, np.arange(rows) % classes)
            model = self.fit(data, FitSettings(classes, trees=2, seed=0, params=params))
            if (found := model.probabilities(features)) is None or found.shape != (rows, classes):
                raise ValueError("it must give a probability for each class")

    def cautions(self, params: Mapping[str, Any]) -> Iterator[str]:
        """Of parameters that pass `check`, and still do not do what they say."""
        for name in sorted(params.keys() & {"seed", "random_seed", "random_state"}):
            yield f"`{name}` clashes with the seed that the study gives each cell"
        for name in sorted(self.unused(params, gpu_protocol=False)):
            yield f"`{name}` has no effect"

    def fit(self, data: TrainingData, settings: FitSettings) -> FittedModel:
        raise NotImplementedError


def leaves(params: Mapping[str, Any], name: str) -> dict[str, int]:
    """A default of 31 leaves would make every depth from 5 up the same model."""
    return {name: 2 ** int(params["depth"])} if "depth" in params else {}
