"""What is tested, and the words for how it came out. Collection imports this: no numerics here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from robustness.study.cell import Condition
from robustness.study.study import Claim, Study

ALPHA = 0.05
LOWER_IS_BETTER = frozenset({"degradation", "ece"})

SIGNIFICANCE = "significance"
CAPACITY = "capacity"
DEFAULT_PARAMETERS = "default parameters"
NOISE_FLOOR = "noise floor"
DATASET_SELECTION = "dataset selection"
ONE_SEED = "one seed gives no estimate of seed noise"


class Outcome(StrEnum):
    """How one check came out, gravest first."""

    INCOMPLETE = "incomplete"
    UNPAIRED = "not comparable"
    FAILED = "failed"
    DESELECTED = "not run"
    CANNOT_APPLY = "cannot apply"
    PASSED = "passed"
    NOT_NEEDED = "nothing to check"

    @property
    def gravity(self) -> int:
        return _GRAVITY[self]

    @property
    def verdict(self) -> "Verdict":
        """If this is the gravest outcome."""
        return _VERDICTS[self]


_GRAVITY = {outcome: -place for place, outcome in enumerate(Outcome)}


class Obstacle(NamedTuple):
    """Why there are no figures to judge."""

    outcome: Outcome
    reason: str


class Verdict(StrEnum):
    INCOMPLETE = "incomplete"
    NOT_COMPARABLE = "not comparable"
    WITHHELD = "withheld"
    NOT_CHECKED = "not checked"
    RANKED = "ranked"
    NO_DIFFERENCE = "no difference detected"


_VERDICTS = {
    Outcome.INCOMPLETE: Verdict.INCOMPLETE,
    Outcome.UNPAIRED: Verdict.NOT_COMPARABLE,
    Outcome.FAILED: Verdict.WITHHELD,
    Outcome.DESELECTED: Verdict.NOT_CHECKED,
    Outcome.CANNOT_APPLY: Verdict.NOT_CHECKED,
    Outcome.PASSED: Verdict.RANKED,
    Outcome.NOT_NEEDED: Verdict.NO_DIFFERENCE,
}


@dataclass(frozen=True)
class Hypothesis:
    """A stated claim or, without one, whatever else a condition's results assert."""

    condition: Condition
    claim: Claim | None = None

    @property
    def id(self) -> str:
        pair = [self.claim.more_robust, "over", self.claim.than] if self.claim else []
        return "-".join([*self.condition.markers, *pair])


@dataclass(frozen=True)
class Lead:
    """How far `first` is ahead of `second`, and the thresholds that this must pass."""

    first: str
    second: str
    #: False for a rival that the leader is not said to beat, but must not trail.
    asserted: bool
    #: Friedman's p, and the gap in mean rank that Nemenyi tests. Where a pair has a test of its
    #: own instead: its p after Holm, and its distance in the order against a threshold of 0.
    p: float
    rank_gap: float
    critical_difference: float
    #: In the noisy score itself.
    score_gap: float
    #: Twice the pooled seed deviation of the clean scores; NaN with one seed.
    noise_floor: float
    #: In mean degradation with default parameters; NaN without such results.
    untuned_gap: float
    #: In mean degradation without the block that favours `first` most; NaN with one block.
    least_gap: float
    #: The figures of one check, in words.
    figures: str = ""


@dataclass(frozen=True)
class Check:
    name: str
    outcome: Outcome
    #: One line, with the figures.
    reason: str
    #: The gravest first, then the closest to failing.
    leads: Sequence[Lead] = ()

    def __str__(self) -> str:
        return f"{self.name} check {self.outcome} ({self.reason})"

    @property
    def passed(self) -> bool:
        return self.outcome is Outcome.PASSED


@dataclass(frozen=True)
class Assessment:
    hypothesis: Hypothesis
    #: The (more robust, less robust) pairs that were examined.
    pairs: list[tuple[str, str]]
    checks: Mapping[str, Check]

    @property
    def verdict(self) -> Verdict:
        outcomes = (check.outcome for check in self.checks.values())
        return max(outcomes, key=lambda outcome: outcome.gravity).verdict

    @property
    def holds(self) -> bool | None:
        """True if significant and past every check, False if not, None if that is not known."""
        known = {Verdict.RANKED: True, Verdict.WITHHELD: False, Verdict.NO_DIFFERENCE: False}
        return known.get(self.verdict)

    @property
    def deciding(self) -> list[Check]:
        """The checks that the verdict rests on."""
        checks = [each for each in self.checks.values() if each.outcome.verdict is self.verdict]
        return checks[:1] if checks[0].name == SIGNIFICANCE else checks

    @property
    def distinct_checks(self) -> list[Check]:
        """One, named `all`, where one thing such as a missing cell settled every check."""
        outcomes = {(check.outcome, check.reason) for check in self.checks.values()}
        return [Check("all", *outcomes.pop())] if len(outcomes) == 1 else [*self.checks.values()]

    @property
    def reason(self) -> str:
        first = self.deciding[0]
        if first.name == SIGNIFICANCE:
            return f"{first.reason}; every check passed" if first.passed else first.reason
        return "; ".join(map(str, self.deciding))


def hypotheses(study: Study) -> list[Hypothesis]:
    return [
        Hypothesis(condition, claim)
        for condition in study.conditions
        for claim in [*(each for each in study.claims if each.condition == condition), None]
    ]


def noise_kinds(study: Study) -> dict[str, list[Condition]]:
    """Each has a leaderboard, which pools its conditions."""
    kinds: dict[str, list[Condition]] = {}
    for condition in study.conditions:
        kinds.setdefault(condition.noise, []).append(condition)
    return kinds


def check_names(study: Study) -> list[str]:
    """Methods share one encoder and its settings, so they have no default-parameter arm."""
    arm = [DEFAULT_PARAMETERS] if study.compares == "model" else []
    return [SIGNIFICANCE, CAPACITY, *arm, NOISE_FLOOR, DATASET_SELECTION]
