import numpy as np
import pytest

from auditlang.stats.distributions import critical_value
from auditlang.stats.influence import Sample, logarithm
from auditlang.stats.membership import Membership
from auditlang.stats.moments import Moments


def coverage(design, is_weighted, trials=300):
    """Each estimator under its own assumption: members' rate is 0.4 and others' 0.6."""
    random, covered, size = np.random.default_rng(2), [], 900
    for _ in range(trials):
        cluster = random.choice(25, size, p=np.arange(1, 26) / 325)
        p = random.beta(0.5, 0.5, 25)[cluster] if design == "clusters" else random.beta(0.5, 0.5, size)
        # If the result follows only the probability, this slope gives the true groups those rates.
        chance = 0.5 - 0.4 * (p - 0.5) if is_weighted else 0.6 - 0.2 * (random.random(size) < p)
        chance = chance + random.uniform(-0.15, 0.15, 25)[cluster] * (design == "clusters")
        y, weight = random.random(size) < chance, random.lognormal(0, 0.5 * (design == "weights"), size)
        moments = [Moments(power, np.column_stack([p, p**2]), np.zeros((size, 3))) for power in (weight, weight**2)]
        sample = Sample(*moments, np.ones(size), [cluster] * (design == "clusters"), False)
        found = Membership(sample, np.ones(size, dtype=bool), np.arange(size) % (300 if design == "strata" else 1))
        others, members = found.rates(y.astype(float), is_weighted)
        both = ((members - others, -0.2), (logarithm(members) - logarithm(others), np.log(0.4 / 0.6)))
        reach = critical_value(0.025, found.df(np.ones(1)))
        covered.append([abs(rate.estimate - truth) <= reach * sample.variance(rate) ** 0.5 for rate, truth in both])
    return np.mean(covered, axis=0)


@pytest.mark.parametrize(
    ("design", "is_weighted"),
    [("plain", False), ("plain", True), ("weights", False), ("clusters", False), ("clusters", True), ("strata", False)],
)
def test_gaps_and_ratios_cover_the_true_groups(design, is_weighted):
    assert all(0.915 <= share <= 0.99 for share in coverage(design, is_weighted))
