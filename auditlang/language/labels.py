"""`group` and `unknown`: the spec's word on which labels belong together, and which name no group."""

from collections.abc import Iterable
from dataclasses import replace

from auditlang.diagnostics import error, shown
from auditlang.expressions import FLAG_WORDS, Expr, Type, choose, literal
from auditlang.language import constants
from auditlang.language.model import Facet, label_text
from auditlang.language.values import Grouping, Located, Value
from auditlang.lookalikes import comparable, plain_form
from auditlang.syntax.tree import Declaration


def declared_groups(declaration: Declaration) -> list[tuple[str, ...]]:
    """The labels of each `group` line. The first is the group's name."""
    lines = (line for line in declaration.settings if line.key.key == "group" and line.values)
    return [tuple(label_text(constants.label(node)) for node in line.values) for line in lines]


def declared_unknown(declaration: Declaration) -> list[str]:
    lines = (line for line in declaration.settings if line.key.key == "unknown")
    return [label_text(constants.label(node)) for line in lines for node in line.values]


def check_labels(declaration: Declaration) -> None:
    line_of: dict[str, object] = {}
    for line in (line for line in declaration.settings if line.key.key in ("group", "unknown")):
        for node in line.values:
            label = label_text(constants.label(node))
            if not comparable(label) and line.key.key == "group":
                fix = 'to give blanks a group, define the value as `coalesce(column, "Its name")`'
                raise error("a blank belongs to no group", fix, node.span)
            if line_of.setdefault(plain_form(label).casefold(), line) is not line:
                raise error(f"{shown(label)} is on an earlier line too", "give each label one place", node.span)


def relabeled(value: Located, declaration: Declaration) -> Value:
    groups, unknown = declared_groups(declaration), declared_unknown(declaration)
    if not (groups or unknown):
        return value.value
    if value.natural_type is Type.DATE:
        raise error("a date has no labels", "use `if`, with `missing` for the unknown", value.span)
    (facet,) = value.facets("", "")
    if not groups and isinstance(value.value, Grouping):
        is_known = ~_is_one_of(facet, unknown)
        return Grouping((replace(facet, key=facet.key.only_if(is_known), value=facet.value.only_if(is_known)),))
    if not groups and value.natural_type is not Type.TEXT:
        return _without(value, facet, unknown)
    branches: list[tuple[Expr, str | None]] = [(_is_one_of(facet, labels), labels[0]) for labels in groups]
    branches += [(_is_one_of(facet, unknown), None)] if unknown else []
    spelling = facet.value.as_text()
    if facet.value.type is Type.NUMBER:
        spelling = spelling.replaced(r"\.0$", "")
    named = choose(branches, spelling)
    return Grouping((Facet("", "", named.folded(), named, groups=(*groups, *_still_apart(facet, groups))),))


def _without(value: Located, facet: Facet, unknown: list[str]) -> Expr:
    """A number or a yes or no stays one. Numbers are matched as numbers, so -9 is also -9.00."""
    kept = value.natural()
    numbers = [float(label) for label in unknown if kept.type is Type.NUMBER and _is_number(label)]
    kept = kept.only_if(~kept.is_in(numbers)) if numbers else kept
    return kept if len(numbers) == len(unknown) else choose([(_is_one_of(facet, unknown), None)], kept)


def _is_number(label: str) -> bool:
    return label.removeprefix("-").replace(".", "", 1).isdecimal()


def _is_one_of(facet: Facet, labels: Iterable[str]) -> Expr:
    spellings = [comparable(label) for label in labels]
    written = list(labels)
    if facet.key.type is Type.FLAG:
        answers = {FLAG_WORDS[label] for label in spellings if label in FLAG_WORDS}
        written += [word for word, answer in FLAG_WORDS.items() if answer in answers]
    written += [f"{label}.0" for label in spellings if label[:1] == "-" and label[1:].isdecimal()]
    return facet.value.as_text().folded().is_in(dict.fromkeys(literal(label).folded(facet.value) for label in written))


def _still_apart(facet: Facet, groups: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """The groups of an earlier definition that this one leaves as they are."""
    gathered = {comparable(label) for labels in groups for label in labels}
    return [labels for labels in facet.groups if comparable(labels[0]) not in gathered]
