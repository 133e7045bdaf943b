"""Faults in the data that only the spec makes visible: duplicate keys, absent texts, impossible counts."""

import re
from collections.abc import Collection, Iterable
from itertools import chain

import numpy as np

from auditlang.aggregates.groups import find_groups
from auditlang.aggregates.missing_codes import refuse_codes_behind
from auditlang.aggregates.subsets import Subset
from auditlang.aggregates.unknown_labels import synonyms
from auditlang.diagnostics import AuditError, Diagnostic, closest, shown, some_of
from auditlang.expressions import (
    ONE,
    Expr,
    Type,
    add_up,
    all_known,
    apply,
    coalesce,
    column,
    literal,
    row_columns,
    walk,
)
from auditlang.language.checker import CheckedPopulation
from auditlang.language.model import Attribute, Column, ExpectedText, Join, Population
from auditlang.language.probabilities import Probability
from auditlang.population import codes
from auditlang.query.asking import Ask, ask, both, together
from auditlang.query.requests import Request, Rows, highest, lowest, total
from auditlang.text import wording

_MOST_LISTED = 1000
_TEXTS_AT_ONCE = 20
_ROUNDING_OF_A_SUM = 0.035  # as of six probabilities with two decimals
_YOUNGEST_ADULT, _NOBODYS_AGE = 14, 150
_ROWS = total(ONE)


def check_joins(populations: Iterable[Population]) -> Ask[None]:
    """Before anything is joined, because a duplicate key multiplies rows."""
    yield from _raise_any(_duplicate_keys(join) for population in populations for join in population.joins)


def check_values(
    populations: Iterable[CheckedPopulation], coded: Collection[Column], doubting_na: Collection[Column]
) -> Ask[None]:
    checks, lists = [], []
    for checked in populations:
        population = checked.population
        checks += [_no_rows(population), _bad_count(population), _bad_weight(population)]
        checks += codes.doubts(checked, coded)
        tables = {population.table, *(join.table for join in population.joins)}
        checks += [_doubtful_na(held, population) for held in doubting_na if held.id.table in tables]
        by_holder: dict[Expr, list[ExpectedText]] = {}
        for expected in checked.expected_texts:
            by_holder.setdefault(expected.holder.value, []).append(expected)
        lists += [_absent_texts(listed, population) for listed in by_holder.values()]
        checks += [_absent_reference(attribute, population) for attribute in checked.protected if attribute.reference]
        checks += [_split_group(by, population) for by in checked.protected if _has_labels(by)]
        checks += [_coded_age(age, by, population) for by in checked.protected for age in _ages(by)]
        checks += [refuse_codes_behind(Subset.kept(population), *score) for score in checked.scored]
        checks += [_bad_probability(by, population) for by in checked.protected if isinstance(by, Probability)]
    found, absent = yield from both(together(checks), together(lists))
    if problems := list(filter(None, chain(found, *absent))):
        raise AuditError(*problems)


def _raise_any(checks: Iterable[Ask[Diagnostic | None]]) -> Ask[None]:
    if found := list(filter(None, (yield from together(checks)))):
        raise AuditError(*found)


def _duplicate_keys(join: Join) -> Ask[Diagnostic | None]:
    request = Request(
        Rows(join.table), (_ROWS,), fine=join.right, where=all_known(join.right), above_one=_ROWS, limit=5
    )
    table = yield from ask(request)
    if not table.size:
        return None
    repeats = sorted(zip(table.tuples(join.right), table[_ROWS].tolist(), strict=True))
    examples = some_of(f"{', '.join(map(shown, key))} on {wording.count(rows)} rows" for key, rows in repeats)
    fix = f"leave one row for each key in `{join.table}`, or join on more columns with `and`"
    if any(str(part).isdigit() for key, _ in repeats for part in key):
        fix += "; if keys such as 007 and 7 differ, list the column in the data's `codes`"
    return Diagnostic(
        f"`{join.table}` holds a key more than once, which would count people twice: {examples}", fix, join.span
    )


def _no_rows(population: Population) -> Ask[Diagnostic | None]:
    table = yield from ask(Request(Subset.read(population).rows, (_ROWS,)))
    cause = f"`{population.table}` has a header but no rows"
    return (
        None if table.sum(_ROWS) else Diagnostic(cause, "export the data again, or name another file", population.span)
    )


