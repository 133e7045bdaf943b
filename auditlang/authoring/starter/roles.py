"""Guessing the decision, the treatment and the outcomes. Each function declares what it finds, and gives its name."""

from auditlang.authoring.starter.builder import SpecBuilder
from auditlang.authoring.starter.columns import SampledColumn
from auditlang.expressions import Type
from auditlang.syntax.writing import quoted

BENEFITS = (
    "hired?|selected|approved?|approval|offer(ed)?|accept(ed)?|admit(ted)?|promoted|interview(ed)?|granted|enrolled"
    "|passed|advanced|shortlisted|call_?back|originated|funded|released"
)
HARMS = "den(y|ied|ial)|reject(ed)?|declined?|flag(ged)?|detained|fired|terminated|suspended|searched|high_risk"
SCORES = "score|risk|rating|decile"
PRICES = "price|fare|premium|quote|fee|charge"
PAY = "salary|wage|pay|compensation|bonus|offer"
_DECISIONS = "decision|status|stage|result|action|disposition|prediction|predicted|pred"
_BAD_EVENTS = "recid[a-z]*|reoffend(ed)?|rearrest(ed)?|default(ed)?|delinquent|fraud|churn(ed)?|died|readmitted"
_GOOD_EVENTS = "qualified|repaid|success(ful)?|retained|conver(sion|ted)|bought|purchased?|visit(ed)?|click(ed)?"
_TRUTHS = f"{_BAD_EVENTS}|{_GOOD_EVENTS}|outcome|label|target|actual|true|y"
_NOT_AMOUNTS = "id|code|year|date|zscore|hat|log|percentile|past|prior|previous"
_CONTROL = "control.*|placebo|hold.?out|untreated"
_UNTREATED = f"{_CONTROL}|none|no|no .*|false|0|0.0|n|f|baseline|a"


def is_named_decision(column: SampledColumn) -> bool:
    return (column.is_flag and column.says(f"{BENEFITS}|{HARMS}|{_DECISIONS}")) or bool(_deciding_values(column))


def is_score(column: SampledColumn) -> bool:
    return column.is_number and column.says(SCORES) and not column.says(_NOT_AMOUNTS)


def is_amount(column: SampledColumn, words: str) -> bool:
    return column.is_number and column.says(words) and not column.says(_NOT_AMOUNTS)


def is_treatment(column: SampledColumn) -> bool:
    return column.has_groups and bool(
        column.holding(_CONTROL)
        or (column.says("treat(ed|ment)?|arm|variant|coupon|assign(ed|ment)") and column.holding(_UNTREATED))
        or (column.says("segment|campaign|condition") and column.holding("no .*|none"))
    )


def _deciding_values(column: SampledColumn) -> list[str]:
    if not (column.has_groups and column.looks is Type.TEXT):
        return []
    return column.holding(f"(loan )?({BENEFITS})") or column.holding(HARMS)


def declare_decision(builder: SpecBuilder) -> str | None:
    if column := builder.take(lambda seen: seen.is_flag and seen.says(f"{BENEFITS}|{HARMS}"), is_named_decision):
        if column.is_flag:
            return _policy(builder, f"{column.name} is the decision", column.name, "", column.says(HARMS))
        values = _deciding_values(column)
        rule = f"{column.name} in ({', '.join(map(quoted, sorted(values)))})"
        is_harm = values == column.holding(HARMS)
        name = builder.new_name("turned_down" if is_harm else "selected")
        return _policy(builder, f"{column.name} records the decision", name, rule, is_harm)
    return None


def declare_cutoff(builder: SpecBuilder, is_harm: bool) -> str | None:
    column = builder.take(is_score)
    if column is None:
        return None
    claim = f"a yes goes to those whose {column.name} is above the median (put in the real cutoff)"
    rule = f"{column.name} > median({column.name})"
    return _policy(builder, claim, builder.new_name("high_score"), rule, is_harm, f"score: {column.name}")


def declare_any_decision(builder: SpecBuilder) -> str | None:
    column = builder.take(lambda seen: seen.is_flag and not seen.says(_TRUTHS), lambda seen: seen.is_flag)
    if column is None:
        return None
    return _policy(builder, f"{column.name}, being a yes or no, is the decision", column.name, "", False)


def _policy(builder: SpecBuilder, claim: str, name: str, rule: str, is_harm: bool, *settings: str) -> str:
    effect, other = ("harm", "benefit") if is_harm else ("benefit", "harm")
    head = f"policy {name} = {rule}" if rule else f"policy {name}"
    advice = f"If a yes is a {other} to the person, write `effect: {other}`."
    builder.guess(f"{claim}, and a yes is a {effect}", advice, head, f"effect: {effect}", *settings)
    return name


def declare_event(builder: SpecBuilder) -> str | None:
    """An event with a time limit is preferred, since everybody has had the same chance of it."""
    column = builder.take(
        lambda seen: seen.is_flag and seen.says(_TRUTHS) and seen.says("years?|months?|days?"),
        lambda seen: seen.is_flag and seen.says(_TRUTHS) and not seen.says(_NOT_AMOUNTS),
    )
    if column is None:
        return None
    better = "lower" if column.says(_BAD_EVENTS) else "higher" if column.says(_GOOD_EVENTS) else None
    advice = "It must be recorded for everybody."
    head = f"outcome {column.name}"
    builder.guess(f"{column.name} is an outcome, known afterward", advice, head, f"better: {better}" if better else "")
    return column.name


def declare_amount(builder: SpecBuilder, words: str, better: str | None, any_will_do: bool = False) -> str | None:
    """Earlier words are preferred."""
    ranked = [seen for word in words.split("|") for seen in builder.free if is_amount(seen, word)]
    column = builder.take(
        lambda seen: seen in ranked[:1],
        lambda seen: any_will_do and seen.looks is Type.NUMBER and not seen.says(f"{_NOT_AMOUNTS}|latitude|longitude"),
    )
    if column is None:
        return None
    claim = f"{column.name} is an outcome" + (f", and {better} is better" if better else "")
    builder.guess(claim, "", f"outcome {column.name}", f"better: {better}" if better else "", '# unit: "dollars"')
    return column.name


def declare_treatment(builder: SpecBuilder) -> str | None:
    column = builder.take(is_treatment, lambda seen: seen.has_groups and seen.says("group"))
    column = column or builder.take(lambda seen: seen.is_flag and not seen.says(_TRUTHS))
    if column is None:
        return None
    control = next(iter(column.holding(_CONTROL) or column.holding(_UNTREATED)), min(column.values))
    written = "0" if column.is_flag else quoted(control)
    builder.guess(
        f"{column.name} is the treatment, and {written} is the arm that got nothing",
        "Write `assignment: randomized` only if arms were drawn by lot; until then the report claims no cause.",
        f"treatment {column.name}",
        f"control: {written}",
        "assignment: observed",
    )
    return column.name
