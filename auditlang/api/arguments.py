"""Checking what a caller passes, so that a mistake is an `AuditError` like any other."""

from os import PathLike
from os.path import expanduser
from pathlib import Path

from auditlang.diagnostics import error


def as_path(given: object, what: str) -> Path:
    if not isinstance(given, str | PathLike):
        raise error(f"{what} must be a path, not a {type(given).__name__}", "pass a string or a `Path`")
    if "\0" in str(given):
        raise error(f"the path of {what} holds a null character", "remove it")
    return Path(expanduser(Path(given)))  # noqa: PTH111 (pathlib fails on a name such as `~draft`)
