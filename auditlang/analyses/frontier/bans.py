"""What it would cost to ban an input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from auditlang.analyses.frontier.inputs import CodedInput
from auditlang.analyses.frontier.inquiry import Inquiry
from auditlang.analyses.frontier.points import goal_of, titles
from auditlang.analyses.frontier.shape import outline, places_of
from auditlang.analyses.frontier.trace import best_errors
from auditlang.analyses.frontier.trials import Trial
from auditlang.language.model import Attribute
from auditlang.query.asking import Ask
from auditlang.results.blocks import Block, Cell, Grid, Paragraph
from auditlang.results.figures import Figure, Value
from auditlang.results.keys import Key
from auditlang.stats.polygon import Polygon
from auditlang.text import wording


@dataclass(frozen=True)
class Ban:
    inquiry: Inquiry
    banned: CodedInput
    trial: Trial | None  # the most accurate rule with the input, then without it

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
        for point in titles(inquiry):
            goal = goal_of(point, inquiry.tally.whole.shares)
            errors = polygon.at(places_of(polygon)[point]) if polygon else best_errors(inquiry, goal, self.banned)
            yield from inquiry.point(point, errors, self.scope)
        if polygon:
            yield outline(inquiry.key("frontier", within=self.scope), polygon.at(polygon.frontier))
        if self.harms_uniformly is not None:
            yield Value(inquiry.key("harms_uniformly", within=self.scope), value=self.harms_uniformly)
        if self.trial:
            yield from (self.trial.changes().figure(key, at, inquiry.levels) for at, key in enumerate(self.cost_keys))


def try_ban(inquiry: Inquiry, attribute: Attribute) -> Ask[Ban]:
    banned = next(own for own in inquiry.tally.inputs if own.attribute.values == attribute.values)
    if inquiry.settings.exact:
        return Ban(inquiry, banned, None)
    goal = goal_of("utilitarian", inquiry.part(0).shares)
    rules = (inquiry.family(0, own).best(goal).value if inquiry.can_learn(0) else None for own in (None, banned))
    return Ban(inquiry, banned, (yield from inquiry.evaluator.try_(inquiry.holdouts[0], *rules)))


def ban_blocks(inquiry: Inquiry, bans: Sequence[Ban]) -> Iterator[Block]:
    loss = inquiry.settings.loss
    for ban in (ban for ban in bans if ban.harms_uniformly is not None):
        yield Paragraph(
            f"Banning {ban.banned.attribute.label} "
            + (
                "is a uniform harm: it leaves no point of the frontier within reach, so it is worse whatever weight "
                "one gives to fairness and accuracy."
                if ban.harms_uniformly
                else "is not a uniform harm: some point of the frontier stays within reach."
            )
        )
    if not inquiry.settings.exact:
        yield Grid(
            f"What a ban adds to the {loss.noun} of the most accurate rule{', in points' * loss.counts_errors}",
            ["Banned input", "Group", "Rise"],
            [
                [ban.banned.attribute.label, group.name, Cell(key.id, "stacked")]
                for ban in bans
                for group, key in zip(inquiry.groups.members, ban.cost_keys, strict=True)
            ],
            "Both rules are learned on one half of the rows and scored on the other, with "
            f"{wording.percent(inquiry.levels.confidence)} intervals.",
        )
    choices = (("most accurate", "utilitarian"), ("fairest", "F"))
    rows = [inquiry.point_row(f"No ban: {title}", point) for title, point in choices]
    rows += [
        inquiry.point_row(f"No {ban.banned.attribute.label}: {title}", point, ban.scope)
        for ban in bans
        for title, point in choices
    ]
    yield Grid(
        f"{wording.capitalized(loss.noun)}s with an input banned", inquiry.point_header("Rule"), rows, inquiry.caution
    )
