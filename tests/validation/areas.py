"""Coverage of the AUC's intervals, at the estimator's level: `python -m tests.validation.areas DRAWS`."""

import sys

import numpy as np
from scipy.stats import norm

from auditlang.stats.arrays import recode
from auditlang.stats.influence import Sample
from auditlang.stats.moments import Moments
from auditlang.stats.roc import Area, Ranking, gap_interval

DESIGNS = {
    "1,000 people": {},
    "5 events in 50": {"size": 50, "events": 5},
    "15 events in 300": {"size": 300, "events": 15},
    "15 events in 300, an AUC of 0.95": {"size": 300, "events": 15, "shift": 2.33},
    "40 events in 400, an AUC of 0.95": {"size": 400, "events": 40, "shift": 2.33},
    "three scores": {"cuts": np.array([0, 1])},
    "weights of 1 and 6": {"weights": (1, 6)},
    "10 unequal clusters": {"clusters": 10},
    "40 unequal clusters": {"clusters": 40},
}


def _covers(random, size=1000, events=300, shift=1.0, cuts=None, weights=(1,), clusters=0):
    """Whether each of the area and the gap is covered. The reference has 1,000 people, and the same true area."""
    group = np.repeat([0, 1], [1000, size])
    is_positive = np.concatenate([np.arange(1000) < 300, np.arange(size) < events])
    score, weight = random.normal(shift * is_positive), random.choice(weights, len(group)) * 1.0
    truth, sites = norm.cdf(shift / np.sqrt(2)), []
    if clusters:
        sizes = np.linspace(1, 8, clusters)
        sites = [recode(random.choice(clusters, len(group), p=sizes / sizes.sum()))]
        score += random.normal(0, 0.4, (clusters, 2))[sites[0], group] * is_positive
        truth = norm.cdf(shift / np.sqrt(2 + 0.4**2))
    if cuts is not None:
        score = np.searchsorted(cuts, score)
        low, high = (np.diff([0, *norm.cdf(cuts - mean), 1]) for mean in (0, shift))
        truth = high @ (low.cumsum() - low / 2)
    ranking, people = Ranking(2, group, is_positive, recode(score), weight), np.ones(len(group))
    sample, side = ranking.sample(people, weight**2), np.arange(4)
    if clusters:
        rows = Moments(weight, ranking.placements[:, None], np.zeros((len(group), 1)))
        sample, side = Sample(rows, rows, people, sites, False), ranking.side
    reference, area = (Area.of(sample, side, index) for index in (0, 1))
    gap = gap_interval(area, reference, sample.variance(area.influence - reference.influence), 0.025)
    return [low <= true <= high for (low, high), true in ((area.interval(0.025), truth), (gap, 0))]


def coverage(design, draws):
    random = np.random.default_rng(list(DESIGNS).index(design))
    return np.mean([_covers(random, **DESIGNS[design]) for _ in range(draws)], axis=0)


if __name__ == "__main__":
    for name in DESIGNS:
        print(name, *(f"{share:.1%}" for share in coverage(name, int(sys.argv[1]))), sep=" | ")
