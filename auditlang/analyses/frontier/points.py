"""What a utilitarian, a Rawlsian and others would choose, and how those rules fare on held-out rows."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from auditlang.analyses.frontier.inquiry import Inquiry
from auditlang.analyses.frontier.trials import Trial
from auditlang.query.asking import Ask, together
from auditlang.results.blocks import Cell, Grid
from auditlang.results.figures import Figure
from auditlang.stats.arrays import Floats
from auditlang.stats.goals import Goal, gaps
from auditlang.text import wording

HELD_OUT = ("held_out",)
_ACCURACY_IN_F = 0.1


def titles(inquiry: Inquiry) -> dict[str, str]:
    own = {
        name: f"{name}: best for {inquiry.groups.phrase(at)}"
        for at, name in enumerate("RB")
        if len(inquiry.groups) == 2
    }
    return own | {
        "F": "F: fairest",
        "utilitarian": "Utilitarian: best overall",
        "rawlsian": "Rawlsian: best for the worst off",
    }


def goal_of(name: str, shares: Floats) -> Goal:
    unit = np.eye(len(shares))
    return Goal.lowest(
        {"R": unit[0], "B": unit[1], "F": gaps(len(shares)), "utilitarian": shares, "rawlsian": unit}[name], shares
    )


def try_points(inquiry: Inquiry) -> Ask[dict[str, Trial]]:
    names = [] if inquiry.settings.exact else list(titles(inquiry))

    def attempt(name: str) -> Ask[Trial]:
        goal = goal_of(name, inquiry.part(0).shares)
        if name == "F" and not inquiry.is_by_cell:  # some poor scorecard always has a gap nearer zero by luck
            goal = replace(goal, rows=goal.rows + _ACCURACY_IN_F * goal.shares)
        return inquiry.evaluator.try_(
            inquiry.holdouts[0], inquiry.family(0).best(goal).value if inquiry.can_learn(0) else None
        )

    return dict(zip(names, (yield from together(map(attempt, names))), strict=True))


def held_out_figures(inquiry: Inquiry, trials: Mapping[str, Trial]) -> Iterator[Figure]:
    for name, trial in trials.items():
        for at, key in enumerate(inquiry.group_keys(name, HELD_OUT)):
            yield trial.errors().figure(key, at, inquiry.levels, tests_zero=False)


def held_out_table(inquiry: Inquiry) -> Grid:
    names = titles(inquiry)
    return Grid(
        f"The same choices on held-out rows: {inquiry.settings.loss.noun}s with "
        f"{wording.percent(inquiry.levels.confidence)} intervals",
        ["Group", *(title.partition(":")[0] for title in names.values())],
        [
            [group.name, *(Cell(inquiry.group_keys(name, HELD_OUT)[at].id, "stacked") for name in names)]
            for at, group in enumerate(inquiry.groups.members)
        ],
        "Each rule is learned on one half of the rows and scored on the other, so these figures are not flattered.",
    )
