import math
import random
from dataclasses import replace

import pytest

from robustness.analysis.advice import recommend
from robustness.analysis.families import Purpose
from robustness.analysis.results import RecipeName
from robustness.analysis.verdicts import Outcome, Verdict
from robustness.render.study.board_text import answers
from robustness.store.records import Details, Provenance
from tests.analysis import made_up
from tests.analysis.made_up import BREAKS, MODELS, NOISY, absent, analyse, scores, study

CAT, LGB, XGB = (RecipeName(model, "none") for model in MODELS)
DEFAULT_ARM = {"params": "default", "datasets": ["d0", "d1"]}
LEVEL = scores(damage=dict.fromkeys(MODELS, 0.2))
WEAK = [{"name": name, "base": "lightgbm"} for name in ("bayes", "dummy")]


def board(*arguments, **keywords):
    return analyse(*arguments, **keywords).leaderboards[0]


def order(found):
    return [str(entry.recipe) for entry in found.entries]


def checked(found):
    return {(e.recipe, other) for e in found.entries for other in found.better_than(e.recipe)}


def chosen(found):
    advice = recommend(found)
    return advice and (str(advice.lead.first), str(advice.lead.second), advice.lead.verdict)


def mitigated(base=LEVEL, **gains):
    return lambda cell: base(cell) + gains.get(cell.mitigation, 0)


def jittered(score, spread=0.01):
    return lambda cell: score(cell) + random.Random(cell.id).gauss(0, spread) * bool(cell.rate)


def with_details(where, **details):
    return lambda cell, made: replace(made, details=Details(**details)) if where(cell) else made


def test_recipes_are_ranked_by_their_score_pooled_over_rates():
    def score(cell):
        return scores(clean={"xgboost": 0.99})(cell) - cell.rate / 10

    found = board(study(rates=[0.2, 0.4]), score)
    assert order(found) == ["catboost+none", "xgboost+none", "lightgbm+none"]
    xgboost = found.entries[1]
    assert (xgboost.score, xgboost.clean_score, xgboost.degradation) == pytest.approx(
        (0.76, 0.99, 0.23)
    )
    assert (found.rates, xgboost.datasets, xgboost.partial) == ([0.2, 0.4], 8, False)


def test_a_plain_model_is_recommended_for_its_lead_over_the_nearest_rival():
    found = board(study())
    assert checked(found) == {(CAT, LGB), (CAT, XGB), (LGB, XGB)}
    assert chosen(found) == ("catboost+none", "lightgbm+none", "ranked")
    assert (found.lead(CAT, LGB).p, recommend(found).level_with) == (2 / 2**8, [])


def test_the_best_observed_recipe_is_no_advice():
    found = board(study(mitigations=["prune"]), jittered(mitigated(prune=0.003), 0.03))
    assert len({entry.score for entry in found.entries}) == 6
    assert (checked(found), recommend(found)) == (set(), None)


def test_a_recipe_that_is_told_the_rate_is_marked_and_never_recommended():
    grid = study(mitigations=["reweight", "prune"])
    found = board(grid, mitigated(reweight=0.1, prune=0.05))
    assert [entry.told_the_rate for entry in found.entries] == [True] * 3 + [False] * 6
    assert chosen(found) == ("catboost+prune", "catboost+none", "ranked")
    assert [*map(str, recommend(found).level_with)] == ["lightgbm+prune", "xgboost+prune"]
    assert chosen(board(grid, mitigated(reweight=0.1))) is None
    reads = with_details(lambda cell: cell.mitigation == "prune", reads_rate=True)
    assert chosen(board(grid, mitigated(reweight=0.1, prune=0.05), reads)) is None


def test_a_mitigation_that_only_mends_a_worse_model_is_not_recommended():
    arms = [DEFAULT_ARM, {"models": ["xgboost"], "mitigations": ["prune"]}]
    found = board(study(arms=arms), mitigated(scores(), prune=0.06))
    assert (RecipeName("xgboost", "prune"), XGB) in checked(found)
    assert chosen(found)[0] == "catboost+none"


