"""The starter spec for a payroll: which columns hold pay, hours, the kind of work and the employee."""

import re
from collections.abc import Sequence

from auditlang.analyses.pay.payroll import EMPLOYEE_ID
from auditlang.analyses.pay.sides import MEN, WOMEN
from auditlang.authoring.starter import roles
from auditlang.authoring.starter.builder import SampledColumn, SpecBuilder
from auditlang.diagnostics import shown
from auditlang.engines.readers import notation
from auditlang.expressions import Type
from auditlang.syntax.writing import quoted

# In English, and then in the languages of the larger states to which the Directive applies.
_PAY = (
    "salary|wages?|hourly_rate|pay|compensation|remuneration|earnings"
    "|[a-z]*(gehalt|lohn|entgelt)|(jahres|monats)brutto|salaire|rémunération|salario|sueldo|stipendio|retribuzione"
    "|(jaar|maand|bruto|basis)?(salaris|loon)|wynagrodzenie"
)
_BASE = f"base|basic|ordinary|regular|{_PAY}"
_VARIABLE = (
    "bonus(es)?|overtime|ot|commissions?|incentives?|allowances?|longevity|variable|premium_pay|shift|stock|equity"
    "|(special|other|additional|supplemental)_pay(ments)?|wage_13|13_?th"
    "|prämien?|zulagen?|zuschläge|sonderzahlung(en)?|primes?|complementos?|premi[oae]|toeslag(en)?"
)
_NOT_PAY = (
    "id|code|date|grade|band|level|scale|step|period|frequency|type|min|max|mid(point)?|range|net(to)?|tax|pct|percent"
    "|ratio|target|eligible|hours|hrs|prior|previous|offer(ed)?|expected|requested|log"
)
_FULL_TIME = "fte|wte|full_time_equivalent|(activity|employment)_(rate|level)|beschäftigungsgrad|pensum|etp|vzä"
_HOURS = "hours|hrs|[a-z]*stunden|heures|horas|ore|uren"
_CATEGORIES = (
    "category|grade|band|level|job_family|job_class|classification|job_title|title|position|role|job"
    "|(entgelt|tarif|lohn)gruppe|funktion|cat[eé]gor[ií][ea]|poste|puesto|livello|schaal|functie|stanowisko"
)
_UNITS = "department|dept|function|business_unit|division|abteilung|d[eé]part[ae]mento?|reparto|afdeling|dział"
_OTHER_AUDITS = "applicant|candidate|application|loan|borrower|customer|treatment|laid_off|layoff"
_SEX = "sex|gender|geschlecht|sexe|genre|sexo|g[eé]nero|sesso|genere|geslacht|płeć"
# Women first. "M" is a woman in Spanish, so each letter is read beside the other. The digits are ISO 5218's.
_SEX_CODES = (("f", "h"), ("m", "h"), ("v", "m"), ("k", "m"), ("2", "1"))
_UNDISCLOSED = "u|unknown|undisclosed|unspecified|not (specified|stated|declared|disclosed)|(prefer not|declined?).*"
_LEFT = "term(inated|ed)?|inactive|left|leaver|former|separated|resigned|retired"
_LEAVING = "term(ination)?|leaving|separation|exit|austritt[a-z]*"
_WEEKLY = "week(ly)?|wochen[a-z]*|hebdo[a-z]*|semanales"
_PERIODS_IN_A_YEAR = {
    "annual|year(ly)?|12_months|jahres[a-z]*|annuel(le)?|anual|annu[ao]|jaar[a-z]*": 1,
    "bi_?weekly|fortnight(ly)?": 26,
    _WEEKLY: 52,
    "month(ly)?|monats[a-z]*|mensuel(le)?|mensual|mensile|maand[a-z]*": 12,
    "salary": 1,
}
_ACCOUNTANTS_ZERO = r"[^\w-]*[-–—][^\w-]*"
_FULL_WEEK = 40
_MOST_LEVELS = 150
_LONGEST_WEEK = 80


