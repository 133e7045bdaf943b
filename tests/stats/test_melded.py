from itertools import product

import numpy as np
import pytest
from scipy import integrate, stats

from auditlang.stats.distributions import least_fisher_p
from auditlang.stats.melded import melded
from auditlang.stats.multiplicity import Levels


def limits(hits, size, other_hits, other_size, tail, on_ratio):
    hits, size, other_hits, other_size = np.broadcast_arrays(np.atleast_1d(hits), size, other_hits, other_size)
    return melded(hits / size, size, other_hits / other_size, other_size, tail, on_ratio)


def chance_below(limit, hits, size, other_hits, other_size, on_ratio):
    first, second = stats.beta(hits, size - hits + 1), stats.beta(other_hits + 1, other_size - other_hits)
    values = np.linspace(0, 1, 100_001)
    return integrate.simpson(first.cdf(limit * values if on_ratio else limit + values) * second.pdf(values), x=values)


@pytest.mark.parametrize("on_ratio", [False, True])
@pytest.mark.parametrize("tail", [0.025, 1e-4])
@pytest.mark.parametrize(
    "table", [(1, 15, 90, 300), (4, 11, 13, 15), (2, 900, 7, 1000), (3, 4, 1, 5), (0.4, 6.5, 3, 9)]
)
def test_each_limit_leaves_its_tail_of_the_melded_distribution(table, tail, on_ratio):
    (low,), (high,) = limits(*table, tail, on_ratio)
    assert chance_below(low, *table, on_ratio) == pytest.approx(tail, rel=0.04)
    reverse = 1 / high if on_ratio else -high
    assert chance_below(reverse, *table[2:], *table[:2], on_ratio) == pytest.approx(tail, rel=0.04)


def test_none_of_fifteen_is_below_four_fifths():
    assert np.concatenate(limits(0, 15, 90, 300, 0.025, True)) == pytest.approx([0, 0.74], abs=0.005)


@pytest.mark.parametrize("on_ratio", [False, True])
@pytest.mark.parametrize(("size", "other_size"), [(3, 4), (8, 12), (15, 40)])
def test_it_agrees_with_fisher_and_covers_every_pair_of_rates(size, other_size, on_ratio):
    hits, other_hits = np.array(list(product(range(size + 1), range(other_size + 1)))).T
    low, high = limits(hits, size, other_hits, other_size, 0.025, on_ratio)
    fisher = stats.hypergeom.sf(hits - 1, size + other_size, hits + other_hits, size)
    assert ((low > on_ratio) == (fisher < 0.025)).all()
    for rate, other in product(np.linspace(0.01, 0.99, 15), repeat=2):
        chances = stats.binom.pmf(hits, size, rate) * stats.binom.pmf(other_hits, other_size, other)
        truth = rate / other if on_ratio else rate - other
        assert max(chances @ (low > truth), chances @ (high < truth)) <= 0.025


def test_the_least_p_is_that_of_the_most_lopsided_table():
    least = least_fisher_p(np.array([69.0, 3.0]), np.array([2.0, 5.0]), np.array([400.0, 4.0]))
    assert least == pytest.approx([stats.hypergeom.pmf(2, 402, 69, 2), stats.hypergeom.pmf(0, 9, 3, 5)])


@pytest.mark.parametrize(
    ("least", "count"), [([0, 0.3, 0.5], 1), ([0, 0, 0], 3), ([0, 0.02, 0.02, 0.02], 2), ([1, 1], 1), ([], 1)]
)
def test_only_comparisons_that_could_be_significant_share_the_error_rate(least, count):
    assert Levels(0.95, 0.8, len(least)).among_testable(np.array(least)).comparisons == count
