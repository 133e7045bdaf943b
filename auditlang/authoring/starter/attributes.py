"""Guessing the protected attributes."""

from dataclasses import dataclass

from auditlang.authoring.starter.builder import SpecBuilder
from auditlang.authoring.starter.columns import SampledColumn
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
