"""The frontier of two groups: its points, its class, and what knowing the group would change."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditlang.analyses.frontier.inquiry import Inquiry
from auditlang.analyses.frontier.trials import Trial
from auditlang.results.blocks import Answer, Block, Grid, Paragraph
from auditlang.results.figures import Figure, Value
from auditlang.results.keys import Key
from auditlang.stats.arrays import Floats
from auditlang.stats.distributions import critical_value
from auditlang.stats.polygon import Polygon, Skew
from auditlang.text import wording

MOST_CORNERS = 400  # that the record keeps of an outline
WITH_GROUP = ("with_group",)
_GAP = np.array([[1.0, -1.0]])
_UNSETTLED = "the intervals do not settle which group has the higher error at R and at B"


def places_of(polygon: Polygon) -> dict[str, float]:
    return {
        "R": 0,
        "B": polygon.best_for_b,
        "F": polygon.fairest,
        "utilitarian": polygon.utilitarian,
        "rawlsian": polygon.rawlsian,
    }


def thinned(corners: Floats) -> Floats:
    return corners[np.unique(np.linspace(0, len(corners) - 1, MOST_CORNERS).round().astype(int))]


def outline(key: Key, corners: Floats) -> Value:
    note = f"only {MOST_CORNERS} of its {len(corners):,} corners are kept" if len(corners) > MOST_CORNERS else None
    return Value(key, value=thinned(corners).tolist(), reason=note)


@dataclass(frozen=True)
class Shape:
    inquiry: Inquiry
    held_out: Mapping[str, Trial]  # the rules for the named points, learned on one half and tried on the other

    @property
    def polygon(self) -> Polygon:
        return self.inquiry.polygon

    @cached_property
    def skew(self) -> Skew | None:
        if self.inquiry.settings.exact:
            return self.polygon.skew
        signs = [self._sign_of_gap(name, group) for group, name in enumerate("RB")]
        return self.polygon.skew if all(signs) and Skew.of(*signs) is self.polygon.skew else None

    def _sign_of_gap(self, name: str, group: int) -> int:
        """0 unless the interval excludes zero however the cells that are a toss-up for that group are decided."""
        inquiry, trial = self.inquiry, self.held_out[name]
        interval, whole, cells = (
            trial.combined(_GAP).intervals(inquiry.levels),
            inquiry.tally.whole,
            inquiry.family().cells,
        )
        steps = self.polygon.steps
        noise = np.sqrt(whole.by_cell(cells, inquiry.tally.squares) / whole.sizes)[:, group]
        is_toss_up = np.abs(steps[:, group]) < critical_value(inquiry.levels.tail) * noise
        is_toss_up &= inquiry.is_by_cell  # a scorecard decides no cell on its own
        moves = (np.where(steps[:, group] < 0, -1, 1) * (steps @ _GAP[0]))[is_toss_up]
        drawn = float(self.polygon.gap(places_of(self.polygon)[name]))
        low = np.minimum(interval.low[0], drawn + moves.clip(max=0).sum())
        high = np.maximum(interval.high[0], drawn + moves.clip(min=0).sum())
        return 0 if trial.has_too_few_clusters else int(low > 0) - int(high < 0)

    @property
    def adding_group_improves(self) -> bool | None:
        if self.inquiry.revealing:
            return False
        gaps = self.polygon.gap(np.array([0, self.polygon.best_for_b]))
        return None if self.skew is None else bool(gaps[0] < 0 < gaps[1])

    def figures(self) -> Iterator[Figure | Value]:
        inquiry, polygon, seeing = self.inquiry, self.polygon, self.polygon.seeing_the_group()
        for name, place in places_of(polygon).items():
            yield from inquiry.point(name, polygon.at(place))
        for name in ("R", "F"):
            yield from inquiry.point(name, seeing.at(places_of(seeing)[name]), WITH_GROUP)
        reason = _UNSETTLED if self.skew is None else None
        yield Value(inquiry.key("class"), value=self.skew or "undetermined", reason=reason)
        yield Value(
            inquiry.key("strong_conflict"), value=None if reason else polygon.has_strong_conflict, reason=reason
        )
        improves = self.adding_group_improves
        yield Value(inquiry.key("adding_group_improves"), value=improves, reason=reason if improves is None else None)
        yield outline(inquiry.key("vertices"), polygon.vertices)
        yield outline(inquiry.key("frontier"), polygon.at(polygon.frontier))
        yield outline(inquiry.key("frontier", within=WITH_GROUP), seeing.at(seeing.frontier))

    def answer(self) -> Answer:
        inquiry, attribute = self.inquiry, self.inquiry.groups.attribute.label
        question = f"With {inquiry.input_words}, does fairness by {attribute} come at a cost in accuracy?"
        summary, headline = self._summary()
        return Answer("The shape of the frontier", question, None, None, summary, [], headline)

    def _summary(self) -> tuple[str, str]:
        groups, polygon, noun = self.inquiry.groups, self.polygon, self.inquiry.settings.loss.noun
        if self.skew is None:
            return (
                f"The data do not settle it. The intervals leave open which group has the higher {noun} under the "
                "rules that suit each best, so the inputs’ class is undetermined.",
                "Whether fairness costs accuracy is undetermined.",
            )
        if self.skew is Skew.BALANCED:
            if len(polygon.frontier) == 1:
                lead = "No: one rule is the most accurate for both groups, and it leaves no gap."
                return f"{lead} The inputs are group-balanced.", "One rule is the most accurate and the fairest."
            return (
                "The inputs are group-balanced: under the rule that suits it best, neither group is the worse off. "
                "Along the frontier, one group’s loss is always the other’s gain, and the gap can be closed.",
                "The inputs are group-balanced: the gap can be closed without harming both groups.",
            )
        favored, other = (groups.phrase(index) for index in ((0, 1) if self.skew is Skew.R else (1, 0)))
        lead = (
            f"The inputs are skewed toward {favored} ({self.skew}): even the rule that best suits {other} leaves its "
            f"{noun} no lower than that of {favored}."
        )
        where = "" if self.inquiry.settings.exact else " as drawn from these rows"
        conflict = (
            f"There is a strong conflict{where}: past a point, the gap narrows only through changes that help neither "
            "group."
            if polygon.has_strong_conflict
            else f"There is no strong conflict{where}: every step along the frontier helps one of the groups."
        )
        return f"{lead} {conflict}", f"The inputs are skewed toward {favored}."

    def group_blocks(self) -> Iterator[Block]:
        inquiry, attribute = self.inquiry, self.inquiry.groups.attribute.label
        if inquiry.revealing:
            told = wording.listed(own.attribute.label for own in inquiry.revealing)
            yield Paragraph(
                f"The group can already be told from {told}, so reading {attribute} would change nothing. The "
                "feasible set is a rectangle, and every point of its frontier gives the worse-off group the best "
                "that it can get."
            )
            return
        verdict = {
            True: "That is a uniform improvement: whatever weight one gives to fairness and accuracy, some rule that "
            f"reads {attribute} beats every rule that does not.",
            False: "That is not a uniform improvement: the old frontier and the new one meet, so for some preferences "
            f"nothing is gained by reading {attribute}.",
            None: "Whether that is a uniform improvement depends on the inputs’ class, which the data do not settle.",
        }[self.adding_group_improves]
        yield Paragraph(
            f"A rule that could read {attribute} would give each group its own best rule at once. {verdict} Whether a "
            "rule may read it is a question of law."
        )
        yield Grid(
            f"{wording.capitalized(inquiry.settings.loss.noun)}s of rules that read {attribute}",
            inquiry.point_header("Rule"),
            [inquiry.point_row("Best for both groups", "R", WITH_GROUP), inquiry.point_row("Fairest", "F", WITH_GROUP)],
            inquiry.caution,
        )
