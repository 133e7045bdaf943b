"""The mean change, overall and in each group."""

from dataclasses import dataclass

import numpy as np

from auditlang.analyses import stability
from auditlang.analyses.changes import Change, Changes
from auditlang.analyses.comparison.estimation import MAX_COMPARED_GROUPS
from auditlang.analyses.counterfactual.settings import Counterfactual
from auditlang.analyses.estimates import Estimates
from auditlang.analyses.frames import Frame, Need, clusters_for
from auditlang.analyses.groups import Groups, find_groups
from auditlang.analyses.samples import draw, find_numbers
from auditlang.analyses.usage import Usage, find_usage
from auditlang.expressions import ONE
from auditlang.language.declarations import AuditSettings
from auditlang.language.model import Attribute, Cluster, Outcome
from auditlang.query.asking import Ask, both, together
from auditlang.results import Check
from auditlang.stats.arrays import Flags
from auditlang.stats.influence import Influence
from auditlang.stats.verdicts import Intervals, Levels

_TOO_FEW = "there are fewer than two usable rows or clusters"


class Formula:
    """Both values are computed for every row, so there is no assignment to doubt."""

    checks: tuple[Check, ...] = ()
    doubt = None


@dataclass(frozen=True)
class Means:
    usage: Usage
    groups: Groups | None
    changes: Changes


def clusters_of(settings: Counterfactual, *attributes: Attribute) -> list[Cluster]:
    """Rows that share an area share the changed input too, if that describes areas."""
    areas = [area for attribute in attributes for area in attribute.areas]
    return clusters_for(settings.change, (*areas, *settings.cluster, *settings.population.clusters))


def mean_changes(
    settings: Counterfactual, outcome: Outcome, difference: Outcome, by: Attribute | None, audit: AuditSettings
) -> Ask[Means]:
    kept, prefix = Frame.kept(settings.population), f"{settings.name}/{outcome.name}"
    clusters = clusters_of(settings, *([by] if by else settings.by))
    attribute = by or Attribute(settings.change.name, settings.change.label, settings.change.span, number=ONE)
    needs: list[Need] = [
        (f"no {outcome.label}", outcome.value.is_known()),
        (f"no {outcome.label} after the change", difference.value.is_known()),
        *kept.sampling_needs(clusters),
    ]
    frame = kept.within(attribute.known).having(needs)
    identity = f"{prefix}/rows" + (f"/{by.name}" if by else "")
    (usage, numbers), found = yield from both(
        both(find_usage(identity, f"“{outcome.label}”", attribute, kept, needs), find_numbers(frame, difference)),
        together([find_groups(by, kept, MAX_COMPARED_GROUPS)] if by else []),
    )
    groups = found[0] if found else None
    subject = f"Change in {outcome.label}"
    agent, against = f"the change to {settings.change.label}", "the actual inputs"
    changes = [Change(f"{prefix}/change", subject, agent, against)]
    if groups is not None:
        changes = [
            Change(
                f"{prefix}/change/{group.id}", f"{subject}: {group.name}", agent, against, f" in {groups.phrase(at)}"
            )
            for at, group in enumerate(groups.members)
        ]
    levels = Levels(audit.confidence, audit.power, max(len(changes), 1))
    drawn = yield from draw(frame, numbers, attribute.keys, clusters)
    if drawn is None:
        nothing = Estimates.undefined(changes, "no row has both values")
        return Means(
            usage, groups, Changes(outcome, Formula(), changes, nothing, levels, settings.tolerance, [], False, False)
        )
    sample = drawn.sample
    group = np.zeros(drawn.table.size, dtype=np.intp) if groups is None else groups.of_cells(drawn.table)

    def mean(index: int, cells: Flags, column: int) -> Influence:
        return sample.mean(cells & (group == index), drawn.column(column)).plus(numbers.center)

    def estimates(influences: list[Influence]) -> Estimates:
        return Estimates.of(sample, influences, group, drawn.method("paired t"), _TOO_FEW)

    def rework(index: int, cells: Flags, column: int) -> Intervals:
        return estimates([mean(index, cells, column)]).intervals(levels)

    means = [mean(index, sample.everyone, 0) for index in range(len(changes))]
    variations = list(stability.variations(drawn, means, rework, numbers.limits is not None))
    return Means(
        usage,
        groups,
        Changes(
            outcome,
            Formula(),
            changes,
            estimates(means),
            levels,
            settings.tolerance,
            variations,
            bool(drawn.clusters),
            drawn.has_too_few_clusters,
            is_hypothetical=True,
        ),
    )