@pytest.mark.parametrize(
    ("check", "score"),
    [
        ("capacity", scores({"catboost": 0.8}, made_up.DAMAGE | {"catboost": 0.07})),
        ("default parameters", BREAKS["default parameters"]),
        ("noise floor", BREAKS["noise floor"]),
    ],
)
def test_one_broken_check_withholds_the_lead(check, score):
    found = board(study(), score)
    lead = found.lead(CAT, XGB)
    assert (lead.significant, lead.verdict) == (True, Verdict.WITHHELD)
    assert [each.name for each in lead.doubts] == [check]
    assert XGB not in found.better_than(CAT)
    assert (chosen(found) or [""])[0] != "catboost+none"


def test_a_lead_that_one_dataset_carries_is_withheld():
    found = board(study(12, models=MODELS[::2], arms=[]), made_up.CARRIED)
    lead = found.lead(CAT, XGB)
    assert (lead.significant, lead.verdict) == (True, Verdict.WITHHELD)
    assert lead.checks["dataset selection"].outcome is Outcome.FAILED


def test_the_figures_of_the_checks():
    default = {"catboost": 0.13, "lightgbm": 0.15, "xgboost": 0.19}
    found = board(study(), scores({"catboost": 0.88}, default_damage=default))
    lead = found.lead(CAT, XGB)
    assert (lead.gap.mean, lead.clean_gap, lead.untuned_gap) == (0.08, -0.02, 0.04)
    uneven = board(study(), scores(exceptions={("d3", "xgboost"): 0.36})).lead(CAT, XGB)
    assert (uneven.gap.mean, uneven.least_gap) == (0.12, 0.1)


def test_the_floor_is_that_of_a_mean_over_datasets():
    def score(cell):
        sign = (-1) ** int(cell.dataset[1:])
        return scores(shift={42: -0.02 * sign, 43: 0, 44: 0.02 * sign})(cell)

    lead = board(study(16), score).lead(CAT, LGB)
    assert (lead.clean_tie, lead.noise_floor) == pytest.approx((0.04, 0.04 / 4))
    # Seeds that move every dataset alike do not average out.
    assert board(study(16)).lead(CAT, LGB).noise_floor == 0.01


@pytest.mark.parametrize(
    ("changes", "check"), [({"seeds": [42]}, "noise floor"), ({"arms": []}, "default parameters")]
)
def test_a_lead_that_cannot_be_checked_is_tentative(changes, check):
    found = board(study(**changes))
    assert (checked(found), chosen(found)[2]) == (set(), "not checked")
    assert [each.name for each in recommend(found).lead.doubts] == [check]


def test_a_gain_on_one_model_needs_no_default_arm():
    found = board(study(arms=[], mitigations=["prune"]), mitigated(prune=0.05))
    assert chosen(found) == ("catboost+prune", "catboost+none", "ranked")


def test_one_dataset_is_tested_over_its_seeds():
    grid = study(1, seeds=[42, 43, 44, 45, 46], mitigations=["prune"], models=["catboost"])
    level = scores(shift=dict.fromkeys(grid.seeds, 0))
    found = board(grid, jittered(mitigated(level, prune=0.08)))
    lead = recommend(found).lead
    assert (lead.noun, lead.rows, lead.verdict) == ("seed", 5, Verdict.NOT_CHECKED)
    assert [each.name for each in lead.doubts] == ["dataset selection"]
    assert recommend(board(grid, mitigated(level, prune=0.08))) is None


def test_on_one_dataset_a_draw_of_candidates_brings_more_luck():
    grid = study(1, seeds=[42, 43, 44, 45, 46])
    score = jittered(scores(shift=dict.fromkeys(grid.seeds, 0)), 0.003)
    tuning = {"candidates": 20, "validation_score": 0.9, "draw": "per_dataset"}
    assert board(grid, score).lead(CAT, LGB).significant
    assert not board(grid, score, with_details(bool, tuning=tuning)).lead(CAT, LGB).significant


def test_means_are_over_the_rates_that_all_recipes_ran():
    grid = study(rates=[0.1, 0.4], arms=[{"rates": [0.4], "mitigations": ["prune"]}])
    found = board(grid, lambda cell: mitigated(prune=0.05)(cell) - cell.rate)
    assert found.rates == [0.4]
    assert [entry.score for entry in found.entries] == pytest.approx([0.35] * 3 + [0.3] * 3)


