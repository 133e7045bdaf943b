import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from auditlang.stats.distributions import fisher_p
from auditlang.stats.intervals import Band
from auditlang.stats.multiplicity import Levels
from auditlang.stats.proportions import Contrasts, Rates
from auditlang.stats.rate_power import RatePower

counts = st.integers(1, 3000).flatmap(lambda size: st.tuples(st.integers(0, size), st.just(size)))


def contrasts(hits, size, other_hits, other_size, on_ratio):
    hits, other_hits = np.atleast_1d(hits), np.atleast_1d(other_hits)
    ones = np.ones(hits.shape)
    return Contrasts(
        hits / size, ones * size, other_hits / other_size, ones * other_size, ones, ones * np.inf, on_ratio
    )


def rates(hits, size):
    ones = np.ones(len(hits))
    return Rates(hits / size, ones * size, ones, ones * np.inf)


@given(counts)
def test_a_rate_has_wilsons_interval_or_the_exact_one_when_small(count):
    hits, size = count
    expected = proportion_confint(hits, size, method="beta" if min(hits, size - hits) < 5 else "wilson")
    assert np.ravel(rates(np.array([hits]), size).interval(0.025)) == pytest.approx(expected, abs=1e-9)


@given(counts, counts, st.booleans())
def test_gaps_and_ratios_match_statsmodels(first, second, on_ratio):
    found = contrasts(*first, *second, on_ratio)
    low, high = np.ravel(found.interval(0.025))
    if np.isnan(found.estimate[0]):
        assert np.isnan(low)
    elif found.is_small[0]:
        table = [[hits, size - hits] for hits, size in (first, second)]
        assert low <= found.estimate[0] <= high
        for side, excludes_parity in (("greater", low > on_ratio), ("less", high < on_ratio)):
            p = stats.fisher_exact(table, alternative=side).pvalue
            assert excludes_parity == (p < 0.025) or p == pytest.approx(0.025, rel=0.01)
    elif not on_ratio:
        assert (low, high) == pytest.approx(confint_proportions_2indep(*first, *second, method="newcomb"))
    elif all(0 < hits < size for hits, size in (first, second)):
        expected = confint_proportions_2indep(*first, *second, method="score", compare="ratio", correction=False)
        assert (low, high) == pytest.approx(expected, rel=1e-6)


@given(counts, counts)
def test_swapping_the_groups_inverts_a_ratios_interval(first, second):
    low, high = np.ravel(contrasts(*first, *second, True).interval(0.01))
    swapped = np.ravel(contrasts(*second, *first, True).interval(0.01))
    with np.errstate(divide="ignore"):
        assert swapped == pytest.approx([1 / high, 1 / low], nan_ok=True, rel=1e-6)


@given(counts, counts)
def test_fishers_test_matches_scipy(first, second):
    table = [[hits, size - hits] for hits, size in (first, second)]
    assert fisher_p(*first, *second) == pytest.approx(stats.fisher_exact(table).pvalue, rel=1e-6, abs=1e-300)


@pytest.mark.parametrize("size", [10, 30, 200])
def test_a_rates_interval_covers(size):
    hits = np.arange(size + 1)
    low, high = rates(hits, size).interval(0.025)
    for truth in np.linspace(0.01, 0.99, 50):
        assert stats.binom.pmf(hits, size, truth) @ ((low <= truth) & (truth <= high)) >= 0.92


@pytest.mark.parametrize("on_ratio", [False, True])
@pytest.mark.parametrize(("size", "other_size"), [(10, 10), (10, 500), (60, 60), (400, 2000)])
@pytest.mark.parametrize(("rate", "other_rate"), [(0.02, 0.02), (0.1, 0.3), (0.4, 0.5), (0.9, 0.97)])
def test_gap_and_ratio_intervals_cover(size, other_size, rate, other_rate, on_ratio):
    random = np.random.default_rng(0)
    hits, other_hits = random.binomial(size, rate, 4000), random.binomial(other_size, other_rate, 4000)
    low, high = contrasts(hits, size, other_hits, other_size, on_ratio).interval(0.025)
    truth = rate / other_rate if on_ratio else rate - other_rate
    assert ((low > truth) | (high < truth)).mean() <= 0.07


@pytest.mark.parametrize("on_ratio", [False, True])
@pytest.mark.parametrize(("size", "other_size", "other_rate"), [(300, 3000, 0.3), (2000, 2000, 0.03), (60, 500, 0.4)])
def test_the_detectable_value_is_detected_at_about_the_declared_power(size, other_size, other_rate, on_ratio):
    band, levels = Band.of_ratios(0.8) if on_ratio else Band.of_gaps(0.05), Levels(0.95, 0.8, 6)
    observed = contrasts(size * other_rate * 1.1, size, other_size * other_rate, other_size, on_ratio)
    (detectable,) = RatePower(observed).detectable(band, levels)
    rate = other_rate * detectable if on_ratio else other_rate + detectable
    random = np.random.default_rng(1)
    drawn = contrasts(
        random.binomial(size, rate, 5000), size, random.binomial(other_size, other_rate, 5000), other_size, on_ratio
    )
    assert 0.75 <= band.excludes(*drawn.interval(levels.adjusted_tail)).mean() <= 0.87


def test_the_stated_multiples_of_the_data_settle_the_question():
    band, levels, random = Band.of_gaps(0.05), Levels(0.95, 0.8), np.random.default_rng(2)
    observed = contrasts(38, 100, 30, 100, False)
    size = round(100 * RatePower(observed).multiple_to_settle(band, levels)[0])
    drawn = contrasts(random.binomial(size, 0.38, 5000), size, random.binomial(size, 0.3, 5000), size, False)
    assert 0.77 <= band.excludes(*drawn.interval(0.025)).mean() <= 0.85
    size = round(100 * RatePower(observed).multiple_to_pass(band, levels)[0])
    drawn = contrasts(random.binomial(size, 0.34, 5000), size, random.binomial(size, 0.34, 5000), size, False)
    assert 0.77 <= band.contains(*drawn.interval(0.025)).mean() <= 0.86
