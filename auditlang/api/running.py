"""The two ways to get results."""

import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from auditlang.api.filed import as_path, open_filed
from auditlang.api.results import Results
from auditlang.diagnostics import error, shown
from auditlang.results.layout import LEAST_SMALLEST_CELL, SMALLEST_CELL

if TYPE_CHECKING:
    from auditlang.runner import Progress, Run


def run(
    spec: str | PathLike[str],
    data: Mapping[str, object] | None = None,
    engine: object = None,
    *,
    public: bool | int = False,
    progress: "Progress | None" = None,
) -> Results:
    """Runs a spec, given as a path or as text. `data` puts frames or files in place of what the spec names.

    `public` asks for the version that withholds small counts: under 10, or under the number given.
    """
    smallest_cell = None if public is False else _smallest_cell(public)
    with opened(spec, data, progress, engine) as audit:
        return Results(audit.record(smallest_cell), audit.spec_bytes)


def opened(
    spec: object, data: Mapping[str, object] | None, progress: "Progress | None", engine: object
) -> "AbstractContextManager[Run]":
    from auditlang.runner import open_audit

    if data is not None and not (isinstance(data, Mapping) and all(isinstance(name, str) for name in data)):
        raise error("`data` must say which of the spec's data each value is", 'write `data={"name": frame_or_path}`')
    return open_audit(_text_or_path(spec), data, progress, engine)


def load(path: str | PathLike[str]) -> Results:
    """Opens a stored record: a `results.json`, its folder, or the PDF to which it is attached."""
    filed = open_filed(as_path(path, "the record"))
    return Results(filed.record, filed.spec)


def _smallest_cell(public: object) -> int:
    if public is True:
        return SMALLEST_CELL
    if not isinstance(public, Integral) or not LEAST_SMALLEST_CELL <= int(public) <= 1_000_000:
        fix = f"give a whole number from {LEAST_SMALLEST_CELL} to 1,000,000"
        raise error(f"{shown(public)} cannot be the smallest cell of a public version", fix)
    return int(public)


def _text_or_path(spec: object) -> str | Path:
    if isinstance(spec, str) and re.search(r'["\n\0]|^$', spec):  # every spec quotes its title
        return spec
    if isinstance(spec, str | PathLike):
        return as_path(spec, "the spec")
    raise error(f"a spec is a path or text, not a {type(spec).__name__}", "pass the spec first, and frames in `data`")
