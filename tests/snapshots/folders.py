"""Whole records and pages, for comparing two versions of the code on one machine."""

from difflib import unified_diff
from functools import partial
from pathlib import Path

import auditlang
from tests.snapshots.audits import AUDITS

_EXAMPLES = Path(__file__).parents[2] / "specs"


def write(folder, names=()):
    runs = {f"specs/{spec.stem}": partial(auditlang.run, spec) for spec in sorted(_EXAMPLES.glob("*.audit"))}
    runs |= {f"snapshots/{name}": audit.run for name, audit in AUDITS.items()}
    for place, run in runs.items():
        if not names or Path(place).name in names:
            run(public=False).write(folder / place / "full", "json,html")
            run(public=True).write(folder / place / "public", "json,html")


def differences(before, after):
    """One text for each file that differs."""
    old, new = ({path.relative_to(own) for path in own.rglob("*") if path.is_file()} for own in (before, after))
    for name in sorted(old | new):
        if name not in old & new:
            yield f"Only in {before if name in old else after}: {name.as_posix()}"
            continue
        lines = ((own / name).read_text(encoding="utf-8").splitlines() for own in (before, after))
        if diff := "\n".join(unified_diff(*lines, str(before / name), str(after / name), n=0, lineterm="")):
            yield diff
