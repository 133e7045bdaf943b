"""What the report says of pay, apart from the finding and the page that is published."""

from collections.abc import Iterator

import numpy as np

from auditlang.analyses.pay.categories import Categories
from auditlang.analyses.pay.gaps import PlainGaps
from auditlang.analyses.pay.settings import UK, VARIABLE, Pay
from auditlang.analyses.pay.sides import Sides
from auditlang.results.blocks import Method
from auditlang.text import phrases, sources
from auditlang.text.wording import Format, capitalized, count, counted, fixed, is_defined, listed

PERCENT = Format("percent", 1)
NOT_JUSTIFIED = (
    "Explained does not mean justified: who gets which job or grade can itself be how a group comes to be paid less."
)
ONLY_AN_AVERAGE = "That pay is within the tolerance in every job, or for every person. A pass is of an average."
TRIGGER = (
    "Article 10 of the Directive calls for a joint pay assessment where a category’s gap is 5% or more, and the "
    "employer neither justifies it by objective, gender-neutral criteria nor remedies it within six months. These "
    "counts are plain facts about the first condition, with no test for chance, and are no part of the verdict."
)


def lower_or_higher(gap: float, number: Format = PERCENT, low: float | None = None, high: float | None = None) -> str:
    return phrases.directed(-gap, None if high is None else -high, None if low is None else -low, number)


def money(amount: float) -> str:
    return fixed(amount, 0 if abs(amount) >= 1000 else 2) if is_defined(amount) else "undefined"


def with_unit(title: str, settings: Pay) -> str:
    return f"{title} ({settings.base.unit})" if settings.base.unit else title


def what_a_gap_is(sides: Sides) -> str:
    reference = sides.groups.people(sides.reference)
    return f"A gap is a percent of the pay of {reference}, and is positive where the other group is paid less."


def definitions(settings: Pay) -> Iterator[str]:
    is_british, hours, label = settings.standard == UK, settings.hours, capitalized(settings.main.label)
    if settings.variable and not is_british:
        yield "Total pay is base pay plus variable pay."
    if hours is None:
        yield "Hours are not given, so where pay depends on hours, the gaps include any difference in those."
    elif is_british:
        yield (
            f"{label} is pay in the pay period over its hours. That pay must include any bonus paid in the period, "
            "pro-rated; the year’s bonus pay is not added to it. Overtime belongs in neither."
        )
    else:
        divisor = "the share of full time" if settings.is_per_full_time else "hours"
        yield f"{label} is {'total ' * bool(settings.variable)}pay over {divisor}."
    if variable := settings.components.get(VARIABLE):
        among = "those who received any" if settings.variable_among == "recipients" else "everyone, paid any or not"
        yield f"Gaps in {variable.label} are among {among}."
    if settings.full_pay:
        yield f"Those not on full pay {f'count only for {variable.label}' if variable else 'are left out'}."
    elif is_british:
        yield "Everyone is taken to be on full pay."
    if settings.clusters:
        yield "Each row counts once, even where one person has several."


def mean_and_median(gaps: PlainGaps, group: int) -> str:
    """For page one."""
    mean, median, groups = gaps.mean_gaps[group], gaps.median_gaps[group], gaps.sides.groups
    if not (is_defined(mean) and is_defined(median)):
        return ""

    def size(gap: float) -> str:
        return lower_or_higher(gap) if abs(gap) > 1e-12 else "no lower"

    sides = f"for {groups.people(group)} than for {groups.people(gaps.sides.reference)}"
    return f"Mean {gaps.component.label} is {size(mean)} {sides}, and the median {size(median)}."


def split(raw: float, explained: float, unexplained: float, who: str) -> str:
    points = [fixed(100 * value, 1) for value in (raw, explained, unexplained)]
    text = f"With nothing held equal, the gap for {who} is {points[0]} log points, each about 1% of pay. "
    if min(explained / raw, unexplained / raw) > 0 if raw else False:
        shares = [Format("share", 0).bare(part / raw) for part in (explained, unexplained)]
        return f"{text}The controls explain {shares[0]} of it, and leave {shares[1]} unexplained. {NOT_JUSTIFIED}"
    return f"{text}The controls account for {points[1]} of those, and leave {points[2]} unexplained. {NOT_JUSTIFIED}"


