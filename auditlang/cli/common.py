"""What the commands share: arguments, output and exit codes."""

import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from auditlang.diagnostics import AuditError, printable

NOT_ALL_PASS, BAD_INPUT, NO_PANGO, INTERRUPTED = 1, 2, 3, 130
PATH = click.Path(path_type=Path, readable=False)  # unchecked, since whatever opens it has better words for a fault


def _parse_data(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    pairs = [value.partition("=") for value in values]
    if not all(name and path for name, _, path in pairs):
        raise click.BadParameter("write it as NAME=PATH, where NAME is a `data` declaration of the spec")
    return paths_by_name([(name, path) for name, _, path in pairs])


def paths_by_name(pairs: list[tuple[str, str]]) -> dict[str, str]:
    from auditlang.syntax.tree import normal_name

    for name, times in Counter(normal_name(name) for name, _ in pairs).items():
        if times > 1:
            fix = f"Keep one, or name several files with a pattern, as in '{printable(name)}=folder/*.csv'."
            raise click.UsageError(f"`--data` names `{printable(name)}` {times} times. {fix}")
    return dict(pairs)


_takes_data = click.option(
    "--data", multiple=True, metavar="NAME=PATH", callback=_parse_data, help="Use this file for the named data."
)


def takes_a_spec(command: Callable[..., None]) -> Callable[..., None]:
    return click.argument("spec", type=PATH)(_takes_data(command))


def say(text: str, err: bool = False) -> None:
    click.echo("\n".join(map(printable, text.split("\n"))), err=err)


def report(problem: AuditError) -> None:
    say(str(problem), err=True)
    if len(problem.diagnostics) > 1:
        say(f"\n{len(problem.diagnostics)} errors", err=True)


@contextmanager
def reporting_failures(after_interruption: str = "Earlier outputs are untouched.") -> Iterator[None]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that temporary copies of rows are removed
    try:
        yield
    except AuditError as problem:
        report(problem)
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        say(f"\nInterrupted. {after_interruption}", err=True)
        sys.exit(INTERRUPTED)
