"""The commands that look at a spec without running it."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from auditlang.cli.common import BAD_INPUT, NOT_ALL_PASS, PATH, report, reporting_failures, say, takes_a_spec
from auditlang.diagnostics import AuditError
from auditlang.text import wording

if TYPE_CHECKING:
    from auditlang.runner import Run

_engine = click.option("--engine", metavar="URL", help="The engine that `run` will use. [default: duckdb]")


@click.command()
@takes_a_spec
@click.argument("others", nargs=-1, metavar="[SPEC]...", type=PATH)
@_engine
@click.option("--all-rows", is_flag=True, help="Check every value, even in data over 20 MB.")
@click.option("--strict", is_flag=True, help="Exit with 1 if the review of the design has a warning.")
def check(
    spec: Path, others: tuple[Path, ...], data: dict[str, str], engine: str | None, all_rows: bool, strict: bool
) -> None:
    """Find errors and review the design, revealing no outcome."""
    worst = 0
    with reporting_failures():
        for path in (spec, *others):
            try:
                has_warnings = _check(path, data, engine, all_rows)
                worst = max(worst, NOT_ALL_PASS if has_warnings and strict else 0)
            except AuditError as problem:  # one spec's errors do not hide the next one's
                report(problem)
                worst = BAD_INPUT
    sys.exit(worst)


def _check(spec: Path, data: dict[str, str], engine: str | None, all_rows: bool) -> bool:
    from auditlang.authoring.review.design import QUICK_CHECK_BYTES, review_spec, review_with_data

    with _opened(spec, data, engine) as audit:
        thorough = all_rows or audit.data_bytes <= QUICK_CHECK_BYTES
        warnings = review_with_data(audit) if thorough else review_spec(audit.plan)
    for warning in warnings:
        say(warning.render(audit.plan.audit.outline.spec, "warning") + "\n", err=True)
    say(
        f"{spec}: no errors"
        + (f", {wording.counted(len(warnings), 'warning')}" if warnings else "")
        + ("" if thorough else " in the spec. The data is large: `--all-rows` checks its values, groups and clusters")
    )
    return bool(warnings)


@click.command()
@takes_a_spec
@_engine
@click.option("--sql", is_flag=True, help="Also print the SQL.")
def explain(spec: Path, data: dict[str, str], engine: str | None, sql: bool) -> None:
    """Print the plan for SPEC in words."""
    with reporting_failures(), _opened(spec, data, engine) as audit:
        for number, step in enumerate(audit.plan.steps(), 1):
            say("\n".join([f"{number}. {step.title}", *(f"   {action}" for action in step.actions), ""]))
        if sql:
            for purpose, statement in audit.first_statements():
                say(f"-- {purpose}\n{statement};\n")
            say("-- Means, quantiles and regressions take further passes, which depend on these results.")


@contextmanager
def _opened(spec: Path, data: dict[str, str], engine: str | None) -> Iterator["Run"]:
    from auditlang.cli.progress import TerminalProgress
    from auditlang.runner import open_audit

    with closing(TerminalProgress()) as progress, open_audit(spec, data, progress, engine) as audit:
        yield audit
