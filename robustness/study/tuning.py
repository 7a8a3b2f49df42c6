"""The `[tuning]` table of a tabular study."""

from typing import Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

from robustness.study.schema import BadValue, Count, Section, Seed, require_known


class Range(Section):
    """One dimension of a search space: `{ low, high }`, or a list of choices."""

    low: int | float | None = None
    high: int | float | None = None
    log: bool = False
    choices: list[JsonValue] | None = Field(default=None, min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, value: Any) -> Any:
        return {"choices": value} if isinstance(value, list) else value

    @model_validator(mode="after")
    def _check_ends(self) -> Self:
        if self.choices is not None and self.low is None and self.high is None:
            return self
        if self.choices is not None or self.low is None or self.high is None:
            raise ValueError("give `low` and `high`, or a list of choices")
        if self.low > self.high:
            raise ValueError(f"low ({self.low}) is above high ({self.high})")
        if self.log and self.low <= 0:
            raise ValueError("a logarithmic range starts above 0")
        return self

    @property
    def extremes(self) -> list[Any]:
        return self.choices or [self.low, self.high]

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    def holds(self, value: Any) -> bool:
        if self.choices is not None:
            return value in self.choices
        # Drawn values keep four digits, which can carry one just past an end.
        low, high = (float(f"{end:.4g}") for end in self.extremes)
        return type(value) in (int, float) and low <= float(f"{value:.4g}") <= high


#: The knobs that mean the same in every tree library, with the paper's ranges.
SHARED_SPACE = {
    "learning_rate": Range(low=0.01, high=0.3, log=True),
    "depth": Range(low=4, high=10),
    "min_leaf_rows": Range(choices=[1, 5, 20, 50]),
    "row_share": Range(low=0.6, high=1.0),
    "column_share": Range(low=0.6, high=1.0),
    "l2": Range(low=0.1, high=10.0, log=True),
}

_POSSIBLE = {
    "learning_rate": ("above 0 and at most 1", lambda value: 0 < value <= 1),
    "depth": ("a whole number from 1 to 16", lambda value: value in range(1, 17)),
    "min_leaf_rows": ("a whole number from 1", lambda value: value >= 1 and value % 1 == 0),
    "row_share": ("above 0 and at most 1", lambda value: 0 < value <= 1),
    "column_share": ("above 0 and at most 1", lambda value: 0 < value <= 1),
    "l2": ("0 or more", lambda value: value >= 0),
}


def require_possible(key: str, knob: str, value: Any) -> None:
    """Refuse a value that a shared knob cannot take. Other names are the library's to judge."""
    if knob in _POSSIBLE:
        description, is_possible = _POSSIBLE[knob]
        if type(value) not in (int, float) or not is_possible(value):
            raise BadValue(key, f"{knob} must be {description}, not {value!r}")


class Tuning(Section):
    candidates: Count = 20
    trees: Count = 200
    max_rows: int = Field(default=15_000, ge=20)
    #: Seeds the candidates and, unless `per_seed`, names the split whose training rows are used.
    seed: Seed = 42
    per_seed: bool = False
    #: One draw of candidates for all datasets, or one for each, whose luck then averages out.
    draw: Literal["shared", "per_dataset"] = "shared"
    #: `noisy` tunes anew under every condition, on that condition's labels. `real` tunes once, on
    #: a dataset's first real label set, which then stratifies the splits too.
    labels: Literal["clean", "noisy", "real"] = "clean"
    search: Literal["random", "halving"] = "random"
    #: Replaces dimensions of the shared space.
    space: dict[str, Range] = {}
    #: A file of tuned configs, from `robustness tune`. Those that fit the study are kept.
    configs: str | None = None

    @model_validator(mode="after")
    def _check_space(self) -> Self:
        for knob, dimension in self.space.items():
            require_known(f"space.{knob}", knob, SHARED_SPACE, "knob")
            for value in dimension.extremes:
                require_possible(f"space.{knob}", knob, value)
        return self

    @property
    def shared_space(self) -> dict[str, Range]:
        return SHARED_SPACE | self.space

    def identity(self, own_space: dict[str, Range] | None) -> list[Any]:
        space = self.shared_space if own_space is None else own_space
        ranges = {name: [r.low, r.high, r.log, r.choices] for name, r in space.items()}
        draw = [] if self.draw == "shared" else [self.draw]  # keys were first made without it
        return [self.candidates, self.trees, self.max_rows, self.seed, self.search, ranges, *draw]
