"""The versions of our own methods, as records name them. They name none at the first.

Each is given only to the cells that the change can reach, so that no others run again.
"""

import pkgutil

from robustness.learning.learners.base import KNOBS, METRIC_NAMES, Learner
from robustness.learning.mitigations import declaration
from robustness.store.records import CellRecord
from robustness.study.cell import Cell
from robustness.study.tabular import Model, TabularStudy

#: Raise it for a change that only cells with votes can see.
_VOTES_VERSION = 2
#: The same for cells on free text.
_TEXT_VERSION = 2
#: Of a cell whose folds kept groups or periods whole.
WHOLE_GROUPS = {"folds (method)": "2"}
#: Raise it when a training behaves otherwise in a way that only users' own mitigations can meet.
OWN_MITIGATIONS = {"own mitigations (method)": "3"}
#: The same for their own noise.
OWN_NOISE = {"own noise (method)": "2"}
_WITH_ANCHORS = {"forward_correction", "reweight_importance"}
_WITH_SOFT_LABELS = {"forward_correction", "smooth_labels", "hard_bootstrap", "dawid_skene"}


def fit_versions(model: Model, learner: Learner) -> dict[str, str]:
    """Of how any fit of this model is done."""
    versions = {"own models": 2} if model.import_path else {}
    if not model.import_path and model.params.keys() & METRIC_NAMES:
        versions["watched loss"] = 2
    synonyms = set(learner.tree_counts).union(*learner.spellings.values()) - KNOBS.keys()
    if synonyms & {*model.params, *(model.space or ())}:
        versions["parameter names"] = 2
    return _named(versions)


def method_versions(study: TabularStudy, cell: Cell) -> dict[str, str]:
    """Of the methods that the cell uses. A record without them is outdated."""
    dataset, model = study.datasets_by_name[cell.dataset], study.models_by_name[cell.model]
    versions = {"text": _TEXT_VERSION} if dataset.has_text else {}
    # These have no emoji, no category of many levels, and too few rows to be sampled.
    is_plain = bool(dataset.embedded or dataset.published)
    if not is_plain and dataset.has_text:
        versions["vocabulary"] = 2
    mitigation = study.mitigations_by_name.get(cell.mitigation)
    if mitigation and (name := mitigation.shipped_name):
        versions[name] = declaration(pkgutil.resolve_name(mitigation.target)).version
        versions |= {"votes": _VOTES_VERSION} if mitigation.votes else {}
        if not is_plain and (name == "auto" or mitigation.checks):
            versions["large tables"] = 2
        noise = study.noise_by_name.get(cell.noise)
        if name == "early_stop" and noise and noise.shipped_name == "class_conditional":
            versions["validation noise"] = 2
        if name in _WITH_ANCHORS and (dataset.classes is None or dataset.classes > 10):
            versions["anchors"] = 2
        if name in _WITH_SOFT_LABELS and (model.import_path or model.shipped_name == "catboost"):
            versions["soft labels"] = 2
    return _named(versions)


def has_current_methods(study: TabularStudy, cell: Cell, record: CellRecord) -> bool:
    return method_versions(study, cell).items() <= record.versions.items()


def _named(versions: dict[str, int]) -> dict[str, str]:
    return {f"{name} (method)": str(each) for name, each in versions.items() if each > 1}
