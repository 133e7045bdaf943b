"""With `each`: how many of a group were selected, against the number expected at their own segment's rate."""

from collections.abc import Iterator

import numpy as np

from auditlang.analyses.base import Columns
from auditlang.analyses.criteria.additions import Addition
from auditlang.analyses.criteria.standards.ratios import ASSESSED_COUNT, SELECTED_COUNT
from auditlang.estimators.rates.measures import SELECTED
from auditlang.findings.rates.assessment import Assessment
from auditlang.results.figures import Estimate, Figure, Finding
from auditlang.results.keys import Measure
from auditlang.stats.arrays import level_count, recode, sum_by
from auditlang.stats.pools import expected, pools_p
from auditlang.text import wording

EXPECTED_COUNT = Measure("expected_selected", "number")
POOLS_P = Measure("pools_p", "number")


def expected_counts(assessment: Assessment, topic: Addition) -> dict[str, Columns]:
    """Adds the figures to the topic, and gives the columns that go beside its findings on selection rates."""
    tally = assessment.tally
    if tally.population.weight or not len(tally.groups):
        return {}
    by_group = {}
    for group, (figures, note) in enumerate(_counted(assessment)):
        topic.figures += figures
        name = tally.groups[group].name
        titles = (f"{name}: in all", f"{name}: {tally.policy.harm or 'selected'}", f"{name}: expected")
        keys = {title: figure.key for title, figure in zip(titles, figures, strict=False)}
        by_group[tally.groups[group].id] = Columns(keys, note)
    errors = {one.id for result in assessment.judged if result.criterion.needs_outcome for one in result.findings}
    findings = (one for one in topic.figures if isinstance(one, Finding) and one.key.group and not one.key.detail)
    return {
        one.id: by_group[one.key.group]
        for one in findings
        if one.key.group in by_group and one.id not in errors and one.key.prefix == assessment.prefix
    }


def _counted(assessment: Assessment) -> Iterator[tuple[list[Figure], str]]:
    tally = assessment.tally
    counted = tally.people * ((tally.group >= 0) & ~np.isnan(tally.answers["decision"]))
    pool, chosen = recode(tally.stratum), counted * tally.holds(SELECTED)
    people, selected = (sum_by(pool, values, level_count(pool)) for values in (counted, chosen))
    # A tie at the edge of a budget is selected in part.
    can_test = not tally.clusters and np.allclose([counted, chosen], np.round([counted, chosen]), rtol=0)
    for group, member in enumerate(tally.groups.members):
        members, actual = (
            sum_by(pool, counted * (tally.group == group), len(people)),
            chosen[tally.group == group].sum(),
        )
        counts = (members.sum(), actual, expected(members, people, selected))
        measures = (ASSESSED_COUNT, SELECTED_COUNT, EXPECTED_COUNT)
        figures = [
            Figure(assessment.key(one, group), estimate=float(n)) for one, n in zip(measures, counts, strict=True)
        ]
        note = tally.say("The expected number applies everyone’s rate within each {strata} to the group there.")
        if tally.strata and can_test:
            p, is_exact = pools_p(actual, members.round(), people.round(), selected.round())
            figures.append(
                Estimate.test(assessment.key(POOLS_P, group), "exact" if is_exact else "Mantel-Haenszel", p, p)
            )
            note += (
                f" Across them all, {'an exact' if is_exact else 'the Mantel-Haenszel'} test of {member.name} against "
                f"everyone else gives {wording.p_value(p)}. It tests equality, and decides nothing."
            )
        yield figures, note if tally.strata else ""
