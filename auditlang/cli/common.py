"""What the commands share: arguments, output and exit codes."""

import os
import signal
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

import click

from auditlang.diagnostics import AuditError, error, printable
from auditlang.engines.scratch import ENDING_SIGNALS

NOT_ALL_PASS, BAD_INPUT, NO_PANGO, UNEXPECTED, INTERRUPTED, PIPE_CLOSED = 1, 2, 3, 4, 130, 141
TRACEBACK_VARIABLE = "AUDITLANG_TRACEBACK"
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


takes_data = click.option(
    "--data", multiple=True, metavar="NAME=PATH", callback=_parse_data, help="Use this file for the named data."
)


def takes_a_spec(command: Callable[..., None]) -> Callable[..., None]:
    return click.argument("spec", type=PATH)(takes_data(command))


def say(text: str, err: bool = False) -> None:
    click.echo("\n".join(map(printable, text.split("\n"))), err=err)


def report(problem: AuditError) -> None:
    say(str(problem), err=True)
    if len(problem.diagnostics) > 1:
        say(f"\n{len(problem.diagnostics)} errors", err=True)


@contextmanager
def reporting_failures(after_interruption: str = "Earlier outputs are untouched.") -> Iterator[None]:
    """Left to themselves, Python and click end every failure with 1, which here is a verdict."""
    try:
        with _interrupted_by_signals():
            yield
    except (click.UsageError, click.exceptions.Exit):
        raise
    except AuditError as problem:
        _end(BAD_INPUT, problem)
    except (KeyboardInterrupt, click.Abort):
        _end(INTERRUPTED, f"\nInterrupted. {after_interruption}")
    except BrokenPipeError:
        _end(PIPE_CLOSED, "")
    except OSError as problem:
        cause = f"{problem.filename or 'reading or writing failed'}: {problem.strerror or problem}"
        _end(BAD_INPUT, error(cause, "check that the files are there and the disk has room, and run it again"))
    except MemoryError:
        fix = "free some, or use fewer or coarser clusters, fixed effects and controls"
        _end(BAD_INPUT, error("this needs more memory than the machine allows", fix))
    except Exception as problem:
        if os.environ.get(TRACEBACK_VARIABLE):
            traceback.print_exc()
        cause = f"auditlang failed unexpectedly, with {type(problem).__name__}: {problem}"
        _end(UNEXPECTED, error(cause, f"report this, with what the command prints when {TRACEBACK_VARIABLE}=1"))


def _end(code: int, message: AuditError | str) -> NoReturn:
    with suppress(OSError):  # the terminal may be what is gone
        if isinstance(message, AuditError):
            report(message)
        elif message:
            say(message, err=True)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # Python would try again as it ends, and change the exit code
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(code)


@contextmanager
def _interrupted_by_signals() -> Iterator[None]:
    """As by Ctrl-C, so that everything is put away. One that is ignored, as under nohup, stays so."""
    unhandled = [number for number in ENDING_SIGNALS if signal.getsignal(number) is signal.SIG_DFL]

    def handle(handler: Callable[..., None] | signal.Handlers) -> None:
        for number in unhandled:
            signal.signal(number, handler)

    def interrupt(*_: object) -> None:
        handle(lambda *_: None)  # a closing terminal signals twice
        raise KeyboardInterrupt

    handle(interrupt)
    try:
        yield
    finally:
        handle(signal.SIG_DFL)