def test_a_recipe_gains_nothing_from_running_on_the_easy_datasets_alone():
    easy = [f"d{index}" for index in range(8)]
    grid = study(16, models=["catboost"], arms=[{"datasets": easy, "mitigations": ["prune"]}])
    found = board(grid, lambda c: mitigated(prune=-0.05)(c) - 0.3 * (c.dataset not in easy))
    plain, pruned = found.entries
    assert (pruned.recipe.mitigation, pruned.datasets, pruned.partial) == ("prune", 8, True)
    assert (plain.score, pruned.score, pruned.clean_score) == pytest.approx((0.55, 0.5, 0.75))
    useless = board(
        grid, lambda c: LEVEL(c) * (c.mitigation == "none") - 0.3 * (c.dataset not in easy)
    )
    assert useless.entries[1].score == 0
    lead = found.lead(plain.recipe, pruned.recipe)
    assert (lead.gap.mean, lead.rows, lead.verdict) == (0.05, 8, Verdict.RANKED)


def test_recipes_that_get_more_than_the_label_rank_apart():
    votes = with_details(lambda cell: cell.mitigation == "prune", extra=("votes",))
    found = analyse(study(mitigations=["prune"]), mitigated(scores(), prune=0.1), votes)
    ordinary, aided = found.leaderboards
    assert (ordinary.extra, aided.extra) == ((), ("votes",))
    assert order(aided) == [f"{model}+prune" for model in MODELS]
    assert checked(ordinary) == checked(board(study()))
    assert chosen(aided) == ("catboost+prune", "catboost+none", "ranked")


def stored(cell, made):
    is_stored = cell.model in MODELS and cell.mitigation != "relabel"
    return replace(made, provenance=Provenance(reference="made-up")) if is_stored else made


def weak_models(cell):
    if cell.model in MODELS:
        return jittered(mitigated(scores(), prune=0.006, relabel=0.07))(cell)
    return {"bayes": 0.7, "dummy": 0.4}[cell.model] + made_up.SEED_SHIFT[cell.seed]


def test_newcomers_change_no_stored_test_and_weak_ones_are_not_recommended():
    def tests(found):
        return {str(e): (e.p, e.verdict) for e in found.leads if str(e) in before}

    alone = analyse(study(12, mitigations=["prune"]), weak_models, stored)
    before = [*map(str, alone.leaderboards[0].leads)]
    joined = analyse(study(12, models=MODELS + WEAK, mitigations=["prune"]), weak_models, stored)
    [found] = joined.leaderboards
    assert tests(found) == tests(alone.leaderboards[0])
    assert any(0.005 < p < 0.5 for p, _ in tests(found).values())
    assert [e.recipe.model for e in found.entries if e.newcomer] == ["bayes"] * 2 + ["dummy"] * 2
    assert chosen(found) == chosen(alone.leaderboards[0])
    assert not {first for first, _ in joined.confirmed.get(NOISY, [])} & {"bayes", "dummy"}


def test_a_new_mitigation_on_one_rate_is_ranked_and_moves_no_stored_mean():
    arms = [DEFAULT_ARM, {"rates": [0.4], "mitigations": ["relabel"], "models": ["catboost"]}]

    def score(cell):
        return mitigated(scores(), relabel=0.07)(cell) - cell.rate / 2

    found = board(study(rates=[0.2, 0.4], arms=arms), score, stored)
    assert [entry.score for entry in found.entries] == pytest.approx([0.72, 0.65, 0.6, 0.55])
    assert (found.entries[0].partial, chosen(found)[0]) == (True, "catboost+relabel")


@pytest.mark.parametrize("outcome", [stored, lambda cell, made: made], ids=["added", "listed"])
def test_a_poor_start_is_not_preferred_even_at_the_top(outcome):
    def score(cell):
        return {"bayes": 0.72, "dummy": 0.4}.get(cell.model) or LEVEL(cell)

    found = analyse(study(12, models=MODELS + WEAK), score, outcome)
    assert order(found.leaderboards[0])[0] == "bayes+none"
    advice = None if outcome is stored else ("catboost+none", "dummy+none", "ranked")
    assert (chosen(found.leaderboards[0]), found.confirmed) == (advice, {})
    [answer] = answers(found.leaderboards, "F1")
    reason = "bayes+none has a lead, but on clean labels its model is 0.180 behind"
    assert (reason in answer.text) == (advice is None)


