"""Whom each rule reaches, and how that stands against its gain."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from auditlang.analyses.policies.ranking import Ranking
from auditlang.estimators.rates.measures import SELECTION
from auditlang.estimators.rule_learning.gains import Deployed
from auditlang.findings.rates.assessment import Assessment
from auditlang.results.blocks import Answer, Block, Cell, Grid, PlaneChart, Series
from auditlang.results.figures import Figure, Judgment
from auditlang.results.keys import Counts, Disclosure, Key, Measure, Prefix
from auditlang.stats.arrays import ratio
from auditlang.text import wording
from auditlang.text.wording import Format, is_defined, percent

SELECTION_RATE = Measure("selection_rate", "share", Disclosure(Counts.RATE, "selection_rate"))
SHARE_OF_POPULATION = Measure("share_of_population", "share")
LOWEST_TO_HIGHEST = Measure("lowest_to_highest", "ratio")
_RULES_PER_TABLE = 5
_share = Format("share", 1).bare
_NOBODY = "nobody has a decision"


def reach_key(analysis: str, policy: str) -> Key:
    return Key(Prefix(analysis) / policy, SELECTION_RATE)


def overall_figures(name: str, counts: Mapping[str, Deployed]) -> Iterator[Figure]:
    for policy, counted in counts.items():
        yield Figure.of(reach_key(name, policy), counted.share_treated, _NOBODY)


def figures(name: str, assessments: Sequence[Assessment]) -> Iterator[Figure | Judgment]:
    tally = assessments[0].tally
    sizes = tally.groups.sums(tally.group, tally.weight)[:-1]
    for group, share in enumerate(ratio(sizes, float(sizes.sum())).tolist()):
        yield Figure.of(tally.groups.key_of(Prefix(name), SHARE_OF_POPULATION, group), share, _NOBODY)
    for assessment in assessments:
        yield from assessment.figures()
        key = Key(Prefix(name) / assessment.tally.policy.name, LOWEST_TO_HIGHEST, attribute=tally.groups.attribute.name)
        yield Figure.of(key, _evenness(assessment), "the rule reaches nobody of known group")


def blocks(ranking: Ranking, assessments: Sequence[Assessment]) -> Iterator[Block]:
    groups = assessments[0].tally.groups
    if not len(groups):
        return
    ordered = [assessments[index] for index in ranking.order]
    question = (
        f"Whom would the first-ranked rule, “{ordered[0].tally.policy.label}”, reach, by {groups.attribute.label}?"
    )
    sentences = _summary(ordered[0])
    yield Answer("The first-ranked rule", question, None, None, " ".join(sentences), [], sentences[0])
    for start in range(0, len(ordered), _RULES_PER_TABLE):
        yield from _tables(ranking, ordered[start : start + _RULES_PER_TABLE])
    if len(ordered) > 1:
        yield _chart(ranking, assessments)


def _evenness(assessment: Assessment) -> float:
    rates = assessment.tally.rates(SELECTION).rate
    return float(ratio(np.fmin.reduce(rates, initial=np.nan), np.fmax.reduce(rates, initial=np.nan)))


def _summary(assessment: Assessment) -> list[str]:
    groups, rates = assessment.tally.groups, assessment.tally.rates(SELECTION)
    reach = f"“{assessment.tally.policy.label}” would reach"
    if not is_defined(_evenness(assessment)):
        return [f"{reach} nobody whose {groups.attribute.label} is known."]
    low, high = int(np.nanargmin(rates.rate)), int(np.nanargmax(rates.rate))
    if rates.rate[low] == rates.rate[high]:
        return [f"{reach} {_share(rates.rate[low])} of every group by {groups.attribute.label}."]
    selected = np.nan_to_num(rates.rate) * rates.total
    return [
        f"{reach} {_share(rates.rate[low])} of {groups.phrase(low)} and {_share(rates.rate[high])} of "
        f"{groups.phrase(high)}.",
        f"The first would make up {_share(selected[low] / selected.sum())} of those reached, against "
        f"{_share(rates.total[low] / rates.total.sum())} of the population.",
    ]


def _tables(ranking: Ranking, assessments: Sequence[Assessment]) -> Iterator[Grid]:
    groups, labels = assessments[0].tally.groups, [own.tally.policy.label for own in assessments]
    rates: list[list[str | Cell]] = []
    shares: list[list[str | Cell]] = []
    for index, group in enumerate(groups.members):
        rates.append([group.name, *(Cell(own.id("selection_rate", index), "stacked") for own in assessments)])
        whole = Cell(groups.key_of(Prefix(ranking.settings.name), SHARE_OF_POPULATION, index).id)
        shares.append([group.name, whole, *(Cell(own.id("share_of_selected", index)) for own in assessments)])
    caption = f"Selection rates by {groups.attribute.label}, with {percent(ranking.levels.confidence)} intervals"
    yield Grid(caption, ["Group", *labels], rates, "The share of each group that a rule reaches.")
    note = "Each group’s share of those whom a rule reaches, beside its share of everyone whose group is known."
    yield Grid(f"Shares of recipients by {groups.attribute.label}", ["Group", "Population", *labels], shares, note)


def _chart(ranking: Ranking, assessments: Sequence[Assessment]) -> PlaneChart:
    outcome, attribute, factor = (
        ranking.outcome,
        assessments[0].tally.groups.attribute.label,
        100 if ranking.outcome.is_binary else 1,
    )
    points, labels = [], []
    for index, assessment in enumerate(assessments):
        gain = ranking.projections[index][0] if ranking.deployed else ranking.changes.estimates.at(np.array([index]))
        found = gain.intervals(ranking.levels)
        point = [
            _evenness(assessment),
            *(float(values[0]) * factor for values in (found.estimate, found.low, found.high)),
        ]
        if np.isfinite(point).all():
            points.append(point)
            labels.append(assessment.tally.policy.label)
    unit = "points" if outcome.is_binary else outcome.unit
    omitted = len(assessments) - len(points)
    return PlaneChart(
        f"Gain against evenness of reach, by {attribute}",
        "Lowest selection rate over the highest (1 is even)",
        f"{'Projected change' if ranking.deployed else 'Change'} in {outcome.label}"
        + (f" ({unit})" if unit else "")
        + "; lower is better" * (ranking.sign < 0),
        [Series("ranges", points), Series("marked", [point[:2] for point in points], labels)],
        f"Lines are {percent(ranking.levels.confidence)} intervals for the gain. The chart shows the trade-off, and "
        "picks no rule."
        + f" Not shown: {wording.counted(omitted, 'rule')} with no reach or no estimate."
        * bool(omitted),
        level=0.0,
    )
