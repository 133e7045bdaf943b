"""The `sign` command."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from auditlang.cli.common import reporting_failures, say
from auditlang.diagnostics import error

PASSWORD_VARIABLE = "AUDITLANG_KEY_PASSWORD"
_FILE = click.Path(path_type=Path, exists=True, dir_okay=False)


@click.command()
@click.argument("report", type=_FILE)
@click.option("--key", required=True, type=_FILE, help="A PKCS#12 file (.p12 or .pfx) with a key and its certificate.")
@click.option("--password-file", type=_FILE, help="A file whose first line is the key's password.")
@click.option("--reason", help="Why it is signed, for a viewer to show.")
@click.option(
    "--out",
    type=click.Path(path_type=Path, dir_okay=False),
    help="The file to write, which may be REPORT itself. [default: NAME-signed.pdf, beside it]",
)
def sign(report: Path, key: Path, password_file: Path | None, reason: str | None, out: Path | None) -> None:
    """Add a PAdES signature to REPORT, a PDF that `run` wrote.

    The key's password comes from --password-file, else from AUDITLANG_KEY_PASSWORD, else it is asked for.
    """
    from auditlang.api.outputs import write_all
    from auditlang.report import attachments, signatures

    target = out or report.with_stem(f"{report.stem}-signed")
    with reporting_failures("Nothing was signed."):
        if target.exists() and not out:
            raise error(f"{target} is already here", f"choose another name with `--out`; `--out {target}` replaces it")
        if target.exists() and any(target.samefile(secret) for secret in (key, password_file) if secret):
            raise error(f"writing {target} would destroy the key or its password", "choose another name with `--out`")
        pdf = report.read_bytes()
        attachments.attachments_of(pdf)  # refuses what is not a report
        write_all(target.parent, {target.name: signatures.sign(pdf, _signer(key, password_file), reason)})
    say(f"Wrote {target}")


def _signer(key: Path, password_file: Path | None) -> Any:
    from auditlang.report.signatures import WrongPassword, open_key

    password = os.fsencode(os.environ.get(PASSWORD_VARIABLE, ""))
    if password_file:
        password = password_file.read_bytes().removeprefix(b"\xef\xbb\xbf").partition(b"\n")[0].removesuffix(b"\r")
    while True:
        try:
            return open_key(key, password or None)
        except WrongPassword:
            if password or not sys.stdin.isatty():
                cause = "the password does not open this key" if password else "this key needs a password"
                fix = f"put the right one in {PASSWORD_VARIABLE}, or in a file named with `--password-file`"
                raise error(cause, fix, place=str(key)) from None
            password = click.prompt(f"Password for {key}", hide_input=True, err=True).encode()
