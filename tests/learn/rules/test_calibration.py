"""On data with habits and no rule, a chance of p is claimed in at most about p of the data sets."""

import math

import numpy as np
import pytest
from scipy import stats

from modelgen.data.examples import Dataset
from modelgen.learn.rules import learner

HABITS = [{"skew"}, {"streaks"}, {"favourites"}, {"skew", "streaks", "favourites"}]
SETS = 40
CODES = 3


def rosters(habits, rng):
    """[examples, people, days], in which every roster is possible."""
    count, people, days = rng.choice([4, 12, 40]), rng.integers(4, 7), rng.integers(6, 9)
    odds = rng.permutation([0.65, 0.25, 0.1]) if "skew" in habits else np.full(CODES, 1 / CODES)
    own = rng.dirichlet(12 * odds + 1, people) if "favourites" in habits else [odds] * people
    grids = np.stack([rng.choice(CODES, (count, days), p=each) for each in own], axis=1)
    for day in range(1, days) if "streaks" in habits else ():
        stays = rng.random((count, people)) < 0.5
        grids[..., day] = np.where(stays, grids[..., day - 1], grids[..., day])
    return grids


@pytest.fixture
def learn(truth, monkeypatch):
    """The model of some rosters, and the least chance of any candidate, allowing for the search.

    A model lists only the best candidates, so the others are taken from the stage that chooses.
    A candidate that is L nats long is one of about exp(L).
    """
    choose, choices = learner.choose, []

    def watched(*arguments):
        choices.append(choose(*arguments))
        return choices[-1]

    def run(grids):
        count, people, days = grids.shape
        problem = truth({"x": (["n", "m"], 0, CODES - 1)}, [])
        instance = problem.instance({"n": people, "m": days}, grids.reshape(count, -1))
        model = learner.learn_rules(Dataset((instance,)))
        spare = [verdict.evidence - c.cost for c, verdict in choices.pop().verdicts.items()]
        return model, math.exp(-max([0, *spare]))

    monkeypatch.setattr(learner, "choose", watched)
    return run


def test_stated_chances_are_calibrated(learn):
    data = (rosters(HABITS[k % len(HABITS)], np.random.default_rng(k)) for k in range(SETS))
    models, chances = zip(*map(learn, data), strict=True)
    for level in (0.5, 0.2, 0.05, 0.01, 0.001):
        # Exact chances would pass this count in fewer than one trial of 20.
        assert np.count_nonzero(np.less(chances, level)) <= stats.binom.ppf(0.95, SETS, level)
    assert sum(bool(model.enforced) for model in models) <= 0.05 * SETS
    assert not any(rule.evidence.slips for model in models for rule in model.rules)


def test_a_rule_stands_out_among_the_same_habits(learn):
    rng = np.random.default_rng(0)
    grids = rng.choice(CODES, (40, 6, 8))
    for day in range(1, 8):
        before = grids[..., day - 1]
        wanted = np.where(rng.random(before.shape) < 0.5, before, grids[..., day])
        grids[..., day] = np.where((before == 2) & (wanted == 0), 1, wanted)
    model, chance = learn(grids)
    (rule,) = model.enforced
    assert 10**rule.evidence.log10_chance < 1e-6 and chance < 1e-6
