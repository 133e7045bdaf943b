"""What the report says of caps: the trade-off between disparity and revenue."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from auditlang.analyses.caps.ratios import Disparity, PriceRatios
from auditlang.analyses.caps.revenue import REVENUE, REVENUE_CHANGE, Curve
from auditlang.analyses.caps.settings import Caps
from auditlang.findings.answers import Asked
from auditlang.findings.judge import Ruling
from auditlang.findings.narration import Narrator
from auditlang.findings.outcomes import words_for
from auditlang.results.blocks import Answer, Cell, Grid, Method, Paragraph, PlaneChart, Section, Series
from auditlang.results.figures import Estimate, Finding, Objection, Verdict
from auditlang.results.keys import Key
from auditlang.text import catalog
from auditlang.text.catalog import Subject
from auditlang.text.caveats import ABOUT_AREAS
from auditlang.text.methods import ROBUSTNESS_METHOD
from auditlang.text.outcomes import worse_for
from auditlang.text.wording import Format, brief, capitalized, fixed, is_defined, listed, percent

MOST_IN_SUMMARY = 3
CLAIM = "How prices and revenue would differ under each cap, on the stated assumptions."
METHOD = Method(
    "Caps",
    "A cap scales a row’s price by k, the capped multiplier over the actual one. At an elasticity ε its quantity is "
    "scaled by k to the power −ε, and so its revenue by k to the power 1 − ε. A price ratio is of two groups’ mean "
    "prices, each row counting once whatever its quantity, and a numeric attribute compares the rows above its median "
    "with the rest. Intervals are by the delta method, for a ratio on its logarithm, with residuals inflated as in "
    "CR2 where there are clusters. Revenue’s interval holds the number of rows fixed. The checks are winsorizing the "
    "prices, and leaving out the two clusters that move a ratio furthest.",
)
_share = Format("share", 1).bare


def section(settings: Caps) -> Section:
    label, caps = settings.outcome.label, listed(map(brief, settings.caps), 10, "or")
    framing = Paragraph(
        f"The audit works out {label} again with the multiplier capped at {caps}, taking the whole price to be in "
        f"proportion to the multiplier. It recommends no cap over another."
    )
    limits = [
        "Whether a cap is wise, or what one would really do. Supply, waiting times and refused requests are not "
        "modeled, and the response of demand is assumed.",
        *([ABOUT_AREAS] if any(attribute.areas for attribute in settings.by) else []),
    ]
    title = f"What a cap on the multiplier would do to {label}"
    return Section(settings.name, title, framing=[framing], does_not_show=limits, methods=[METHOD, ROBUSTNESS_METHOD])


@dataclass(frozen=True)
class RatioNarrator(Narrator[PriceRatios]):
    disparity: Disparity
    cap: float | None

    def subject(self, index: int) -> Subject:
        group = self.disparity.groups[self.disparity.pairs.first[index]]
        return Subject(f"Price ratio with {_named(self.cap)}", group.name)

    def number(self, index: int) -> Format:
        figure = self.evidence.figure(index)
        return Format("ratio", min(Format.suited_to("ratio", figure.estimate, figure.se).decimals, 4))

    def statement(self, ruling: Ruling, number: Format) -> str:
        disparity, figure = self.disparity, ruling.figure
        first, second = map(disparity.groups.people, (disparity.pairs.first[ruling.index], disparity.pairs.reference))
        words = words_for(disparity.curve.settings.outcome)
        mean = f"With {_named(self.cap)}, {words.level}"
        if not is_defined(figure.estimate):
            return f"{mean} for {first} cannot be compared with that for {second}: {figure.reason}."
        verb = words.verb if self.cap is None else "would be"
        size = f"{number.bare(figure.estimate)} times as high{_interval(figure, number)}"
        said = f"{mean} {verb} {size} for {first} as for {second}."
        if (is_worse := words.is_worse(figure.estimate - 1)) is None or self.cap is not None:
            return said
        return f"{said} {worse_for(first if is_worse else second, ruling.verdict is Verdict.FAIL)}"

    def worse_off(self, ruling: Ruling) -> str | None:
        disparity = self.disparity
        is_worse = words_for(disparity.curve.settings.outcome).is_worse((ruling.figure.estimate or 0) - 1)
        side = disparity.pairs.first[ruling.index] if is_worse else disparity.pairs.reference
        return None if is_worse is None else disparity.groups[side].name

    def power(self, ruling: Ruling, number: Format) -> str:
        if ruling.power is None:
            return catalog.without_power("ratio", ruling.objection)
        claim = f"of about {number.bare(ruling.power.detectable)} would be told from parity"
        return catalog.detecting("ratio", claim, self.evidence.levels.power)

    def interpretation(self, ruling: Ruling, _number: Format) -> str:
        if ruling.verdict is Verdict.NOT_ESTIMABLE:
            return "These data cannot answer the question. That does not show that prices are equal."
        if ruling.figure.low == ruling.figure.high:
            return (
                f"With {_named(self.cap)}, prices do not vary within either group, so there is no noise to allow for."
            )
        if ruling.objection is Objection.TOO_FEW_CLUSTERS:
            return "There are fewer than five clusters, so no difference can be established."
        if ruling.objection:
            return self.objection(ruling.objection)
        if ruling.verdict is Verdict.FAIL:
            verb = "differ" if self.cap is None else "would still differ"
            return f"The prices {verb} by more than chance explains. {catalog.NOT_A_CAUSE}"
        return "No difference is established, which is not the same as none: the interval shows how large one could be."


def asked(disparity: Disparity) -> Asked:
    label = disparity.groups.attribute.label
    return Asked("Caps", f"What would a cap on the multiplier do to revenue, and to the gap in prices by {label}?")


def answer(settings: Caps, disparity: Disparity, findings: Sequence[Finding], is_settled: bool) -> Answer:
    """There is a finding for each of the options."""
    options = [
        f"{capitalized(_named(cap))} would make the ratio {fixed(finding.estimate, 2)}"
        f"{_interval(finding, Format('ratio', 2))}, with "
        f"{_revenue(disparity.curve.revenue_change(cap, settings.elasticity))}."
        for cap, finding in zip(settings.options, findings, strict=True)
        if cap is not None and is_defined(finding.estimate)
    ]
    options = options if len(options) <= MOST_IN_SUMMARY else [options[0], options[-1]]
    lead = findings[0].statement + ("" if is_settled else " No difference is established.")
    doubts = [findings[0].interpretation] if findings[0].objection else []
    summary = " ".join([lead, *doubts, *options, _assumption(settings)])
    found = asked(disparity).answer(None, summary, [finding.id for finding in findings], lead)
    return replace(found, worse_off=findings[0].worse_off)


def _interval(figure: Estimate, number: Format) -> str:
    low, high = figure.low, figure.high
    return f" ({number.range(low, high)})" if low is not None and high is not None and low < high else ""


def chart(settings: Caps, disparity: Disparity) -> PlaneChart:
    marked = disparity.points(settings.options)
    labels = ["No cap" if cap is None else f"Cap {brief(cap)}" for cap in marked]
    line = disparity.points(disparity.curve.stops)
    return PlaneChart(
        "Revenue against disparity, from the tightest cap to none",
        f"Price ratio: {disparity.pairs.subject(disparity.focus, disparity.groups)}",
        "Revenue (% of that with no cap)",
        [Series("line", list(line.values())), Series("marked", list(marked.values()), labels)],
        "The line passes through every cap between. A ratio of 1 is parity.",
    )


def caps_table(settings: Caps, disparity: Disparity) -> Grid:
    rows: list[list[str | Cell]] = [
        [
            _label(cap),
            "" if cap is None else _share(disparity.curve.share_capped(cap)),
            Cell(ratios.keys[disparity.focus].id, "stacked"),
            Cell(Key(settings.prefix(cap), REVENUE).id, "stacked"),
            "" if cap is None else Cell(Key(settings.prefix(cap), REVENUE_CHANGE).id, "stacked"),
        ]
        for cap, ratios in disparity.ratios.items()
    ]
    return Grid(
        f"Each cap, with {percent(disparity.ratios[None].levels.confidence)} intervals",
        ["Cap", f"{capitalized(settings.population.unit.many)} capped", "Price ratio", "Revenue", "Change (%)"],
        rows,
        "Revenue covers every row with a price, a multiplier above zero and any declared quantity, whether or not "
        "its group is known. Every cap is applied to the same rows, and the interval of a change allows for that.",
    )


def groups_table(disparity: Disparity) -> Grid:
    rows: list[list[str | Cell]] = [
        [disparity.groups[group].name, *(Cell(ratios.keys[index].id) for ratios in disparity.ratios.values())]
        for index, group in enumerate(disparity.pairs.first)
    ]
    caption = f"Price ratios against {disparity.groups[disparity.pairs.reference].name}, by cap"
    return Grid(caption, ["Group", *map(_label, disparity.ratios)], rows)


def scenarios_table(settings: Caps, curve: Curve) -> Grid:
    tried, caps = settings.elasticities, filter(None, settings.options)
    header = [f"Elasticity {brief(value)}{' (declared)' if value == settings.elasticity else ''}" for value in tried]
    return Grid(
        "Change in revenue under other elasticities",
        ["Cap", *header],
        [[brief(cap), *(_signed(curve.revenue_change(cap, elasticity)) for elasticity in tried)] for cap in caps],
        "An elasticity is the percent by which use rises when the price falls 1%. These are assumptions, not "
        "estimates. Above 1, a cap raises revenue.",
        is_in_appendix=True,
    )


def _named(cap: float | None) -> str:
    return "no cap" if cap is None else f"a cap of {brief(cap)}"


def _label(cap: float | None) -> str:
    return "No cap" if cap is None else brief(cap)


def _assumption(settings: Caps) -> str:
    if not settings.elasticity:
        return "Revenue assumes that a lower price brings no more use."
    return f"Revenue assumes that use rises {brief(settings.elasticity)}% for each 1% fall in the price."


def _revenue(change: float) -> str:
    if not is_defined(change):
        return "an undefined change in revenue"
    if abs(change) < 1e-12:
        return "the same revenue"
    return f"{_share(abs(change))} {'less' if change < 0 else 'more'} revenue"


def _signed(change: float) -> str:
    return f"{'+' if round(change, 3) > 0 else ''}{fixed(change * 100, 1)}%" if is_defined(change) else "undefined"
