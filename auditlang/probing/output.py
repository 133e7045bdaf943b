"""Beginning or resuming an output file, and keeping it in step with its journal."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import takewhile
from pathlib import Path

from auditlang.diagnostics import error
from auditlang.probing.schedule import Request
from auditlang.probing.table import Table
from auditlang.text.wording import listed

_OPENING = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, digest TEXT);
CREATE TABLE IF NOT EXISTS requests (number INTEGER PRIMARY KEY, request TEXT);
CREATE TABLE IF NOT EXISTS waits (endpoint TEXT PRIMARY KEY, until REAL);
COMMIT;
"""
ENDPOINT = "the endpoint"


class Journal:
    """The record from which a probe resumes. SQLite makes each entry atomic, and keeps a second probe out."""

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


class Output:
    def __init__(self, journal: Journal, table: Table) -> None:
        self.journal, self.table = journal, table
        self.first: Request | None = None
        self.last: Request | None = None
        self.answered = 0
        self.fields_seen: set[str] = set()
        for request in journal.requests():
            self._count(request)

    @property
    def sent(self) -> int:
        return self.last.number if self.last else 0

    @contextmanager
    def sending(self, request: Request, not_before: float) -> Iterator[None]:
        """The request is in the journal before it leaves, so that not even a crash leaves it uncounted."""
        self.journal.record(request, not_before)
        try:
            yield
        except KeyboardInterrupt:
            self.table.rewrite(self.journal.requests)
            raise

    def add(self, request: Request, not_before: float) -> None:
        self.journal.record(request, not_before)
        self._count(request)
        if self.table.has_columns_for(request):
            self.table.append(request)
        else:
            self.table.rewrite(self.journal.requests)

    def is_unedited(self) -> bool:
        """A crash may have come between recording the last request and adding the columns that it needs."""

        def all_but_last() -> Iterator[Request]:
            return takewhile(lambda request: request.number < self.sent, self.journal.requests())

        return self.table.is_start_of(self.journal.requests) or self.table.is_start_of(all_but_last)

    def _count(self, request: Request) -> None:
        self.first, self.last = self.first or request, request
        self.answered += not request.failure
        self.fields_seen.update(request.cells)


@contextmanager
def open_output(path: Path, table: Table, settings: Mapping[str, object]) -> Iterator[Output]:
    """`settings` are what a resumed probe must share with the first, under the names that a message gives them."""
    digests = {name: hashlib.sha256(json.dumps(value).encode()).hexdigest() for name, value in settings.items()}
    try:
        _refuse_foreign_file(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        with open_journal(path, digests[ENDPOINT]) as journal:
            if not path.exists() or (not path.stat().st_size and not journal.settings()):
                journal.start_over(digests)
            changed = [name for name, digest in digests.items() if journal.settings().get(name) != digest]
            if changed and journal.settings() and not any(request.cells for request in journal.requests()):
                fix = "it holds no answers, so delete it to start again, or choose another `--out`"
            else:
                fix = "repeat the earlier command to resume, or choose another `--out`"
            if changed:
                raise error(f"{listed(changed)} changed since this file was begun", fix, place=str(path))
            output = Output(journal, table)
            if path.exists() and not output.is_unedited():
                fix = "put back the file as the probe left it, or choose another `--out`"
                raise error("this file was edited or replaced after the probe wrote it", fix, place=str(path))
            table.rewrite(journal.requests)
            yield output
    except OSError as problem:
        fix = "check permissions and free space, close any program that has it open, and run the same command again"
        raise error(f"the output cannot be written: {problem.strerror}", fix, place=str(path)) from None


def _refuse_foreign_file(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise error("this is not a regular file", "give `--out` a file's name, such as polls.csv", place=str(path))
    if path.exists() and path.stat().st_size and not journal_path(path).exists():
        cause = f"this file exists, and no {journal_path(path).name} beside it shows that a probe wrote it"
        raise error(cause, "choose another `--out`, or put the journal back to resume", place=str(path))
