import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditlang.stats import bootstrap, sandwich
from auditlang.stats.distributions import critical_value
from auditlang.stats.group_rates import GroupRates
from auditlang.stats.least_squares import fit
from auditlang.stats.moments import Moments, demean
from tests import oracles

SLOPE = np.array([0.0, 1, 0])


def sample(random, clusters=10):
    """Unequal clusters, a skewed regressor that is constant in each, and a true slope of 1."""
    cluster = np.repeat(np.arange(clusters), 2 + (random.lognormal(size=clusters) * 6).astype(int))
    x, z = random.exponential(size=clusters)[cluster], random.normal(size=len(cluster))
    y = x + z + 0.5 * random.normal(size=clusters)[cluster] + random.normal(size=len(cluster))
    return cluster, np.column_stack([y, x, z])


def whitened(cluster, columns):
    ones = np.ones(len(cluster))
    moments = Moments(ones, columns, np.zeros((len(cluster), 0))).absorbing([])
    model = fit(moments.gram, np.diag(moments.gram), [1, 2], 0)
    return sandwich.Whitened(moments, model, sandwich.effects_basis(ones, [], []), cluster)


def with_constant(columns):
    return np.column_stack([np.ones(len(columns)), columns[:, 1:]])


@given(st.integers(0, 1000))
def test_cr2_and_leaving_one_out_match_the_rows(seed):
    cluster, columns = sample(np.random.default_rng(seed))
    model, design, y = whitened(cluster, columns), with_constant(columns), columns[:, 0]
    variance, df = sandwich.cr2(model, SLOPE[:, None])
    assert (variance[0] ** 0.5, df[0]) == pytest.approx(oracles.cr2(design, y, cluster, SLOPE))
    refits = [np.linalg.lstsq(design[cluster != out], y[cluster != out], rcond=None)[0][1] for out in range(10)]
    changes = bootstrap.changes_without_each_cluster(model, SLOPE[:, None])[:, 0]
    assert model.fit.coefficients[1] + changes == pytest.approx(refits)


def test_the_wild_bootstrap_matches_refitting_each_draw():
    cluster, columns = sample(np.random.default_rng(3))
    found = bootstrap.wild_bootstrap(whitened(cluster, columns), SLOPE, 299, seed=4)
    signs = bootstrap.WEBB_WEIGHTS[np.random.default_rng(4).integers(6, size=(299, 10), dtype=np.uint8)]
    for null in (0, 0.8, 1.3):
        expected = oracles.wild_bootstrap_p(with_constant(columns), columns[:, 0], cluster, 1, null, signs)
        assert found.p_value(null) == pytest.approx(expected)


def test_cr2_and_bootstrap_intervals_cover_with_ten_unequal_clusters():
    random, covered = np.random.default_rng(5), []
    for _ in range(1000):
        model = whitened(*sample(random))
        variance, df = sandwich.cr2(model, SLOPE[:, None])
        low, high = bootstrap.wild_bootstrap(model, SLOPE, 399, seed=0).interval(0.025)
        covered.append(
            [abs(model.fit.coefficients[1] - 1) <= critical_value(0.025, df[0]) * variance[0] ** 0.5, low <= 1 <= high]
        )
    assert np.mean(covered, axis=0).min() >= 0.92


@given(st.integers(0, 1000))
def test_several_fixed_effects_are_removed_as_dummies_would(seed):
    random = np.random.default_rng(seed)
    effects = [random.integers(0, levels, 80) for levels in (30, 7, 3)]
    values, weight = random.normal(size=(80, 2)), random.uniform(0.5, 3, 80)
    design, root = np.hstack([np.eye(30)[codes] for codes in effects]), np.sqrt(weight)[:, None]
    expected = values - design @ np.linalg.lstsq(design * root, values * root, rcond=1e-10)[0]
    assert demean(values, weight, effects) == pytest.approx(expected, abs=1e-7)


def group_rates(group, hit, weight, clusters):
    return GroupRates(2, group, hit, np.ones(len(group)), weight, weight**2, clusters, bool((weight != 1).any()))


