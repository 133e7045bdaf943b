"""The commands. What they need is imported when they run, so that `--help` is instant."""

import atexit
import gc
import os

import click

from auditlang import __version__
from auditlang.cli.check import check, explain
from auditlang.cli.diff import diff
from auditlang.cli.fmt import fmt
from auditlang.cli.group import Commands
from auditlang.cli.init import init
from auditlang.cli.lsp import lsp
from auditlang.cli.probe import probe
from auditlang.cli.run import run
from auditlang.cli.schema import schema
from auditlang.cli.sign import sign
from auditlang.cli.verify import verify


@click.group(
    cls=Commands,
    commands=[init, fmt, lsp, run, check, explain, verify, diff, sign, schema, probe],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="auditlang")
def main() -> None:
    """Run audits that are written in the audit language."""
    # Imports and page layout make many objects and little garbage. Collecting it would take a fifth of a short run.
    gc.set_threshold(200_000, 20, 100)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin on the cores that the engine needs