def _bad_count(population: Population) -> Ask[Diagnostic | None]:
    if population.count is None:
        return None
    count = population.count.value
    is_bad = coalesce((count < 0) | ~count.equals(apply("floor", count)), True)
    table = yield from ask(Request(Subset.read(population).rows, (_ROWS, lowest(count)), where=is_bad))
    if not table.sum(_ROWS):
        return None
    example = table[lowest(count)][0]
    held = f"such as {wording.brief(example)}" if wording.is_defined(example) else "being blank"
    cause = f"`{population.count.text}` is not a count on {wording.counted(table.sum(_ROWS), 'row')}, {held}"
    return Diagnostic(
        cause, "a count is a whole number from 0; for sampling weights use `weight`", population.count.span
    )


def _bad_weight(population: Population) -> Ask[Diagnostic | None]:
    if population.weight is None:
        return None
    weight, kept = population.weight.value, Subset.kept(population)
    table = yield from ask(kept.within(weight < 0).request([_ROWS, lowest(weight)]))
    if not table.sum(_ROWS):
        return None
    rows, example = wording.counted(table.sum(_ROWS), "row"), wording.brief(table[lowest(weight)][0])
    cause = f"`{population.weight.text}` is negative on {rows}, down to {example}"
    return Diagnostic(cause, "correct those weights, or leave the rows out with `keep`", population.weight.span)


def _bad_probability(attribute: Probability, population: Population) -> Ask[Diagnostic | None]:
    if attribute.inference:
        return None
    given = attribute.supplied or attribute.values
    ends = [(lowest(value), highest(value)) for value in (*given, add_up(given))]
    table = yield from ask(Subset.kept(population).request(end for pair in ends for end in pair))
    *each, (least, most) = ((float(table[low][0]), float(table[high][0])) for low, high in ends)
    for low, high in each:
        if low < 0 or high > 1 + 1e-9:
            what = f"a column of `{attribute.name}`" if attribute.supplied else f"`{attribute.name}`"
            cause = f"{what} runs from {wording.brief(low)} to {wording.brief(high)}, so it is not a probability"
            fix = "divide a percentage by 100, and turn any code for unknown into `missing` with `if`"
            return Diagnostic(cause, fix, attribute.span)
    if attribute.supplied and max(1 - least, most - 1) > _ROUNDING_OF_A_SUM:
        cause = (
            f"the probabilities of `{attribute.name}` must add up to 1 on every row, and their sum runs from "
            f"{wording.brief(least, 3)} to {wording.brief(most, 3)}"
        )
        return Diagnostic(
            cause, 'list every group once, or add the rest: `probability: "Other", 1 - …`', attribute.span
        )
    return None


def _absent_texts(listed: list[ExpectedText], population: Population) -> Ask[list[Diagnostic]]:
    """Of one value. Where many texts are absent, only the first few."""
    holder = listed[0].holder.value
    if not row_columns(holder):
        return []
    rows = Rows(holder.detail.table) if holder.op == "column" else Subset.read(population).rows
    if rows.table == population.table:  # so that it shares the population's scan
        rows = Subset.read(population).rows
    if len(listed) > _TEXTS_AT_ONCE:  # one request clears all that it can
        forms = [literal(expected.text).folded(holder) for expected in listed]
        match = holder.folded().only_if(holder.folded().is_in(forms))
        held = set((yield from ask(Request(rows, (_ROWS,), fine=(match,)))).keys[match].tolist())
        written = (form.args[0].detail.lower() if form.args else form.detail for form in forms)
        listed = [expected for expected, text in zip(listed, written, strict=True) if text not in held]
    for start in range(0, len(listed), _TEXTS_AT_ONCE):
        found = yield from together(_absent_text(each, rows) for each in listed[start : start + _TEXTS_AT_ONCE])
        if any(found):
            return list(filter(None, found))
    return []