def _alternatives(words: str) -> list[str]:
    """In their order, which is that of preference."""
    return re.split(r"\|(?![^(]*\))", words)


def _is_pay(column: SampledColumn, words: str) -> bool:
    if not column.says(words) or column.says(_NOT_PAY):
        return False
    amounts = set(column.values) - set(column.holding(_ACCOUNTANTS_ZERO))
    return column.is_number or (0 < len(amounts) < len(column.values) and all(map(notation.is_number, amounts)))


def _is_base(column: SampledColumn) -> bool:
    return _is_pay(column, _BASE) and not column.says(_VARIABLE)


def _is_id(column: SampledColumn) -> bool:
    return bool(re.fullmatch(EMPLOYEE_ID, "_".join(column.words)))


def _periods(column: SampledColumn) -> int | None:
    """In a year, if its name tells."""
    return next((count for words, count in _PERIODS_IN_A_YEAR.items() if column.says(words)), None)


def is_payroll(columns: Sequence[SampledColumn]) -> bool:
    """Pay beside a decision is more likely an offer, unless the rows are named as employees."""
    is_decided = any(seen.is_flag and seen.says(roles.BENEFITS) for seen in columns) and not any(map(_is_id, columns))
    is_about_pay = any(_is_base(seen) and seen.says(_PAY) for seen in columns)
    is_of_staff = any(_is_id(seen) or seen.says(f"{_CATEGORIES}|{_UNITS}|{_VARIABLE}|{_FULL_TIME}") for seen in columns)
    is_other = any(roles.is_named_decision(seen) or roles.is_treatment(seen) for seen in columns) and not is_of_staff
    return is_about_pay and not (is_decided or is_other or any(seen.says(_OTHER_AUDITS) for seen in columns))


def fill(builder: SpecBuilder) -> None:
    employee = builder.take(
        _is_id, lambda seen: seen.looks is Type.WHOLE and seen.name in ("employee", "emp", "staff", "file_number")
    )
    ranked = [seen for word in _alternatives(_BASE) for seen in builder.free if _is_base(seen) and seen.says(word)]
    base = builder.take(lambda seen: seen in [one for one in ranked if not one.says("total")][:1], ranked.__contains__)
    by = _sex(builder) or next((seen.as_groups for seen in roles.declare_attributes(builder, 40)), None)
    pay = _pay(builder, base) if base else ["base: COLUMN"]
    by = by or next((seen.name for seen in roles.stand_in(builder, bool(base))), None)
    _one_kind(builder, "currency", "Pay must be in one currency.")
    if base and not (_periods(base) or base.says("rate")):
        _one_kind(builder, "frequency", "Pay must cover one period.")
    _leavers(builder)
    year = builder.take(lambda seen: seen.has_groups and re.fullmatch("(fiscal|pay|tax|calendar)?_?year", seen.name))
    (builder.declare if base and by else builder.suggest)(
        "Is one group paid less? The controls are what may rightly set pay, and the tolerance is the largest gap that "
        "you accept with those held equal. Choose both before you see any result.",
        f"comparison {builder.new_name('pay_gap')}",
        "design: pay",
        *pay,
        f"by: {by or 'COLUMN'}",
        *_work(builder),
        f"employee: {employee.name}" if employee else "",
        f"each: {year.name}" if year else "",
        "tolerance: 5%",
        "# standard: eu_2023_970  # or uk_2017, for the page that the employer publishes",
    )


