"""The `fmt` command."""

import os
import sys
from itertools import product
from pathlib import Path

import click

from auditlang.cli.common import BAD_INPUT, NOT_ALL_PASS, report, reporting_failures, say
from auditlang.decoding import decode
from auditlang.diagnostics import AuditError, error

_STANDARD_INPUT = Path("-")


@click.command()
@click.argument("specs", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False, allow_dash=True))
@click.option("--check", is_flag=True, help="Change nothing, and exit with 1 if some spec would change.")
def fmt(specs: tuple[Path, ...], check: bool) -> None:
    """Give SPECS their canonical layout.

    A folder stands for every .audit file under it, and - for standard input and output.
    """
    worst = 0
    with reporting_failures("Each spec is either formatted or as it was."):
        for path in (file for spec in specs for file in _specs_in(spec)):
            try:
                worst = max(worst, NOT_ALL_PASS if _format(path, check) and check else 0)
            except AuditError as problem:
                report(problem)
                worst = BAD_INPUT
    sys.exit(worst)


def _specs_in(path: Path) -> list[Path]:
    if not os.path.isdir(path):  # noqa: PTH112, for Path.is_dir raises on a name that is too long
        return [path]
    found = (file for file in path.rglob("*.audit") if file.is_file())
    return sorted(file for file in found if not any(part.startswith(".") for part in file.relative_to(path).parts))


def _format(path: Path, check: bool) -> bool:
    """Whether the layout differed."""
    from auditlang.syntax.files import MAX_SPEC_BYTES, read_spec

    is_piped = path == _STANDARD_INPUT
    raw = sys.stdin.buffer.read(MAX_SPEC_BYTES + 1) if is_piped else read_spec(path)
    canonical = _canonical(str(path), raw)
    if is_piped and not check:
        sys.stdout.buffer.write(canonical)
    elif canonical != raw:
        if not check:
            from auditlang.api.outputs import write_all

            if not os.access(path, os.W_OK):
                raise error("this spec is read-only", "make it writable, or format a copy", place=str(path))
            target = path.resolve()  # a link stays a link
            write_all(target.parent, {target.name: canonical})
        say(f"{'Would reformat' if check else 'Formatted'} {path}")
    return canonical != raw


def _canonical(name: str, raw: bytes) -> bytes:
    """In the file's own encoding, with its byte order mark and its line ends."""
    from auditlang.syntax.files import decode_spec
    from auditlang.syntax.formatting import formatted

    spec, text = decode_spec(name, raw), decode(raw)[0]
    forms = product(("", "\ufeff"), ("utf-8", "cp1252", "utf-16-le", "utf-16-be"))
    exact = [(mark, encoding) for mark, encoding in forms if (mark + text).encode(encoding, "replace") == raw]
    if not exact:
        raise error("this spec's encoding is unclear, so rewriting it could lose text", "save it as UTF-8", place=name)
    try:
        canonical = formatted(spec.text)
    except AuditError as problem:
        problem.spec = spec
        raise
    mark, encoding = exact[0]
    return (mark + canonical.replace("\n", "\r\n" if "\r\n" in text else "\n")).encode(encoding)
