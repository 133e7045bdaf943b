import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from auditlang.stats.distributions import fisher_p
from auditlang.stats.strata import Side, Tables, standardized

TRIALS = 300


def tables_of(stratum, group, hit, weight=None, cluster=None):
    weights = np.ones(len(hit)) if weight is None else weight
    everyone = Side(stratum, hit, np.ones(len(hit)), weights, weights**2, [] if cluster is None else [cluster])
    return Tables(everyone.only(group), everyone.only(~group), weight is not None)


def coverage(design, on_ratio, trials=TRIALS):
    """The true ratio is 0.7, or the true gap -0.1, in every stratum."""
    random, tables = np.random.default_rng(1), []
    for _ in range(trials):
        strata, size = {"tiny": (150, 600), "pairs": (200, 400), "few": (3, 40)}.get(design, (8, 1200))
        stratum = np.arange(size) % strata
        base, cluster, weight = np.linspace(0.3, 0.7, strata)[stratum], None, None
        group = np.arange(size) < strata if design == "pairs" else random.random(size) < base
        if "cluster" in design:
            cluster = random.choice(20, size, p=np.arange(1, 21) / 210)
            group = cluster % 2 == 0 if design == "clustered groups" else group
            base = base + random.uniform(-0.15, 0.15, (20, 2))[cluster, group.astype(int)]
        if design in ("weighted", "pairs"):
            weight = random.lognormal(0, 0.7, size)
        hit = random.random(size) < np.where(group, base * 0.7 if on_ratio else base - 0.1, base)
        tables.append(tables_of(stratum, group, hit, weight, cluster))
    low, high = standardized(tables, np.full(trials, 14 if "cluster" in design else np.inf), on_ratio).interval(0.025)
    truth = 0.7 if on_ratio else -0.1
    return np.mean((low <= truth) & (truth <= high))


@pytest.mark.parametrize("on_ratio", [False, True])
@pytest.mark.parametrize("design", ["tiny", "few", "weighted", "pairs", "clusters", "clustered groups"])
def test_intervals_cover(design, on_ratio):
    assert 0.92 <= coverage(design, on_ratio) <= (1 if design == "few" else 0.985)


@given(st.lists(st.tuples(st.integers(0, 3), st.booleans(), st.booleans()), min_size=1, max_size=60))
def test_swapping_the_groups_mirrors_an_interval_that_holds_its_estimate_and_is_never_a_point(rows):
    stratum, group, hit = map(np.array, zip(*rows, strict=True))
    one, other = (
        standardized([tables_of(stratum, member, hit)], np.array([np.inf]), False) for member in (group, ~group)
    )
    if not set(stratum[group]) & set(stratum[~group]):
        assert np.isnan(one.estimate[0])
        return
    (low, high), (other_low, other_high) = one.interval(0.025), other.interval(0.025)
    assert low[0] <= one.estimate[0] <= high[0]
    assert high[0] - low[0] > 0.1
    assert (low[0], high[0]) == pytest.approx((-other_high[0], -other_low[0]))


@pytest.mark.parametrize("hits", [200_000, 200_900, 203_000, 260_000])
def test_fishers_test_on_large_counts_matches_scipy(hits):
    expected = fisher_exact([[hits, 500_000 - hits], [400_000, 600_000]]).pvalue
    assert fisher_p(hits, 500_000, 400_000, 1_000_000) == pytest.approx(expected, rel=1e-5, abs=1e-300)