def _sex(builder: SpecBuilder) -> str | None:
    def sides(seen: SampledColumn) -> dict[str, list[str]]:
        for women, men in ((WOMEN, MEN), *(_SEX_CODES if seen.says(_SEX) else ())):
            if seen.has_groups and seen.holding(women) and seen.holding(men):
                return {"Women": seen.holding(women), "Men": seen.holding(men)}
        return {}

    column = builder.take(
        lambda seen: sides(seen) and seen.says(_SEX),
        lambda seen: sides(seen) and (len(seen.values) == 2 or len(seen.holding(f"{WOMEN}|{MEN}")[0]) > 1),
    )
    if column is None:
        return None
    groups = (
        f"group: {', '.join(map(quoted, [name, *(one for one in labels if one.title() != name)]))}"
        for name, labels in sides(column).items()
    )
    claim = f"{column.name} is the employee's sex, and {shown(sides(column)['Women'][0])} is a woman"
    kind = "kind: groups" if column.is_number else ""
    unknown = f"unknown: {', '.join(map(quoted, labels))}" if (labels := column.holding(_UNDISCLOSED)) else ""
    builder.guess(claim, "", f"protected {column.name}", kind, *groups, unknown, 'reference: "Men"')
    return column.name


def _pay(builder: SpecBuilder, base: SampledColumn) -> list[str]:
    """The settings for base pay, variable pay and hours."""
    is_rate, extras = base.says("hourly|per_hour|hour"), []
    basis = builder.take(lambda seen: seen.has_groups and seen.holding("hourly") and base.says("rate") and not is_rate)
    periods = 1 if basis else _periods(base)
    hours = None if base.says(_FULL_TIME) else _hours(builder, base, is_rate, periods, bool(basis))
    while not (base.says("total") or (is_rate and not hours)) and (
        extra := builder.take(lambda seen: _is_pay(seen, _VARIABLE) and not seen.says("rate"))
    ):
        extras.append(extra)
    extras = [extra for extra in extras if extra.says("total") and extra.says("variable")][:1] or extras
    builder.guesses.append(f"{base.name} is base pay")
    for column in (column for column in (base, *extras) if column.holding(r"[^0-9]*[-−(].*[1-9].*")):
        builder.guesses.append(f"a negative {column.name} is a correction, and its row is left out")
        builder.keeps.append(f'keep: coalesce({column.name}, 0) >= 0 because "Negative pay is a correction."')
    builder.blanks += sorted({dash for column in (base, *extras) for dash in column.holding(_ACCOUNTANTS_ZERO)})
    amount = f"{base.name} * {hours}" if is_rate and hours else base.name
    if basis:
        amount, hourly = builder.new_name("yearly_pay"), f"{basis.name} == {quoted(basis.holding('hourly')[0])}"
        formula = f"if {hourly} then {base.name} * {hours or 52 * _FULL_WEEK} else {base.name}"
        claim = f"{base.name} is for an hour where {hourly}, and otherwise for a year"
        builder.guess(claim, "", f"let {amount} = {formula}")
    lines = [f"base: {amount}  # GUESS"]
    if extras:
        claim = f"variable pay is {' plus '.join(extra.name for extra in extras)}, and a blank there means none"
        name, summed = builder.new_name("variable_pay"), " + ".join(_prorated(extra, periods) for extra in extras)
        advice = (
            "It must cover the same period as base pay. Under uk_2017 it is instead twelve months' bonuses, without "
            "overtime or allowances."
        )
        builder.guess(claim, advice, f"let {name} = {summed}")
        lines.append(f"variable: {name}")
    return [*lines, f"hours: {hours or 1}" if hours or is_rate else "# hours: COLUMN  # or the share of full time"]


def _prorated(extra: SampledColumn, periods: int | None) -> str:
    own, amount = _periods(extra), f"coalesce({extra.name}, 0)"
    if not (own and periods) or own == periods:
        return amount
    return amount + f" * {own}" * (own > 1) + f" / {periods}" * (periods > 1)


