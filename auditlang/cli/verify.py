"""The `verify` command."""

import sys
from contextlib import closing
from pathlib import Path

import click

from auditlang.cli.common import PATH, paths_by_name, reporting_failures, say

NOT_VERIFIED = 1


@click.command()
@click.argument("record", type=PATH)
@click.option("--spec", type=PATH, help="The spec, if it is not beside the record or under this folder.")
@click.option(
    "--data", multiple=True, metavar="[NAME=]PATH", help="A data file that has moved, or a folder that holds them."
)
@click.option("--engine", metavar="URL", help="The database that holds the record's tables.")
@click.option("--previous", type=PATH, metavar="RECORD", help="The earlier record that this one quotes.")
@click.option(
    "--trust",
    multiple=True,
    metavar="CERTIFICATE",
    type=click.Path(path_type=Path, exists=True, dir_okay=False),
    help="A certificate that the PDF's signature must lead to.",
)
@click.option("--brand", type=PATH, metavar="FOLDER", help="Your own copy of the brand that the report was set in.")
@click.option("--accept-templates", is_flag=True, help="Trust the templates that the PDF itself brings.")
@click.option("--without-data", is_flag=True, help="Exit with 0 if data are absent and all the rest agrees.")
def verify(
    record: Path,
    spec: Path | None,
    data: tuple[str, ...],
    engine: str | None,
    previous: Path | None,
    trust: tuple[Path, ...],
    brand: Path | None,
    accept_templates: bool,
    without_data: bool,
) -> None:
    """Recompute RECORD, and name whatever has changed.

    RECORD is a results.json, a report's PDF, or a folder, in which every file that `run` or `sign` wrote is checked.
    The exit code is 0 only if all agrees.
    """
    from auditlang.cli.progress import TerminalProgress
    from auditlang.verification import verifying
    from auditlang.verification.evidence import Evidence

    parts = [value.partition("=") for value in data]
    named = paths_by_name([(name, path) for name, _, path in parts if path and not set(name) & set("/\\")])
    places = [Path("".join(part)) for part in parts if part[0] not in named]
    evidence = Evidence(spec, named, places, engine, previous, trust, brand, accept_templates)
    with reporting_failures("Nothing was verified."), closing(TerminalProgress()) as progress:
        outcome = verifying.verify(record, evidence, progress)
    say(outcome.text())
    if not outcome.holds(without_data):
        sys.exit(NOT_VERIFIED)
