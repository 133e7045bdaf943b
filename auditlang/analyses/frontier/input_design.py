"""What can be reached by only limiting what a decision-maker is told: garbling the inputs, or banning one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditlang.analyses.frontier.evaluation import GroupErrors
from auditlang.analyses.frontier.frontiers import best_errors, goal_of, outline, places_of, point_names
from auditlang.analyses.frontier.inputs import CodedInput
from auditlang.analyses.frontier.inquiry import Inquiry
from auditlang.analyses.frontier.rules import CellRule, Rule
from auditlang.language.model import Attribute
from auditlang.query.asking import Ask
from auditlang.results.figures import Figure, Value
from auditlang.results.keys import Key
from auditlang.stats.goals import Goal
from auditlang.stats.polygon import Polygon


@dataclass(frozen=True)
class Garbling:
    inquiry: Inquiry

    @property
    def target(self) -> str | None:
        """The named point that it aims at, unless that is the fairest one within reach."""
        return next((name for name in point_names(self.inquiry) if name.lower() == self.inquiry.settings.target), None)

    @cached_property
    def rule(self) -> Rule | None:
        """The chance of the signal "select". None if the signal would be ignored."""
        inquiry, polygon, tally = self.inquiry, self.inquiry.polygon, self.inquiry.tally
        place = places_of(polygon)[self.target] if self.target else polygon.fairest_obeyed
        if not polygon.is_obeyed(place):
            return None
        if inquiry.is_by_cell:
            return CellRule(tally, tally.inputs, polygon.rule(place).round(9)[inquiry.family().cells])
        sides = np.vstack([np.eye(2), -np.eye(2)])
        nearest = Goal(sides, sides @ polygon.at(place), np.ones(4), tally.whole.shares)
        return inquiry.family().best(nearest.demanding(tally.whole.shares[None], polygon.no_information))

    def figures(self) -> Iterator[Figure | Value]:
        inquiry, polygon = self.inquiry, self.inquiry.polygon
        yield from inquiry.point("input_design_fairest", polygon.at(polygon.fairest_obeyed))
        yield Figure(inquiry.key("no_information", inquiry.loss.scale), estimate=polygon.no_information)
        yield outline(inquiry.key("input_design_frontier"), polygon.at(polygon.obeyed_frontier))
        reason = None if self.rule else "the decision-maker would ignore the signal"
        yield Value(inquiry.key("garbling"), value=self.rule.written("signal") if self.rule else None, reason=reason)


@dataclass(frozen=True)
class Ban:
    inquiry: Inquiry
    banned: CodedInput
    held_out: GroupErrors | None  # of the most accurate rule with the input, then without it

    @property
    def scope(self) -> tuple[str, str]:
        return "without", self.banned.attribute.name

    @property
    def cost_keys(self) -> list[Key]:
        return self.inquiry.group_keys("cost", self.scope, is_change=True)

    @cached_property
    def polygon(self) -> Polygon | None:
        return self.inquiry.polygon_without(self.banned) if len(self.inquiry.groups) == 2 else None

    @cached_property
    def harms_uniformly(self) -> bool | None:
        if self.polygon is None or not self.inquiry.settings.exact:
            return None
        return not self.inquiry.polygon.shares_frontier_with(self.polygon)

    def figures(self) -> Iterator[Figure | Value]:
        inquiry, polygon = self.inquiry, self.polygon
        for point in point_names(inquiry):
            goal = goal_of(point, inquiry.tally.whole.shares)
            errors = polygon.at(places_of(polygon)[point]) if polygon else best_errors(inquiry, goal, self.banned)
            yield from inquiry.point(point, errors, self.scope)
        if polygon:
            yield outline(inquiry.key("frontier", within=self.scope), polygon.at(polygon.frontier))
        if self.harms_uniformly is not None:
            yield Value(inquiry.key("harms_uniformly", within=self.scope), value=self.harms_uniformly)
        if self.held_out:
            yield from inquiry.estimated(self.cost_keys, self.held_out.changes(), tests_zero=True)


def try_ban(inquiry: Inquiry, attribute: Attribute) -> Ask[Ban]:
    banned = next(coded for coded in inquiry.tally.inputs if coded.attribute.values == attribute.values)
    if inquiry.settings.exact:
        return Ban(inquiry, banned, None)
    goal = goal_of("utilitarian", inquiry.sums(0).shares)
    rules = inquiry.learned(goal), inquiry.learned(goal, without=banned)
    return Ban(inquiry, banned, (yield from inquiry.evaluator.evaluate(inquiry.holdouts[0], *rules)))
