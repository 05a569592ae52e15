import math

import numpy as np
import pytest
from scipy import stats

from modelgen.learn.evidence import deviance, from_draws, hazard, in_doubt, independent, tail

COUNTS = [(0, 0.5), (0, 12), (2, 120), (5, 9), (40, 300)]


@pytest.mark.parametrize(("observed", "expected"), COUNTS)
def test_the_deviance_is_a_log_likelihood_ratio(observed, expected):
    ratio = stats.poisson.logpmf(observed, observed) - stats.poisson.logpmf(observed, expected)
    assert deviance(observed, expected) == pytest.approx(ratio)


@pytest.mark.parametrize("expected", [0.3, 4, 25, 400])
def test_it_never_understates_the_chance_of_so_low_a_count(expected):
    counts = np.arange(2 * expected)
    assert (-deviance(counts, expected) >= stats.poisson.logcdf(counts, expected) - 1e-9).all()


@pytest.mark.parametrize("measure", [deviance, in_doubt])
@pytest.mark.parametrize(("observed", "expected"), [(0, 0), (3, 0), (7, 7), (9, 7)])
def test_no_fewer_breaches_than_expected_are_no_evidence(measure, observed, expected):
    assert measure(observed, expected) == 0


def test_one_large_example_counts_as_many_small_ones():
    assert deviance(12 * 2, 12 * 30) == pytest.approx(12 * deviance(2, 30))


@pytest.mark.parametrize(("observed", "expected"), COUNTS)
def test_doubt_about_what_is_expected_lowers_the_evidence(observed, expected):
    assert 0 < in_doubt(observed, expected) < deviance(observed, expected)


def test_evidence_in_doubt_grows_as_a_log():
    steps = np.diff([in_doubt(0, 10.0**power) for power in (4, 5, 6)])
    assert steps[1] == pytest.approx(steps[0], rel=0.01)


def test_many_draws_give_their_rate_and_few_cannot_vouch_for_many_examples():
    assert from_draws(0.3, 50, 10**7) == pytest.approx(0.3 * 50, rel=1e-4)
    # All 5 breaches fall among the 10 draws, and none among the 990 examples.
    assert math.exp(-from_draws(0.5, 990, 10)) == pytest.approx(0.01**5)
    assert from_draws(0.5, 990, 0) == 0


@pytest.mark.parametrize("count", [stats.binom(6, 0.7), stats.poisson(2.5), stats.nbinom(3, 0.2)])
def test_the_hazard_gives_the_chance_of_no_breach(count):
    found = hazard(count.mean(), count.var() / count.mean())
    assert found == pytest.approx(-count.logpmf(0), rel=1e-5)


def test_examples_are_worth_less_the_more_alike_they_are():
    worth = [independent(100, likeness) for likeness in (0, 0.2, 0.6, 1)]
    assert worth[0] == 100 and worth[0] > worth[1] > worth[2] > worth[3] == 1


@pytest.mark.parametrize("seed", range(5))
def test_a_wall_is_told_from_a_tail_that_thins_out(seed):
    rng = np.random.default_rng(seed)
    drawn, capped = rng.binomial(20, 0.5, (2, 3000))
    wall = tail(capped[capped <= 11][:200] - 11, drawn - 11)
    assert wall.beyond > wall.next_to > 10
    for liking in (0.5, 0.35):
        free = rng.binomial(20, liking, 200)
        assert tail(free - free.max(), drawn - free.max()).beyond < 6


def test_a_bound_that_nothing_passes_or_nothing_obeys_has_no_evidence():
    below = np.array([-2, -1, 0, 0])
    assert tail(below, below) == tail(below + 3, below) == (0, 0)
