from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from auditlang.stats import trees
from auditlang.stats.auc import area_under_curve
from auditlang.stats.influence import Sample
from auditlang.stats.moments import Moments
from auditlang.stats.responders import Quotient


def arms_of(tree, features):
    if not isinstance(tree, trees.Branch):
        return np.full(len(features[0].level), tree)
    meets = np.isin(features[tree.feature].level, tree.levels)
    return np.where(meets, arms_of(tree.met, features), arms_of(tree.unmet, features))


@given(st.integers(0, 10_000), st.sampled_from([0.2, 0.5, 1.0]))
def test_the_search_finds_the_best_of_all_two_level_trees_within_a_budget(seed, budget):
    random = np.random.default_rng(seed)
    levels = np.array(list(product(range(4), range(3)))).T
    features = [trees.Feature(level, trees.ordered_splits(level.max() + 1)) for level in levels]
    rewards, sizes = random.normal(size=12), random.dirichlet(np.ones(12))
    figures = np.stack([np.zeros((12, 2)), np.column_stack([rewards, sizes])], axis=1)
    search = trees.Search(features, figures, lambda tree: tree[..., 1] <= budget + 1e-9, 1e-9, 0)
    splits = [level >= cut for level in levels for cut in range(1, level.max() + 1)]
    stumps = [np.where(split, one, other) for split in splits for one, other in product((0, 1), repeat=2)]
    rules = (np.where(root, met, unmet) for root in splits for met in stumps for unmet in stumps)
    best = max(rewards @ rule for rule in rules if sizes @ rule <= budget + 1e-9)
    assert rewards @ arms_of(search.best(2), features) == pytest.approx(best)
    deeper = arms_of(search.best(3), features)
    assert rewards @ deeper >= best - 1e-9
    assert sizes @ deeper <= budget + 1e-9


@given(st.integers(0, 10_000))
def test_fiellers_limits_are_those_of_a_grid(seed):
    random = np.random.default_rng(seed)
    top, bottom = random.normal(0.5, 1, 2)
    root = random.normal(size=(2, 2)) * random.choice([0.1, 1])
    (v_top, covariance), (_, v_bottom) = root @ root.T
    grid = np.linspace(0, 1, 20_001)
    kept = grid[(top - grid * bottom) ** 2 <= 4 * (v_top - 2 * grid * covariance + grid**2 * v_bottom)]
    found = Quotient(*np.array([[top], [bottom], [v_top], [v_bottom], [covariance]])).fieller(np.array(2.0))
    assert np.ravel(found) == pytest.approx(
        [kept.min(), kept.max()] if len(kept) else [np.nan] * 2, abs=1e-4, nan_ok=True
    )


def auc_of(scores, member):
    rows = Moments(np.ones(len(scores)), np.zeros((len(scores), 0)), np.zeros((len(scores), 0)))
    sample = Sample(rows, rows, rows.weight, [], is_binary=False)
    found = area_under_curve(sample, scores, member)
    return found.estimate, sample.variance(found) ** 0.5


def test_the_auc_is_mann_whitneys_and_its_variance_delongs():
    random = np.random.default_rng(0)
    member = random.random(300) < 0.3
    scores = (member + random.normal(size=300)).round()
    wins = np.sign(scores[member][:, None] - scores[~member]) / 2 + 0.5
    variance = wins.mean(axis=1).var() / member.sum() + wins.mean(axis=0).var() / (~member).sum()
    expected = stats.mannwhitneyu(scores[member], scores[~member]).statistic / wins.size
    assert auc_of(scores, member) == pytest.approx((expected, variance**0.5))


def test_the_aucs_interval_covers():
    random, member, truth = np.random.default_rng(1), np.arange(400) < 60, stats.norm.cdf(0.5**0.5)
    found = np.array([auc_of(member + random.normal(size=400), member) for _ in range(1000)])
    assert (np.abs(found[:, 0] - truth) <= 1.96 * found[:, 1]).mean() >= 0.93
