from dataclasses import replace
from pathlib import Path

import pytest

from robustness.analysis import exploration, setting
from robustness.store.records import Details
from robustness.study.cell import Condition
from robustness.study.loading import parse_study
from tests.analysis.made_up import (
    NOISY,
    MethodStudy,
    analyse,
    lifelike,
    method_scores,
    scores,
    study,
)


def experiments(found):
    return [ranking.experiment for ranking in found.rankings.values()]


def test_pair_flip_is_split_by_class_count_and_binary_draws_are_shared():
    found = lifelike(study(9, noise=["symmetric", "asymmetric"]))
    parts = [
        (c.noise, k, len(x.sample.blocks))
        for c, k, x in exploration.by_class_count(experiments(found))
    ]
    assert parts == [("asymmetric", "binary", 6), ("asymmetric", "multiclass", 3)]
    [(couple, blocks)] = setting.shared_draws(found.results).items()
    assert couple == (NOISY, Condition("asymmetric", 0.4))
    assert [str(block) for block in blocks] == ["d0", "d1", "d3", "d4", "d6", "d7"]


def test_imbalance_is_regressed_at_the_highest_rate():
    def outcome(cell, made):
        share = 0.5 + int(cell.dataset[1:]) / 20
        score = made.score - cell.rate * share
        return replace(made, score=score, details=Details(dataset={"majority": share}))

    [line] = exploration.on_imbalance(
        experiments(analyse(study(rates=[0.4, 0.2]), outcome=outcome))
    )
    assert (line.condition, line.slope.mean, line.r) == (
        NOISY,
        pytest.approx(0.4),
        pytest.approx(1),
    )


def test_how_far_a_simulation_misleads():
    def score(cell):
        easy = scores(damage={"catboost": 0.06, "lightgbm": 0.04, "xgboost": 0.08})
        return (easy if cell.noise == "same_rate" else scores())(cell)

    datasets = [{"name": "t", "openml": 1, "noisy_labels": ["crowd"]}]
    grid = parse_study({"datasets": datasets, "noise": []}, Path("real.toml"))
    rate, matrix = exploration.simulation_gaps(analyse(grid, score).results)
    assert (str(rate.block), rate.noise, rate.swapped) == ("t / crowd", "same_rate", (1, 3))
    assert (rate.real_mean, rate.error.mean) == pytest.approx((0.15, -0.09))
    assert (matrix.error.mean, matrix.swapped) == (0, (0, 3))


def test_the_start_is_measured_on_the_tuned_clean_cells():
    found = analyse(study(2), scores(clean={"catboost": 0.87}))
    assert setting.mean_spread([s.test for s in setting.starts(found.results)]) == pytest.approx(
        0.03
    )


@pytest.mark.parametrize(
    ("seeds", "tuning", "overlaps"),
    [
        ([42, 43], {"validation_score": 0.9}, True),
        ([42, 43], {"validation_score": 0.9, "per_seed": True}, False),
        ([42, 43], {"validation_score": None}, False),
        ([42], {"validation_score": 0.9}, False),
        ([43], {"validation_score": 0.9}, True),
    ],
)
def test_the_tuning_overlap_is_noted_only_where_there_is_one(seeds, tuning, overlaps):
    def outcome(cell, made):
        return replace(made, details=Details(tuning=tuning))

    results = analyse(study(1, seeds=seeds), outcome=outcome).results
    assert setting.tuning_saw_test_rows(results) is overlaps


def test_a_tuning_on_a_corpus_sees_no_test_rows():
    def outcome(cell, made):
        return replace(made, details=Details(tuning={"validation_score": 0.9}))

    methods = MethodStudy(track="methods", name="m")
    assert not setting.tuning_saw_test_rows(analyse(methods, method_scores, outcome).results)


def test_each_mitigations_gain_is_described_rate_by_rate():
    def score(cell):
        return scores()(cell) + {"none": 0, "reweight": 0.05, "early_stop": -0.02}[cell.mitigation]

    found = analyse(study(mitigations=["early_stop", "reweight"]), score)
    gain = next(g for g in found.gains if (g.model, g.mitigation) == ("xgboost", "reweight"))
    assert (gain.effect.difference.mean, gain.recovered) == pytest.approx((0.05, 0.25))
    assert (gain.effect.p, gain.effect.p_holm) == pytest.approx((2 / 2**8, 6 * 2 / 2**8))
