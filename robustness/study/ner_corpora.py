"""How a study names a corpus: one that ships, or the user's CoNLL files."""

import functools
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PrivateAttr, ValidationInfo, model_validator

from robustness.study.digest import digest, file_digest, require_unchanged
from robustness.study.schema import BadValue, Count, Section, require_file, require_known

#: The corpora that a study can list by name alone, with their real noisy label sets.
SHIPPED = {
    "noisebench": ("expert", "crowdbest", "crowd", "distant", "weak", "llm"),
    "noisebench-german": ("expert", "llm"),
    "wikigold": ("distant",),
}
#: Training words, for time estimates that load no data. The German figure is approximate.
_TRAINING_WORDS = {"noisebench": 67_779, "noisebench-german": 175_000, "wikigold": 21_400}


class LabelSet(Section):
    """Where a real noisy label set stands: a column of the corpus's files, or files of its own."""

    #: Counts from 1. In a file of its own, the first column of tags by default.
    column: Count | None = None
    train: str | None = None
    validation: str | None = None


def _spelled_out(label_set: Any) -> Any:
    if isinstance(label_set, str):
        return {"train": label_set}
    return {"column": label_set} if isinstance(label_set, int) else label_set


class CorpusSource(Section):
    name: str = Field(min_length=1)
    #: Paths start from the study file's folder, or from `--robustness-data`.
    train: str | None = None
    validation: str | None = None
    test: str | None = None
    #: The column of true tags in `train` and `validation`; the first column of tags by default.
    column: Count | None = None
    test_column: Count | None = None
    noisy_labels: dict[str, Annotated[LabelSet, BeforeValidator(_spelled_out)]] = {}
    #: Without a `validation` file, this share of the training sentences is held out.
    validation_share: float = Field(default=0.17, gt=0, lt=1)
    #: Runs only these of the noisy label sets.
    label_sets: list[str] | None = None

    _paths: dict[str, Path] = PrivateAttr(default_factory=dict)

    @model_validator(mode="after")
    def _check_source(self, info: ValidationInfo) -> Self:
        if self.train is None:
            what = "corpus (give `train` and `test` for your own)"
            require_known("", self.name, SHIPPED, what)
            if extra := sorted(self.model_fields_set - {"name", "label_sets"}):
                raise BadValue(extra[0], "this key belongs to a corpus with a `train` file")
        elif self.test is None:
            raise BadValue("test", "name the file of cleanly labelled test sentences")
        elif self.name in SHIPPED:
            raise BadValue("name", f"{self.name!r} is taken; choose another name")
        for name in self.label_sets or []:
            require_known("label_sets", name, self._offered, "label set")
        files = {"train": self.train, "validation": self.validation, "test": self.test}
        for name, labels in self.noisy_labels.items():
            self._check_label_set(name, labels)
            files[f"noisy_labels.{name}"] = labels.train
            files[f"noisy_labels.{name}.validation"] = labels.validation
        for key, file in files.items():
            if file is not None:
                self._paths[file] = require_file(key, file, info)
        return self

    def _check_label_set(self, name: str, labels: LabelSet) -> None:
        key = f"noisy_labels.{name}"
        if name in ("", "clean"):
            raise BadValue(key, f"{name!r} cannot name a noisy label set")
        if labels.train is None and (labels.column is None or labels.validation):
            raise BadValue(key, "give a column's number, or a `train` file")
        if labels.train and bool(labels.validation) != bool(self.validation):
            raise BadValue(
                key,
                "validation labels must be as noisy as the training labels: give `validation` "
                "for both the corpus and this label set, or for neither",
            )

    def path(self, file: str) -> Path:
        return self._paths[file]

    @property
    def chosen_label_sets(self) -> list[str]:
        wanted = self._offered if self.label_sets is None else self.label_sets
        return list(dict.fromkeys(wanted))

    @property
    def _offered(self) -> list[str]:
        return list(self.noisy_labels if self.train else SHIPPED[self.name])

    def require_unchanged(self) -> None:
        for file, content in self._contents.items():
            require_unchanged(self._paths[file], content)

    @functools.cached_property
    def _contents(self) -> dict[str, str]:
        return {file: file_digest(path) for file, path in self._paths.items()}

    @functools.cached_property
    def identity(self) -> str:
        """The content and how it is read. The files' names are no part of it."""
        if self.train is None:
            return self.name
        content = self._contents
        noisy = {
            name: [each.column, content.get(each.train or ""), content.get(each.validation or "")]
            for name, each in self.noisy_labels.items()
        }
        parts = [content.get(file or "") for file in (self.train, self.validation, self.test)]
        return digest(parts, noisy, self.column, self.test_column, self.validation_share)

    @functools.cached_property
    def estimated_words(self) -> int:
        if self.train is None:
            return _TRAINING_WORDS[self.name]
        with self.path(self.train).open(encoding="latin-1") as lines:
            return sum(bool(line.strip(" \t\n\0")) for line in lines)
