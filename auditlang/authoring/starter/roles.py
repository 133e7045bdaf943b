"""Guessing the protected attributes, the decision, the treatment and the outcomes. Each is declared as it is found."""

from dataclasses import dataclass

from auditlang.authoring.starter.builder import SampledColumn, SpecBuilder
from auditlang.diagnostics import shown
from auditlang.expressions import Type
from auditlang.syntax.writing import quoted
from auditlang.text import wording

MOST_ATTRIBUTES = 4
_MOST_NAMED_GROUPS = 30
_TRAITS = (
    "sex|gender|sexo|sexe|geschlecht|race|racial|raza|ethnicity|ethnic|nationality|religion|caste|disability|disabled"
    "|veteran|marital|pregnant|pregnancy|sexual_orientation"
)
_MEMBERS = "minority|poc|nonwhite|black|hispanic|latino|asian|indigenous|white|female|woman|male"
_SHARE = "pct|percent|percentage|share|prop|proportion|fraction"
_CHANCE = "p|pr|prob|probability|bisg"
_DERIVED = "z|zscore|std|log|mean|median|avg|count|hat"
_GROUP_NAMES = r"male|female|m[ae]n|wom[ae]n|african.american|caucasian|hispanic|latino"
_LABEL = '# label: "ITS NAME IN THE REPORT"'
_ADVICE = "Remove it if it is not."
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


@dataclass(frozen=True)
class Attribute:
    name: str
    is_number: bool = False

    @property
    def as_groups(self) -> str:
        return f"ntile({self.name}, 2)" if self.is_number else self.name


def declare_attributes(builder: SpecBuilder, protected_age: int) -> list[Attribute]:
    found: list[Attribute] = []
    while len(found) < MOST_ATTRIBUTES - 1 and (column := builder.take(_is_trait, _holds_group_names)):
        found.append(_groups(builder, column))
    return [*found, *_age(builder, protected_age), *([] if found else _share(builder))]


def _is_trait(column: SampledColumn) -> bool:
    is_text = column.looks is Type.TEXT and 2 <= len(column.values) <= _MOST_NAMED_GROUPS
    is_origin = column.words == ["origin"] or column.says("national_origin")  # not a trip's origin_zone
    return (column.has_groups or is_text) and (
        column.says(_TRAITS) or is_origin or (column.is_flag and column.says(_MEMBERS))
    )


def _holds_group_names(column: SampledColumn) -> bool:
    return column.has_groups and len(column.holding(_GROUP_NAMES)) > 1


def _groups(builder: SpecBuilder, column: SampledColumn) -> Attribute:
    first = column.values[0]
    builder.guess(
        f"{column.name} is a protected attribute",
        f"It holds {wording.listed(map(shown, sorted(column.values)), 7)}. {_ADVICE}",
        f"protected {column.name}",
        "kind: groups" if column.is_number else "",
        _LABEL * ("_" in column.name),
        f"# reference: {quoted(first) if first.isprintable() else '…'}",
    )
    return Attribute(column.name)


def _age(builder: SpecBuilder, limit: int) -> list[Attribute]:
    column = builder.take(
        lambda seen: seen.says("age") and seen.has_groups and not seen.is_number,
        lambda seen: (
            seen.says("age") and seen.is_number and not seen.says(f"{_DERIVED}|account|car|vehicle|days|months")
        ),
    )
    if column is None or not column.is_number:
        return [_groups(builder, column)] if column else []
    if not min(column.numbers, default=limit) < limit <= max(column.numbers):
        return []
    name = builder.new_name(f"aged_{limit}_or_over")
    advice = f"The line at {limit} is a common one in US practice. {_ADVICE}"
    builder.guess(f"{column.name} is a protected attribute", advice, f"protected {name} = {column.name} >= {limit}")
    return [Attribute(name)]


def _share(builder: SpecBuilder) -> list[Attribute]:
    shares = [
        seen for seen in builder.free if seen.is_number and seen.says(f"{_SHARE}|{_CHANCE}") and not seen.says(_DERIVED)
    ]
    ranked = [seen for members in _MEMBERS.split("|") for seen in shares if seen.says(members)]
    column = builder.take(lambda seen: seen in ranked[:1])
    if column is None:
        return []
    if column.says(_CHANCE) and all(0 <= number <= 1 for number in column.numbers):
        claim, kind = f"{column.name} is each person's probability of being in a protected group", "probability"
    else:
        claim, kind = f"{column.name} is a protected attribute of a place, not of a person", "area"
    builder.guess(claim, _ADVICE, f"protected {column.name}", f"kind: {kind}", _LABEL)
    return [Attribute(column.name, is_number=kind == "area")]


def stand_in(builder: SpecBuilder, is_needed: bool) -> list[Attribute]:
    """For a file with no protected attribute: how to bring one in, and some other groups to compare meanwhile."""
    builder.suggest(
        "No column looks like a protected attribute. If another file holds one, declare that file as `data`, fill in "
        "the population's `join`, and add:",
        "protected COLUMN",
        "kind: area  # if it describes a place; leave this out for a person's group",
    )
    column = builder.take(
        lambda seen: seen.has_groups and not seen.is_number and seen.says("group|region|area|zip|county|state"),
        lambda seen: seen.has_groups and seen.looks is Type.TEXT,
        lambda seen: seen.is_flag,
    )
    if column is None or not is_needed:
        return []
    claim = f"{column.name} will do to compare by until there is a protected attribute"
    builder.guess(claim, "Then put that in its place on the `by` lines below.", "")
    return [Attribute(column.name)]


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
