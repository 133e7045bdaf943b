"""Every operation, on awkward values, against DuckDB."""

import math
import re
from datetime import date, datetime
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import auditlang
from auditlang.engines.choice import choose_engine
from auditlang.engines.connection import Connection
from auditlang.engines.readers import notation
from auditlang.engines.readers.conversion import Conventions, Storage, read, trim
from auditlang.expressions import Expr, Type, apply, choose, coalesce, literal, walk, whole
from auditlang.query import random_draws
from auditlang.query.loading import raw, select
from auditlang.query.requests import Request, Rows
from auditlang.query.scanning import scan_statement
from auditlang.query.scans import scans_for

NUMBERS = [0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.49999999999999994, 0.1, 3.0, 17031010100.0, 1e-5, 0.00025]
NUMBERS += [12345678.9, 1e15, 1e16, 4503599627370497.0, -1e19, 1.5e-7, 1e-200, 1e200, 800.0, -800.0, None]
TEXTS = ["", " ", "Female", " FEMALE\u00a0", "e\u0301", "É", "ΟΔΟΣ", "İ", "06037", "6037.0", "N/A", "NÉANT", "-x", "_a"]
TEXTS += ["it's \\ `${x}` %s $1 ?", "a\nb", "Yes", "0", "1,234.50", "$5", "(45.00)", "7%", "−3", "1e5", "1e999", "1d"]
TEXTS += ["1_000", " 1.5 ", "+.5", "0x10", "nan", "Infinity", "1e-999", "9007199254740993", "HR total", "Totality"]
TEXTS += ["2026-03-01", "2026/3/1 9:05", "2026-02-30", "2024-02-29T23:59:59.25Z", "2026-03-01 09:30:00-05:00"]
TEXTS += ["2026-03-01 24:00:00", "2026-03-01 25:00", "2026-13-01", "31/12/2026", "31/04/2026", "1/2/26", "1/2/45"]
TEXTS += ["1/2/2026 12:05 AM", "1/2/2026 1:05 pm", "5-Mar-99", "5 september 2026", "Sep 5, 2026", None]
TEXTS += [
    "\uff2e\uff4f\uff54\u00a0 male.",
    "St. Ann\u2019s \u2013 A\u00ad\u200d/ b\u3000",
    "a.\n",
    "1.5.",
    "\uff10\uff17",
]
TEXTS += ["18:05", "8:05:30", "6:05 p.m.", "12AM", "30:00:00", "2020-03", "2020-13", "MAR2020", "2020 Q2"]
DATES = [datetime(2026, 3, 1), datetime(2024, 2, 29, 23, 59, 59, 250000), datetime(1969, 12, 28, 0, 30), None]
WHOLES = [0, 7, -7, 2**32 - 5, 2**53 + 1, -(2**62), None]

x, y, text = raw("x", Type.NUMBER), raw("y", Type.NUMBER), raw("text", Type.TEXT)
p, q, when, n = raw("p", Type.FLAG), raw("q", Type.FLAG), raw("when", Type.DATE), raw("n", Type.WHOLE)
_CONVENTIONS = Conventions(None, None, False, None, (*notation.BLANKS, "néant"))


def _read(wanted, *sample, storage=Storage.TEXT, cell=text):
    reading = read(cell, storage, wanted, sample, _CONVENTIONS)
    return [reading.value, *filter(None, [reading.blank])]


