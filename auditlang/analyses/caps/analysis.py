"""A `surge` block with `design: caps` to its section of the record."""

from collections.abc import Iterator

from auditlang.aggregates.subsets import Subset, clusters_for
from auditlang.analyses.base import Conclusion
from auditlang.analyses.caps import pages
from auditlang.analyses.caps.curve import Curve, elasticities
from auditlang.analyses.caps.disparity import find_disparity
from auditlang.analyses.caps.revenue import REVENUE_CHANGE, revenues
from auditlang.analyses.caps.settings import Caps
from auditlang.language.declarations import AuditSettings
from auditlang.query.asking import Ask, both, together
from auditlang.results.blocks import Method, Paragraph, Section, Topic
from auditlang.results.figures import Figure
from auditlang.results.keys import Key
from auditlang.stats.multiplicity import Levels
from auditlang.text import wording
from auditlang.text.caveats import ABOUT_AREAS
from auditlang.text.methods import ROBUSTNESS_METHOD

METHOD = Method(
    "Caps",
    "A cap scales a row’s price by k, the capped multiplier over the actual one. At an elasticity ε its quantity is "
    "scaled by k to the power −ε, and so its revenue by k to the power 1 − ε. A price ratio is of two groups’ mean "
    "prices, each row counting once whatever its quantity, and a numeric attribute compares the rows above its median "
    "with the rest. Intervals are by the delta method, for a ratio on its logarithm, with residuals inflated as in "
    "CR2 where there are clusters. Revenue’s interval holds the number of rows fixed. The checks are winsorizing the "
    "prices, and leaving out the two clusters that move a ratio furthest.",
)


def conclude(settings: Caps, audit: AuditSettings) -> Ask[Conclusion]:
    kept = Subset.kept(settings.population)
    earning = kept.having([*settings.needs, *kept.sampling_needs([])])
    areas = [area for attribute in settings.by for area in attribute.areas]
    clusters = clusters_for(settings.by[0], (*areas, *settings.cluster, *settings.population.clusters))
    earned, disparities = yield from both(
        revenues(settings, earning, clusters, Levels(audit.confidence, audit.power)),
        together(find_disparity(settings, attribute, earning, audit) for attribute in settings.by),
    )
    label, curve = settings.outcome.label, disparities[0].curve
    section = Section(settings.name, f"Caps on the multiplier in “{label}”", [*earned, *_scenarios(settings, curve)])
    section.framing.append(
        Paragraph(
            f"The audit works out “{label}” again with the multiplier capped at "
            f"{wording.listed(map(wording.brief, settings.caps), 10, 'or')}, taking the whole price to be in "
            f"proportion to the multiplier. Revenue assumes {pages.assumption(settings)}."
        )
    )
    for disparity in disparities:
        section.figures += [finding for ratios in disparity.ratios for finding in ratios.findings]
        blocks = list(pages.blocks(settings, disparity, {figure.id: figure for figure in earned}))
        last = [pages.scenarios(settings, curve)] if disparity is disparities[-1] and curve.table.size else []
        section.topics.append(Topic(f"Caps and prices by {disparity.groups.attribute.label}", [*blocks, *last]))
    if any(disparity.ratios for disparity in disparities):
        section.shows.append("How prices and revenue would differ under each cap, on the stated assumptions.")
    section.does_not_show += [
        "Whether a cap is wise, or what one would really do. Supply, waiting times and refused requests are not "
        "modeled, and the response of demand is assumed.",
        *([ABOUT_AREAS] if areas else []),
    ]
    section.methods += [METHOD, ROBUSTNESS_METHOD]
    return Conclusion(section, [disparity.cases for disparity in disparities])


def _scenarios(settings: Caps, curve: Curve) -> Iterator[Figure]:
    for cap in settings.caps:
        for elasticity in elasticities(settings):
            change = curve.revenue_change(cap, elasticity)
            yield Figure.of(
                Key(settings.prefix(cap), REVENUE_CHANGE, detail=f"elasticity={elasticity:.15g}"),
                change,
                "there is no revenue",
            )
