"""The trade-off between disparity and revenue, as the report lays it out."""

from collections.abc import Iterator, Mapping

import numpy as np

from auditlang.analyses.caps.curve import Curve, elasticities
from auditlang.analyses.caps.disparity import Disparity
from auditlang.analyses.caps.revenue import REVENUE, REVENUE_CHANGE
from auditlang.analyses.caps.settings import Caps, named
from auditlang.findings.answers import Asked
from auditlang.results.blocks import Answer, Block, Card, Cell, Grid, Paragraph, PlaneChart, Series
from auditlang.results.figures import Estimate, Verdict
from auditlang.results.keys import Key
from auditlang.text import wording
from auditlang.text.wording import Format, brief, capitalized, is_defined, percent

_MOST_IN_SUMMARY = 3
_share = Format("share", 1).bare


def blocks(settings: Caps, disparity: Disparity, revenues: Mapping[str, Estimate]) -> Iterator[Block]:
    label = disparity.groups.attribute.label
    question = f"What would a cap on the multiplier do to revenue, and to the gap in prices by {label}?"
    if not disparity.ratios:
        yield Asked("Caps", question).without_groups(disparity.groups)
        return
    yield Paragraph(disparity.cases.sentence(settings.population.unit))
    findings = [own.findings[disparity.focus] for own in disparity.ratios]
    actual, ids = findings[0], [finding.id for finding in findings]
    if not is_defined(actual.estimate):
        yield Answer("Caps", question, None, Verdict.NOT_ESTIMABLE, actual.statement, ids)
        return
    options = [
        f"{capitalized(named(cap))} would make that {wording.fixed(finding.estimate, 2)}, with "
        f"{_revenue_words(disparity.curve.revenue_change(cap, settings.elasticity))}."
        for cap, finding in zip(settings.options, findings, strict=True)
        if cap is not None and is_defined(finding.estimate)
    ]
    options = options if len(options) <= _MOST_IN_SUMMARY else [options[0], options[-1]]
    lead = actual.statement + " No difference is established." * (not disparity.ratios[0].is_settled(disparity.focus))
    summary = " ".join(
        [lead, *options, f"Revenue assumes {assumption(settings)}. The audit recommends no cap over another."]
    )
    yield Answer("Caps", question, None, None, summary, ids, lead)
    yield _chart(settings, disparity)
    yield _table(settings, disparity, revenues)
    yield from map(Card, dict.fromkeys([ids[0], *ids[1:][: _MOST_IN_SUMMARY - 1]]))
    if len(disparity.groups) > 2:
        yield _all_groups(disparity)


def assumption(settings: Caps) -> str:
    if not settings.elasticity:
        return "that a lower price brings no more use"
    return f"that use rises {brief(settings.elasticity)}% for each 1% fall in the price"


def _revenue_words(change: float) -> str:
    if not is_defined(change):
        return "an undefined change in revenue"
    return (
        "the same revenue"
        if abs(change) < 1e-12
        else f"{_share(abs(change))} {'less' if change < 0 else 'more'} revenue"
    )


def _signed(change: float) -> str:
    return f"{'+' * (round(change, 3) > 0)}{wording.fixed(change * 100, 1)}%" if is_defined(change) else "undefined"


def _chart(settings: Caps, disparity: Disparity) -> PlaneChart:
    curve, first = disparity.curve, disparity.ratios[0]

    def point(cap: float) -> list[float]:
        return [disparity.ratio_at(cap), 100 * (1 + curve.revenue_change(cap, settings.elasticity))]

    marked = {
        capitalized(named(cap).replace("a cap of", "cap")): point(cap or curve.stops[-1]) for cap in settings.options
    }
    marked = {name: own for name, own in marked.items() if np.isfinite(own).all()}
    line = [own for own in map(point, curve.stops) if np.isfinite(own).all()]
    return PlaneChart(
        "Revenue against disparity, from the tightest cap to none",
        f"Price ratio: {disparity.groups[first.others[disparity.focus]].name} against "
        f"{disparity.groups[first.reference].name}",
        "Revenue (% of that with no cap)",
        [Series("line", line), Series("marked", list(marked.values()), list(marked))],
        f"The line passes through every cap between. A ratio of 1 is parity. Revenue assumes {assumption(settings)}.",
    )


def _table(settings: Caps, disparity: Disparity, revenues: Mapping[str, Estimate]) -> Grid:
    rows: list[list[str | Cell]] = []
    for own in disparity.ratios:
        prefix = settings.prefix(own.cap)
        change = revenues.get(Key(prefix, REVENUE_CHANGE).id)
        rows.append(
            [
                "No cap" if own.cap is None else brief(own.cap),
                "" if own.cap is None else _share(disparity.curve.share_capped(own.cap)),
                Cell(own.findings[disparity.focus].id, "stacked"),
                Cell(Key(prefix, REVENUE).id, "stacked"),
                Cell(change.id, "stacked") if change else "",
            ]
        )
    return Grid(
        f"Each cap, with {percent(disparity.ratios[0].levels.confidence)} intervals",
        ["Cap", f"{capitalized(settings.population.unit.many)} capped", "Price ratio", "Revenue", "Change (%)"],
        rows,
        "Revenue covers every row with a price, a multiplier above zero and any declared quantity, whether or not "
        "its group is known. Every cap is applied to the same rows, and the interval of a change allows for that.",
    )


def _all_groups(disparity: Disparity) -> Grid:
    first = disparity.ratios[0]
    rows: list[list[str | Cell]] = [
        [disparity.groups[group].name, *(Cell(own.findings[position].id) for own in disparity.ratios)]
        for position, group in enumerate(first.others)
    ]
    header = ["Group", *("No cap" if own.cap is None else brief(own.cap) for own in disparity.ratios)]
    return Grid(f"Price ratios against {disparity.groups[first.reference].name}, by cap", header, rows)


def scenarios(settings: Caps, curve: Curve) -> Grid:
    tried = elasticities(settings)
    return Grid(
        "Change in revenue under other elasticities",
        ["Cap", *(f"Elasticity {brief(own)}{' (declared)' * (own == settings.elasticity)}" for own in tried)],
        [[brief(cap), *(_signed(curve.revenue_change(cap, own)) for own in tried)] for cap in settings.options if cap],
        "An elasticity is the percent by which use rises when the price falls 1%. These are assumptions, not "
        "estimates. Above 1, a cap raises revenue.",
    )