SUITES = {
    "arithmetic": [
        *(x + y, x - y, x * y, x / y, -x, literal(1) / 3, literal(0.1) + 0.2, x * 1e-200 * 1e-200),
        *(Expr(symbol, Type.FLAG, (x, y)) for symbol in ("==", "!=", "<", "<=", ">", ">=")),
        *(apply(function, x) for function in ("abs", "floor", "round", "sign", "exp")),
        *(apply(function, x.only_if(x > 0)) for function in ("ln", "sqrt")),
        *(apply(function, x, y) for function in ("least", "greatest", "nullif")),
        apply("power", x, y).finite(),
        Expr("isnan", Type.FLAG, (x * 1e200 - x * 1e200,)),
        x.as_text(),
        *(x.is_in([1, 2.5, None]), x.is_in([*range(200), 2.5]), text.is_in([*map(str, range(200)), *TEXTS[:-1]])),
        *_read(Type.WHOLE, "1", storage=Storage.REAL, cell=x),
    ],
    "logic": [
        *(p & q, p | q, ~p, p.equals(q), p.is_true(), p.is_missing(), p.as_number() / 2, p.as_text()),
        *(
            choose([(p, "a"), (q, None)], "b"),
            coalesce(x, y, 1),
            literal(None).as_number() + 1,
            literal(None).as_text(),
        ),
    ],
    "whole numbers": [
        *(n.as_text(), n.as_number(), n.equals(7), Expr("bit_count", Type.WHOLE, (n,))),
        *(random_draws.uniform([value], 3, -1) for value in (n, x, p, when, text)),
    ],
    "text": [
        text.folded(),
        *(text.folded().equals(literal(word).folded()) for word in ("É", "it's \\ `${x}` %s $1 ?", "a\nb")),
        text.matches(r"(?i)\s*(?:\w+ )?totals?\b.*"),
        Expr("concat", Type.TEXT, (text, n, "!")),
        *(
            Expr(search, Type.FLAG, (text.lowered(), literal(part).lowered()))
            for search in ("contains", "prefix", "suffix")
            for part in ("%", "_", "É", "\\", "0")
        ),
        *(Expr(side, Type.TEXT, (text, whole(3))) for side in ("left", "right")),
        *_read(Type.TEXT, "a"),
        *_read(Type.TEXT, "a", storage=Storage.DICTIONARY),
    ],
    "numbers in text": [
        *_read(Type.FLAG, "yes"),
        *_read(Type.WHOLE, "1"),
        *_read(Type.NUMBER, "1.5"),
        *_read(Type.NUMBER, "$1,234.50"),
    ],
    "dates in text": [
        *_read(Type.DATE, "31/12/2026", "31/12/26", "31/12/2026 1:05 PM"),
        *_read(Type.DATE, "5-Mar-99", "5 March 2026", "Sep 5, 2026"),
    ],
    "times and months in text": [
        *_read(Type.DATE, "18:05", "6:05 p.m.", "6PM"),
        *_read(Type.DATE, "2020-03", "Mar 2020", "2020Q2"),
    ],
    "dates": [
        *(apply(part, when) for part in ("year", "month", "weekday", "hour", "epoch")),
        Expr("day", Type.DATE, (when,)) <= date(2024, 2, 29),
        Expr("from epoch", Type.DATE, (apply("epoch", when) - 0.5,)),
        when.as_text(),
        trim(when.as_text()),
    ],
}
# These are no function of one row, or never reach a server as they are. The other tests here run audits that use them.
TESTED_IN_AUDITS = {"column", "lookup", "statistic", "pooled", "hash", "unlearned", "action", "attribute", "count"}
TESTED_IN_AUDITS |= {"moment", "left", "strpos", "timezone", "strftime", "sha256", "length and text", "sum of hex"}
READ_BY_DUCKDB_ALONE = {"json_lines.py", "faults.py"}


def _rows():
    pairs, flags = list(product(NUMBERS, NUMBERS)), list(product([True, False, None], repeat=2))
    columns = {
        "x": [item for item, _ in pairs],
        "y": [item for _, item in pairs],
        "p": [item for item, _ in flags],
        "q": [item for _, item in flags],
        "text": TEXTS,
        "when": DATES,
        "n": WHOLES,
        "row": range(len(pairs)),
    }
    return pa.table({name: [values[at % len(values)] for at in range(len(pairs))] for name, values in columns.items()})


ROWS = _rows()


@pytest.fixture(scope="module")
def duck(tmp_path_factory):
    connection = Connection(tmp_path_factory.mktemp("duck"), lambda _: None)
    connection.register("awkward", ROWS)
    yield connection
    connection.close()


@pytest.fixture
def remote(server, duck):
    with choose_engine(server.engine, lambda _: None) as engine:
        engine.server.known["awkward"] = engine.server.send(duck.fetch(select("awkward")))
        yield engine.server


def _same(found, wanted):
    if isinstance(wanted, float) and found is not None:
        return math.isclose(found, wanted, rel_tol=4e-16) or (np.isnan(found) and np.isnan(wanted))
    return found == wanted


@pytest.mark.parametrize("suite", SUITES)
def test_an_engine_gives_duckdbs_answers(suite, duck, remote):
    number = raw("row", Type.WHOLE)
    request = Request(Rows("awkward"), (), fine=(number, *SUITES[suite]))
    (scan,) = scans_for([request])
    found, wanted = (scan.split(engine.fetch(scan_statement(scan, {})))[request] for engine in (remote, duck))
    faults = {}
    for position, value in enumerate(SUITES[suite]):
        used = [node.detail for node in walk([value]) if node.op == "field"]
        answers = [dict(table.tuples([number, value])) for table in (found, wanted)]
        for row in ROWS.to_pylist():
            if not _same(*(pair := [answer[row["row"]] for answer in answers])):
                faults[position, value.op, *(row[column] for column in used)] = pair
    assert faults == {}


def test_the_suites_hold_every_operation_that_the_source_uses():
    paths = Path(auditlang.__file__).parent.rglob("*.py")
    source = "".join(path.read_text() for path in paths if path.name not in READ_BY_DUCKDB_ALONE)
    used = set(re.findall(r'\b(?:Expr|apply|_whole)\(\s*"([^"]+)"', source))
    tested = {node.op for values in SUITES.values() for node in walk(values)}
    assert used - tested - TESTED_IN_AUDITS == set()
