"""What votes add to the labels, and what they must not take away."""

import numpy as np
import pytest
from scipy import sparse

from robustness import corrupt
from robustness.learning import voices
from robustness.learning.label_model import LabelModel, share_wrong
from robustness.learning.voices import rule_voices
from robustness.learning.votes import Voters, opinions_on, vote_posterior
from tests.learning.planted import blobs, examples


def flipped(labels, rate, rng):
    return np.where(rng.random(len(labels)) < rate, 1 - labels, labels)


def wrong_after(X, y, truth, votes):
    model = LabelModel(examples(X, y, votes=votes), seed=0)
    return (model.posterior.argmax(axis=1) != truth).mean()


def test_one_reliable_voter_outweighs_two_careless_ones():
    X, truth = blobs(900, gap=1.5)
    wrong = [0.05, 0.55, 0.55]
    votes = np.column_stack([corrupt(truth, "symmetric", r, seed) for seed, r in enumerate(wrong)])
    votes[:300, 2] = -1
    y = np.where(votes[:, 1] == votes[:, 0], votes[:, 0], votes[:, 1])
    model = LabelModel(examples(X, y, votes=votes), seed=0)
    assert (y == truth).mean() < 0.5
    assert (model.posterior.argmax(axis=1) == truth).mean() > 0.85
    assert list(model.reliability.votes) == [900, 900, 600]
    assert model.reliability.accuracy == pytest.approx([0.95, 0.45, 0.45], abs=0.1)


def test_a_rule_that_fires_at_random_counts_for_little():
    X, truth = blobs(600, gap=3)
    rng = np.random.default_rng(1)
    fires = [(truth == label) & (rng.random(600) < 0.6) for label in range(3)]
    votes = np.where(np.column_stack([*fires, rng.random(600) < 0.5]), [0, 1, 2, 0], -1)
    cast = (votes >= 0).any(axis=1)
    X, truth, votes = X[cast], truth[cast], votes[cast]
    y = votes.max(axis=1)
    model = LabelModel(examples(X, y, votes=votes), seed=0)
    assert (model.posterior.argmax(axis=1) == truth).mean() > (y == truth).mean() + 0.1
    assert model.reliability.accuracy[3] < 0.5 < 0.9 < model.reliability.accuracy[:3].min()


def skewed(seed):
    """Overlapping classes, one a sixth of the rows, with a tenth of the labels flipped."""
    rng = np.random.default_rng(seed)
    truth = (rng.random(1500) < 1 / 6).astype(int)
    X = rng.normal(size=(1500, 4)) + 0.7 * truth[:, None]
    return X, truth, flipped(truth, 0.1, rng), rng


@pytest.mark.parametrize("seed", range(3))
def test_a_few_votes_leave_the_other_rows_as_they_were(seed):
    X, truth, y, _ = skewed(seed)
    few = np.arange(1500) < 40
    votes = np.where(few, truth, -1)[:, None]
    alone, voted = (LabelModel(examples(X, y, **given), seed) for given in ({}, {"votes": votes}))
    assert voted.posterior[~few] == pytest.approx(alone.posterior[~few], abs=1e-6)
    wrong = [(each.posterior.argmax(axis=1) != truth)[few].sum() for each in (alone, voted)]
    assert wrong[1] <= wrong[0]


@pytest.mark.parametrize("seed", range(3))
def test_variants_of_one_weak_rule_do_not_outvote_the_labels(seed):
    X, truth, y, rng = skewed(seed)
    weak = rng.random(1500) < np.where(truth == 1, 0.3, 0.12)
    votes = np.where(weak[:, None] & (rng.random((1500, 5)) < 0.9), 1, -1)
    one, five = (LabelModel(examples(X, y, votes=each), seed) for each in (votes[:, :1], votes))
    wrong = [(each.posterior.argmax(axis=1) != truth).mean() for each in (one, five)]
    assert wrong[1] < wrong[0] + 0.015


@pytest.mark.parametrize("batch", [4, 500])
def test_rules_share_a_voice_as_far_as_they_fire_together(monkeypatch, batch):
    monkeypatch.setattr(voices, "_BATCH_RULES", batch)
    fired = np.array(
        [[1, 1, 0, 0], [1, 1, 0, 0], [1, 0, 1, 0], [1, 0, 0, 0], [1, 1, 0, 0], [1] * 4]
    )
    # The fourth has a squared correlation of 1/3 with each of the first three; the fifth names
    # another class, and the last always fires.
    found = rule_voices(sparse.csr_array(fired.T.astype(float)), np.array([0, 0, 0, 0, 1, 0]))
    assert found == pytest.approx([3 / 7, 3 / 7, 3 / 4, 1 / 2, 1, 1])