def _absent_text(expected: ExpectedText, rows: Rows) -> Ask[Diagnostic | None]:
    holder = expected.holder.value
    is_held = holder.folded().equals(literal(expected.text).folded(holder))
    table = yield from ask(Request(rows, (_ROWS,), (is_held,)))
    if (True,) in table.tuples([is_held]):
        return None
    table = yield from ask(Request(rows, (_ROWS,), fine=(holder,), where=holder.is_known(), limit=_MOST_LISTED))
    held = {str(value).casefold(): str(value) for (value,) in sorted(table.tuples([holder]))}
    fix = f"it holds {some_of(map(shown, held.values())) or 'only blanks'}"
    if similar := closest(expected.text, held):
        fix = f"did you mean {shown(held[similar])}? {fix}"
    elif expected.text.casefold().strip("#").replace("/", "") in ("", "na", "nan", "null"):
        fix = f"such cells are read as missing, so write `is missing` or `is not missing`; {fix}"
    return Diagnostic(f"`{expected.holder.text}` never holds {shown(expected.text)}", fix, expected.span)


def _doubtful_na(held: Column, population: Population) -> Ask[Diagnostic | None]:
    rows = Subset.read(population).rows if held.id.table == population.table else Rows(held.id.table)
    is_na = column(held.id, Type.TEXT).is_in(["NA", "Na", "nA", "na"]).is_true()
    if not (found := (yield from ask(Request(rows, (_ROWS,), where=is_na))).sum(_ROWS)):
        return None
    cause = (
        f'the column {shown(held.header)} of `{held.id.table}` holds "NA" on {wording.counted(found, "row")}, '
        f"among codes such as {shown(held.example)}, so it may be a code or may mean missing"
    )
    fix = (
        f'in the `protected` or `let` block of `{held.id.name}`, add `group: "NA"` to keep it (or name it, as in '
        '`group: "Native American", "NA"`), or `unknown: "NA"`; if it means missing in every column, give the data '
        '`blanks: "NA"`'
    )
    return Diagnostic(cause, fix, population.span)


def _has_labels(attribute: Attribute) -> bool:
    return len(attribute.facets) == 1 and attribute.keys[0].type is Type.TEXT and not attribute.areas


def _split_group(attribute: Attribute, population: Population) -> Ask[Diagnostic | None]:
    groups = yield from find_groups(attribute, Subset.kept(population))
    same = synonyms([group.label for group in groups.members])
    if all(group.levels[0].gathers for group in groups.members if group.label in same):
        return None
    cause = f"`{attribute.name}` holds {wording.listed(map(shown, same))}, which seem to be one group"
    fix = f"add `group: {', '.join(map(shown, same))}` to its block or, if they differ, a `group` line for each"
    return Diagnostic(cause, fix, attribute.span)


def _ages(attribute: Attribute) -> list[Expr]:
    numbers = (node for node in walk(attribute.values) if node.op == "column" and node.type is Type.NUMBER)
    return [node for node in numbers if re.search("(^|_)age$", node.detail.name)]


def _coded_age(age: Expr, attribute: Attribute, population: Population) -> Ask[Diagnostic | None]:
    """Such as 0 or 999 among adults, which would put people of unknown age with the youngest or the oldest."""
    parts = (age.only_if(age <= 0), age.only_if((age > 0) & (age < _NOBODYS_AGE)), age.only_if(age >= _NOBODYS_AGE))
    ends = [end(part) for part in parts for end in (lowest, highest)]
    table = yield from ask(Subset.kept(population).within(attribute.known).request(ends))
    least, low, youngest, oldest, high, most = (float(table[end][0]) if table.size else np.nan for end in ends)
    if youngest >= _YOUNGEST_ADULT and least <= low:
        code = least
    elif high > 2 * oldest:
        code = most
    else:
        return None
    name, written = age.detail.name, f"{code:g}"
    cause = f"`{name}` holds {written} beside ages from {youngest:g} to {oldest:g}, so it may be a code for unknown"
    fix = f"add `let known_{name} = {name} {{ unknown: {written} }}` and use that, or leave those rows out with `keep`"
    return Diagnostic(cause, fix, attribute.span)


def _absent_reference(attribute: Attribute, population: Population) -> Ask[Diagnostic | None]:
    groups = yield from find_groups(attribute, Subset.read(population))
    try:
        _ = len(groups) and groups.declared_reference
    except AuditError as problem:
        return problem.diagnostics[0]
    return None