def _hours(
    builder: SpecBuilder, base: SampledColumn, is_rate: bool, periods: int | None, has_rates: bool
) -> str | None:
    """A rate for an hour can be multiplied by hours, but not by a share of full time."""
    takes_share = not (is_rate or has_rates)
    column = builder.take(
        lambda seen: takes_share and (seen.is_number or seen.is_flag) and seen.says(_FULL_TIME) and not _is_base(seen),
        lambda seen: seen.is_number and seen.says(_HOURS) and not seen.says(f"{_VARIABLE}|leave"),
    )
    if column is None:
        return None
    largest, formula = max(column.numbers, default=0), column.name
    if column.says(_FULL_TIME):
        name, claim = "full_time_share", "the share of full time"
        formula += " / 100" if largest > 2 else ""
    else:
        name, claim = "hours_paid", "the hours worked"
        periods, is_weekly = 1 if is_rate else periods, column.says(_WEEKLY) or 0 < largest <= _LONGEST_WEEK
        if is_weekly and not periods:  # so no rate for an hour can be stated
            name, claim, formula = "full_time_share", f"{claim} in a week", f"{formula} / {_FULL_WEEK}"
        elif is_weekly and periods and periods < 52:
            claim, formula = f"{claim} in a week", f"{formula} * 52" + (f" / {periods}" if periods > 1 else "")
    claim = f"{column.name} is {claim}" + ("" if is_rate else f", and {base.name} is what was paid for that")
    advice = "" if is_rate else "If it is a full-time rate instead, remove `hours` below."
    name = column.name if formula == column.name else builder.new_name(name)
    builder.guess(claim, advice, "" if formula == column.name else f"let {name} = {formula}")
    return name


def _one_kind(builder: SpecBuilder, words: str, reason: str) -> None:
    column = builder.take(lambda seen: seen.says(words) and seen.looks is Type.TEXT and len(seen.values) > 1)
    if column:
        builder.guesses.append(f"only pay whose {column.name} is {shown(column.values[0])} is compared")
        builder.keeps.append(f"keep: {column.name} == {quoted(column.values[0])} because {quoted(reason)}")


def _leavers(builder: SpecBuilder) -> None:
    """Whether they belong is the auditor's choice, so the line that drops them is only offered."""
    column = builder.take(
        lambda seen: seen.says("status") and seen.has_groups and seen.holding(_LEFT),
        lambda seen: seen.looks is Type.DATE and seen.says(_LEAVING),
    )
    if column:
        stays = " and ".join(f"{column.name} != {quoted(label)}" for label in column.holding(_LEFT))
        keep = f'keep: {stays or f"{column.name} is missing"} because "Those who left have part of the pay."'
        claim = f"those who left, as {column.name} shows, have a full period's pay"
        builder.guesses.append(claim)
        builder.suggest(f"GUESS: {claim}. If not, move this line into `population`.", keep)


def _work(builder: SpecBuilder) -> list[str]:
    def grouping(words: str) -> SampledColumn | None:
        def fits(seen: SampledColumn) -> bool:
            return seen.looks in (Type.TEXT, Type.WHOLE) and 2 <= len(seen.values) <= _MOST_LEVELS

        usable = [seen for seen in builder.free if fits(seen) and not seen.says("age|education|race|ethnic|leave")]
        ranked = [seen for word in _alternatives(words) for seen in usable if seen.says(word)]
        return builder.take(lambda seen: seen in ranked[:1])

    category, unit = grouping(_CATEGORIES), grouping(_UNITS)
    service = builder.take(lambda seen: seen.is_number and seen.says("tenure|seniority|service|experience"))
    controls = [f"category({seen.name})" if seen.is_number else seen.name for seen in filter(None, (category, unit))]
    controls += [service.name] if service else []
    if category:
        builder.guesses.append(f"{category.name} groups work of equal value")
    if controls:
        builder.guesses.append(f"pay may rightly depend on {', '.join(controls)}")
    return [
        f"category: {category.name}  # GUESS: it groups work of equal value" if category else "# category: COLUMN",
        f"controls: {', '.join(controls)}  # GUESS" if controls else "# controls: COLUMN, COLUMN",
    ]
