"""Opening a stored record, or saying why it cannot be relied on."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NoReturn

from auditlang.diagnostics import AuditError, error, shown
from auditlang.results.layout import LEAST_SMALLEST_CELL, Stored, has_fingerprints
from auditlang.results.schema import record_schema
from auditlang.results.stored import FORMAT_VERSION

MAX_RECORD_BYTES = 200_000_000
_NAME_ANOTHER = "name the results.json that `auditlang run` wrote"
_RESTORE = "restore it from version control or from whoever sent it, or run its spec again"


class DamagedRecord(AuditError):
    """The file claims to be a record, but no run wrote it as it stands."""

    @property
    def sentences(self) -> list[str]:
        return [f"{fault.place + ': ' if fault.place else ''}{fault.cause}." for fault in self.diagnostics]


def record_file(path: Path) -> Path:
    if not os.path.isdir(path):  # noqa: PTH112  (`is_dir` raises for too long a name)
        return path
    files = [path / name for name in ("results.json", "report.pdf", "report-signed.pdf")]
    return next(filter(os.path.lexists, files), files[0])


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            raw = stream.read(MAX_RECORD_BYTES + 1)
    except OSError as problem:
        raise error(f"the record cannot be read: {problem.strerror}", "check its path", place=str(path)) from None
    if len(raw) > MAX_RECORD_BYTES:
        cause = f"a record is at most {MAX_RECORD_BYTES:,} bytes, and this file is larger"
        raise error(cause, _NAME_ANOTHER, place=str(path))
    return raw


def parse_record(raw: bytes, place: str) -> Stored:
    record = _parse_json(raw, place)
    version = record.get("format_version") if isinstance(record, dict) else None
    if version is None:
        cause = "this is not an audit record: it has no `format_version`"
        raise error(cause, _NAME_ANOTHER, place=place)
    if type(version) is int and version > FORMAT_VERSION:
        cause = f"the record has format version {version}, which is newer than this auditlang reads ({FORMAT_VERSION})"
        raise error(cause, "upgrade: install a newer auditlang", place=place)
    for fault in _faults(record):
        raise _damaged(fault, place)
    return record


def _parse_json(raw: bytes, place: str) -> Any:
    def refuse(constant: str) -> NoReturn:
        raise _damaged(f"it holds {constant[:30]}, which is not a number that a record stores", place)

    def finite(number: str) -> float:
        return value if abs(value := float(number)) < float("inf") else refuse(number)

    def whole(number: str) -> int:
        finite(number)
        return int(number)

    def unambiguous(pairs: list[tuple[str, Any]]) -> Stored:
        """A reader's eye would take the first of two values, and a program the last."""
        if len(found := dict(pairs)) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise _damaged(f"the key {shown(key)} appears twice in one object", place)
        return found

    try:
        return json.loads(
            raw, parse_constant=refuse, parse_float=finite, parse_int=whole, object_pairs_hook=unambiguous
        )
    except (ValueError, RecursionError) as problem:
        if not raw.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
            cause = "this is not an audit record: it is " + ("not JSON" if raw else "empty")
            raise error(cause, _NAME_ANOTHER, place=place) from None
        line = f":{problem.lineno}" if isinstance(problem, json.JSONDecodeError) else ""
        raise _damaged("it is cut short, or is not valid JSON", place + line) from None


def _faults(record: Stored) -> Iterator[str]:
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    for found in Draft202012Validator(record_schema()).iter_errors(record):
        fault = best_match([found])
        path = list(fault.absolute_path)
        where = f"`{path_text(path)}`"
        if len(path) > 1 and path[0] == "figures" and isinstance(figure := record["figures"][path[1]], dict):
            where += f" ({figure['id']})" if "id" in figure else ""
        if fault.validator == "required":
            lacking = next(key for key in fault.validator_value if key not in fault.instance)
            yield f"{where if path else 'it'} has no `{lacking}`"
        else:
            yield f"{where} cannot be {shown(fault.instance)}"
    if "auditlang" not in record["versions"]:
        yield "`versions` has no `auditlang`"
    if "public" in record and record["public"]["smallest_cell"] < LEAST_SMALLEST_CELL:
        yield f"`public.smallest_cell` is under {LEAST_SMALLEST_CELL}"
    if "public" not in record and not has_fingerprints(record["data"]):
        yield "an entry of `data` has no `sha256`"
    held = Counter(figure["id"] for figure in record["figures"])
    yield from (f"two figures have the id `{identity}`" for identity, times in held.items() if times > 1)
    for identity in _cited([record["populations"], record["analyses"]]):
        if identity not in held:
            yield f"its pages cite the figure `{identity}`, which it does not hold"


def _cited(part: Any) -> Iterator[str]:
    if isinstance(part, dict):
        for key, item in part.items():
            if key in ("figure", "figures", "findings"):
                yield from (name for name in (item if isinstance(item, list) else [item]) if name and type(name) is str)
            else:
                yield from _cited(item)
    elif isinstance(part, list):
        for item in part:
            yield from _cited(item)


def path_text(path: Iterable[str | int]) -> str:
    """A place in a record, as in `figures[3].estimate`."""
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")


def _damaged(cause: str, place: str) -> DamagedRecord:
    return DamagedRecord(*error(f"the record is damaged: {cause}", _RESTORE, place=place).diagnostics)
