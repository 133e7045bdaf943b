"""Data given when an audit is run, in place of what its spec names."""

import glob
import os
from dataclasses import replace
from pathlib import Path

from auditlang.diagnostics import error
from auditlang.language.outline import Source


def substituted(source: Source, given: object) -> tuple[Source, Path | object]:
    """The source as the record names it, and the folder in which to look for it or else the frame itself."""
    if not isinstance(given, str | os.PathLike):
        return replace(source, path=f"{source.name} (in memory)"), given
    if isinstance(given, str) and (named := replace(source, path=given)).is_elsewhere:
        return named, Path()
    path = Path(os.path.expanduser(given))  # noqa: PTH111 (pathlib fails on a name such as `~draft`)
    if not (path.is_file() or next(glob.iglob(str(path)), None)):  # noqa: PTH207
        hint = f", or name a table as `{source.name}=table:SCHEMA.TABLE`" if source.table is not None else ""
        raise error(f"there is no file {path.absolute()}", f"correct the path given with `--data`{hint}")
    # Only the file's name is kept, so that no path of one machine enters the record.
    return replace(source, path=path.name), path.parent
