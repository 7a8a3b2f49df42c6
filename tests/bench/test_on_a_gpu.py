"""Tabular cells on a real GPU, beside the same cells on the CPU."""

from statistics import fmean

import pytest

from robustness.learning.learners.xgboost import XGBoost
from tests.bench_project import needs_gpu


@needs_gpu
@pytest.mark.parametrize("model", ["xgboost", "catboost"])
def test_boosting_scores_as_on_the_cpu(bench, workers, model):
    if model == "xgboost" and not XGBoost().can_use_gpu():
        pytest.skip("needs XGBoost's full build")
    # Two classes with categories and gaps, and seven with numbers alone.
    bench.write_study(f"""
        datasets = ["uci-house-votes", "image-segments"]
        models = ["{model}"]
        noise = ["symmetric"]
        rates = [0.1]
        seeds = [1]
        mitigations = ["early_stop", "reweight", "smooth_labels", "auto"]
        trees = 60
        tuning = {{ candidates = 1, trees = 5, space = {{ depth = {{ low = 4, high = 6 }} }} }}
    """)
    cpu, gpu = (bench.scores_on(device, *workers) for device in ("cpu", "cuda"))
    assert min(gpu.values()) > 0.85
    # A GPU draws other samples. On 69 test rows, that moves a single cell as another seed would.
    assert fmean(gpu.values()) == pytest.approx(fmean(cpu.values()), abs=0.02)
    assert gpu == pytest.approx(cpu, abs=0.1)
