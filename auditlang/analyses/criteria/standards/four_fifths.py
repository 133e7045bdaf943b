"""The four-fifths rule as it is applied in employment, with the tests that are customary beside it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

from auditlang.analyses.criteria.additions import Addition
from auditlang.analyses.criteria.sentences import about_passed_over
from auditlang.analyses.criteria.standards import sentences
from auditlang.analyses.criteria.standards.ratios import ratio_table
from auditlang.estimators.rates.measures import SELECTION, Metric, selection_ratios
from auditlang.findings.rates.assessment import Assessment
from auditlang.results.blocks import Cell
from auditlang.results.figures import Estimate, Figure, Value
from auditlang.results.keys import Counts, Disclosure, Key, Measure
from auditlang.stats.distributions import fisher_p
from auditlang.text import wording

RATIO = "four_fifths_ratio"
_TEST = Disclosure(Counts.TEST, rests_on=(Measure(RATIO, "ratio"),))
UNDER_FOUR_FIFTHS = Measure("under_four_fifths", "number", _TEST)
STANDARD_DEVIATIONS = Measure("standard_deviations", "number", _TEST)
FISHER_P = Measure("fisher_p", "number", _TEST)
SHORTFALL = Measure("shortfall", "number", _TEST)
ONE_PERSON_FLIPS = Measure("one_person_flips", "number")
ONE_PERSON_REVERSES = Measure("one_person_reverses", "number", _TEST)
_LINE = Fraction(4, 5)


@dataclass(frozen=True)
class AgainstHighest:
    hits: Fraction
    size: int
    best_hits: Fraction
    best_size: int

    @property
    def is_under(self) -> bool:
        return self.hits * self.best_size < _LINE * self.best_hits * self.size

    @property
    def flips(self) -> bool:
        step = 1 if self.is_under else -1
        moved = replace(self, hits=self.hits + step, best_hits=self.best_hits - step)
        is_possible = 0 <= moved.hits <= self.size and 0 <= moved.best_hits <= self.best_size
        return is_possible and moved.is_under != self.is_under

    @property
    def reverses(self) -> bool:
        can_move = self.hits + 1 <= self.size and self.best_hits >= 1
        was_higher = self.hits * self.best_size > self.best_hits * self.size
        return can_move and not was_higher and (self.hits + 1) * self.best_size > (self.best_hits - 1) * self.size

    @property
    def _pooled(self) -> Fraction:
        return (self.hits + self.best_hits) / (self.size + self.best_size)

    @property
    def shortfall(self) -> float:
        return float(self._pooled * self.size - self.hits)

    @property
    def deviations(self) -> float | None:
        variance = self._pooled * (1 - self._pooled) * Fraction(self.size + self.best_size, self.size * self.best_size)
        gap = self.hits / self.size - self.best_hits / self.best_size
        return float(gap) / math.sqrt(variance) if variance else None

    @property
    def fisher(self) -> float | None:
        is_whole = self.hits.denominator == self.best_hits.denominator == 1
        return fisher_p(int(self.hits), self.size, int(self.best_hits), self.best_size) if is_whole else None


def against_highest(assessment: Assessment) -> tuple[Assessment, Metric]:
    metric = replace(selection_ratios(assessment.tally.policy)[0], name=RATIO)
    return replace(assessment, against_highest=True), metric


def tables(audited: Assessment, subject: str) -> Addition:
    """`subject` says what was decided, and among whom."""
    assessment, metric = against_highest(audited)
    tally = assessment.tally
    caption = f"{subject}, by {tally.groups.attribute.label}"
    assessment.refuse_doubtful_highest()
    note = sentences.ABOUT_THE_RATIO + about_passed_over(assessment)
    titles = ["Selected", "Selection rate", "Ratio"]
    found = ratio_table(assessment, [metric], f"{caption}: rates and ratios", titles, note)
    found.figures += assessment.rate_figures(SELECTION)
    if not assessment.can_compare:
        return found
    compared = assessment.unjudged(metric)
    found.figures += [*compared.figures, *assessment.uncompared(metric)]
    hits = [Fraction(count).limit_denominator(10**6) for count in tally.counts(metric.rate.event).tolist()]
    sizes, best = [round(count) for count in tally.counts().tolist()], compared.pairs.reference
    rows = []
    for group in compared.pairs.first.tolist():
        if sizes[group] and hits[best]:
            pair = AgainstHighest(hits[group], sizes[group], hits[best], sizes[best])
            row, figures = _tests(partial(assessment.key, group=group, reference=best), pair)
            rows.append([tally.groups[group].name, *row])
            found.figures += figures
    found.blocks += [sentences.tests_table(caption, tally, best, rows)] if rows else []
    found.methods.append(sentences.FOUR_FIFTHS_METHOD)
    return found


def _tests(key: Callable[[Measure], Key], pair: AgainstHighest) -> tuple[list[str | Cell], list[Figure | Value]]:
    z, p = pair.deviations, pair.fisher
    no_z, no_p = "everyone in both groups had the same result", "a tie is selected in part, so the counts are not whole"
    figures: list[Figure | Value] = [
        Value(key(UNDER_FOUR_FIFTHS), value=pair.is_under),
        Figure(key(STANDARD_DEVIATIONS), estimate=z, reason=no_z if z is None else None),
        Estimate.test(key(FISHER_P), "Fisher", p, p, reason=no_p if p is None else None),
        Figure(key(SHORTFALL), estimate=pair.shortfall),
        Value(key(ONE_PERSON_FLIPS), value=pair.flips),
        Value(key(ONE_PERSON_REVERSES), value=pair.reverses),
    ]
    row: list[str | Cell] = [
        "yes" if pair.is_under else "no",
        "–" if z is None else wording.fixed(z, 2),
        wording.p_cell(p),
        wording.fixed(pair.shortfall, 1),
        "yes" if pair.reverses else "no",
    ]
    return row, figures
