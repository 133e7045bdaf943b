"""Input design: what can be reached by only limiting what a decision-maker is told."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditlang.analyses.frontier.inquiry import Inquiry
from auditlang.analyses.frontier.rules import CellRule, Rule
from auditlang.analyses.frontier.shape import outline, places_of
from auditlang.results.blocks import Block, Grid, Paragraph
from auditlang.results.figures import Figure, Value
from auditlang.stats.goals import Goal
from auditlang.stats.polygon import Polygon
from auditlang.text import wording

_LONGEST_CONDITION = 600


@dataclass(frozen=True)
class Garbling:
    inquiry: Inquiry
    polygon: Polygon

    @property
    def _place(self) -> float:
        places = {name.lower(): place for name, place in places_of(self.polygon).items()}
        return places.get(self.inquiry.settings.target, self.polygon.fairest_obeyed)

    @cached_property
    def rule(self) -> Rule | None:
        """The chance of the signal "select". None if the signal would be ignored."""
        inquiry, polygon, whole = self.inquiry, self.polygon, self.inquiry.tally.whole
        if not polygon.is_obeyed(self._place):
            return None
        if inquiry.is_by_cell:
            return CellRule(
                inquiry.tally, inquiry.tally.inputs, polygon.rule(self._place).round(9)[inquiry.family().cells]
            )
        sides = np.vstack([np.eye(2), -np.eye(2)])
        nearest = Goal(sides, sides @ polygon.at(self._place), np.ones(4), whole.shares)
        return inquiry.family().best(nearest.demanding(whole.shares[None], polygon.no_information))

    def figures(self) -> Iterator[Figure | Value]:
        inquiry, polygon = self.inquiry, self.polygon
        yield from inquiry.point("input_design_fairest", polygon.at(polygon.fairest_obeyed))
        yield Figure(inquiry.key("no_information", inquiry.settings.loss.scale), estimate=polygon.no_information)
        yield outline(inquiry.key("input_design_frontier"), polygon.at(polygon.obeyed_frontier))
        reason = None if self.rule else "the decision-maker would ignore the signal"
        yield Value(inquiry.key("garbling"), value=self.rule.written("signal") if self.rule else None, reason=reason)

    def blocks(self, titles: Mapping[str, str]) -> Iterator[Block]:
        inquiry, polygon, noun = self.inquiry, self.polygon, self.inquiry.settings.loss.noun
        reach = "All of the frontier" if polygon.is_obeyed(polygon.frontier).all() else "Only part of the frontier"
        yield Paragraph(
            "Suppose that one cannot set the rule, but only limit what is told to a decision-maker who minimizes the "
            f"overall {noun}. Told nothing, they would reach {inquiry.number.full(polygon.no_information)}, and they "
            f"follow no signal that does worse. {reach} can be reached in this way. Its fairest such point has "
            f"{inquiry.errors_in_words(polygon.at(polygon.fairest_obeyed))}. {inquiry.caution}"
        )
        chosen = next(
            (f"“{title}”" for name, title in titles.items() if name.lower() == inquiry.settings.target), "that point"
        )
        if self.rule is None:
            yield Paragraph(f"No garbling reaches {chosen}: the decision-maker would do better to ignore the signal.")
            return
        reached = inquiry.errors_in_words(inquiry.tally.whole.errors(self.rule.chances))
        lots = self.rule.lots if isinstance(self.rule, CellRule) else None
        if lots is None or sum(len(text) for _, text in lots) > _LONGEST_CONDITION:
            yield Paragraph(
                f"A signal that aims at {chosen} gives {reached}. Its rule is long, and stands in results.json as "
                f"{inquiry.key('garbling').id}."
            )
            return
        rows = [
            ["Everybody" if text == "true" else text, wording.brief(100 * chance, 4) + "%"] for chance, text in lots
        ]
        rows += [["Everybody else" if lots else "Everybody", "0%"]] * (not self.rule.chances.all())
        yield Grid(
            f"The garbling that reaches {chosen}",
            ["Who", "Chance of the signal “select”"],
            rows,
            "Hide the inputs, and tell only this signal. A decision-maker who is indifferent is assumed to follow it.",
        )