@pytest.mark.parametrize("members_are_alike", [False, True])
def test_a_clustered_gap_has_the_cr2_error_of_a_regression_on_the_group(members_are_alike):
    random = np.random.default_rng(6)
    cluster = np.repeat(np.arange(12), random.integers(3, 30, 12))
    group = np.arange(len(cluster)) % 2
    hit = random.random(len(cluster)) < cluster / 12 if members_are_alike else np.arange(len(cluster)) % 3 == 0
    found = group_rates(group, hit, np.ones(len(group)), [cluster]).contrasts(np.array([1]), np.array([0]), False)
    se, df = oracles.cr2(np.eye(2)[group], hit, cluster, np.array([-1, 1]))
    assert found.se[0] == pytest.approx(se)
    assert found.df[0] < df if members_are_alike else found.df[0] == pytest.approx(df)


@pytest.mark.parametrize("on_ratio", [False, True])
@pytest.mark.parametrize("design", ["weights", "groups across clusters", "groups by cluster", "rare", "two ways"])
def test_weighted_and_clustered_rates_cover(design, on_ratio):
    random, missed = np.random.default_rng(7), []
    rates = np.array([0.03, 0.015] if design == "rare" else [0.4, 0.3])
    for _ in range(600):
        cluster = np.repeat(np.arange(20), 5 + (random.lognormal(size=20) * 15).astype(int))
        size, second = len(cluster), random.integers(0, 15, len(cluster))
        group = cluster % 2 if design == "groups by cluster" else random.integers(0, 2, size)
        shock = 1 if design == "weights" else random.uniform(0.5, 1.5, (20, 2))[cluster, group]
        weight = random.lognormal(0, 0.7, size) if design == "weights" else np.ones(size)
        clusters = {"weights": [], "two ways": [second, cluster]}.get(design, [cluster])
        found = group_rates(group, random.random(size) < rates[group] * shock, weight, clusters)
        low, high = found.contrasts(np.array([1]), np.array([0]), on_ratio).interval(0.025)
        truth = rates[1] / rates[0] if on_ratio else rates[1] - rates[0]
        rate_low, rate_high = found.rates().interval(0.025)
        missed.append([low[0] > truth or high[0] < truth, not rate_low[0] <= rates[0] <= rate_high[0]])
    assert np.mean(missed, axis=0).max() <= 0.07


def test_many_terms_in_clusters_of_few_rows_and_of_many():
    random = np.random.default_rng(1)
    cluster = np.repeat(np.arange(42), [*random.integers(1, 8, 40), 20, 30])
    columns, ones = random.normal(size=(len(cluster), 31)), np.ones(len(cluster))
    moments, slope = Moments(ones, columns, np.zeros((len(ones), 0))).absorbing([]), np.eye(31)[1]
    fitted = fit(moments.gram, np.diag(moments.gram), range(1, 31), 0)
    model, design = (
        sandwich.Whitened(moments, fitted, sandwich.effects_basis(ones, [], []), cluster),
        with_constant(columns),
    )
    variance, df = sandwich.cr2(model, np.tile(slope[:, None], 20))
    assert (variance[-1] ** 0.5, df[-1]) == pytest.approx(oracles.cr2(design, columns[:, 0], cluster, slope))
    refits = [np.linalg.lstsq(design[cluster != out], columns[cluster != out, 0])[0][1] for out in range(42)]
    changes = bootstrap.changes_without_each_cluster(model, slope[:, None])[:, 0]
    assert fitted.coefficients[1] + changes == pytest.approx(refits)


def test_leverages_of_few_cells_among_many_terms():
    random = np.random.default_rng(2)
    cluster, constants = np.arange(120) // 2, random.normal(size=(120, 1, 18)).repeat(3, axis=1)
    rows = np.concatenate([random.normal(size=(120, 3, 3)) * [1, 1e8, 1e-4], constants], axis=2)
    centered = (rows - rows.mean(axis=1, keepdims=True))[:, :, :3]
    within = (centered.mT @ centered)[:, *np.triu_indices(3)]
    moments, slope = Moments(np.full(120, 3.0), rows.mean(axis=1), within).absorbing([]), np.eye(21)[2]
    fitted = fit(moments.gram, np.diag(moments.gram), range(1, 21), 0)
    model = sandwich.Whitened(moments, fitted, sandwich.effects_basis(moments.weight, [], []), cluster)
    variance, df = sandwich.cr2(model, slope[:, None])
    columns = rows.reshape(360, 21) / [1, 1e8, 1e-4, *[1] * 18]
    expected = oracles.cr2(with_constant(columns), columns[:, 0], cluster.repeat(3), slope)
    assert (variance[0] ** 0.5 * 1e-4, df[0]) == pytest.approx(expected)