def about_categories(found: Categories, group: int) -> Iterator[str]:
    settings, groups, present = found.settings, found.sides.groups, found.sides_present(group)
    who, reference = groups.people(group), groups.people(found.sides.reference)
    if not (compared := int(np.sum(present == 2))):
        yield f"No category holds both {who} and {reference}, so none has a gap to measure."
        return
    holding = counted(compared, "category holds", "categories hold")
    yield f"By {found.names.attribute.label}, {holding} both {who} and {reference}."
    for name in found.triggering:
        reaching, label = found.reach_threshold(name, group), settings.components[name].label
        lower = int(np.sum(found.gaps[name][reaching, group] > 0))
        higher = int(reaching.sum()) - lower
        sizes = [
            f"at least 5% {way} for {who} in {_how_many(number, compared)}"
            for way, number in (("lower", lower), ("higher", higher))
            if number
        ]
        unequal = "With nothing else held equal" + ", not even hours" * bool(settings.hours)
        opening = f"{unequal}, mean" if name == found.triggering[0] else "Mean"
        otherwise = f"less than 5% apart in {_how_many(compared, compared)}"
        yield f"{opening} {label} is {', and '.join(sizes) or otherwise}."
    if cost := found.costs(group).sum():
        amount = " ".join(filter(None, [count(cost), settings.base.unit]))
        hours = ", at their present hours," * bool(settings.hours)
        raised = f"mean {settings.main.label} wherever that gap is 5% or more{hours}"
        period = "for the period that the pay covers"
        yield f"Raising the lower-paid group to the other’s {raised} would cost {amount} {period}."
    if alone := int(np.sum(present == 1)):
        people = found.main.people[:-1][present == 1][:, [group, found.sides.reference]].sum()
        unit = settings.population.unit
        yield (
            f"Only one of the two groups is in {counted(alone, 'more category', 'more categories')}, with "
            f"{counted(people, unit.one, unit.many)}, where no gap can be measured."
        )


def _how_many(number: int, total: int) -> str:
    if number < total:
        return f"{count(number)} of them"
    return "that category" if total == 1 else "both" if total == 2 else f"all {count(total)}"


def without_category(found: Categories) -> str:
    people, unit = found.main.people[-1].sum(), found.settings.population.unit
    verb, label = "has" if people == 1 else "have", found.names.attribute.label
    return f"{counted(people, unit.one, unit.many)} {verb} no {label}, and so no category." if people else ""


def category_note(found: Categories, group: int) -> str:
    note = "A mean of one or two people is their pay, so this table is not for publication."
    alone = listed((found.names[at].name for at in np.flatnonzero(found.sides_present(group) == 1)), 30)
    return f"{note} With only one of the two groups: {alone}." if alone else note


def passed(settings: Pay, measure: str) -> str:
    return f"That the {measure.lower()}, for {settings.main.label} by {settings.by.label}, is within the tolerance."


def limits(settings: Pay) -> Iterator[str]:
    if settings.controls:
        yield (
            "Whether the groups are treated alike in what was held equal. The adjusted gap leaves out any disparity "
            "that works through it, justified or not."
        )
    yield "What causes a gap in pay. Differences that were not held equal may lie behind it."
    if settings.category:
        yield "That the categories group work of equal value. They are taken as the data give them."
    if settings.standard:
        yield "That the employer has met its duties to report, or that the data hold all the pay that the law counts."


PLAIN_METHOD = Method(
    "Pay gaps",
    "A gap is the reference’s pay less the group’s, over the reference’s. Means and medians are exact. A mean gap’s "
    "interval is by the delta method for the logarithm of the ratio. A median gap’s combines the two medians’ "
    "intervals, which lie between order statistics, on the scale of logarithms. Neither is adjusted for the number of "
    "comparisons. The quartile bands are of equal size, and those who tie at a cut are shared between its bands in "
    "proportion. The cost of closing a category’s gap is the difference in means, times the lower-paid group’s "
    "number or, for hourly pay, its hours. It leaves out employers’ contributions and back pay.",
)
ADJUSTED_METHOD = Method(
    "The adjusted pay gap",
    "The logarithm of pay is regressed on the groups and the controls by least squares, and a group’s coefficient b "
    "gives the gap 1 − exp(b). The tolerance applies to that percent, on both sides. A verdict must survive a refit "
    "with bends and products in the controls, and the return of rows that lack a value. A pass is withheld if the gap "
    "in a category, or in a level of a control, is shown to lie beyond the tolerance. A control’s part of the raw gap "
    "is the groups’ difference in it times its coefficient. The parts and the unexplained gap add up exactly, in any "
    "order, as in the pooled Oaxaca-Blinder decomposition with a term for the group.",
    [sources.GELBACH_2016],
)
