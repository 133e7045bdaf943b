"""The record from which a probe resumes. SQLite makes each entry atomic, and keeps a second probe out."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from auditlang.diagnostics import error
from auditlang.probing.schedule import Request

_OPENING = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, digest TEXT);
CREATE TABLE IF NOT EXISTS requests (number INTEGER PRIMARY KEY, request TEXT);
CREATE TABLE IF NOT EXISTS waits (endpoint TEXT PRIMARY KEY, until REAL);
COMMIT;
"""


class Journal:
    def __init__(self, database: sqlite3.Connection, endpoint: str) -> None:
        self._database, self._endpoint = database, endpoint

    def settings(self) -> dict[str, str]:
        return dict(self._database.execute("SELECT name, digest FROM settings"))

    def start_over(self, settings: dict[str, str]) -> None:
        """A wait that the server asked for still stands."""
        with self._database:
            self._database.execute("DELETE FROM requests")
            self._database.executemany("REPLACE INTO settings VALUES (?, ?)", settings.items())

    def requests(self) -> Iterator[Request]:
        for (text,) in self._database.execute("SELECT request FROM requests ORDER BY number"):
            yield Request(**json.loads(text))

    def not_before(self) -> float:
        found = self._database.execute("SELECT until FROM waits WHERE endpoint = ?", [self._endpoint]).fetchone()
        return found[0] if found else 0

    def record(self, request: Request, not_before: float) -> None:
        with self._database:
            self._database.execute("REPLACE INTO requests VALUES (?, ?)", [request.number, json.dumps(vars(request))])
            self._database.execute("REPLACE INTO waits VALUES (?, ?)", [self._endpoint, not_before])


def journal_path(out: Path) -> Path:
    target = out.resolve() if out.is_symlink() else out
    return target.with_name(f"{target.name}.journal")


@contextmanager
def open_journal(out: Path, endpoint: str) -> Iterator[Journal]:
    path = journal_path(out)
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            database.executescript(_OPENING)
            yield Journal(database, endpoint)
    except sqlite3.Error as problem:
        if getattr(problem, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
            fix = "wait for it to end, stop it, or choose another `--out`"
            raise error("another probe is writing this file", fix, place=str(out)) from None
        fix = "check the folder's permissions and free space, or choose another `--out`"
        raise error(f"the probe's journal cannot be used: {problem}", fix, place=str(path)) from None
