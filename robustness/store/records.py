"""What a finished cell leaves behind. Both tracks write the same record."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter


class Facts(BaseModel):
    """Typed JSON. Only the fields that were given are stored, and undeclared ones are kept."""

    model_config = ConfigDict(frozen=True, extra="allow", protected_namespaces=())


class DatasetFacts(Facts):
    rows: int | None = None
    features: int | None = None
    classes: int | None = None
    #: The share of the largest class.
    majority: float | None = None
    notes: list[str] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)
    train_rows: int = 0
    test_rows: int = 0
    #: `stratified`, `grouped` or `time`.
    split: str | None = None

    def warned(self, text: str) -> Self:
        return self.model_copy(update={"warnings": [*self.warnings, text]})


class TuningFacts(Facts):
    name: str = ""
    key: str = ""
    params: dict[str, Any] = Field(default_factory=dict)
    #: Those of `params` that the model was not given.
    unused: list[str] = Field(default_factory=list)
    validation_score: float | None = None
    #: These six repeat the study's `[tuning]`.
    candidates: int | None = None
    trees: int | None = None
    per_seed: bool = False
    labels: str | None = None
    search: str | None = None
    draw: str = "shared"


class Details(Facts):
    """What is read outside a track. The track adds fields that only it reads."""

    dataset: DatasetFacts = Field(default_factory=DatasetFacts)
    #: None where nothing was tuned.
    tuning: TuningFacts | None = None
    effective_params: dict[str, Any] = Field(default_factory=dict)
    trees: int | None = None
    #: Why a metric is None, by its name.
    undefined: dict[str, str] = Field(default_factory=dict)
    #: Under instance noise, how much more doubtful the flipped rows were, and whether too little.
    uncertainty_gap: float | None = None
    weak_draw: bool = False
    #: Whether the mitigation was told the true noise rate.
    reads_rate: bool = False
    #: What the recipe got beside the noisy labels: `votes`, `checks`. Such cells are ranked apart.
    extra: tuple[str, ...] = ()
    #: Of the arithmetic, such as `bf16`.
    precision: str | None = None


class Provenance(Facts):
    version: str | None = Field(default=None, alias="pytest-robustness")
    python: str | None = None
    machine: str | None = None
    commit: str | None = None
    time: str = ""
    #: The shipped reference that the record was taken from, if it was.
    reference: str | None = None


@dataclass(frozen=True)
class CellRecord:
    key: str
    #: Names the key together with all else that can change the result: versions, device, config.
    fingerprint: str
    #: `Cell.point` when the record was made, for people who read the store.
    point: dict[str, Any]
    #: The track's headline metric, which `metrics` holds under its own name too.
    score: float
    #: None marks a metric that is undefined here; `details.undefined` may say why.
    metrics: dict[str, float | None]
    realised_rate: float
    device: str
    #: Digests of the rows in each part and of the labels trained on. Cells can be paired only if
    #: these agree.
    split: str
    flips: str
    #: Names of the fit records behind the result; the last one was scored.
    fits: list[str]
    versions: dict[str, str]
    details: Details = field(default_factory=Details)
    provenance: Provenance = field(default_factory=Provenance)

    @classmethod
    def from_json(cls, document: object) -> Self:
        return _JSON.validate_python(document)

    def of_reference(self, name: str | None) -> Self:
        return replace(self, provenance=self.provenance.model_copy(update={"reference": name}))

    def to_json(self) -> dict[str, Any]:
        return _JSON.dump_python(self, by_alias=True, exclude_unset=True)


_JSON: TypeAdapter[Any] = TypeAdapter(CellRecord)
