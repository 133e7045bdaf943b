"""The `init` command."""

import glob
import os
import shlex
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import click

from auditlang.authoring.starter.examples import EXAMPLES, worked_example
from auditlang.cli.common import PATH, reporting_failures, say
from auditlang.diagnostics import error, suggest


def _parse_template(_context: click.Context, _option: click.Parameter, value: str | None) -> str | None:
    if value is None:
        return None
    for name in EXAMPLES:
        if "".join(filter(str.isalpha, value.lower())) in (name.replace("-", ""), name.partition("-")[0]):
            return name
    raise click.BadParameter(suggest(value, EXAMPLES, "choose one of"))


@click.command()
@click.argument("datafile", required=False, type=PATH)
@click.option(
    "--out",
    default="audit.audit",
    type=click.Path(path_type=Path, dir_okay=False),
    show_default=True,
    help="The spec to write.",
)
@click.option(
    "--template",
    callback=_parse_template,
    metavar=f"[{'|'.join(EXAMPLES)}]",
    help="The kind of audit. [default: guessed]",
)
def init(datafile: Path | None, out: Path, template: str | None) -> None:
    """Write a starter spec for DATAFILE.

    With no DATAFILE, write a worked example and its synthetic data. No file is ever replaced.
    """
    with reporting_failures("Nothing was written."):
        if os.path.lexists(out):
            raise error(f"{out} exists already", "name another file with `--out`")
        if datafile is None:
            _create(worked_example(template or "hiring", out))
        else:
            _start_from(datafile, out, template)
    named = shlex.quote(str(out))
    say(f"\nNext:\n  auditlang check {named}\n  auditlang run {named} --out report")


def _start_from(datafile: Path, out: Path, template: str | None) -> None:
    from auditlang.authoring.starter.drafting import draft

    if datafile.suffix == ".audit":
        raise error(f"{datafile} is the name of a spec, not of data", "name the data file, and the spec with `--out`")
    if not (os.path.isfile(datafile) or any(map(os.path.isfile, glob.iglob(str(datafile))))):  # noqa: PTH113, PTH207
        raise error(f"there is no file {datafile}", 'name a data file, or a pattern in quotes: "folder/*.csv"')
    starter = draft(datafile, out, template)
    _create({out: starter.text.encode()})
    if starter.fault:
        say("It will not pass `check` until this is put right:\n", err=True)
        raise starter.fault
    say("\n".join(["", "Open it, and confirm or correct each guess:", *(f"  - {guess}" for guess in starter.guesses)]))
    if not starter.asks:
        say("\nIt only counts the rows so far. Its comments say what to add for an analysis.")


def _create(contents: Mapping[Path, bytes]) -> None:
    """All of the files or none. One that is there already with the same bytes is left alone."""
    written = []
    with ExitStack() as undo:
        for path, content in contents.items():
            try:
                if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
                    continue
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("xb") as stream:
                    undo.callback(path.unlink)
                    stream.write(content)
            except OSError as problem:
                raise error(f"cannot write {path}: {problem.strerror}", "name another folder with `--out`") from None
            written.append(path)
        undo.pop_all()
    say("\n".join(f"Wrote {path}" for path in written))