@pytest.mark.parametrize(("draw", "leads"), [("shared", 0), ("per_dataset", 3)])
def test_a_shared_draw_of_candidates_is_allowed_for_between_models(draw, leads):
    tuned = with_details(bool, tuning={"candidates": 20, "validation_score": 0.9, "draw": draw})
    found = analyse(study(12, mitigations=["prune"]), mitigated(made_up.CLOSE, prune=0.003), tuned)
    ranked = [e.purpose for e in found.leaderboards[0].leads if e.verdict is Verdict.RANKED]
    assert (ranked.count(Purpose.GAIN), ranked.count(Purpose.MODEL)) == (3, leads)
    assert len(found.rankings[NOISY].better) == 3
    assert len(found.confirmed.get(NOISY, [])) == leads


@pytest.mark.parametrize(
    ("status", "outcome"), [("failed", Outcome.INCOMPLETE), ("deselected", Outcome.DESELECTED)]
)
def test_a_recipe_that_lacks_a_cell_is_not_tested(status, outcome):
    lost = "d3-xgboost-symmetric-rate40-seed43"
    found = board(study(), outcome=absent(status, lambda cell: cell.id == lost))
    lead = found.lead(CAT, XGB)
    assert (lead.obstacle.outcome, math.isnan(lead.p)) == (outcome, True)
    assert lost in lead.obstacle.reason
    assert checked(found) == {(CAT, LGB)}
    assert (recommend(found) is None) is (status == "failed")


def test_a_slice_of_rates_is_tested_on_those_that_ran():
    found = board(study(rates=[0.2, 0.4]), outcome=absent("deselected", lambda c: c.rate == 0.2))
    assert (found.rates, len(checked(found))) == ([0.4], 3)


def test_recipes_on_different_labels_are_not_compared():
    def outcome(cell, made):
        return replace(made, flips="other") if cell.id.startswith("d2-xgboost-sym") else made

    assert board(study(), outcome=outcome).lead(CAT, XGB).verdict is Verdict.NOT_COMPARABLE


def test_a_method_on_one_seed_must_clear_the_noise_floor_of_its_baselines_seeds():
    class OneMethodSeed(made_up.MethodStudy):
        def grid(self):
            return [c for c in super().grid() if c.mitigation == "none" or c.seed == 43]

    def verdict(spread):
        def score(cell):
            return made_up.method_scores(cell) + spread * (cell.seed - 43)

        return chosen(board(OneMethodSeed(track="methods", name="m"), score))

    assert verdict(0) == ("small+msr", "small+none", "ranked")
    assert verdict(0.08) is None


@pytest.mark.parametrize("label_sets", ["ab", "abcdefg"])
def test_label_sets_of_one_table_are_no_independent_evidence(label_sets):
    class OneTable(made_up.MethodStudy):
        compares = "model"

        def grid(self):
            return [cell for cell in super().grid() if cell.label_set in label_sets]

    def score(cell):
        return made_up.method_scores(cell) + (cell.mitigation == "msr") * (cell.seed - 43) / 1000

    lead = recommend(board(OneTable(track="methods", name="m"), score)).lead
    assert (str(lead.first), lead.noun, lead.rows) == ("small+msr", "seed", 3)
    assert lead.verdict is Verdict.NOT_CHECKED


def test_label_sets_with_the_very_same_gap_are_not_tested():
    def score(cell):
        return made_up.method_scores(replace(cell, label_set="a"))

    assert chosen(board(made_up.MethodStudy(track="methods", name="m"), score)) is None


def test_equal_recipes_say_nothing_of_the_gap_that_could_be_seen():
    assert math.isnan(board(study(6), LEVEL).detectable(Purpose.MODEL))


def test_methods_are_ranked_without_their_upper_bounds():
    found = analyse(made_up.MethodStudy(track="methods", name="m"), made_up.method_scores)
    real, uniform = found.leaderboards
    assert order(real) == ["small+msr", "small+bond", "small+none"]
    assert (chosen(real), recommend(real).lead.noun) == (
        ("small+msr", "small+none", "ranked"),
        "label set",
    )
    assert (order(uniform), uniform.leads) == (["small+none"], [])


def test_the_order_in_the_study_file_changes_no_p():
    def p_values(datasets, models):
        grid = study(datasets, models=models, mitigations=["prune"], arms=[])
        return {str(e): e.p for e in board(grid, jittered(scores(), 0.08)).leads}

    names = [f"d{index}" for index in range(14)]
    assert p_values(names, MODELS) == p_values(names[::-1], MODELS[::-1])
