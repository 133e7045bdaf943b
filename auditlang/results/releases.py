"""Which release a record says that it was made by. Anyone can write that, so it never makes a difference agree."""

import re

from auditlang import __version__
from auditlang.diagnostics import printable
from auditlang.results.layout import Stored


def other_release(record: Stored) -> str | None:
    """Such as "an earlier release, auditlang 0.1.0". None for this one."""
    version = record["versions"]["auditlang"]
    if version == __version__:
        return None
    then, now = ([int(part) for part in re.findall("[0-9]{1,9}", text)] for text in (version, __version__))
    return f"{'an earlier' if then < now else 'a later'} release, auditlang {printable(version[:40])}"
