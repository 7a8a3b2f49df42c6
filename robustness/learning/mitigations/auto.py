from robustness.learning.mitigations import mitigation
from robustness.learning.training import Predictor, Training


@mitigation(version=3, libraries=["lightgbm", "scipy"], cost=10)
def auto(training: Training) -> Predictor:
    """Train on each row's likely true class, and answer together with the judges."""
    from robustness.learning.cure import cure

    return cure(training)[0]