def test_a_label_that_a_few_votes_dispute_is_not_taken_for_their_majority():
    X, truth = blobs(2000)
    y, votes = corrupt(truth, "symmetric", 0.2, seed=1), np.full((2000, 1), -1)
    votes[:50, 0] = truth[:50]
    assert np.flatnonzero(opinions_on(examples(X, y, votes=votes)) > 1).tolist() == [*range(50)]


@pytest.mark.parametrize("seed", range(3))
def test_one_source_asked_five_times_does_not_outvote_better_labels(seed):
    (X, truth), rng = blobs(1200, 2, seed, gap=2.5), np.random.default_rng(seed + 10)
    y, source = flipped(truth, 0.2, rng), flipped(truth, 0.3, rng)
    votes = np.column_stack([flipped(source, 0.03, rng) for _ in range(5)])
    assert wrong_after(X, y, truth, votes) < (y != truth).mean() / 2


@pytest.mark.parametrize("seed", range(3))
def test_a_rule_for_each_side_of_one_cut_counts_as_one_voter(seed):
    (X, truth), rng = blobs(1200, 2, seed, gap=1.5), np.random.default_rng(seed + 10)
    y, answer = flipped(truth, 0.2, rng), flipped(truth, 0.3, rng)[:, None]
    rules = np.where(answer == [0, 1], [0, 1], -1)
    assert wrong_after(X, y, truth, rules) < wrong_after(X, y, truth, answer) + 0.02


@pytest.mark.parametrize("gap", [0, 0.7, 3])
def test_good_annotators_who_agree_keep_their_say_whatever_the_features(gap):
    (X, truth), rng = blobs(1500, 2, gap=gap), np.random.default_rng(1)
    X, truth = (each[(truth == 0) | (np.arange(1500) % 2 == 0)] for each in (X, truth))
    votes = np.column_stack([flipped(truth, 0.08, rng) for _ in range(3)])
    majority = (votes.sum(axis=1) > 1).astype(int)
    assert wrong_after(X, majority, truth, votes) < (majority != truth).mean() + 0.015


def test_a_label_that_is_each_rows_first_vote_is_not_counted_twice():
    (X, truth), rng = blobs(1500, 2, gap=1.5), np.random.default_rng(1)
    answers = np.column_stack([flipped(truth, 0.25, rng) for _ in range(3)])
    votes, workers = np.full((1500, 40), -1), rng.random((1500, 40)).argsort(axis=1)[:, :3]
    np.put_along_axis(votes, workers, answers, axis=1)
    model = LabelModel(examples(X, answers[:, 0], votes=votes), seed=0)
    assert share_wrong(model.posterior, answers[:, 0]) == pytest.approx(0.25, abs=0.03)


def test_one_who_always_gives_the_same_answer_tips_no_tie():
    (X, truth), rng = blobs(600, 2), np.random.default_rng(1)
    y, votes = flipped(truth, 0.2, rng), np.column_stack([flipped(truth, 0.2, rng), [1] * 600])
    assert np.array_equal(Voters(examples(X, y, votes=votes)).majority, y)


@pytest.mark.filterwarnings("error")
def test_any_pattern_of_votes_gives_each_row_its_chances():
    for seed in range(200):
        rng = np.random.default_rng(seed)
        rows, classes, voters = rng.integers([20, 2, 1], [200, 5, 7])
        X, y = rng.normal(size=(rows, 2)), np.arange(rows) % classes
        kinds = np.stack([y, np.zeros(rows, int), rng.integers(classes, size=rows)], axis=1)
        is_cast = rng.random((rows, voters)) < rng.choice([0, 0.05, 0.5, 1], voters)
        votes = np.where(is_cast, kinds[:, rng.integers(3, size=voters)], -1)
        alone = 0.8 * np.eye(classes)[y] + 0.2 / classes
        beliefs = [alone, rng.dirichlet([0.5] * classes, rows), None][seed % 3]
        posterior = vote_posterior(Voters(examples(X, y, votes=votes)), beliefs, alone, 0.1)
        assert posterior.sum(axis=1) == pytest.approx(np.ones(rows))
