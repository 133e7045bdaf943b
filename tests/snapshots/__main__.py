"""Rewrites the committed snapshots, or writes and compares whole records and pages."""

import argparse
import sys
from pathlib import Path

from tests.snapshots.audits import AUDITS
from tests.snapshots.folders import differences, write
from tests.snapshots.text import EXPECTED, snapshot


def update():
    texts = {name: snapshot(name) for name in AUDITS}
    for path in EXPECTED.glob("*.txt"):
        path.unlink()
    for name, text in texts.items():
        (EXPECTED / f"{name}.txt").write_text(text, encoding="utf-8", newline="\n")


def compare(before, after):
    for folder in (before, after):
        if not any(folder.rglob("results.json")):
            sys.exit(f"{folder} holds no record. Fill it with `python -m tests.snapshots write {folder}`.")
    found = list(differences(before, after))
    print(*found, f"Files that differ: {len(found)}", sep="\n")
    sys.exit(bool(found))


def main():
    parser = argparse.ArgumentParser("python -m tests.snapshots", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("update", help="rewrite tests/snapshots/expected").set_defaults(run=update)
    writing = commands.add_parser("write", help="write each example's and snapshot's record and HTML, full and public")
    writing.add_argument("folder", type=Path)
    writing.set_defaults(run=write)
    comparing = commands.add_parser("compare", help="print how two such folders differ, and exit with 1 if they do")
    comparing.add_argument("before", type=Path)
    comparing.add_argument("after", type=Path)
    comparing.set_defaults(run=compare)
    arguments = vars(parser.parse_args())
    arguments.pop("run")(**arguments)


if __name__ == "__main__":
    main()
