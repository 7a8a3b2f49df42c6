"""How a study names a table: from the catalogue, by OpenML id, or as a file."""

import functools
import tomllib
from pathlib import Path
from typing import Any, Self

from pydantic import Field, PrivateAttr, ValidationInfo, model_validator

from robustness.study.digest import digest, file_digest, require_unchanged
from robustness.study.schema import (
    BadValue,
    Count,
    Section,
    first_file,
    require_file,
    require_known,
)

#: The label set of a dataset that has votes and names no noisy labels.
MAJORITY = "majority"


@functools.cache
def catalogue() -> dict[str, dict[str, Any]]:
    """The datasets that a study can list by name alone."""
    return tomllib.loads(Path(__file__).with_name("catalogue.toml").read_text(encoding="utf-8"))


@functools.cache
def real_catalogue() -> dict[str, dict[str, Any]]:
    """Those with real noisy labels, which are made from their authors' files."""
    return tomllib.loads(Path(__file__).with_name("real_noise.toml").read_text(encoding="utf-8"))


class Publication(Section):
    """Where a dataset with real noise comes from."""

    #: A function of `robustness.tabular.converters`, which is given `files` in order.
    converter: str
    repository: str
    commit: str
    #: The zip in the repository that holds the files, if one does, and its SHA-256.
    archive: tuple[str, str] | None = Field(default=None, strict=False)
    #: Each path's SHA-256. Where that is empty, only the dataset's checksum guards it.
    files: dict[str, str]
    #: Rows with this value in this column are not used.
    leave_out: dict[str, str] = {}
    labelled_by: str
    truth: str
    credit: str
    licence: str


class Dataset(Section):
    name: str = Field(min_length=1)

    # Where it comes from: one of these three.
    embedded: bool = False
    openml: Count | None = None
    #: Starts from the study file's folder, or from `--robustness-data`.
    file: str | None = None

    #: `Table.checksum`. With it, stored results are found without the data.
    checksum: str | None = None
    #: Take the source's column types as they are, and drop no id, date or text column.
    curated: bool = False
    gpu: bool = False
    #: Run it only in the arms that name it, and not in the main grid.
    arms_only: bool = False
    # Declared so that markers and time estimates need no data.
    rows: Count | None = None
    features: Count | None = None
    categorical_features: int = Field(default=0, ge=0)
    classes: int | None = Field(default=None, ge=2)

    target: str | None = None
    #: Columns of real noisy labels; `target` then holds the true ones.
    noisy_labels: list[str] = []
    #: A file of annotators' votes, wide or long, and columns of the table that hold votes.
    votes: str | None = None
    vote_columns: list[str] = []
    #: Use a random sample of a larger table.
    max_rows: int | None = Field(default=None, ge=50)
    #: Makes `file` and `votes` where they are not found.
    published: Publication | None = None
    #: How to read the source: the keyword arguments of `robustness.tables.reading.ReadOptions`.
    read: dict[str, Any] = {}

    _content: str | None = PrivateAttr(default=None)
    _votes_content: str | None = PrivateAttr(default=None)

    @classmethod
    def with_presets(cls, table: dict[str, Any]) -> dict[str, Any]:
        name = table.get("name")
        if not isinstance(name, str) or {"embedded", "openml", "file"} & table.keys():
            return table
        if name in real_catalogue():
            return real_catalogue()[name] | table
        known = [*catalogue(), *real_catalogue()]
        require_known("", name, known, "dataset (give `file` or `openml` for your own)")
        return {"curated": True, **catalogue()[name], **table}

    @model_validator(mode="after")
    def _check_source(self, info: ValidationInfo) -> Self:
        if [self.embedded, self.openml is not None, self.file is not None].count(True) != 1:
            raise ValueError("give either `file` or `openml`")
        if self.file and not self.target:
            raise BadValue("target", "name the column that holds the labels")
        if self.file and not self.checksum:
            self._content = file_digest(require_file("file", self.file, info))
        if self.curated and (self.noisy_labels or self.has_votes):
            raise BadValue("curated", "a curated table has no noisy labels or votes")
        if self.votes and not self.checksum:
            self._votes_content = file_digest(require_file("votes", self.votes, info))
        return self

    @property
    def has_votes(self) -> bool:
        return bool(self.votes or self.vote_columns)

    @property
    def has_text(self) -> bool:
        return bool(self.read.get("text"))

    @property
    def label_sets(self) -> list[str]:
        return self.noisy_labels or ([MAJORITY] if self.has_votes else [])

    def locate(self, *folders: Path | None) -> Path | None:
        """The dataset's file in the first of these folders that has it."""
        return first_file(self.file or f"tabular/{self.name}.parquet", *folders)

    def require_unchanged(self, file: Path | None, votes: Path | None) -> None:
        require_unchanged(file, self._content)
        require_unchanged(votes, self._votes_content)

    @functools.cached_property
    def identity(self) -> str:
        content = self.checksum or self._content or f"openml:{self.openml}"
        settings: list[object] = [content, self.target, self.noisy_labels, self.read, self.curated]
        # Only where they are set, so that other datasets keep their keys.
        if self.has_votes or self.max_rows:
            settings += [self._votes_content, self.vote_columns, self.max_rows]
        return digest(*settings)

    @property
    def traits(self) -> tuple[str, ...]:
        if self.classes is None:
            return ()
        return ("binary" if self.classes == 2 else "multiclass",)
