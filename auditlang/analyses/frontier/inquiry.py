"""What the parts of one frontier analysis share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from auditlang.aggregates.groups import Groups
from auditlang.aggregates.subsets import Subset
from auditlang.analyses.frontier.inputs import CodedInput
from auditlang.analyses.frontier.rules import CellRules, Family
from auditlang.analyses.frontier.scorecards import Scorecards
from auditlang.analyses.frontier.tally import Part, Tally
from auditlang.analyses.frontier.trials import Evaluator
from auditlang.results.blocks import Cell
from auditlang.results.figures import Figure
from auditlang.results.keys import CELLS, GROUP_CELLS, Key, Measure, Prefix, Scale
from auditlang.stats.arrays import Codes, Floats, level_count
from auditlang.stats.multiplicity import Levels
from auditlang.stats.polygon import Polygon
from auditlang.text import wording
from auditlang.text.wording import Format

if TYPE_CHECKING:
    from auditlang.analyses.frontier.settings import Frontier

_ALWAYS_BY_CELL = 64  # combinations of inputs
_PEOPLE_PER_CELL, _PEOPLE_PER_CELL_OF_RANGES = 20, 200
_MOST_COARSE_RANGES = 8

_DISCLOSES = {"alternative": CELLS, "error": GROUP_CELLS}


@dataclass(frozen=True)
class Inquiry:
    settings: "Frontier"
    groups: Groups  # those compared, in the declared order
    tally: Tally
    holdouts: Sequence[Subset]
    evaluator: Evaluator
    levels: Levels
    _families: dict[object, Family] = field(default_factory=dict)

    def key(self, name: str, scale: Scale = "number", within: Sequence[str] = ()) -> Key:
        """Of a result that is about no single group."""
        return Key(
            Prefix(self.settings.name, (*self.settings.part, *within)), Measure(name, scale, _DISCLOSES.get(name))
        )

    def group_keys(self, name: str, within: Sequence[str] = (), is_change: bool = False) -> list[Key]:
        """Of each group's error under one rule, or of the change in it."""
        key = self.key(name, self.settings.loss.gap_scale if is_change else self.settings.loss.scale, within)
        return [self.groups.key_of(key.prefix, key.measure, group) for group in range(len(self.groups))]

    @cached_property
    def cells(self) -> CellRules:
        return CellRules(self.tally, self.tally.inputs, self.tally.whole)

    @cached_property
    def is_by_cell(self) -> bool:
        """Whether each combination of the inputs has people enough to be decided on its own."""
        count, ranged = level_count(self.cells.cells), [own for own in self.tally.inputs if own.cuts is not None]
        needed = (
            _PEOPLE_PER_CELL_OF_RANGES if any(own.missing > _MOST_COARSE_RANGES for own in ranged) else _PEOPLE_PER_CELL
        )
        has_enough = count <= _ALWAYS_BY_CELL or self.tally.people.sum() >= needed * count
        return self.settings.exact or bool(has_enough and not self.tally.is_sample)

    def family(self, split: int | None = None, without: CodedInput | None = None, coarse: bool = False) -> Family:
        """Learned from a training half or, with no `split`, from everybody."""
        key = (split, id(without), coarse)
        if key not in self._families:
            inputs = [own for own in self.tally.inputs if own is not without]
            kind = CellRules if self.is_by_cell or not inputs else Scorecards
            self._families[key] = kind(self.tally, inputs, self.part(split), coarse)
        return self._families[key]

    @cached_property
    def polygon(self) -> Polygon:
        return self.polygon_without(None)

    def polygon_without(self, banned: CodedInput | None) -> Polygon:
        whole = self.tally.whole
        return Polygon(whole.base, whole.steps(self.family(without=banned).cells), whole.shares)

    def part(self, split: int | None) -> Part:
        return self.tally.whole if split is None else self.tally.halves[split]

    def can_learn(self, split: int) -> bool:
        return bool(self.part(split).sizes.all())

    @cached_property
    def revealing(self) -> list[CodedInput]:
        """Inputs that, alone or else together, leave no doubt of anybody's group."""
        return self.revealing_among(self.tally.inputs)

    def revealing_among(self, inputs: Sequence[CodedInput]) -> list[CodedInput]:
        def reveals(codes: Codes) -> bool:
            present = self.tally.whole.by_cell(codes, self.tally.whole.mass) > 0
            is_no_accident = self.settings.exact or self.tally.people.sum() >= _PEOPLE_PER_CELL * level_count(codes)
            return bool(is_no_accident and (present.sum(axis=1) <= 1).all())

        alone = [own for own in inputs if reveals(own.of_cell)]
        return alone or list(inputs) * reveals(CellRules(self.tally, inputs, self.tally.whole).cells)

    @property
    def input_words(self) -> str:
        return wording.listed((own.label for own in self.settings.inputs), 6)

    @cached_property
    def number(self) -> Format:
        """For errors that have no standard error."""
        return (
            Format("share", 1)
            if self.settings.loss.counts_errors
            else Format.suited_to("number", None, self.evaluator.stake / 50)
        )

    @property
    def gap_number(self) -> Format:
        return Format(self.settings.loss.gap_scale, self.number.decimals)

    def _point_keys(self, name: str, within: Sequence[str]) -> list[Key]:
        """Each group's error, then the largest gap and the population's error."""
        loss, point = self.settings.loss, (*within, name)
        gap, overall = self.key("gap", loss.gap_scale, point), self.key("overall", loss.scale, point)
        return [*self.group_keys(name, within), gap, overall]

    def point(self, name: str, errors: Floats, within: Sequence[str] = ()) -> list[Figure]:
        values = [*errors.tolist(), round(float(np.ptp(errors)), 12), float(errors @ self.tally.whole.shares)]
        return [Figure(key, estimate=value) for key, value in zip(self._point_keys(name, within), values, strict=True)]

    def point_row(self, title: str, name: str, within: Sequence[str] = ()) -> list[str | Cell]:
        keys = self._point_keys(name, within)
        return [title, *(Cell(key.id) for key in (keys if len(self.groups) <= 4 else keys[-2:]))]

    def point_header(self, first: str) -> list[str]:
        shown = [group.name for group in self.groups.members] if len(self.groups) <= 4 else []
        gap = ("Gap" if len(self.groups) == 2 else "Largest gap") + " (points)" * self.settings.loss.counts_errors
        return [first, *shown, gap, "Overall"]

    def errors_in_words(self, errors: Floats) -> str:
        return wording.listed(
            (f"{self.number.full(error)} for {self.groups.phrase(at)}" for at, error in enumerate(errors)), 5
        )

    @property
    def _is_coarsened(self) -> bool:
        return not self.is_by_cell or any(own.is_cut_finely or own.rare is not None for own in self.tally.inputs)

    @property
    def caution(self) -> str:
        """For every table and chart that is drawn from all rows."""
        if self.settings.exact:
            return "The spec declares that the counts are the distribution itself, so these figures are exact."
        rows = "a random sample of the rows" if self.tally.is_sample else "the rows"
        return (
            f"Descriptive: these rules are fitted to {rows} on which they are scored, so they look better than they "
            "would on new people." + " Rules that read the inputs more finely were not tried." * self._is_coarsened
        )
