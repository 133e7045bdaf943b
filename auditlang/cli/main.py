"""The commands. What they need is imported when they run, so that `--help` is instant."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from auditlang import __version__
from auditlang.cli import outputs
from auditlang.cli.probe import ProbeCommand, takes_probe_options
from auditlang.diagnostics import AuditError, printable
from auditlang.results import Verdict, answers, to_json

if TYPE_CHECKING:
    from auditlang.cli.progress import TerminalProgress
    from auditlang.runner import Run

NOT_ALL_PASS, BAD_INPUT, NO_PANGO, INTERRUPTED = 1, 2, 3, 130
QUICK_CHECK_BYTES = 20_000_000


def _parse_data(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    pairs = [value.partition("=") for value in values]
    if not all(name and path for name, _, path in pairs):
        raise click.BadParameter("write it as NAME=PATH, where NAME is a `data` declaration of the spec")
    return {name: path for name, _, path in pairs}


def _parse_formats(_context: click.Context, _option: click.Parameter, value: str) -> list[str]:
    formats = list(dict.fromkeys(part.strip().lower() for part in value.split(",")))
    if not set(formats) <= outputs.FILE_NAMES.keys():
        raise click.BadParameter(f"choose among {', '.join(outputs.FILE_NAMES)}, separated by commas")
    return formats


def _takes_a_spec(command: Callable[..., None]) -> Callable[..., None]:
    data = click.option(
        "--data", multiple=True, metavar="NAME=PATH", callback=_parse_data, help="Use this file for the named data."
    )
    return click.argument("spec", type=click.Path(path_type=Path, readable=False))(data(command))


def _say(text: str, err: bool = False) -> None:
    click.echo("\n".join(map(printable, text.split("\n"))), err=err)


@contextmanager
def _reporting_failures(after_interruption: str = "Earlier outputs are untouched.") -> Iterator[None]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that temporary copies of rows are removed
    try:
        yield
    except AuditError as problem:
        _say(str(problem), err=True)
        if len(problem.diagnostics) > 1:
            _say(f"\n{len(problem.diagnostics)} errors", err=True)
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        _say(f"\nInterrupted. {after_interruption}", err=True)
        sys.exit(INTERRUPTED)


@contextmanager
def _opened(spec: Path, data: dict[str, str]) -> Iterator[tuple["Run", "TerminalProgress"]]:
    from auditlang.cli.progress import TerminalProgress
    from auditlang.runner import open_audit

    with closing(TerminalProgress()) as progress, open_audit(spec, data, progress) as audit:
        yield audit, progress


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="auditlang")
def main() -> None:
    """Run audits that are written in the audit language."""
    # Imports and page layout make many objects and little garbage. Collecting it would take a fifth of a short run.
    gc.set_threshold(200_000, 20, 100)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin on the cores that the engine needs


@main.command()
@_takes_a_spec
@click.option(
    "--out", type=click.Path(path_type=Path, file_okay=False), help="The folder to write to. [default: this one]"
)
@click.option(
    "--format", "formats", default="json,html,pdf", show_default=True, callback=_parse_formats, help="What to write."
)
@click.option("--strict", is_flag=True, help="Exit with 1 unless every verdict is a pass.")
def run(spec: Path, data: dict[str, str], out: Path | None, formats: list[str], strict: bool) -> None:
    """Run SPEC, and write its record and its report."""
    with _reporting_failures():
        folder = outputs.check_destination(out, spec, formats)
        with _opened(spec, data) as (audit, progress):
            record = audit.record()
            progress.begin("Writing the report")
            contents, no_pango = _render(record, formats)
        written = outputs.write_all(folder, contents)
    for answer in answers(record):
        _say(f"{(answer['verdict'] or 'estimated').replace('_', ' '):<14}{answer['question']}")
    for path in written:
        _say(f"Wrote {path}")
    for path in outputs.left_over(folder, contents):
        _say(f"Note: {path} is from an earlier run.", err=True)
    if no_pango:
        _say(no_pango, err=True)
        sys.exit(NO_PANGO)
    verdicts = {answer["verdict"] for answer in answers(record)} - {None}
    if strict and not verdicts:
        _say("Nothing was judged, so nothing passed: the spec declares no tolerance.", err=True)
    if strict and verdicts != {Verdict.PASS}:
        sys.exit(NOT_ALL_PASS)


def _render(record: dict[str, Any], formats: list[str]) -> tuple[dict[str, bytes], str | None]:
    """Each format's bytes and, if the PDF is missing among them, why."""
    contents = {"json": to_json(record).encode()} if "json" in formats else {}
    if formats != ["json"]:
        from auditlang.report.pages import render_html
        from auditlang.report.pdf import PangoMissing, render_pdf

        html = render_html(record)
        contents |= {"html": html.encode()} if "html" in formats else {}
        try:
            contents |= {"pdf": render_pdf(html)} if "pdf" in formats else {}
        except PangoMissing as problem:
            return contents, str(problem)
    return contents, None


@main.command()
@_takes_a_spec
@click.option("--all-rows", is_flag=True, help="Check every value, even in data over 20 MB.")
def check(spec: Path, data: dict[str, str], all_rows: bool) -> None:
    """Report every error in SPEC, without running its analyses."""
    with _reporting_failures(), _opened(spec, data) as (audit, _):
        thorough = all_rows or audit.data_bytes <= QUICK_CHECK_BYTES
        if thorough:
            audit.check_values()
    _say(
        f"{spec}: no errors"
        + ("" if thorough else " in the spec. The data is large: `--all-rows` checks its values too")
    )


@main.command()
@_takes_a_spec
@click.option("--sql", is_flag=True, help="Also print the SQL.")
def explain(spec: Path, data: dict[str, str], sql: bool) -> None:
    """Print the plan for SPEC in words."""
    with _reporting_failures(), _opened(spec, data) as (audit, _):
        for number, step in enumerate(audit.plan.steps(), 1):
            _say("\n".join([f"{number}. {step.title}", *(f"   {action}" for action in step.actions), ""]))
        if sql:
            for purpose, statement in audit.first_statements():
                _say(f"-- {purpose}\n{statement};\n")
            _say("-- Means, quantiles and regressions take further passes, which depend on these results.")


@main.command()
@takes_probe_options
def probe(**options: Any) -> None:
    """Send queries to URL, and record its answers in a CSV file.

    You must have permission to query the endpoint. To resume, run the same command again.
    """
    with _reporting_failures("Every answer so far is saved. Run the same command to resume."):
        _say(ProbeCommand(**options).run(note=lambda text: _say(text, err=True)))
