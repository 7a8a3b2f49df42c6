"""One module a library. `study/names.py` maps a model's name to its class here."""

from pathlib import Path

from robustness.study.plugins import code_versions, load_part
from robustness.study.tabular import Model
from robustness.tabular.learners.base import Learner
from robustness.tabular.learners.estimator import ImportedLearner


def learner_for(model: Model, study_file: Path = Path("study.toml")) -> Learner:
    if model.import_path:
        versions = code_versions(model, study_file)
        return ImportedLearner(lambda: load_part(model, study_file), versions, model.input)
    learner: Learner = load_part(model, study_file)()
    return learner
