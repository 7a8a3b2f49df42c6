"""What to train, from made-up predictions whose merit is known, and from real fits."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import f1_score

from robustness.diagnosis.choice import choose, cross_validate, mitigations_to_try
from robustness.diagnosis.rates import Certainty
from robustness.learning.examples import MISSING, Examples
from robustness.learning.mitigations import find_mitigation
from robustness.learning.recipes import LIBRARIES, Recipe, training_for
from robustness.learning.scoring import probabilities_of
from robustness.render.diagnosis.text import choice_answer
from robustness.tabular.noise import symmetric
from tests.diagnosis.samples import blobs, model_of, table_of

PLAIN, PRUNED = Recipe("lightgbm", "none"), Recipe("xgboost", "prune")
AUTO = Recipe("lightgbm", "auto")
RECIPES = [Recipe(model, name) for model in LIBRARIES for name in mitigations_to_try()]
for untried in [("catboost", "robust_loss"), ("catboost", "auto"), ("xgboost", "auto")]:
    RECIPES.remove(untried)


def trained(recipe, examples):
    return training_for(recipe.model, examples, seed=0).run(find_mitigation(recipe.mitigation))


@pytest.fixture(scope="module")
def examples():
    return Examples.of(table_of(*blobs([500, 500], apart=3)))


def erring(labels, rows):
    predicted = labels.copy()
    predicted[rows] = 1 - predicted[rows]
    return predicted


def choice_of(examples, errors, others=300):
    """Recipes that `errors` does not name are wrong on `others` of the 1,000 rows."""
    predicted = {each: erring(examples.labels, errors.get(each, slice(others))) for each in RECIPES}
    return choose(examples, np.eye(2)[examples.labels], predicted, seed=0)


def answer(choice):
    noise = SimpleNamespace(certainty=Certainty.MEASURED)
    return choice_answer(SimpleNamespace(choice=choice, noise=noise))


def test_a_clear_winner_has_no_ties(examples):
    choice = choice_of(examples, {PRUNED: slice(100)})
    assert [each.recipe for each in choice.candidates if each.tied] == [choice.chosen] == [PRUNED]
    assert choice.mitigation_helps
    expected = f1_score(examples.labels, erring(examples.labels, slice(100)), average="macro")
    assert choice.candidates[0].noisy_macro_f1 == pytest.approx(expected)


def test_a_lead_within_chance_is_a_tie(examples):
    choice = choice_of(examples, {PRUNED: slice(100), PLAIN: slice(500, 610)})
    assert [each.recipe for each in choice.candidates if each.tied] == [PRUNED, PLAIN]
    assert not choice.mitigation_helps
    assert "plain lightgbm is a fair choice" in answer(choice)


def test_a_negligible_lead_does_not_pay_for_a_mitigation(examples):
    choice = choice_of(examples, {PRUNED: slice(100), PLAIN: slice(102)})
    assert choice.chosen == PLAIN
    assert "Train lightgbm with no mitigation. It ties with xgboost with prune." in answer(choice)


def test_the_judges_alone_cannot_make_a_lead_of_auto_clear(examples):
    doubted = erring(examples.labels, slice(100))
    predicted = {PLAIN: erring(examples.labels, slice(900, None)), AUTO: doubted}

    def choice(checked=None):
        return choose(replace(examples, checked=checked), np.eye(2)[doubted], predicted, seed=0)

    assert (choice().chosen, choice().mitigation_helps) == (AUTO, False)
    assert "the labels alone do not confirm that" in answer(choice())
    assert choice(np.where(np.arange(1000) % 5, MISSING, doubted)).mitigation_helps
    agreed = np.where(np.arange(1000) // 100 == 5, doubted, MISSING)
    assert "the checked rows alone do not confirm that" in answer(choice(agreed))


def test_a_best_score_near_chance_sends_the_user_to_the_features(examples):
    assert "better features first" in answer(choice_of(examples, {PRUNED: slice(480)}, 490))
    assert "better features" not in answer(choice_of(examples, {PRUNED: slice(400)}, 490))


def test_a_lead_that_rests_on_one_group_is_a_tie(examples):
    errors = {PRUNED: slice(100), PLAIN: slice(150)}
    assert choice_of(examples, errors).mitigation_helps
    grouped = replace(examples, groups=np.arange(1000) // 50)
    assert not choice_of(grouped, errors).mitigation_helps


def test_under_heavy_noise_the_choice_beats_plain_boosting_on_true_labels():
    frame, truth = blobs([300, 300], apart=4)
    table = table_of(frame, symmetric(truth, 0.3, np.random.default_rng(0), 2))
    examples = Examples.of(table)
    rows, predicted = cross_validate(examples, mitigations_to_try(), seed=0)
    assert list(predicted) == RECIPES
    chosen = choose(examples.take(rows), model_of(table).posterior[rows], predicted, seed=0).chosen
    unseen = Examples.of(table_of(*blobs([500, 500], 4, 1)))

    def accuracy(recipe):
        predicted = probabilities_of(trained(recipe, examples), unseen.features, 2).argmax(axis=1)
        return (predicted == unseen.labels).mean()

    assert accuracy(chosen) > max(0.93, accuracy(PLAIN) + 0.05)


def test_rows_of_one_class_still_give_every_recipe_a_prediction(examples):
    ones = examples.take(np.flatnonzero(examples.labels == 1))
    for recipe in RECIPES:
        chances = probabilities_of(trained(recipe, ones), examples.features, 2)
        assert (chances[:, 1] > 0.5 if recipe == AUTO else chances == [0, 1]).all()


@pytest.mark.parametrize("days", [20, 1000])
@pytest.mark.parametrize("in_one_spell", [True, False])
def test_a_lead_that_rests_on_a_short_spell_is_a_tie(examples, days, in_one_spell):
    times = np.arange(1000) * days // 1000
    times = times if in_one_spell else np.random.default_rng(0).permutation(times)
    choice = choice_of(replace(examples, times=times), {PRUNED: slice(250)})
    assert choice.mitigation_helps is not in_one_spell


def test_a_lead_within_chance_stays_a_tie_though_it_shows_in_both_of_two_periods(examples):
    timed = replace(examples, times=np.arange(1000) % 2)
    assert not choice_of(timed, {PRUNED: slice(100), PLAIN: slice(500, 610)}).mitigation_helps
