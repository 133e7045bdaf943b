"""Numbers such as -99 and 999999, which stand for "unknown" if they lie far from all of a column's other values."""

from itertools import chain

from auditlang.aggregates.subsets import Subset
from auditlang.diagnostics import Span, error
from auditlang.expressions import Expr, Type, walk
from auditlang.query.asking import Ask, ask, together
from auditlang.query.requests import highest, lowest, total
from auditlang.text import wording

_NINES = [10.0**digits - less for digits in range(2, 11) for less in (1, 2, 3)]
_SIZES = [*_NINES, 99.9, 99.99, 999.9, 999.99, 9999.99, 888.0, 1111.0, 7777.0, 8888.0]  # HMDA has 1111 and 8888
CODES = sorted([*_SIZES, *(-size for size in _SIZES), -666666666.0, -888888888.0])  # the last two are the Census's
_TIMES_THE_RANGE = 2
_FEWEST_OTHERS = 30


def columns_behind(value: Expr) -> list[Expr]:
    """Those that reach it through arithmetic alone. Any other function may be the spec's way to deal with a code."""

    def passes_on(node: Expr) -> bool:
        is_guard = node.op == "case" and len(node.args) == 3 and node.args[2].type is Type.MISSING
        return node.type is not Type.FLAG and (is_guard or node.op in ("+", "-", "*", "/", "ln", "cast"))

    found = (node for node in walk([value], passes_on) if node.op == "column")
    return [node for node in found if node.type in (Type.NUMBER, Type.WHOLE)]


def refuse_codes_behind(rows: Subset, value: Expr, span: Span) -> Ask[None]:
    """The columns' ends come with a scan that is made anyway, and only a code among them costs another."""
    ends = {held: [end(held.as_number()) for end in (lowest, highest)] for held in columns_behind(value)}
    if ends and (table := (yield from ask(rows.request([*chain(*ends.values())])))).size:
        coded = (held for held in ends if any(table[end][0] in CODES for end in ends[held]))
        yield from together(refuse_codes(rows.within(value.is_known()), held, span) for held in coded)


def refuse_codes(rows: Subset, held: Expr, span: Span) -> Ask[None]:
    """For a column that has one of the `CODES` at an end."""
    number = held.as_number()
    is_code = number.is_in(CODES)
    ends = [end(number.only_if(which)) for which in (is_code, ~is_code) for end in (lowest, highest)]
    measures = [*ends, total(rows.count.only_if(~is_code))]
    table = yield from ask(rows.request(measures))
    least, most, low, high, others = (float(table[measure][0]) for measure in measures)
    if not (others >= _FEWEST_OTHERS and low < high):
        return
    reach = _TIMES_THE_RANGE * (high - low)
    if most > high + reach or least < low - reach or least < 0 <= low:
        code, limit = (f"{most:.12g}", "min") if most > high + reach else (f"{least:.12g}", "max")
        name = held.detail.name
        cause = (
            f"`{name}` holds {code}, and otherwise runs from {wording.brief(low)} to {wording.brief(high)}, "
            "so that may be a code for a missing value"
        )
        fix = (
            f'if it is, give the data `blanks: "{code}"`; if it is a true value, use `{limit}({name}, {code})` in the '
            "column's place"
        )
        raise error(cause, fix, span)
